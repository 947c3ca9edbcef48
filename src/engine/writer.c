#include "engine/writer.h"

#include "engine/writer_state.h"

static void free_shape(void *shape)
{
    dk_indexes_clear(&((DkShape *)shape)->columns);
    g_free(shape);
}

DkWriter *dk_writer_new(DkTarget *target)
{
    DkWriter *writer = g_new0(DkWriter, 1);
    writer->target = target;
    writer->shapes = g_ptr_array_new_with_free_func(free_shape);
    writer->may_wait = true;
    writer->refusals.spool.memory_limit = dk_run_store_memory(target->step->run);
    return writer;
}

static void clear_queue(Queue *queue)
{
    dk_buffer_clear(&queue->members);
    dk_buffer_clear(&queue->edits);
}

void dk_writer_free(DkWriter *writer)
{
    if (!writer)
        return;
    g_ptr_array_unref(writer->shapes);
    dk_indexes_clear(&writer->columns);
    clear_queue(&writer->pending);
    clear_queue(&writer->waiting);
    dk_arena_clear(&writer->arena);
    dk_refusals_clear(&writer->refusals);
    dk_buffer_clear(&writer->rows);
    g_free(writer);
}

const DkShape *dk_writer_shape(DkWriter *writer, DkWriteKind kind, const DkIndexes *columns)
{
    DkShape *shape = g_new0(DkShape, 1);
    shape->kind = kind;
    shape->table = writer->target->table;
    for (size_t i = 0; columns && i < columns->count; i++) {
        dk_indexes_add(&shape->columns, columns->items[i]);
        if (!dk_indexes_contain(&writer->columns, columns->items[i]))
            dk_indexes_add(&writer->columns, columns->items[i]);
    }
    guint place = 0;
    while (place < writer->shapes->len && ((DkShape *)writer->shapes->pdata[place])->kind <= kind)
        place++;
    g_ptr_array_insert(writer->shapes, (int)place, shape);
    return shape;
}

const DkIndexes *dk_writer_columns(const DkWriter *writer)
{
    return &writer->columns;
}

void dk_writer_edit(DkWriter *writer, const DkShape *shape, DkValue *row)
{
    *dk_buffer_push(&writer->pending.edits, Edit) = (Edit){shape, row};
}

void dk_writer_member(DkWriter *writer, int64_t position, DkCount outcome)
{
    size_t end = dk_buffer_count(&writer->pending.edits, Edit);
    *dk_buffer_push(&writer->pending.members, Member) =
        (Member){position, writer->next_edit, end - writer->next_edit, outcome, NULL};
    writer->next_edit = end;
}

void dk_writer_group(DkWriter *writer, int64_t position, bool *refused)
{
    dk_writer_member(writer, position, DK_COUNT_READ);
    dk_buffer_items(&writer->pending.members,
                    Member)[dk_buffer_count(&writer->pending.members, Member) - 1]
        .refused = refused;
}

void dk_writer_refuse(DkWriter *writer, int64_t position, const DkReason *reason)
{
    dk_refusals_add(&writer->refusals, position, reason);
}

void dk_writer_hand_over(DkWriter *writer, DkBuffer *members, DkBuffer *edits)
{
    Queue gathered = writer->pending;
    writer->pending = (Queue){*members, *edits};
    writer->pending.members.length = writer->pending.edits.length = writer->next_edit = 0;
    *members = gathered.members;
    *edits = gathered.edits;
}

bool dk_writer_flush(DkWriter *writer, GError **error)
{
    Queue *pending = &writer->pending;
    bool done = dk_writer_flush_handed(writer, &pending->members, &pending->edits, error);
    pending->members.length = pending->edits.length = writer->next_edit = 0;
    return done;
}

/* Children that came before their parents pass when they go in the opposite order. */
static void requeue_backwards(DkWriter *writer)
{
    const Edit *edits = dk_buffer_items(&writer->waiting.edits, Edit);
    for (size_t i = dk_buffer_count(&writer->waiting.members, Member); i-- > 0;) {
        const Member *member = dk_buffer_items(&writer->waiting.members, Member) + i;
        dk_buffer_append(&writer->pending.edits, edits + member->first_edit,
                         member->edit_count * sizeof *edits);
        dk_writer_member(writer, member->position, member->outcome);
    }
    clear_queue(&writer->waiting);
}

bool dk_writer_finish(DkWriter *writer, GError **error)
{
    if (!dk_writer_flush(writer, error))
        return false;
    while (writer->waiting.members.length > 0) {
        size_t before = writer->waiting.members.length;
        g_auto(DkArena) rows = writer->arena;
        writer->arena = (DkArena){0};
        requeue_backwards(writer);
        if (!dk_writer_flush(writer, error))
            return false;
        writer->may_wait = writer->waiting.members.length < before;
    }
    return true;
}

DkRefusals *dk_writer_refusals(DkWriter *writer)
{
    return &writer->refusals;
}

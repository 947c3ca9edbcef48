/* Sends gathered members to the database, and finds those that it refuses. */
#include "engine/writer_state.h"

#include "engine/guards.h"

#include <math.h>

enum {
    USUAL_ATTEMPT_ROWS = 64,
    MEMBERS_REMEMBERED = 64 * 1024,
};

size_t dk_span_gather_rows(const Span *span, const DkShape *shape, DkIndexes *owners)
{
    DkWriter *writer = span->writer;
    const Edit *edits = writer->edits;
    writer->rows.length = 0;
    for (size_t i = 0; i < span->count; i++) {
        const Edit *edit = edits + span->members[i].first_edit;
        for (size_t left = span->members[i].edit_count; left > 0; left--, edit++) {
            if (edit->shape != shape)
                continue;
            *dk_buffer_push(&writer->rows, DkValue *) = edit->row;
            if (owners)
                dk_indexes_add(owners, (int)i);
        }
    }
    return dk_buffer_count(&writer->rows, DkValue *);
}

static bool write_span(void *context, GError **error)
{
    const Span *span = context;
    DkWriter *writer = span->writer;
    DkStep *step = writer->target->step;
    for (size_t i = 0; i < writer->shapes->len; i++) {
        const DkShape *shape = writer->shapes->pdata[i];
        size_t count = dk_span_gather_rows(span, shape, NULL);
        DkValue *const *rows = dk_buffer_items(&writer->rows, DkValue *);
        if (count == 0)
            continue;
        if (shape->kind == DK_DELETE && !dk_guard_cascade(writer->target, rows, count, error))
            return false;
        if (dk_step_writes(step) && !dk_db_write(step->db, shape, rows, count, error))
            return false;
    }
    return true;
}

/* Whether another member's edit, not yet made, could remove the obstacle: a parent further down
 * the file, or a unique value that another row gives up. */
static bool could_pass_later(const DkWriter *writer, const GError *refusal)
{
    if (refusal->code == DK_ERROR_ROW_REFERENCE)
        return writer->target->table->refers_to_itself;
    return refusal->code == DK_ERROR_ROW_UNIQUE &&
           ((const DkShape *)writer->shapes->pdata[0])->kind != DK_INSERT;
}

static void put_aside(DkWriter *writer, const Member *member)
{
    const Edit *edits = writer->edits + member->first_edit;
    Member *copy = dk_buffer_push(&writer->waiting.members, Member);
    *copy = *member;
    copy->first_edit = dk_buffer_count(&writer->waiting.edits, Edit);
    size_t width = dk_table_row_width(writer->target->table);
    for (size_t i = 0; i < member->edit_count; i++) {
        *dk_buffer_push(&writer->waiting.edits, Edit) =
            (Edit){edits[i].shape, dk_row_copy(edits[i].row, width, &writer->arena)};
    }
}

bool dk_writer_handle_refusal(DkWriter *writer, const Member *member, const GError *refusal,
                              GError **error)
{
    const DkTarget *target = writer->target;
    const DkStep *step = target->step;
    if (member->refused)
        *member->refused = true;
    if (member->refused && member->position == DK_NO_POSITION)
        return true;
    if (!member->refused && writer->may_wait && could_pass_later(writer, refusal)) {
        put_aside(writer, member);
        return true;
    }
    if (member->position == DK_NO_POSITION) {
        return dk_fail(error, "%s refuses to let go of a row that the source lacks: %s",
                       target->table->label, refusal->message);
    }
    const char *code = refusal->code == DK_ERROR_ROW_VALUE ? "type" : "constraint";
    dk_writer_refuse(writer, member->position,
                     &(DkReason){code, step->db->refused_column, refusal->message});
    int64_t rejected = step->counts[DK_COUNT_REJECTED] + writer->refusals.count;
    target->feed->needs_count = true;
    /* Finding each refused row is slow, so stop once the step is sure to fail. */
    return rejected < 1000 || target->feed->row_count == 0 ||
           dk_rejects_check(step, rejected, target->feed->row_count, error);
}

static void count_applied(Span span)
{
    for (size_t i = 0; i < span.count; i++)
        span.writer->target->step->counts[span.members[i].outcome] += !span.members[i].refused;
}

bool dk_span_apply(Span span, GError **error)
{
    DkStep *step = span.writer->target->step;
    g_autoptr(GError) refusal = NULL;
    int64_t diverted = step->db->rows_diverted;
    if (dk_step_writes(step) ? dk_db_attempt(step->db, write_span, &span, &refusal)
                             : write_span(&span, &refusal)) {
        count_applied(span);
        return true;
    }
    step->db->rows_diverted = diverted;
    if (!dk_error_is_about_a_row(refusal))
        return dk_fail_with(error, &refusal);
    if (span.count == 1) {
        span.writer->recent_refusals++;
        span.writer->refusal_codes |= 1U << refusal->code;
        return dk_writer_handle_refusal(span.writer, span.members, refusal, error);
    }
    size_t half = span.count / 2;
    return dk_span_apply((Span){span.writer, span.members, half}, error) &&
           dk_span_apply((Span){span.writer, span.members + half, span.count - half}, error);
}

/* A refusal undoes its whole attempt, and an attempt has a cost of its own. The size that balances
 * the two is the geometric mean of that cost and the distance between refusals. */
static size_t attempt_size(const DkWriter *writer)
{
    const DkDriver *driver = writer->target->step->db->driver;
    double cost = driver->attempt_rows ? (double)driver->attempt_rows : USUAL_ATTEMPT_ROWS;
    return writer->recent_refusals < 1
               ? SIZE_MAX
               : (size_t)sqrt(cost * writer->recent_members / writer->recent_refusals) + 1;
}

bool dk_span_apply_in_parts(Span span, GError **error)
{
    DkWriter *writer = span.writer;
    while (span.count > 0) {
        size_t count = MIN(span.count, attempt_size(writer));
        double fading = exp(-(double)count / MEMBERS_REMEMBERED);
        writer->recent_members = writer->recent_members * fading + (double)count;
        writer->recent_refusals *= fading;
        if (!dk_span_apply((Span){writer, span.members, count}, error))
            return false;
        span = (Span){writer, span.members + count, span.count - count};
    }
    return true;
}

const DkShape *dk_span_only_insert(Span span)
{
    const Edit *edits = span.writer->edits;
    const DkShape *shape = NULL;
    for (const Member *member = span.members; member < span.members + span.count; member++) {
        if (member->edit_count != 1 || (shape && edits[member->first_edit].shape != shape))
            return NULL;
        shape = edits[member->first_edit].shape;
    }
    return shape && shape->kind == DK_INSERT ? shape : NULL;
}

/* No savepoint copies the pages that the rows touch, and a refusal undoes nothing. */
static bool insert_around_refusals(Span span, const DkShape *shape, GError **error)
{
    DkWriter *writer = span.writer;
    dk_span_gather_rows(&span, shape, NULL);
    DkValue *const *rows = dk_buffer_items(&writer->rows, DkValue *);
    for (size_t next = 0; next < span.count; next++) {
        g_autoptr(GError) refusal = NULL;
        size_t taken;
        bool done = dk_db_insert_until_refused(writer->target->step->db, shape, rows + next,
                                               span.count - next, &taken, &refusal);
        if (!done && !dk_error_is_about_a_row(refusal))
            return dk_fail_with(error, &refusal);
        count_applied((Span){writer, span.members + next, taken});
        next += taken;
        if (!done && !dk_writer_handle_refusal(writer, span.members + next, refusal, error))
            return false;
    }
    return true;
}

bool dk_writer_flush_handed(DkWriter *writer, DkBuffer *handed, const DkBuffer *edits,
                            GError **error)
{
    Member *members = dk_buffer_items(handed, Member);
    size_t count = dk_buffer_count(handed, Member);
    writer->edits = dk_buffer_items(edits, Edit);
    Span span = {writer, members, count};
    DkStep *step = writer->target->step;
    const DkShape *insert = dk_step_writes(step) ? dk_span_only_insert(span) : NULL;
    if (insert && !writer->knows_stopping &&
        !dk_db_stops_cleanly(step->db, insert->table, &writer->stops_cleanly, error))
        return false;
    writer->knows_stopping |= insert != NULL;
    if (insert && writer->stops_cleanly)
        return insert_around_refusals(span, insert, error);
    bool screens = step->db->driver->screen && !writer->cannot_screen && count > 1 &&
                   (writer->screens || writer->recent_refusals > 2);
    return screens ? dk_writer_apply_screened(writer, members, count, error)
                   : dk_span_apply_in_parts(span, error);
}

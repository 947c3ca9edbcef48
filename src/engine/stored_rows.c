#include "engine/stored_rows.h"

typedef struct {
    DkFingerprint locator;
    DkValue *row; /* NULL for a free slot */
    bool arrived;
} Awaited;

static bool is_among(DkValue *const *rows, size_t count, const DkValue *row, const DkTable *table)
{
    for (size_t i = 0; i < count; i++) {
        bool is_same = true;
        for (size_t slot = table->columns.count; is_same && slot < dk_table_row_width(table);
             slot++)
            is_same = dk_value_equal(&rows[i][slot], &row[slot]);
        if (is_same)
            return true;
    }
    return false;
}

bool dk_stored_rows_ask(DkStoredRows *stored, const DkLink *links, size_t *count, DkValue ***rows,
                        DkArena *arena, GError **error)
{
    DkMerge *merge = stored->merge;
    const DkTable *table = merge->target->table;
    size_t size = dk_table_row_width(table) * sizeof(DkValue);
    size_t kept = 0;
    *rows = *count ? dk_arena_alloc(arena, *count * sizeof(DkValue *)) : NULL;
    for (size_t i = 0; i < *count; i++) {
        DkValue *row = memset(dk_arena_alloc(arena, size), 0, size);
        if (!dk_locators_get(&merge->locators, links[i].locator, row + table->columns.count, arena,
                             error))
            return false;
        /* Only a live row can come again, as a notable one, and the live come first. */
        if (merge->policy->notable && is_among(*rows, MIN(kept, 2), row, table))
            continue;
        (*rows)[kept++] = row;
        if (merge->policy->reads_stored)
            *dk_buffer_push(&stored->rows, DkValue *) = row;
    }
    *count = kept;
    return true;
}

static Awaited *find_awaited(DkStoredRows *stored, const DkValue *row)
{
    DkFingerprint locator = dk_fingerprint(row, &stored->locator_slots, stored->merge->seed);
    Awaited *slots = dk_buffer_items(&stored->awaited, Awaited);
    size_t mask = dk_buffer_count(&stored->awaited, Awaited) - 1;
    size_t slot = locator.low & mask;
    while (slots[slot].row && !dk_fingerprint_equal(slots[slot].locator, locator))
        slot = (slot + 1) & mask;
    slots[slot].locator = locator;
    return &slots[slot];
}

static bool receive(void *context, DkValue *values, size_t width, GError **error G_GNUC_UNUSED)
{
    DkStoredRows *stored = context;
    Awaited *awaited = find_awaited(stored, values);
    if (!awaited->row || awaited->arrived)
        return true;
    awaited->arrived = true;
    stored->received++;
    dk_row_copy_to(awaited->row, values, width, stored->arena);
    return true;
}

bool dk_stored_rows_read(DkStoredRows *stored, DkArena *arena, GError **error)
{
    const DkTarget *target = stored->merge->target;
    const DkTable *table = target->table;
    size_t count = dk_buffer_count(&stored->rows, DkValue *);
    if (count == 0)
        return true;
    if (stored->select.count == 0) {
        dk_table_select_rows(table, &stored->merge->policy->verbatim, &stored->select);
        for (size_t i = table->columns.count; i < stored->select.count; i++)
            dk_indexes_add(&stored->locator_slots, (int)i);
    }
    size_t size = (sizeof(Awaited) * 2) << g_bit_storage(count);
    stored->awaited.length = stored->wanted.length = stored->rows.length = stored->received = 0;
    stored->arena = arena;
    memset(dk_buffer_extend(&stored->awaited, size), 0, size);
    for (size_t i = 0; i < count; i++) {
        DkValue *row = dk_buffer_items(&stored->rows, DkValue *)[i];
        find_awaited(stored, row)->row = row;
        dk_buffer_append(&stored->wanted, row + table->columns.count,
                         table->locator.count * sizeof *row);
    }
    DkScan scan = {table,
                   &stored->select,
                   NULL,
                   &table->locator,
                   dk_buffer_items(&stored->wanted, DkValue),
                   count,
                   .on_row = receive,
                   .context = stored};
    return dk_db_scan(target->step->db, &scan, error) &&
           (stored->received == count || dk_fail(error,
                                                 "rows of %s cannot be told apart, or moved while "
                                                 "it was being loaded; a primary key would "
                                                 "let dimkit follow them",
                                                 table->label));
}

void dk_stored_rows_clear(DkStoredRows *stored)
{
    dk_schema_clear(&stored->select);
    dk_indexes_clear(&stored->locator_slots);
    dk_buffer_clear(&stored->rows);
    dk_buffer_clear(&stored->wanted);
    dk_buffer_clear(&stored->awaited);
}

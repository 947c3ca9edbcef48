/* From a batch's cells to typed rows. */
#include "engine/feed.h"

/* A malformed row is tied to a member only by key fields that come before anything that could
 * have shifted, and only where it is too short to be two rows on one line. */
static bool key_can_be_trusted(const DkFeed *feed, const DkRowOrigin *origin)
{
    if (origin->flaw == DK_FLAW_CUT)
        return false;
    if (origin->flaw == DK_FLAW_NONE || origin->field_count == feed->original_width)
        return origin->flaw != DK_FLAW_TOTALS && origin->flaw != DK_FLAW_REPEATED_HEADER;
    size_t keys = 0;
    size_t last_cell = 0;
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        keys += field->is_key;
        last_cell = field->is_key ? MAX(last_cell, field->cell) : last_cell;
    }
    return last_cell + 1 == keys && origin->field_count > keys &&
           origin->field_count + 1 < 2 * feed->original_width;
}

bool dk_feed_convert(const DkFeed *feed, const DkBatch *batch, size_t row, bool keys_only,
                     DkValue *typed, DkArena *arena, DkFault *fault)
{
    const DkRowOrigin *origin = dk_batch_origin(batch, row);
    const DkValue *cells = dk_batch_row(batch, row);
    bool good = origin->flaw == DK_FLAW_NONE;
    *fault = (DkFault){.row = row, .key_is_known = good || key_can_be_trusted(feed, origin)};
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->slot < 0 || (!field->is_key && (!good || (keys_only && !field->transient))))
            continue;
        DkValue *value = &typed[field->slot];
        *value = cells[field->cell];
        /* A flawed row's key may never have been computed. */
        if (G_UNLIKELY(origin->flaw) && field->cell >= feed->original_width &&
            value->kind == DK_NULL)
            fault->key_is_known = false;
        DkMisfit misfit = DK_NOT_A_NUMBER;
        if (G_LIKELY(origin->flaw != DK_FLAW_ENCODING) || dk_value_is_valid(value))
            misfit = dk_field_convert(field, value, arena);
        if (G_LIKELY(!misfit && (value->kind != DK_NULL || !field->required)))
            continue;
        fault->key_is_known &= !field->is_key;
        if (good) {
            fault->field = field;
            fault->misfit = misfit;
        }
        good = false;
    }
    return good;
}

__attribute__((flatten)) uint64_t dk_field_convert_column(const DkField *field,
                                                          const DkBatch *batch, size_t first,
                                                          size_t count, DkValue *typed,
                                                          size_t stride, DkArena *arena)
{
    const size_t width = batch->width;
    const DkValue *cell = dk_batch_row(batch, first) + field->cell;
    const DkKind unchanged = field->passes_text ? DK_TEXT : DK_ANY;
    const DkConverter converter = field->steps[0]; /* a copy, which no store can change */
    const bool has_second_step = field->step_count > 1;
    const bool required = field->required;
    uint64_t doubts = 0;
    for (size_t row = 0; row < count; row++, cell += width, typed += stride) {
        *typed = *cell;
        if (cell->kind == unchanged)
            continue;
        if (G_UNLIKELY(dk_batch_origin(batch, first + row)->flaw ||
                       dk_convert(&converter, typed, arena) ||
                       (has_second_step && dk_convert(&field->steps[1], typed, arena)) ||
                       (required && typed->kind == DK_NULL)))
            doubts |= UINT64_C(1) << row;
    }
    return doubts;
}

/* Converts column by column, which keeps each loop's branches the same. Returns a bit for each row
 * that needs a closer look. */
static uint64_t convert_strip(const DkFeed *feed, const DkBatch *batch, size_t first, size_t count,
                              DkValue *typed, DkArena *arena)
{
    if (feed->flag_slot >= 0)
        return UINT64_MAX;
    uint64_t doubts = 0;
    size_t bound = 0;
    const DkField *end = feed->fields + feed->field_count;
    for (const DkField *field = feed->fields; field < end; field++)
        bound += field->slot >= 0;
    if (bound < feed->row_width)
        memset(typed, 0, count * feed->row_width * sizeof *typed);
    for (size_t row = 0; row < count; row++)
        doubts |= (uint64_t)(dk_batch_origin(batch, first + row)->flaw != DK_FLAW_NONE) << row;
    for (const DkField *field = feed->fields; field < end; field++) {
        if (field->slot >= 0)
            doubts |= dk_field_convert_column(field, batch, first, count, typed + field->slot,
                                              feed->row_width, arena);
    }
    return doubts;
}

/* As between two CSV files that are compared as they are written. */
static bool cells_are_typed_rows(const DkFeed *feed, const DkBatch *batch)
{
    bool are = batch->is_text && feed->flag_slot < 0 && feed->row_width == batch->width &&
               feed->field_count == batch->width;
    for (size_t i = 0; are && i < feed->field_count; i++) {
        const DkField *field = &feed->fields[i];
        are = field->passes_text && field->cell == i && field->slot == (int)i;
    }
    return are;
}

static bool strip_is_sound(const DkFeed *feed, const DkBatch *batch, size_t first, size_t count)
{
    bool is_sound = true;
    for (size_t row = first; row < first + count; row++)
        is_sound &= dk_batch_origin(batch, row)->flaw == DK_FLAW_NONE;
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        for (size_t row = first; field->required && row < first + count; row++)
            is_sound &= dk_batch_row(batch, row)[field->cell].kind != DK_NULL;
    }
    return is_sound;
}

void dk_typed_rows_refill(DkTypedRows *rows)
{
    size_t count = MIN(rows->batch->rows - rows->row, DK_STRIP_ROWS);
    if (!rows->keeps && cells_are_typed_rows(rows->feed, rows->batch) &&
        strip_is_sound(rows->feed, rows->batch, rows->row, count)) {
        rows->strip = dk_batch_row(rows->batch, rows->row);
        rows->doubts = 0;
        return;
    }
    if (!rows->room || rows->keeps)
        rows->room = dk_arena_alloc(rows->arena, count * rows->feed->row_width * sizeof(DkValue));
    rows->strip = rows->room;
    rows->doubts =
        convert_strip(rows->feed, rows->batch, rows->row, count, rows->strip, rows->arena);
}

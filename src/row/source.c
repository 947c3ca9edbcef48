#include "row/source.h"

#include "base/interrupt.h"

#include <inttypes.h>

void dk_batch_clear(DkBatch *batch)
{
    dk_buffer_clear(&batch->cells);
    dk_buffer_clear(&batch->origins);
    dk_buffer_clear(&batch->input);
    dk_arena_clear(&batch->arena);
}

void dk_batch_reset(DkBatch *batch, size_t width, int64_t first_position)
{
    batch->width = width;
    batch->first_position = first_position;
    batch->input.length = 0;
    batch->needs_survey = batch->is_text = false;
    dk_batch_truncate(batch, 0);
    dk_arena_reset(&batch->arena);
}

static void keep_selected(DkBatch *batch, const DkSelection *selection)
{
    size_t kept = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        if (!dk_selection_has(selection, dk_batch_origin(batch, row)->position))
            continue;
        if (kept != row) {
            *dk_batch_origin(batch, kept) = *dk_batch_origin(batch, row);
            memcpy(dk_batch_row(batch, kept), dk_batch_row(batch, row),
                   batch->width * sizeof(DkValue));
        }
        kept++;
    }
    dk_batch_truncate(batch, kept);
}

bool dk_source_next(DkSource *source, DkBatch *batch, GError **error)
{
    do {
        dk_batch_reset(batch, source->schema.count, source->position);
        if (!dk_keep_going(error) || !source->methods->fill(source, batch, error))
            return false;
        if (batch->rows == 0)
            return true;
        source->position = dk_batch_origin(batch, batch->rows - 1)->position + 1;
        if (source->selection)
            keep_selected(batch, source->selection);
    } while (batch->rows == 0);
    return true;
}

void dk_source_rewind(DkSource *source)
{
    source->position = 0;
    if (source->methods->rewind)
        source->methods->rewind(source);
}

void dk_source_free(DkSource *source)
{
    if (!source)
        return;
    if (source->methods->free)
        source->methods->free(source);
    dk_schema_clear(&source->schema);
    g_free(source->name);
    g_free(source->form);
    g_clear_pointer(&source->parts, g_array_unref);
    g_free(source);
}

const char *dk_source_locate(const DkSource *source, int64_t *line)
{
    for (guint i = source->parts ? source->parts->len : 0; i-- > 0;) {
        const DkSourcePart *part = &g_array_index(source->parts, DkSourcePart, i);
        if (*line > part->lines_before) {
            *line -= part->lines_before;
            return part->name;
        }
    }
    return source->name;
}

char *dk_source_place(const DkSource *source, int64_t line)
{
    const char *name = dk_source_locate(source, &line);
    return g_strdup_printf("%s%s%" PRId64, name, source->from_database ? ", row " : ":", line);
}

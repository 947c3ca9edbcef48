#include "format/records.h"

/* What comes before each row's surplus and cells. */
typedef struct {
    int64_t line;
    uint32_t size; /* of the whole */
    uint32_t field_count;
    uint32_t cell_count;
    uint32_t flaw;
} Head;

static void clear_part(void *part)
{
    g_free(((DkSourcePart *)part)->name);
}

void dk_records_begin_part(DkRecords *records, const char *name)
{
    DkSource *source = &records->source;
    DkSourcePart part = {g_strdup(name), records->last_line};
    records->lines_before = records->last_line;
    if (!source->parts) {
        source->parts = g_array_new(FALSE, FALSE, sizeof part);
        g_array_set_clear_func(source->parts, clear_part);
    }
    g_array_append_val(source->parts, part);
}

bool dk_records_add(DkRecords *records, const DkValue *cells, size_t count,
                    const DkRowOrigin *origin, GError **error)
{
    while (dk_buffer_count(&records->last_filled, int64_t) < count)
        *dk_buffer_push(&records->last_filled, int64_t) = 0;
    while (count > 0 && cells[count - 1].kind == DK_NULL)
        count--;
    int64_t line = records->last_line = records->lines_before + origin->line;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].kind != DK_NULL)
            dk_buffer_items(&records->last_filled, int64_t)[i] = line;
    }
    DkBuffer *out = &records->encoded;
    out->length = 0;
    dk_buffer_extend(out, sizeof(Head));
    dk_row_encode(&origin->surplus, 1, out);
    if (count > 0)
        dk_row_encode(cells, count, out);
    Head head = {line, (uint32_t)out->length, origin->field_count, (uint32_t)count, origin->flaw};
    memcpy(out->data, &head, sizeof head);
    records->source.size += (int64_t)out->length;
    return dk_spool_append(&records->spool, out->data, out->length, error);
}

int64_t dk_records_last_filled(const DkRecords *records, size_t cell)
{
    return cell < dk_buffer_count(&records->last_filled, int64_t)
               ? dk_buffer_items(&records->last_filled, int64_t)[cell]
               : 0;
}

void dk_records_add_column(DkRecords *records, const char *name, size_t cell)
{
    dk_schema_add(&records->source.schema, name, (DkType){.kind = DK_TEXT});
    dk_indexes_add(&records->picks, (int)cell);
}

bool dk_records_drop_before(DkRecords *records, int64_t line, GError **error)
{
    for (Head head; records->start < records->spool.size; records->start += head.size) {
        if (!dk_spool_read(&records->spool, records->start, &head, sizeof head, error))
            return false;
        if (head.line >= line)
            break;
    }
    dk_source_rewind(&records->source);
    return true;
}

static void decode(DkRecords *records, const Head *head, const char *bytes, DkBatch *batch)
{
    /* Only a reader of delimited text counts fields. */
    DkRowOrigin origin = {.line = head->line,
                          .flaw = (DkFlaw)head->flaw,
                          .field_count =
                              head->field_count ? head->field_count : (uint32_t)batch->width};
    DkValue *stored = (void *)dk_buffer_reserve(&records->cells, head->cell_count * sizeof *stored);
    dk_row_decode(dk_row_decode(bytes, &origin.surplus, 1), stored, head->cell_count);
    DkValue *cells = dk_batch_add(batch, origin);
    for (size_t i = 0; i < batch->width; i++) {
        size_t cell = (size_t)records->picks.items[i];
        cells[i] = cell < head->cell_count ? stored[cell] : dk_null();
    }
    dk_batch_origin(batch, batch->rows - 1)->position = records->next_position;
    if (records->review)
        records->review(records, batch, batch->rows - 1);
}

static bool records_fill(DkSource *source, DkBatch *batch, GError **error)
{
    DkRecords *records = (DkRecords *)source;
    size_t wanted = MAX(batch->size_hint, sizeof(Head));
    while (batch->rows == 0 && records->next_offset < records->spool.size) {
        size_t size = MIN(wanted, (size_t)(records->spool.size - records->next_offset));
        batch->input.length = 0;
        char *bytes = dk_buffer_extend(&batch->input, size);
        if (!dk_spool_read(&records->spool, records->next_offset, bytes, size, error))
            return false;
        size_t at = 0;
        for (Head head; size - at >= sizeof head; at += head.size, records->next_position++) {
            memcpy(&head, bytes + at, sizeof head);
            wanted = MAX(wanted, head.size);
            if (head.size > size - at || (batch->rows > 0 && dk_batch_is_full(batch)))
                break;
            if (!source->selection || dk_selection_has(source->selection, records->next_position))
                decode(records, &head, bytes + at + sizeof head, batch);
        }
        records->next_offset += (int64_t)at;
    }
    return true;
}

static void records_rewind(DkSource *source)
{
    DkRecords *records = (DkRecords *)source;
    records->next_offset = records->start;
    records->next_position = 0;
}

static void records_free(DkSource *source)
{
    DkRecords *records = (DkRecords *)source;
    dk_indexes_clear(&records->picks);
    dk_buffer_clear(&records->last_filled);
    dk_spool_clear(&records->spool);
    dk_buffer_clear(&records->cells);
    dk_buffer_clear(&records->encoded);
}

DkRecords *dk_records_new(size_t size, const char *name, size_t memory_limit)
{
    static const DkSourceMethods methods = {
        .fill = records_fill, .rewind = records_rewind, .free = records_free};
    DkRecords *records = g_malloc0(size);
    records->source = (DkSource){.methods = &methods, .name = g_strdup(name), .untyped = true};
    records->spool.memory_limit = memory_limit;
    return records;
}

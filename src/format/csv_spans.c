#include "format/csv_spans.h"

enum {
    KEPT_IN_MEMORY = 4 * 1024 * 1024,
    SPANS_AT_ONCE = 1024,
    GAP_WORTH_A_READ = 4096,
    LARGEST_READ = 128 * 1024,
};

typedef struct {
    int64_t start;
    int64_t end;
} Pick;

bool dk_csv_spans_keep(DkCsvSpans *spans, GError **error)
{
    size_t size = spans->recent.length;
    spans->recent.length = 0;
    spans->earlier.memory_limit = KEPT_IN_MEMORY;
    return size == 0 || dk_spool_append(&spans->earlier, spans->recent.data, size, error);
}

bool dk_csv_spans_cover(const DkCsvSpans *spans, const DkSelection *selection)
{
    return selection && !spans->overflow &&
           spans->earlier.size == selection->count * (int64_t)sizeof(DkCsvSpan);
}

/* Rows that lie close together are read at once, and then moved up to each other. */
static bool read_picks(const DkBuffer *picks, DkFile *file, DkBuffer *input, GError **error)
{
    const Pick *pick = dk_buffer_items(picks, Pick);
    for (size_t left = dk_buffer_count(picks, Pick); left > 0;) {
        int64_t start = pick->start;
        size_t count = 1;
        while (count < left && pick[count].start - pick[count - 1].end < GAP_WORTH_A_READ &&
               pick[count].end - start <= LARGEST_READ)
            count++;
        size_t size = (size_t)(pick[count - 1].end - start);
        char *text = dk_buffer_reserve(input, size);
        if (!dk_file_read(file, start, text, size, error))
            return false;
        for (left -= count; count > 0; count--, pick++) {
            memmove(input->data + input->length, text + (pick->start - start),
                    (size_t)(pick->end - pick->start));
            input->length += (size_t)(pick->end - pick->start);
        }
    }
    return true;
}

bool dk_csv_spans_gather(DkCsvSpans *spans, DkFile *file, const DkSelection *selection,
                         int64_t *position, DkCsvPlace *place, DkBatch *batch, GError **error)
{
    DkCsvSpan window[SPANS_AT_ONCE];
    DkCsvPlace next = *place;
    size_t size = 0;
    bool is_full = false;
    spans->picks.length = 0;
    while (!is_full && *position < selection->count) {
        int64_t first = *position;
        int64_t count = MIN(selection->count - first, SPANS_AT_ONCE);
        if (!dk_spool_read(&spans->earlier, first * (int64_t)sizeof *window, window,
                           (size_t)count * sizeof *window, error))
            return false;
        int64_t i = 0;
        for (; !is_full && i < count; i++) {
            if (selection->wanted >> selection->marks[first + i] & 1) {
                *dk_buffer_push(&spans->picks, Pick) =
                    (Pick){next.offset, next.offset + window[i].bytes};
                dk_batch_add(batch, (DkRowOrigin){.line = next.line});
                dk_batch_origin(batch, batch->rows - 1)->position = first + i;
                size += window[i].bytes;
                is_full = size >= batch->size_hint || dk_batch_is_full(batch);
            }
            next = (DkCsvPlace){next.offset + window[i].bytes, next.line + window[i].lines};
        }
        *position += i;
    }
    *place = next;
    return read_picks(&spans->picks, file, &batch->input, error);
}

void dk_csv_spans_clear(DkCsvSpans *spans)
{
    dk_buffer_clear(&spans->recent);
    dk_spool_clear(&spans->earlier);
    dk_buffer_clear(&spans->picks);
}

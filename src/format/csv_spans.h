/* Where each row of a CSV file ends, so that a later pass can read just the rows that it wants. */
#pragma once

#include "base/spool.h"
#include "row/source.h"

typedef struct {
    int64_t offset;
    int64_t line;
} DkCsvPlace;

/* From the end of one row to the end of the next. */
typedef struct {
    uint32_t bytes : 24;
    uint32_t lines : 8;
} DkCsvSpan;

/* Start it zeroed, but for `end`. */
typedef struct {
    DkCsvPlace end; /* of the last row noted */
    bool overflow;  /* a row was too large, so none can be skipped */
    DkBuffer recent;
    DkSpool earlier;
    DkBuffer picks;
} DkCsvSpans;

/* Notes the end of the next row, unless an earlier pass has. */
static inline void dk_csv_spans_note(DkCsvSpans *spans, DkCsvPlace end)
{
    int64_t bytes = end.offset - spans->end.offset;
    int64_t lines = end.line - spans->end.line;
    if (bytes <= 0)
        return;
    spans->overflow |= bytes >= 1 << 24 || lines >= 1 << 8;
    *dk_buffer_push(&spans->recent, DkCsvSpan) = (DkCsvSpan){(uint32_t)bytes, (uint32_t)lines};
    spans->end = end;
}

/* Ends a batch of notes. */
bool dk_csv_spans_keep(DkCsvSpans *spans, GError **error);

bool dk_csv_spans_cover(const DkCsvSpans *spans, const DkSelection *selection);

/* Goes on from the row at `*position`, which starts at `*place`, until the batch's input holds
 * enough selected rows' text. Each such row gets an origin, with the line where its span starts. */
bool dk_csv_spans_gather(DkCsvSpans *spans, DkFile *file, const DkSelection *selection,
                         int64_t *position, DkCsvPlace *place, DkBatch *batch, GError **error);

void dk_csv_spans_clear(DkCsvSpans *spans);

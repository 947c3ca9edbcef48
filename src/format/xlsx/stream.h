/* A sheet's cells as they are stored. Their XML is parsed on a thread of its own, ahead of the
 * caller, who meanwhile reads the shared strings and then gives the cells their meaning. */
#pragma once

#include "format/xlsx/book.h"

typedef enum {
    DK_STORED_NUMBER,
    DK_STORED_STRING_NUMBER, /* of a shared one */
    DK_STORED_TEXT,          /* inline, a formula's, an error such as #N/A, or an ISO date */
    DK_STORED_BOOLEAN,
    DK_STORED_NO_RESULT, /* of a formula */
    DK_STORED_ROW_END,
} DkStoredAs;

/* Its text follows it. */
typedef struct {
    uint32_t row;
    uint16_t column;
    uint16_t stored_as; /* DkStoredAs */
    uint32_t style;
    uint32_t length;
} DkStoredCell;

typedef struct DkCellStream DkCellStream;

/* Empty cells, and those outside `range`, are left out. Both arguments must outlast it. */
DkCellStream *dk_cell_stream_start(const DkWorkbook *book, const DkCellRange *range);

/* The next cells, end to end and unaligned, until the next call; or NULL at the end. */
const DkBuffer *dk_cell_stream_next(DkCellStream *stream);

/* Stops and frees it. False where the sheet is faulty as far as it was parsed. */
bool dk_cell_stream_finish(DkCellStream *stream, GError **error);

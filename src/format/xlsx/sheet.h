/* Parses a sheet's cells into records: a row's line is its number, and its first cell column A. */
#pragma once

#include "format/records.h"
#include "format/xlsx/book.h"

typedef struct {
    DkRecords records;
    int64_t last_of_body; /* the last row before any notes */
    int64_t notes_from;   /* the rows from here on have one cell each, below a gap; or 0 */
    /* For the reader to set: */
    int64_t totals_row;
} DkSheet;

/* Cells outside `range`, and rows without a value, are left out. */
bool dk_sheet_parse(DkSheet *sheet, DkWorkbook *book, const DkCellRange *range, GError **error);

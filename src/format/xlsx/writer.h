/* Writes rows as one sheet. Text stays text, and so does any value that Excel would alter. */
#pragma once

#include "base/output.h"
#include "row/schema.h"

typedef struct DkXlsxWriter DkXlsxWriter;

/* `output` must outlast it. The first row is the header. */
DkXlsxWriter *dk_xlsx_writer_new(DkOutput *output, GError **error);
bool dk_xlsx_writer_row(DkXlsxWriter *writer, const DkValue *row, size_t width, GError **error);

/* Fills the output, which is then to be committed. */
bool dk_xlsx_writer_finish(DkXlsxWriter *writer, GError **error);
void dk_xlsx_writer_free(DkXlsxWriter *writer);

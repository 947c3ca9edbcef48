/* Output files, which dimkit and other programs read back as the same values: CSV, or a workbook
 * where the name ends in .xlsx. */
#pragma once

#include "format/encode.h"
#include "format/xlsx/writer.h"
#include "row/schema.h"

/* Appends one record, with its line end. NULL is an empty field, and empty text is "". Stored
 * digests depend on these bytes. */
void dk_csv_append_row(DkBuffer *out, const DkValue *row, size_t width);

typedef struct {
    DkOutput *output;
    DkBuffer pending;
    DkEncoder *encoder; /* NULL for plain UTF-8 */
    DkXlsxWriter *workbook;
    size_t width;
} DkCsvWriter;

/* `path` is as for dk_output_open. */
bool dk_csv_writer_open(DkCsvWriter *writer, const char *path, GError **error);

/* For before the header. `encoding` may be NULL, and means nothing to a workbook. */
void dk_csv_writer_encode(DkCsvWriter *writer, const char *encoding);

bool dk_csv_writer_header(DkCsvWriter *writer, const DkSchema *schema, GError **error);
bool dk_csv_writer_row(DkCsvWriter *writer, const DkValue *row, size_t width, GError **error);

/* Any thread may prepare records with the first, for the second to write. */
void dk_csv_writer_prepare(const DkCsvWriter *writer, DkBuffer *records, const DkValue *row,
                           size_t width);
bool dk_csv_writer_records(DkCsvWriter *writer, const DkBuffer *records, GError **error);

bool dk_csv_writer_commit(DkCsvWriter *writer, GError **error);
void dk_csv_writer_clear(DkCsvWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkCsvWriter, dk_csv_writer_clear)

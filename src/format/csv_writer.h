/* CSV output, which dimkit and other programs read back as the same values. */
#pragma once

#include "base/output.h"
#include "row/schema.h"

/* Appends one record, with its line end. NULL is an empty field, and empty text is "". */
void dk_csv_append_row(DkBuffer *out, const DkValue *row, size_t width);

typedef struct {
    DkOutput *output;
    DkBuffer pending;
} DkCsvWriter;

/* `path` is as for dk_output_open. */
bool dk_csv_writer_open(DkCsvWriter *writer, const char *path, GError **error);
bool dk_csv_writer_header(DkCsvWriter *writer, const DkSchema *schema, GError **error);
bool dk_csv_writer_row(DkCsvWriter *writer, const DkValue *row, size_t width, GError **error);

/* Writes records that dk_csv_append_row made, perhaps on another thread. */
bool dk_csv_writer_records(DkCsvWriter *writer, const DkBuffer *records, GError **error);

bool dk_csv_writer_commit(DkCsvWriter *writer, GError **error);
void dk_csv_writer_clear(DkCsvWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkCsvWriter, dk_csv_writer_clear)

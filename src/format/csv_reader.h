/* A CSV file as a source. */
#pragma once

#include "base/file.h"
#include "format/csv_scanner.h"
#include "row/source.h"

enum {
    DK_MAX_RECORD_SIZE = 64 * 1024 * 1024
};

typedef struct {
    DkCsvSyntax syntax; /* a delimiter of 0 is found in the file */
    const char *encoding;
    const char *const *nulls;   /* further spellings of NULL, or NULL */
    const char *const *columns; /* the names for a file without a header, or NULL */
    int64_t header_line;        /* 0: below any title lines */
    bool keep_totals;
} DkCsvOptions;

/* Takes over `file`. What `options` points to must outlast the source. */
DkSource *dk_csv_open(DkFile *file, const char *name, const DkCsvOptions *options, GError **error);

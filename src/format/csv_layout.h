/* Finds a CSV file's delimiter and header in its first records. */
#pragma once

#include "format/csv_scanner.h"

typedef struct {
    char delimiter;
    size_t header_start; /* in the text */
    int64_t header_line;
    size_t title_lines;
    size_t padded_field_count; /* where every row ends in empty fields that the header lacks */
    bool header_looks_like_data;
} DkCsvLayout;

/* `delimiter` and `header_line` are 0 where they are to be found. Fails where two delimiters fit
 * equally well, or there is no record. */
bool dk_csv_find_layout(const char *text, size_t length, bool ends_file, char delimiter,
                        int64_t header_line, DkCsvLayout *layout, GError **error);

/* Such as "CSV with semicolons, header on line 3". */
char *dk_csv_layout_describe(const DkCsvLayout *layout, bool has_header);

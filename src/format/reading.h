/* How to read a file, of any format. */
#pragma once

#include "format/csv_reader.h"

/* In the order of the choices of --format. */
typedef enum {
    DK_FORMAT_UNKNOWN,
    DK_FORMAT_CSV,
    DK_FORMAT_XLSX,
    DK_FORMAT_JSON,
    DK_FORMAT_JSON_LINES,
} DkFormat;

/* Any of it may be 0 or NULL. What it points to must outlast the sources that are opened by it. */
typedef struct {
    DkCsvOptions csv; /* the other formats follow as much of it as they can */
    DkFormat format;
    const char *member;
    const char *sheet;
    const char *range;
    const char *json_path;
    const char *const *keep_json;
    int64_t max_size; /* of what a file unpacks to */
    size_t memory;    /* for parsed rows, past which they go to a private file */
} DkReading;

/* Fails where `packed` bytes have unpacked to too many. */
bool dk_reading_check_size(const DkReading *reading, int64_t packed, int64_t unpacked,
                           GError **error);

/* A text cell, or NULL where the options say that it spells NULL. */
static inline DkValue dk_reading_text(const DkReading *reading, DkValue text)
{
    if (text.length == 0)
        return reading->csv.syntax.keep_empty ? dk_string("") : dk_null();
    for (const char *const *null = reading->csv.nulls; null && *null; null++) {
        if (dk_value_is(&text, *null))
            return dk_null();
    }
    return text;
}

/* A cell for a number as machines write it. A fraction is a decimal, which no spelling of its
 * column can change; the rest is text, as in CSV. */
DkValue dk_reading_number(const char *text, size_t length, DkArena *arena);

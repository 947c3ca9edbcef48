/* Splits a piece of CSV into records and fields. It owns the framing: a quote opens a field only
 * at the field's start. Fields with doubled quotes go to libcsv. */
#pragma once

#include "row/value.h"

typedef struct {
    char delimiter;
    bool keep_spaces;
    bool keep_empty;
} DkCsvSyntax;

/* Start it zeroed, but for the syntax. */
typedef struct {
    DkCsvSyntax syntax;
    const char *text;
    size_t length;
    bool ends_file; /* nothing follows `text` */
    size_t at;      /* where the next record starts */
    int64_t line;   /* and on which line */
    DkArena *arena; /* for fields that are not views of `text` */
    DkBuffer marks;
    const uint32_t *next_mark;
    size_t last_line_end; /* that some text follows */
} DkCsvScanner;

typedef struct {
    int64_t line;
    size_t start; /* in the text */
    size_t field_count;
    size_t filled_width; /* up to the last field that is not empty; 0 for a blank line */
    bool badly_quoted;
    DkValue surplus; /* the fields that did not fit, as written; or NULL */
} DkCsvRecord;

typedef enum {
    DK_CSV_RECORD,
    DK_CSV_EXHAUSTED,  /* the text holds no further whole record */
    DK_CSV_OPEN_QUOTE, /* a quote in the record at `line` never closes */
} DkCsvOutcome;

void dk_csv_scanner_start(DkCsvScanner *scanner, const char *text, size_t length, bool ends_file,
                          int64_t line, DkArena *arena);

/* Reads the next record into `width` cells, with NULL for those that it lacks. */
DkCsvOutcome dk_csv_scan(DkCsvScanner *scanner, DkValue *cells, size_t width, DkCsvRecord *record);

/* The quick way for what follows, up to the position `limit`, while records are regular: one line
 * of just `width` fields, with no quote but around a field. Returns how many it read, and gives
 * where each ends. */
size_t dk_csv_scan_regular(DkCsvScanner *scanner, size_t limit, DkValue *cells, size_t width,
                           uint32_t *ends, size_t most);

void dk_csv_scanner_clear(DkCsvScanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkCsvScanner, dk_csv_scanner_clear)

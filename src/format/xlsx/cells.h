/* What a workbook's cells mean: their references, escapes, numbers and dates. */
#pragma once

#include "row/value.h"

enum {
    DK_XLSX_COLUMNS = 16384,
    DK_XLSX_ROWS = 1048576,
    DK_XLSX_DIGITS = 15,     /* that Excel keeps of a number */
    DK_XLSX_EPOCH = 25569,   /* 1970-01-01 in the 1900 system */
    DK_XLSX_MARCH_1900 = 61, /* the first day after the leap day that Excel believes in */
};

/* Rows and columns count from 1. */
typedef struct {
    int64_t column;
    int64_t row;
} DkCellPlace;

/* Reads such as B7, $B$7, B or 7. What it lacks is 0. */
bool dk_cell_place_read(const char *text, size_t length, DkCellPlace *place);

typedef struct {
    char text[32];
} DkCellName;
DkCellName dk_cell_name(DkCellPlace place);

typedef struct {
    DkCellPlace first; /* 0 where it is open */
    DkCellPlace last;  /* INT64_MAX where it is open */
} DkCellRange;

/* Reads such as A5:F15, A5:F, B:D, or A5 for all from there on. */
bool dk_cell_range_read(const char *text, DkCellRange *range);

/* Replaces each _xHHHH_ by its character, in place, and returns the new length. */
size_t dk_xlsx_unescape(char *text, size_t length);

typedef enum {
    DK_SHOWN_AS_NUMBER,
    DK_SHOWN_AS_DATE,
    DK_SHOWN_AS_TIMESTAMP,
    DK_SHOWN_AS_TIME,
    DK_SHOWN_AS_DURATION,
} DkShownAs;

/* What matters of a number format. */
typedef struct {
    uint8_t shown_as; /* DkShownAs */
    uint8_t zeros;    /* a code such as 00123 is padded to this many digits */
} DkCellFormat;

DkCellFormat dk_cell_format_built_in(int64_t id);
DkCellFormat dk_cell_format_read(const char *code);

/* A numeric cell as a number of at most 15 digits, or as ISO text for a date or a time. */
DkValue dk_xlsx_number(DkValue stored, DkCellFormat format, bool from_1904, DkArena *arena);

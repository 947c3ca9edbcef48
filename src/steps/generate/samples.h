/* Columns of sample values. A value depends only on its column, its row and a number drawn for it.
 */
#pragma once

#include "row/value.h"

typedef struct {
    char *name;
    int kind;
    int64_t lowest; /* of a range; in hundredths for decimals, and days for dates */
    int64_t highest;
    GStrv choices;
} DkSampleColumn;

/* Reads NAME, whose kind the name suggests, NAME=KIND, NAME=KIND:LOW..HIGH or NAME=A|B|C. */
bool dk_sample_column_read(const char *text, DkSampleColumn *column, GError **error);
void dk_sample_column_clear(DkSampleColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSampleColumn, dk_sample_column_clear)

/* Whether its value is the row's number, which never changes. */
bool dk_sample_column_is_key(const DkSampleColumn *column);

DkValue dk_sample_value(const DkSampleColumn *column, int64_t row, uint64_t draw, DkArena *arena);

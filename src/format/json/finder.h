/* Finds the rows in a JSON document, at a path or where they plainly are, and passes them on. */
#pragma once

#include "format/json/row.h"

typedef struct {
    enum {
        DK_JSON_AROUND,     /* not in the rows, but perhaps on the way to them */
        DK_JSON_MAYBE_ROWS, /* a list whose first item will tell */
        DK_JSON_ROWS,
        DK_JSON_ELSEWHERE,
    } role;
    size_t path_length;
} DkJsonLevel;

typedef struct {
    DkJsonRows *rows;
    char *target;        /* the rows' keys, each after a point; NULL until they are found */
    bool is_guessing;    /* no path was given */
    bool lists_are_rows; /* in JSON Lines, a line that is a list is one row */
    /* Of the document: */
    GHashTable *around; /* the strings, numbers and booleans outside the rows, by their paths */
    int64_t row_count;
    bool found;
    bool has_id;      /* at the top, so that it may be a row itself */
    char *empty_list; /* the path of one that could have held the rows */
    size_t top_keys;
    GString *path;
    DkJsonLevel levels[DK_JSON_DEEPEST + 1];
    int depth;
    int row_depth; /* at which the open row began, or -1 */
} DkJsonFinder;

/* From such as $.data.items[*] to .data.items. The top is empty. */
char *dk_json_path_normalize(const char *path);

/* For each document, once the first four members are set. */
void dk_json_finder_start(DkJsonFinder *finder);

/* While it is, tokens need no line. */
static inline bool dk_json_finder_is_in_row(const DkJsonFinder *finder)
{
    return finder->row_depth >= 0;
}

bool dk_json_finder_take(DkJsonFinder *finder, DkJsonToken token, DkValue text, int64_t line,
                         GError **error);

/* After the document. `*again` says that it is itself the row, and is to be read once more. */
bool dk_json_finder_conclude(DkJsonFinder *finder, bool *again, GError **error);

void dk_json_finder_clear(DkJsonFinder *finder);

/* engine/writer.h in SQL: applies the edits that a work table calls for. */
#pragma once

#include "db/change_set.h"
#include "steps/sets/rows.h"

typedef struct {
    const DkSetRows *rows;
    const char *work;
    const char
        *outcome;  /* the name of what a row counts as; NULL in SQL for all but one of a line */
    bool is_final; /* `work` is a query, so that a row which is refused fails the step */
    DkChangeSet changes;
    DkIndexes written; /* columns */
    int64_t expected;  /* changes, at the least */
} DkSetEdits;

/* Adds an action for the `count` rows that meet `where`. False, adding none, where none needs it.
 */
bool dk_set_edits_add(DkSetEdits *edits, DkWriteKind kind, const char *where, int64_t count);

/* Has that action give a value to a column, which may be -1 for none. */
void dk_set_edits_put(DkSetEdits *edits, int column, const char *value);

/* Rows that the database refuses are rejected, and leave the work table and their count. */
bool dk_set_edits_apply(DkSetEdits *edits, GError **error);

/* The count of that name, or DK_COUNTS. */
DkCount dk_count_named(const char *name);

void dk_set_edits_clear(DkSetEdits *edits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSetEdits, dk_set_edits_clear)

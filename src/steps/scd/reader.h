/* Reads a dimension for the tools that only look at it. */
#pragma once

#include "engine/step.h"
#include "row/sorter.h"
#include "steps/scd/history.h"

/* Start it zeroed. */
typedef struct {
    DkTable *table;
    DkHistoryRules rules;
    DkIndexes key;
    bool has_unknown;
    int64_t row_count; /* of those read, which the unknown member is not among */
    DkIndexes slots;   /* where each of the sorter's values goes in a row; -1 for its two times */
    DkSorter *sorter;
    DkArena arena;
} DkDimensionReader;

/* Takes over `table`, and finds the columns of `key` and the dimension's own. */
bool dk_reader_open(DkDimensionReader *reader, const DkStep *step, DkTable *table,
                    const char *const *key, GError **error);

/* Reads the rows that meet `where`, which may be NULL. Without `whole`, attributes read as NULL. */
bool dk_reader_read(DkDimensionReader *reader, const DkStep *step, const char *where, bool whole,
                    GError **error);

/* Takes one member's versions in time order. They may be changed, and last only for the call, as
 * does what is put in `arena`. */
typedef bool (*DkMemberHandler)(void *context, DkVersion *versions, size_t count, DkArena *arena,
                                GError **error);

/* Gives what was read by key; without a key, by time and row by row. It may be called again. */
bool dk_reader_walk(const DkDimensionReader *reader, DkMemberHandler on_member, void *context,
                    GError **error);

/* Such as id=7. */
char *dk_reader_name(const DkDimensionReader *reader, const DkValue *row);

void dk_reader_clear(DkDimensionReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkDimensionReader, dk_reader_clear)

/* Reads a dimension for the tools that only look at it. */
#pragma once

#include "engine/step.h"
#include "steps/scd/history.h"

/* Start it zeroed. */
typedef struct {
    DkTable *table;
    DkHistoryRules rules;
    DkIndexes key;
    bool has_unknown;
    DkBuffer rows; /* DkValue *, by key and then by time, without the unknown member */
    DkArena arena;
} DkDimensionReader;

/* Takes over `table`, and finds the columns of `key` and the dimension's own. */
bool dk_reader_open(DkDimensionReader *reader, const DkStep *step, DkTable *table,
                    const char *const *key, GError **error);

/* Reads the rows that meet `where`, which may be NULL. Without `whole`, attributes read as NULL. */
bool dk_reader_read(DkDimensionReader *reader, DkDb *db, const char *where, bool whole,
                    GError **error);

/* How many of the `count` rows belong to the first one's member. */
size_t dk_reader_member_size(const DkDimensionReader *reader, DkValue *const *rows, size_t count);

/* Such as id=7. */
char *dk_reader_name(const DkDimensionReader *reader, const DkValue *row);

void dk_reader_clear(DkDimensionReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkDimensionReader, dk_reader_clear)

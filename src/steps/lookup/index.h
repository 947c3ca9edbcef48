/* The rows of a lookup, in memory, by key. */
#pragma once

#include "row/fingerprint.h"

typedef enum {
    DK_EQUAL,
    DK_UNEQUAL,
    DK_BELOW,
    DK_AT_MOST,
    DK_ABOVE,
    DK_AT_LEAST,
} DkRelation;

/* That a row's `column` stands in `relation` to a value of the source row. */
typedef struct {
    size_t column;
    DkRelation relation;
} DkCondition;

/* The rows of one key. */
typedef struct {
    DkFingerprint key; /* all zero for a free slot */
    uint32_t first;    /* the row, if it is the only one; else a place in the index's order */
    uint32_t count;
} DkGroup;

/* Start it zeroed, but for the first part. */
typedef struct {
    size_t width;
    const DkCondition *conditions;
    size_t condition_count;
    int order_column; /* which of several matches is taken; or -1 */
    bool descending;
    int live_column;         /* rows that have NULL here never match; or -1 */
    bool first_reaches_back; /* a key's first row also meets the first condition for earlier values
                              */

    DkBuffer rows;
    DkArena text;
    DkBuffer unsealed; /* DkFingerprint for each row that has no group yet */
    DkBuffer order;    /* uint32_t: each group's rows, sorted for the first condition on a range */
    DkBuffer reach;    /* uint32_t for each of those: the row so far whose range ends last */
    DkGroup *groups;
    size_t mask;
    size_t group_count;
} DkIndex;

/* A copy of the row joins the index at the next seal. A key's rows all come before one seal. */
void dk_index_add(DkIndex *index, DkFingerprint key, const DkValue *row);
void dk_index_seal(DkIndex *index);

/* Forgets the rows added since the last seal. */
void dk_index_discard(DkIndex *index);

/* Notes that a key is known, though it may have no rows. */
void dk_index_note(DkIndex *index, DkFingerprint key);

/* NULL for a key that is not known. */
const DkGroup *dk_index_find(const DkIndex *index, DkFingerprint key);

/* These start to fetch what the next step will need, so that a batch's waits for memory overlap. */
void dk_index_prefetch_group(const DkIndex *index, DkFingerprint key);
void dk_index_prefetch_rows(const DkIndex *index, const DkGroup *group);

const DkValue *dk_index_row(const DkIndex *index, const DkGroup *group, size_t place);

/* The row that meets the conditions, with `values` for them; or NULL. Where several do and nothing
 * orders them, `ambiguous` is set. */
const DkValue *dk_index_match(const DkIndex *index, const DkGroup *group, const DkValue *values,
                              bool *ambiguous);

size_t dk_index_size(const DkIndex *index);

/* Forgets the rows and the keys. */
void dk_index_empty(DkIndex *index);

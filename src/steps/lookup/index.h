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

/* The rows of one key. It lies just before the first of them, so one fetch from memory gets both.
 */
typedef struct {
    uint64_t key;   /* the fingerprint's low half; the slot has more of it */
    uint32_t first; /* the row, if it is the only one; else a place in the index's order */
    uint32_t count;
} DkGroup;

typedef struct {
    uint32_t tag; /* 0 for a free slot */
    uint32_t row; /* whose header is the group */
} DkSlot;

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

    DkBuffer rows; /* each after a header */
    size_t row_count;
    size_t sealed_count;
    DkArena text;
    DkBuffer order; /* uint32_t: each group's rows, sorted for the first condition on a range */
    DkBuffer reach; /* uint32_t for each of those: the row so far whose range ends last */
    DkSlot *slots;
    size_t mask;
    size_t group_count;
} DkIndex;

/* A copy of the row joins the index at the next seal. A key's rows all come before one seal. */
void dk_index_add(DkIndex *index, DkFingerprint key, const DkValue *row);
void dk_index_seal(DkIndex *index);

/* Moves the rows of `other`, of which none is sealed, to the index. */
void dk_index_adopt(DkIndex *index, DkIndex *other);

const DkValue *dk_index_unsealed_row(const DkIndex *index, size_t number, DkFingerprint *key);

/* Forgets the rows added since the last seal. */
void dk_index_discard(DkIndex *index);

/* Notes that a key is known, though it may have no rows. No row may be awaiting a seal. */
void dk_index_note(DkIndex *index, DkFingerprint key);

/* NULL for a key that is not known. */
const DkGroup *dk_index_find(const DkIndex *index, DkFingerprint key);

/* The same for many keys, whose waits for memory then overlap. */
void dk_index_find_all(const DkIndex *index, const DkFingerprint *keys, size_t count,
                       const DkGroup **groups);

const DkValue *dk_index_row(const DkIndex *index, const DkGroup *group, size_t place);

/* The row that meets the conditions, with `values` for them; or NULL. Where several do and nothing
 * orders them, `ambiguous` is set. */
const DkValue *dk_index_match(const DkIndex *index, const DkGroup *group, const DkValue *values,
                              bool *ambiguous);

size_t dk_index_size(const DkIndex *index);

/* These forget the rows and the keys. The first keeps its memory for the next ones. */
void dk_index_reset(DkIndex *index);
void dk_index_empty(DkIndex *index);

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

size_t dk_index_size(const DkIndex *index);

/* These forget the rows and the keys. The first keeps its memory for the next ones. */
void dk_index_reset(DkIndex *index);
void dk_index_empty(DkIndex *index);

enum {
    DK_INDEX_LEAD =
        48 /* brings the rows of a large block, which starts 16 bytes in, onto cache lines */
};

static inline size_t dk_index_row_size(const DkIndex *index)
{
    return sizeof(DkGroup) + index->width * sizeof(DkValue);
}

static inline DkGroup *dk_index_header(const DkIndex *index, size_t number)
{
    return (void *)(index->rows.data + DK_INDEX_LEAD + number * dk_index_row_size(index));
}

static inline DkValue *dk_index_row_at(const DkIndex *index, size_t number)
{
    return (void *)(dk_index_header(index, number) + 1);
}

static inline const DkValue *dk_index_row(const DkIndex *index, const DkGroup *group, size_t place)
{
    return dk_index_row_at(
        index, group->count == 1 ? group->first
                                 : dk_buffer_items(&index->order, uint32_t)[group->first + place]);
}

/* The tag's own bits choose the slot, so that growing the table needs nothing but the slots. */
static inline uint32_t dk_index_tag(DkFingerprint key)
{
    return (uint32_t)key.high | UINT32_C(1) << 31;
}

/* The next slot from `place` that is free or has this tag. */
static inline size_t dk_index_next_slot(const DkIndex *index, uint32_t tag, size_t place)
{
    while (index->slots[place & index->mask].tag && index->slots[place & index->mask].tag != tag)
        place++;
    return place & index->mask;
}

/* dk_index_find in three steps. Each of the first two starts a fetch from memory, which other rows'
 * work can hide. */
static inline void dk_index_expect(const DkIndex *index, DkFingerprint key)
{
    if (index->slots)
        __builtin_prefetch(&index->slots[dk_index_tag(key) & index->mask]);
}

static inline const DkGroup *dk_index_guess(const DkIndex *index, DkFingerprint key)
{
    uint32_t tag = dk_index_tag(key);
    const DkSlot *slot = index->slots ? &index->slots[dk_index_next_slot(index, tag, tag)] : NULL;
    const DkGroup *group = slot && slot->tag ? dk_index_header(index, slot->row) : NULL;
    __builtin_prefetch(group);
    return group;
}

static inline const DkGroup *dk_index_confirm(const DkIndex *index, DkFingerprint key,
                                              const DkGroup *guess)
{
    return !guess || guess->key == key.low ? guess : dk_index_find(index, key);
}

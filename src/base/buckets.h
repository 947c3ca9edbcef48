/* Records, sorted into buckets that are read back one at a time. They spill to disk. */
#pragma once

#include "base/arena.h"
#include "base/spool.h"

enum {
    DK_BUCKET_COUNT = 256
};

typedef struct {
    char *next; /* the free part of its last block */
    char *end;
    char *start;
    DkBuffer blocks; /* those before */
    size_t size;     /* of those */
} DkBucket;

typedef struct {
    size_t memory_left;
    DkArena memory;
    DkSpool spilled;
    DkBucket buckets[DK_BUCKET_COUNT];
} DkBuckets;

DkBuckets *dk_buckets_new(size_t memory_limit);
void dk_buckets_free(DkBuckets *buckets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkBuckets, dk_buckets_free)

bool dk_buckets_start_block(DkBuckets *buckets, DkBucket *bucket, size_t size, GError **error);

/* The place for a new record, or NULL. */
static inline void *dk_buckets_extend(DkBuckets *buckets, size_t number, size_t size,
                                      GError **error)
{
    DkBucket *bucket = &buckets->buckets[number];
    if (G_UNLIKELY((uintptr_t)bucket->end - (uintptr_t)bucket->next < size) &&
        !dk_buckets_start_block(buckets, bucket, size, error))
        return NULL;
    __builtin_prefetch(bucket->next + 128, 1); /* no processor follows so many streams itself */
    bucket->next += size;
    return bucket->next - size;
}

static inline bool dk_buckets_add(DkBuckets *buckets, size_t number, const void *record,
                                  size_t size, GError **error)
{
    void *place = dk_buckets_extend(buckets, number, size, error);
    if (place)
        memcpy(place, record, size);
    return place != NULL;
}

/* In bytes. */
size_t dk_buckets_size(const DkBuckets *buckets, size_t number);

/* Takes some whole records, which last only for the call. */
typedef bool (*DkBlockHandler)(void *context, const void *records, size_t size, GError **error);

/* Gives a bucket's records in the order in which they were added. Any thread may call it. */
bool dk_buckets_read(DkBuckets *buckets, size_t number, DkBlockHandler on_block, void *context,
                     GError **error);

/* Puts them all in `records`, in place of what it held. */
bool dk_buckets_load(DkBuckets *buckets, size_t number, DkBuffer *records, GError **error);

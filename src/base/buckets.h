/* Records of one size, sorted into buckets that are read back one at a time. They spill to disk. */
#pragma once

#include "base/spool.h"

enum {
    DK_BUCKET_COUNT = 256,
    DK_BUCKET_BLOCK_RECORDS = 128,
};

typedef struct {
    size_t record_size;
    DkSpool blocks;                    /* full blocks of all buckets */
    DkBuffer offsets[DK_BUCKET_COUNT]; /* int64_t: where each bucket's blocks are */
    DkBuffer filling[DK_BUCKET_COUNT]; /* each bucket's unfinished block */
} DkBuckets;

DkBuckets *dk_buckets_new(size_t record_size, size_t memory_limit);
void dk_buckets_free(DkBuckets *buckets);

bool dk_buckets_add(DkBuckets *buckets, size_t bucket, const void *record, GError **error);

/* Appends a bucket's records to `records`, in the order in which they were added. */
bool dk_buckets_load(DkBuckets *buckets, size_t bucket, DkBuffer *records, GError **error);

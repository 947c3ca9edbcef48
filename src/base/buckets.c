#include "base/buckets.h"

DkBuckets *dk_buckets_new(size_t record_size, size_t memory_limit)
{
    DkBuckets *buckets = g_new0(DkBuckets, 1);
    buckets->record_size = record_size;
    buckets->blocks.memory_limit = memory_limit;
    return buckets;
}

void dk_buckets_free(DkBuckets *buckets)
{
    if (!buckets)
        return;
    for (size_t i = 0; i < DK_BUCKET_COUNT; i++) {
        dk_buffer_clear(&buckets->offsets[i]);
        dk_buffer_clear(&buckets->filling[i]);
    }
    dk_spool_clear(&buckets->blocks);
    g_free(buckets);
}

bool dk_buckets_add(DkBuckets *buckets, size_t bucket, const void *record, GError **error)
{
    DkBuffer *block = &buckets->filling[bucket];
    size_t block_size = buckets->record_size * DK_BUCKET_BLOCK_RECORDS;
    dk_buffer_append(block, record, buckets->record_size);
    if (block->length < block_size)
        return true;
    block->length = 0;
    *dk_buffer_push(&buckets->offsets[bucket], int64_t) = buckets->blocks.size;
    return dk_spool_append(&buckets->blocks, block->data, block_size, error);
}

bool dk_buckets_load(DkBuckets *buckets, size_t bucket, DkBuffer *records, GError **error)
{
    const DkBuffer *offsets = &buckets->offsets[bucket];
    size_t block_size = buckets->record_size * DK_BUCKET_BLOCK_RECORDS;
    for (size_t i = 0; i < dk_buffer_count(offsets, int64_t); i++) {
        if (!dk_spool_read(&buckets->blocks, dk_buffer_items(offsets, int64_t)[i],
                           dk_buffer_extend(records, block_size), block_size, error))
            return false;
    }
    dk_buffer_append(records, buckets->filling[bucket].data, buckets->filling[bucket].length);
    return true;
}

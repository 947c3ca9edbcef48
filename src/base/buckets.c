#include "base/buckets.h"

enum {
    SMALLEST_BLOCK = 512,
    USUAL_BLOCK = 16 * 1024,
};

typedef struct {
    const char *bytes; /* NULL once spilled */
    int64_t offset;
    size_t size;
} Block;

DkBuckets *dk_buckets_new(size_t memory_limit)
{
    DkBuckets *buckets = g_new0(DkBuckets, 1);
    buckets->memory_left = memory_limit;
    return buckets;
}

void dk_buckets_free(DkBuckets *buckets)
{
    if (!buckets)
        return;
    for (size_t i = 0; i < DK_BUCKET_COUNT; i++)
        dk_buffer_clear(&buckets->buckets[i].blocks);
    dk_arena_clear(&buckets->memory);
    dk_spool_clear(&buckets->spilled);
    g_free(buckets);
}

static size_t distance(const char *start, const char *end)
{
    return (uintptr_t)end - (uintptr_t)start;
}

bool dk_buckets_start_block(DkBuckets *buckets, DkBucket *bucket, size_t size, GError **error)
{
    Block full = {bucket->start, buckets->spilled.size, distance(bucket->start, bucket->next)};
    size_t room = distance(bucket->start, bucket->end);
    size_t wanted = MAX(size, CLAMP(room * 2, SMALLEST_BLOCK, USUAL_BLOCK));
    bool spills = buckets->memory_left < wanted;
    if (full.size > 0) {
        if (spills && !dk_spool_append(&buckets->spilled, full.bytes, full.size, error))
            return false;
        full.bytes = spills ? NULL : full.bytes;
        *dk_buffer_push(&bucket->blocks, Block) = full;
        bucket->size += full.size;
    }
    /* A spilled block's memory serves again, and so grows by doubling. */
    if (!spills || room < wanted) {
        wanted = spills ? MAX(wanted, room * 2) : wanted;
        bucket->start = dk_arena_alloc(&buckets->memory, wanted);
        bucket->end = bucket->start + wanted;
        buckets->memory_left -= MIN(wanted, buckets->memory_left);
    }
    bucket->next = bucket->start;
    return true;
}

size_t dk_buckets_size(const DkBuckets *buckets, size_t number)
{
    const DkBucket *bucket = &buckets->buckets[number];
    return bucket->size + distance(bucket->start, bucket->next);
}

bool dk_buckets_read(DkBuckets *buckets, size_t number, DkBlockHandler on_block, void *context,
                     GError **error)
{
    const DkBucket *bucket = &buckets->buckets[number];
    g_auto(DkBuffer) scratch = {0};
    for (size_t i = 0; i < dk_buffer_count(&bucket->blocks, Block); i++) {
        const Block *block = dk_buffer_items(&bucket->blocks, Block) + i;
        if ((!block->bytes &&
             !dk_spool_read(&buckets->spilled, block->offset,
                            dk_buffer_reserve(&scratch, block->size), block->size, error)) ||
            !on_block(context, block->bytes ? block->bytes : scratch.data, block->size, error))
            return false;
    }
    return bucket->next == bucket->start ||
           on_block(context, bucket->start, distance(bucket->start, bucket->next), error);
}

static bool append(void *buffer, const void *records, size_t size, GError **error G_GNUC_UNUSED)
{
    dk_buffer_append(buffer, records, size);
    return true;
}

bool dk_buckets_load(DkBuckets *buckets, size_t number, DkBuffer *records, GError **error)
{
    records->length = 0;
    dk_buffer_reserve(records, dk_buckets_size(buckets, number));
    return dk_buckets_read(buckets, number, append, records, error);
}

#include "row/store.h"

#include "base/spool.h"

enum {
    BLOCK_SIZE = 64 * 1024
};

typedef struct {
    DkSource source;
    DkSpool spool;
    DkBuffer block_sizes; /* size_t: the spool holds blocks of whole rows */
    DkBuffer filling;
    size_t next_block;
    int64_t next_offset;
} Store;

typedef struct {
    int64_t line;
    uint32_t flaw;
    uint32_t field_count;
} RowHead;

static bool end_block(Store *store, GError **error)
{
    size_t size = store->filling.length;
    if (size == 0)
        return true;
    *dk_buffer_push(&store->block_sizes, size_t) = size;
    store->filling.length = 0;
    return dk_spool_append(&store->spool, store->filling.data, size, error);
}

bool dk_store_add(DkSource *source, const DkValue *row, const DkRowOrigin *origin, GError **error)
{
    Store *store = (Store *)source;
    RowHead head = {origin->line, origin->flaw, origin->field_count};
    dk_buffer_append(&store->filling, &head, sizeof head);
    dk_row_encode(&origin->surplus, 1, &store->filling);
    dk_row_encode(row, source->schema.count, &store->filling);
    source->size = store->spool.size + (int64_t)store->filling.length;
    return store->filling.length < BLOCK_SIZE || end_block(store, error);
}

static bool store_fill(DkSource *source, DkBatch *batch, GError **error)
{
    Store *store = (Store *)source;
    if (!end_block(store, error))
        return false;
    size_t size = 0;
    while (size < batch->size_hint &&
           store->next_block < dk_buffer_count(&store->block_sizes, size_t))
        size += dk_buffer_items(&store->block_sizes, size_t)[store->next_block++];
    char *bytes = dk_buffer_extend(&batch->input, size);
    if (!dk_spool_read(&store->spool, store->next_offset, bytes, size, error))
        return false;
    store->next_offset += (int64_t)size;
    for (const char *at = bytes; at < bytes + size;) {
        RowHead head;
        memcpy(&head, at, sizeof head);
        DkRowOrigin origin = {head.line, (DkFlaw)head.flaw, head.field_count, .surplus = dk_null()};
        at = dk_row_decode(at + sizeof head, &origin.surplus, 1);
        at = dk_row_decode(at, dk_batch_add(batch, origin), batch->width);
    }
    return true;
}

static void store_rewind(DkSource *source)
{
    Store *store = (Store *)source;
    store->next_block = 0;
    store->next_offset = 0;
}

static void store_free(DkSource *source)
{
    Store *store = (Store *)source;
    dk_spool_clear(&store->spool);
    dk_buffer_clear(&store->block_sizes);
    dk_buffer_clear(&store->filling);
}

DkSource *dk_store_new(const char *name, size_t memory_limit)
{
    static const DkSourceMethods methods = {store_fill, store_rewind, store_free};
    Store *store = g_new0(Store, 1);
    store->source = (DkSource){.methods = &methods, .name = g_strdup(name)};
    store->spool.memory_limit = memory_limit;
    return &store->source;
}

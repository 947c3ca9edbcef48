#include "steps/lookup/shelf.h"

#include "base/buckets.h"
#include "base/interrupt.h"
#include "base/platform.h"

enum {
    USUAL_PAGE_SIZE = 128,
    LARGE_KEY_SIZE = 4096,
    CACHE_LINE = 64,
    KEYS_AT_ONCE = 64,
};

/* Before each encoded row. */
typedef struct {
    uint64_t low; /* with the next, as much of the fingerprint as an index goes by */
    uint32_t high;
    uint32_t size; /* of both */
} Head;

/* The rows of the keys that hash to one place. */
typedef struct {
    int64_t offset;
    size_t size;
} Page;

struct DkShelf {
    size_t memory;
    GMutex lock;
    DkBuckets *unsorted;
    size_t size;
    DkSpool sorted;
    Page *pages;
    size_t pages_in_a_bucket;
    size_t largest_page;
    DkBuffer bytes;
};

DkShelf *dk_shelf_new(size_t memory)
{
    DkShelf *shelf = g_new0(DkShelf, 1);
    shelf->memory = memory;
    shelf->unsorted = dk_buckets_new(0);
    g_mutex_init(&shelf->lock);
    return shelf;
}

void dk_shelf_free(DkShelf *shelf)
{
    if (!shelf)
        return;
    g_mutex_clear(&shelf->lock);
    dk_buckets_free(shelf->unsorted);
    dk_spool_clear(&shelf->sorted);
    dk_buffer_clear(&shelf->bytes);
    g_free(shelf->pages);
    g_free(shelf);
}

static inline Head head_for(DkFingerprint key)
{
    return (Head){.low = key.low, .high = (uint32_t)key.high};
}

static void append_record(DkBuffer *out, DkFingerprint key, const DkValue *row, size_t width)
{
    size_t start = out->length;
    dk_buffer_extend(out, sizeof(Head));
    dk_row_encode(row, width, out);
    Head head = head_for(key);
    head.size = (uint32_t)(out->length - start);
    memcpy(out->data + start, &head, sizeof head);
}

bool dk_shelf_take(DkShelf *shelf, DkIndex *index, GError **error)
{
    bool done = true;
    g_mutex_lock(&shelf->lock);
    for (size_t i = 0; done && i < index->row_count; i++) {
        DkFingerprint key;
        const DkValue *row = dk_index_unsealed_row(index, i, &key);
        shelf->bytes.length = 0;
        append_record(&shelf->bytes, key, row, index->width);
        shelf->size += shelf->bytes.length;
        done = dk_buckets_add(shelf->unsorted, key.high % DK_BUCKET_COUNT, shelf->bytes.data,
                              shelf->bytes.length, error);
    }
    g_mutex_unlock(&shelf->lock);
    dk_index_reset(index);
    return done;
}

bool dk_shelf_is_empty(const DkShelf *shelf)
{
    return shelf->size == 0;
}

static inline Page *page_for(const DkShelf *shelf, Head key)
{
    return &shelf->pages[key.high % DK_BUCKET_COUNT * shelf->pages_in_a_bucket +
                         key.low % shelf->pages_in_a_bucket];
}

static bool sort_bucket(DkShelf *shelf, size_t bucket, DkBuffer *loaded, GError **error)
{
    if (!dk_keep_going(error) || !dk_buckets_load(shelf->unsorted, bucket, loaded, error))
        return false;
    Head head;
    for (size_t at = 0; at < loaded->length; at += head.size) {
        memcpy(&head, loaded->data + at, sizeof head);
        page_for(shelf, head)->size += head.size;
    }
    int64_t offset = shelf->sorted.size;
    for (size_t i = 0; i < shelf->pages_in_a_bucket; i++) {
        Page *page = &shelf->pages[bucket * shelf->pages_in_a_bucket + i];
        shelf->largest_page = MAX(shelf->largest_page, page->size);
        offset += (int64_t)page->size;
        *page = (Page){offset - (int64_t)page->size, 0};
    }
    char *sorted = dk_buffer_reserve(&shelf->bytes, loaded->length);
    for (size_t at = 0; at < loaded->length; at += head.size) {
        memcpy(&head, loaded->data + at, sizeof head);
        Page *page = page_for(shelf, head);
        memcpy(sorted + (page->offset - shelf->sorted.size) + page->size, loaded->data + at,
               head.size);
        page->size += head.size;
    }
    return dk_spool_append(&shelf->sorted, sorted, loaded->length, error);
}

bool dk_shelf_seal(DkShelf *shelf, GError **error)
{
    size_t pages = MIN(shelf->size / USUAL_PAGE_SIZE, shelf->memory / 8 / sizeof(Page));
    shelf->pages_in_a_bucket = pages / DK_BUCKET_COUNT + 1;
    shelf->pages = g_new0(Page, shelf->pages_in_a_bucket * DK_BUCKET_COUNT);
    dk_platform_prefer_huge_pages(shelf->pages, pages * sizeof(Page));
    shelf->sorted.memory_limit = shelf->memory - pages * sizeof(Page);
    shelf->bytes.length = 0;
    g_auto(DkBuffer) loaded = {0};
    for (size_t bucket = 0; bucket < DK_BUCKET_COUNT; bucket++) {
        if (!sort_bucket(shelf, bucket, &loaded, error))
            return false;
    }
    g_clear_pointer(&shelf->unsorted, dk_buckets_free);
    dk_buffer_clear(&shelf->bytes);
    return true;
}

size_t dk_shelf_size(const DkShelf *shelf)
{
    return shelf->sorted.head.length + shelf->pages_in_a_bucket * DK_BUCKET_COUNT * sizeof(Page);
}

bool dk_shelf_has_file(const DkShelf *shelf)
{
    return shelf->sorted.file != NULL;
}

bool dk_shelf_has_large_key(const DkShelf *shelf)
{
    size_t average_page = shelf->size / (shelf->pages_in_a_bucket * DK_BUCKET_COUNT);
    return shelf->largest_page > LARGE_KEY_SIZE + 4 * average_page;
}

static bool read_page(DkShelf *shelf, const Page *page, DkBuffer *bytes, GError **error)
{
    bytes->length = 0;
    return dk_spool_read(&shelf->sorted, page->offset, dk_buffer_extend(bytes, page->size),
                         page->size, error);
}

bool dk_shelf_insert(DkShelf *shelf, DkFingerprint key, const DkValue *row, size_t width,
                     GError **error)
{
    Page *page = page_for(shelf, head_for(key));
    if (!read_page(shelf, page, &shelf->bytes, error))
        return false;
    append_record(&shelf->bytes, key, row, width);
    *page = (Page){shelf->sorted.size, shelf->bytes.length};
    return dk_spool_append(&shelf->sorted, shelf->bytes.data, shelf->bytes.length, error);
}

static void unpack(const char *bytes, size_t size, DkFingerprint key, DkValue *row, DkIndex *index)
{
    Head head;
    for (size_t at = 0; at < size; at += head.size) {
        memcpy(&head, bytes + at, sizeof head);
        if (head.low != key.low || head.high != (uint32_t)key.high)
            continue;
        dk_row_decode(bytes + at + sizeof head, row, index->width);
        dk_index_add(index, key, row);
    }
}

/* Each step is a loop of its own, so that many fetches from memory are under way at once. */
static void find_pages(const DkShelf *shelf, const DkFingerprint *keys, size_t count,
                       const Page **pages)
{
    for (size_t i = 0; i < count; i++) {
        pages[i] = page_for(shelf, head_for(keys[i]));
        __builtin_prefetch(pages[i]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t size = MIN(pages[i]->size, (size_t)2 * USUAL_PAGE_SIZE);
        const char *bytes = dk_spool_peek(&shelf->sorted, pages[i]->offset, size);
        for (size_t at = 0; bytes && at < size + CACHE_LINE; at += CACHE_LINE)
            __builtin_prefetch(bytes + MIN(at, size));
    }
}

bool dk_shelf_fetch(DkShelf *shelf, const DkFingerprint *keys, size_t count, DkIndex *index,
                    GError **error)
{
    g_autofree DkValue *row = g_new(DkValue, index->width);
    g_auto(DkBuffer) copy = {0};
    const Page *pages[KEYS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        if (i % KEYS_AT_ONCE == 0)
            find_pages(shelf, keys + i, MIN(count - i, KEYS_AT_ONCE), pages);
        const Page *page = pages[i % KEYS_AT_ONCE];
        const char *bytes = dk_spool_peek(&shelf->sorted, page->offset, page->size);
        if (!bytes && !read_page(shelf, page, &copy, error))
            return false;
        unpack(bytes ? bytes : copy.data, page->size, keys[i], row, index);
    }
    return true;
}

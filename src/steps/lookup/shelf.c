#include "steps/lookup/shelf.h"

#include "base/buckets.h"
#include "base/interrupt.h"

enum {
    USUAL_PAGE_SIZE = 1024
};

/* Before each encoded row. */
typedef struct {
    DkFingerprint key;
    size_t size; /* of both */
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
    DkBuffer bytes;
    DkBuffer row;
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
    dk_buffer_clear(&shelf->row);
    g_free(shelf->pages);
    g_free(shelf);
}

static void append_record(DkBuffer *out, DkFingerprint key, const DkValue *row, size_t width)
{
    size_t start = out->length;
    dk_buffer_extend(out, sizeof(Head));
    dk_row_encode(row, width, out);
    memcpy(out->data + start, &(Head){key, out->length - start}, sizeof(Head));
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
    dk_index_empty(index);
    return done;
}

bool dk_shelf_is_empty(const DkShelf *shelf)
{
    return shelf->size == 0;
}

static Page *page_for(const DkShelf *shelf, DkFingerprint key)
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
        page_for(shelf, head.key)->size += head.size;
    }
    int64_t offset = shelf->sorted.size;
    for (size_t i = 0; i < shelf->pages_in_a_bucket; i++) {
        Page *page = &shelf->pages[bucket * shelf->pages_in_a_bucket + i];
        offset += (int64_t)page->size;
        *page = (Page){offset - (int64_t)page->size, 0};
    }
    char *sorted = dk_buffer_reserve(&shelf->bytes, loaded->length);
    for (size_t at = 0; at < loaded->length; at += head.size) {
        memcpy(&head, loaded->data + at, sizeof head);
        Page *page = page_for(shelf, head.key);
        memcpy(sorted + (page->offset - shelf->sorted.size) + page->size, loaded->data + at,
               head.size);
        page->size += head.size;
    }
    return dk_spool_append(&shelf->sorted, sorted, loaded->length, error);
}

bool dk_shelf_seal(DkShelf *shelf, GError **error)
{
    size_t pages = MIN(shelf->size / USUAL_PAGE_SIZE, shelf->memory / sizeof(Page));
    shelf->pages_in_a_bucket = pages / DK_BUCKET_COUNT + 1;
    shelf->pages = g_new0(Page, shelf->pages_in_a_bucket * DK_BUCKET_COUNT);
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

static bool read_page(DkShelf *shelf, const Page *page, GError **error)
{
    shelf->bytes.length = 0;
    return dk_spool_read(&shelf->sorted, page->offset, dk_buffer_extend(&shelf->bytes, page->size),
                         page->size, error);
}

bool dk_shelf_insert(DkShelf *shelf, DkFingerprint key, const DkValue *row, size_t width,
                     GError **error)
{
    Page *page = page_for(shelf, key);
    if (!read_page(shelf, page, error))
        return false;
    append_record(&shelf->bytes, key, row, width);
    *page = (Page){shelf->sorted.size, shelf->bytes.length};
    return dk_spool_append(&shelf->sorted, shelf->bytes.data, shelf->bytes.length, error);
}

bool dk_shelf_fetch(DkShelf *shelf, DkFingerprint key, DkIndex *index, GError **error)
{
    if (!read_page(shelf, page_for(shelf, key), error))
        return false;
    DkValue *row = (void *)dk_buffer_reserve(&shelf->row, index->width * sizeof *row);
    Head head;
    for (size_t at = 0; at < shelf->bytes.length; at += head.size) {
        memcpy(&head, shelf->bytes.data + at, sizeof head);
        if (!dk_fingerprint_equal(head.key, key))
            continue;
        dk_row_decode(shelf->bytes.data + at + sizeof head, row, index->width);
        dk_index_add(index, key, row);
    }
    return true;
}

/* Rows are sorted in runs that fit in memory, and the runs are merged as they are read. */
#include "row/sorter.h"

#include "base/interrupt.h"
#include "base/spool.h"

enum {
    BLOCK_SIZE = 16 * 1024 /* the merge holds one for each run */
};

/* A part of the spool: blocks of whole rows, each after its size. */
typedef struct {
    int64_t start;
    int64_t end;
} Run;

struct DkSorter {
    size_t width;
    size_t key_width;
    size_t run_size;
    DkBuffer rows; /* DkValue *: those that are in no run yet */
    DkArena arena;
    DkSpool spool;
    DkBuffer runs;
};

DkSorter *dk_sorter_new(size_t width, size_t key_width, size_t memory)
{
    DkSorter *sorter = g_new(DkSorter, 1);
    *sorter = (DkSorter){width, key_width, memory / 2, .spool.memory_limit = memory / 2};
    return sorter;
}

void dk_sorter_free(DkSorter *sorter)
{
    if (!sorter)
        return;
    dk_buffer_clear(&sorter->rows);
    dk_arena_clear(&sorter->arena);
    dk_spool_clear(&sorter->spool);
    dk_buffer_clear(&sorter->runs);
    g_free(sorter);
}

static int compare_rows(const void *one, const void *other, void *sorter)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < ((const DkSorter *)sorter)->key_width; i++)
        order = dk_value_compare(*(DkValue *const *)one + i, *(DkValue *const *)other + i);
    return order;
}

static bool end_run(DkSorter *sorter, GError **error)
{
    DkValue **rows = dk_buffer_items(&sorter->rows, DkValue *);
    size_t count = dk_buffer_count(&sorter->rows, DkValue *);
    if (count == 0)
        return true;
    g_qsort_with_data(rows, (int)count, sizeof(DkValue *), compare_rows, sorter);
    int64_t start = sorter->spool.size;
    g_auto(DkBuffer) block = {0};
    for (size_t i = 0; i < count; block.length = 0) {
        while (i < count && block.length < BLOCK_SIZE)
            dk_row_encode(rows[i++], sorter->width, &block);
        if (!dk_spool_append(&sorter->spool, &block.length, sizeof block.length, error) ||
            !dk_spool_append(&sorter->spool, block.data, block.length, error))
            return false;
    }
    *dk_buffer_push(&sorter->runs, Run) = (Run){start, sorter->spool.size};
    sorter->rows.length = 0;
    dk_arena_reset(&sorter->arena);
    return true;
}

bool dk_sorter_add(DkSorter *sorter, const DkValue *row, GError **error)
{
    *dk_buffer_push(&sorter->rows, DkValue *) = dk_row_copy(row, sorter->width, &sorter->arena);
    return sorter->arena.size - sorter->arena.left + sorter->rows.length < sorter->run_size ||
           end_run(sorter, error);
}

typedef struct {
    DkValue *row; /* the run's least that has not been given; NULL after its last */
    Run rest;     /* past the block */
    DkBuffer block;
    size_t at;
} Cursor;

static bool advance(DkSorter *sorter, Cursor *cursor, GError **error)
{
    DkBuffer *block = &cursor->block;
    if (cursor->at == block->length && cursor->rest.start == cursor->rest.end) {
        cursor->row = NULL;
        return true;
    }
    if (cursor->at == block->length) {
        size_t size;
        cursor->at = block->length = 0;
        if (!dk_keep_going(error) ||
            !dk_spool_read(&sorter->spool, cursor->rest.start, &size, sizeof size, error) ||
            !dk_spool_read(&sorter->spool, cursor->rest.start + (int64_t)sizeof size,
                           dk_buffer_extend(block, size), size, error))
            return false;
        cursor->rest.start += (int64_t)(sizeof size + size);
    }
    const char *end = dk_row_decode(block->data + cursor->at, cursor->row, sorter->width);
    cursor->at = (size_t)(end - block->data);
    return true;
}

static Cursor *earlier_of(DkSorter *sorter, Cursor *one, Cursor *other)
{
    if (!one->row || !other->row)
        return one->row ? one : other;
    int order = compare_rows(&one->row, &other->row, sorter);
    return order < 0 || (order == 0 && one < other) ? one : other;
}

/* A tournament: the cursors are the places from `count` on, and each place before them has the
 * earlier of two. */
static bool merge(DkSorter *sorter, Cursor *cursors, size_t count, DkSortedRowHandler on_row,
                  void *context, GError **error)
{
    g_autofree Cursor **tree = g_new0(Cursor *, 2 * count);
    for (size_t place = 2 * count - 1; place > 0; place--) {
        tree[place] = place >= count ? &cursors[place - count]
                                     : earlier_of(sorter, tree[2 * place], tree[2 * place + 1]);
    }
    while (tree[1]->row) {
        if (!on_row(context, tree[1]->row, error) || !advance(sorter, tree[1], error))
            return false;
        for (size_t place = (count + (size_t)(tree[1] - cursors)) / 2; place > 0; place /= 2)
            tree[place] = earlier_of(sorter, tree[2 * place], tree[2 * place + 1]);
    }
    return true;
}

bool dk_sorter_read(DkSorter *sorter, DkSortedRowHandler on_row, void *context, GError **error)
{
    bool done = end_run(sorter, error);
    size_t count = dk_buffer_count(&sorter->runs, Run);
    if (count == 0)
        return done;
    g_autofree Cursor *cursors = g_new0(Cursor, count);
    g_autofree DkValue *rows = g_new(DkValue, count * sorter->width);
    for (size_t i = 0; done && i < count; i++) {
        cursors[i].row = rows + i * sorter->width;
        cursors[i].rest = dk_buffer_items(&sorter->runs, Run)[i];
        done = advance(sorter, &cursors[i], error);
    }
    done = done && merge(sorter, cursors, count, on_row, context, error);
    for (size_t i = 0; i < count; i++)
        dk_buffer_clear(&cursors[i].block);
    return done;
}

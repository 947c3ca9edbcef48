/* The second half of a merge whose source has many rows for a key: each member's rows are brought
 * together, in buckets that spill, and go to the policy in the order of their first. */
#include "engine/merge.h"

#include "base/log.h"
#include "engine/stored_rows.h"

#include <stdlib.h>

/* Before each encoded row. */
typedef struct {
    int64_t leader; /* the position of its member's first row */
    int64_t position;
    size_t size;
} Head;

typedef struct {
    Head head;
    const char *bytes;
} Entry;

/* Rows in buckets, each for a span of leaders. */
typedef struct {
    DkBuckets *buckets;
    int64_t first;
    int64_t span;
} Sorting;

typedef struct {
    DkMerge *merge;
    DkSelection selection;
    Sorting sorting;
    int64_t rows_taken;
    DkStoredRows stored;
    DkBuffer groups;
    size_t pending_rows;
    DkArena arena;
} Grouper;

static void encode_batch(const void *context, DkParcel *parcel)
{
    const Grouper *grouper = context;
    const DkFeed *feed = grouper->merge->target->feed;
    DkValue *typed = dk_arena_alloc(&parcel->arena, feed->row_width * sizeof *typed);
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkFault fault;
        int64_t position = dk_batch_origin(&parcel->batch, row)->position;
        if (!dk_selection_has(&grouper->selection, position) ||
            !dk_feed_convert_row(feed, &parcel->batch, row, typed, &parcel->arena, &fault))
            continue;
        size_t start = parcel->results.length;
        dk_buffer_extend(&parcel->results, sizeof(Head));
        dk_row_encode(typed, feed->row_width, &parcel->results);
        Head head = {position, position, parcel->results.length - start};
        memcpy(parcel->results.data + start, &head, sizeof head);
    }
}

static bool sort_rows(void *context, const void *rows, size_t size, GError **error)
{
    const Sorting *sorting = context;
    Head head;
    for (const char *at = rows; size > 0; at += head.size, size -= head.size) {
        memcpy(&head, at, sizeof head);
        if (!dk_buckets_add(sorting->buckets,
                            (size_t)((head.leader - sorting->first) / sorting->span), at, head.size,
                            error))
            return false;
    }
    return true;
}

static bool distribute(void *context, DkParcel *parcel, GError **error)
{
    Grouper *grouper = context;
    Head head;
    for (size_t at = 0; at < parcel->results.length; at += head.size) {
        const DkLink *link;
        size_t count;
        memcpy(&head, parcel->results.data + at, sizeof head);
        if (!dk_links_next(&grouper->merge->matcher->leaders, head.position, &link, &count, error))
            return false;
        head.leader = count ? link->locator : head.position;
        memcpy(parcel->results.data + at, &head, sizeof head);
    }
    return sort_rows(&grouper->sorting, parcel->results.data, parcel->results.length, error);
}

static int compare_entries(const void *one, const void *other)
{
    int order = dk_compare_int64(one, other);
    return order ? order
                 : dk_compare_int64(&((const Entry *)one)->head.position,
                                    &((const Entry *)other)->head.position);
}

static bool flush(Grouper *grouper, GError **error)
{
    const DkPolicy *policy = grouper->merge->policy;
    size_t count = dk_buffer_count(&grouper->groups, DkRowGroup);
    bool done = count == 0 ||
                (dk_stored_rows_read(&grouper->stored, &grouper->arena, error) &&
                 policy->take_groups(policy->context, dk_buffer_items(&grouper->groups, DkRowGroup),
                                     count, grouper->merge->writer, &grouper->arena, error));
    grouper->groups.length = grouper->pending_rows = 0;
    dk_arena_reset(&grouper->arena);
    return done;
}

static bool add_group(Grouper *grouper, const Entry *entries, size_t count, GError **error)
{
    size_t width = grouper->merge->target->feed->row_width;
    DkRowGroup group = {dk_arena_alloc(&grouper->arena, count * sizeof(DkGroupedRow)),
                        .count = count};
    for (size_t i = 0; i < count; i++) {
        group.rows[i] = (DkGroupedRow){entries[i].head.position,
                                       dk_arena_alloc(&grouper->arena, width * sizeof(DkValue))};
        dk_row_decode(
            dk_arena_copy(&grouper->arena, entries[i].bytes, entries[i].head.size - sizeof(Head)),
            group.rows[i].values, width);
    }
    const DkLink *links = NULL;
    if (!dk_links_next(&grouper->merge->matcher->changes, entries->head.leader, &links,
                       &group.stored_count, error) ||
        !dk_stored_rows_ask(&grouper->stored, links, &group.stored_count, &group.stored,
                            &grouper->arena, error))
        return false;
    *dk_buffer_push(&grouper->groups, DkRowGroup) = group;
    grouper->pending_rows += count;
    return true;
}

static bool take_bucket(Grouper *grouper, DkBuckets *buckets, size_t number, GError **error)
{
    g_auto(DkBuffer) list = {0};
    g_auto(DkBuffer) loaded = {0};
    if (!dk_buckets_load(buckets, number, &loaded, error))
        return false;
    const char *bytes = loaded.data;
    size_t size = loaded.length;
    for (size_t at = 0; at < size;) {
        Entry *entry = dk_buffer_push(&list, Entry);
        memcpy(&entry->head, bytes + at, sizeof(Head));
        entry->bytes = bytes + at + sizeof(Head);
        at += entry->head.size;
    }
    Entry *entries = dk_buffer_items(&list, Entry);
    size_t count = dk_buffer_count(&list, Entry);
    if (count > 0)
        qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].head.leader == entries[first].head.leader)
            end++;
        if (!add_group(grouper, entries + first, end - first, error) ||
            (grouper->pending_rows >= grouper->merge->target->step->db->driver->batch_rows &&
             !flush(grouper, error)))
            return false;
    }
    grouper->rows_taken += (int64_t)count;
    dk_progress("writing", grouper->rows_taken, grouper->merge->target->feed->row_count);
    return true;
}

/* Leaders can lie close together, so a bucket that is too large for memory is sorted again. */
static bool take_buckets(Grouper *grouper, const Sorting *sorting, GError **error)
{
    size_t most = grouper->merge->target->step->run->memory / 16;
    for (size_t i = 0; i < DK_BUCKET_COUNT; i++) {
        size_t size = dk_buckets_size(sorting->buckets, i);
        if (size <= most || sorting->span == 1) {
            if (size > 0 && !take_bucket(grouper, sorting->buckets, i, error))
                return false;
            continue;
        }
        g_autoptr(DkBuckets) buckets = dk_buckets_new(0);
        Sorting finer = {buckets, sorting->first + (int64_t)i * sorting->span,
                         (sorting->span - 1) / DK_BUCKET_COUNT + 1};
        if (!dk_buckets_read(sorting->buckets, i, sort_rows, &finer, error) ||
            !take_buckets(grouper, &finer, error))
            return false;
    }
    return true;
}

bool dk_merge_apply_groups(DkMerge *merge, GError **error)
{
    const DkFeed *feed = merge->target->feed;
    const DkRun *run = feed->step->run;
    g_autoptr(DkBuckets) buckets = dk_buckets_new(run->memory / 4);
    Grouper grouper = {merge,
                       {merge->matcher->verdicts, feed->row_count, ~(1U << DK_VERDICT_NONE)},
                       {buckets, 0, merge->matcher->last_leader / DK_BUCKET_COUNT + 1},
                       .stored.merge = merge};
    DkPass pass = {feed->source,          run->threads,
                   .activity = "sorting", .total_rows = feed->row_count,
                   .work = encode_batch,  .take = distribute,
                   .context = &grouper};
    bool done = dk_pass_run(&pass, error) && take_buckets(&grouper, &grouper.sorting, error) &&
                flush(&grouper, error);
    dk_stored_rows_clear(&grouper.stored);
    dk_buffer_clear(&grouper.groups);
    dk_arena_clear(&grouper.arena);
    return done;
}

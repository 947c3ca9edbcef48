#include "engine/matcher.h"

#include "engine/partition.h"

enum {
    MOST_THREADS = 4, /* each holds a partition */
    ROWS_WORTH_A_THREAD = 32 * 1024,
};

DkMatcher *dk_matcher_new(size_t memory, int threads)
{
    DkMatcher *matcher = g_new0(DkMatcher, 1);
    matcher->memory = memory;
    matcher->threads = threads;
    matcher->incoming = dk_buckets_new(memory / 8);
    for (size_t i = 0; i < G_N_ELEMENTS(matcher->stored); i++)
        matcher->stored[i].rows = dk_buckets_new(memory / 8);
    return matcher;
}

static void free_sides(DkMatcher *matcher)
{
    g_clear_pointer(&matcher->incoming, dk_buckets_free);
    for (size_t i = 0; i < G_N_ELEMENTS(matcher->stored); i++)
        g_clear_pointer(&matcher->stored[i].rows, dk_buckets_free);
}

void dk_matcher_free(DkMatcher *matcher)
{
    if (!matcher)
        return;
    free_sides(matcher);
    dk_links_clear(&matcher->changes);
    dk_links_clear(&matcher->missing);
    dk_links_clear(&matcher->leaders);
    dk_buffer_clear(&matcher->marks);
    g_free(matcher->stored_verdicts);
    g_free(matcher);
}

static void extend_verdicts(DkMatcher *matcher, size_t positions)
{
    size_t added = positions - matcher->marks.length;
    memset(dk_buffer_extend(&matcher->marks, added), DK_VERDICT_NONE, added);
    matcher->verdicts = dk_buffer_items(&matcher->marks, uint8_t);
}

/* Each row starts as equal. Most stay so, which saves a partition its scattered writes. */
bool dk_matcher_add_incoming(DkMatcher *matcher, const DkBuffer *rows, GError **error)
{
    const DkIncoming *row = dk_buffer_items(rows, DkIncoming);
    size_t count = dk_buffer_count(rows, DkIncoming);
    if (count > 0)
        extend_verdicts(matcher, (size_t)row[count - 1].position + 1);
    for (; count > 0; count--, row++) {
        matcher->verdicts[row->position] = DK_VERDICT_EQUAL;
        if (!dk_buckets_add(matcher->incoming, row->key.high % DK_BUCKET_COUNT, row, sizeof *row,
                            error))
            return false;
    }
    return true;
}

bool dk_matcher_resolve(DkMatcher *matcher, int64_t positions, DkDuplicates duplicates,
                        bool find_missing, GError **error)
{
    extend_verdicts(matcher, (size_t)positions);
    int64_t stored_count = matcher->stored[0].count + matcher->stored[1].count;
    matcher->live_count = matcher->stored[0].live_count + matcher->stored[1].live_count;
    matcher->changes = dk_links_new(positions, matcher->memory / 32);
    matcher->missing = dk_links_new(stored_count, matcher->memory / 32);
    matcher->leaders = dk_links_new(positions, matcher->memory / 32);
    DkResolution resolution = {matcher, duplicates, .find_missing = find_missing};
    g_mutex_init(&resolution.lock);
    int64_t worthwhile = (positions + stored_count) / ROWS_WORTH_A_THREAD;
    int helpers = (int)CLAMP(worthwhile, 1, MIN(matcher->threads, MOST_THREADS)) - 1;
    GThread *threads[MOST_THREADS];
    for (int i = 0; i < helpers; i++)
        threads[i] = g_thread_new("dimkit-match", dk_partitions_resolve, &resolution);
    dk_partitions_resolve(&resolution);
    for (int i = 0; i < helpers; i++)
        g_thread_join(threads[i]);
    g_mutex_clear(&resolution.lock);
    free_sides(matcher);
    return !resolution.error || dk_fail_with(error, &resolution.error);
}

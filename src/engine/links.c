#include "engine/links.h"

DkLinks dk_links_new(int64_t members, size_t memory)
{
    return (DkLinks){dk_buckets_new(memory), members / DK_BUCKET_COUNT + 1, .next = 0};
}

void dk_links_clear(DkLinks *links)
{
    g_clear_pointer(&links->buckets, dk_buckets_free);
    dk_buffer_clear(&links->sorted);
}

/* A counting sort, which keeps each member's links in their order. */
static bool sort_next_bucket(DkLinks *links, GError **error)
{
    size_t bucket = links->next_bucket++;
    links->next = links->sorted.length = 0;
    if (dk_buckets_size(links->buckets, bucket) == 0)
        return true;
    g_auto(DkBuffer) loaded = {0};
    if (!dk_buckets_load(links->buckets, bucket, &loaded, error))
        return false;
    const DkLink *unsorted = dk_buffer_items(&loaded, DkLink);
    DkLink *sorted = dk_buffer_extend(&links->sorted, loaded.length);
    int64_t first = (int64_t)bucket * links->span;
    g_autofree size_t *starts = g_new0(size_t, links->span + 1);
    for (size_t i = 0; i < dk_buffer_count(&loaded, DkLink); i++)
        starts[unsorted[i].member - first + 1]++;
    for (int64_t i = 0; i < links->span; i++)
        starts[i + 1] += starts[i];
    for (size_t i = 0; i < dk_buffer_count(&loaded, DkLink); i++)
        sorted[starts[unsorted[i].member - first]++] = unsorted[i];
    return true;
}

bool dk_links_next(DkLinks *links, int64_t member, const DkLink **found, size_t *count,
                   GError **error)
{
    *count = 0;
    while (links->next == dk_buffer_count(&links->sorted, DkLink)) {
        if (links->next_bucket == DK_BUCKET_COUNT)
            return true;
        if (!sort_next_bucket(links, error))
            return false;
    }
    const DkLink *first = dk_buffer_items(&links->sorted, DkLink) + links->next;
    size_t left = dk_buffer_count(&links->sorted, DkLink) - links->next;
    while (first->member <= member && *count < left && first[*count].member == first->member)
        (*count)++;
    links->next += *count;
    *found = first;
    return true;
}

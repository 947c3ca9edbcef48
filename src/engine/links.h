/* Pairs of numbers that are added in any order, and read once in the order of their first. They
 * spill to disk. */
#pragma once

#include "base/buckets.h"

typedef struct {
    int64_t member;
    int64_t locator;
} DkLink;

typedef struct {
    DkBuckets *buckets;
    int64_t span; /* of members in each bucket */
    size_t next_bucket;
    DkBuffer sorted;
    size_t next;
} DkLinks;

/* For members from 0 to below `members`. */
DkLinks dk_links_new(int64_t members, size_t memory);
void dk_links_clear(DkLinks *links);

static inline bool dk_links_add(DkLinks *links, DkLink link, GError **error)
{
    return dk_buckets_add(links->buckets, (size_t)(link.member / links->span), &link, sizeof link,
                          error);
}

/* Gives the links of the next member as they were added, if it is at most `member`; or else a count
 * of 0. They last until the next call. */
bool dk_links_next(DkLinks *links, int64_t member, const DkLink **found, size_t *count,
                   GError **error);

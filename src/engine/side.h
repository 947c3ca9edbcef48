/* One keyed feed on its way into the matcher, as fingerprints. */
#pragma once

#include "engine/matcher.h"
#include "engine/rejects.h"

#include <stdatomic.h>

/* Start it zeroed, but for the first group. */
typedef struct DkSide {
    DkFeed *feed;
    DkMatcher *matcher;
    const DkIndexes *key; /* slots, as is the next */
    const DkIndexes *compared;
    uint64_t seed;
    int threads;
    bool is_stored;  /* the old side of a delta, whose locators are its positions */
    bool keeps_keys; /* for probing */
    struct DkSide
        *earlier; /* one that is being read meanwhile, whose rejects come first; or NULL */

    int64_t rows;
    bool has_untied_row; /* a rejected one that could be any member */
    DkBuffer keys;       /* DkValue */
    DkArena key_text;
    DkIndexes others;      /* the slots that are neither key nor compared */
    atomic_bool abandoned; /* by another thread, which failed */
    atomic_bool failed;
    atomic_bool finished;
    GThread *thread;
    GError *error;
} DkSide;

/* Reads the feed, and rejects its bad rows. */
bool dk_side_read(DkSide *side, GError **error);

/* The same on a thread of its own, which the second waits for. */
void dk_side_start(DkSide *side);
bool dk_side_await(DkSide *side, GError **error);

/* Rejects the rows whose verdict is a conflict. */
bool dk_side_reject_conflicts(const DkFeed *feed, const uint8_t *verdicts, GError **error);

/* Whether missing members may be taken for deleted: not while a rejected row could be one of them.
 * It says so where they may not. */
bool dk_side_trusts_missing(const DkMatcher *matcher, bool has_untied_row, const char *label);

void dk_side_clear(DkSide *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSide, dk_side_clear)

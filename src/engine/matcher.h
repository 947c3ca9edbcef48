/* The one matcher: of two keyed streams, which keys are new, changed, equal, missing or repeated?
 * It sees only fingerprints, in hash partitions that spill to disk past its memory. */
#pragma once

#include "engine/links.h"
#include "row/fingerprint.h"

typedef enum {
    DK_INCOMING_BAD = 1,       /* rejected, but it names its member */
    DK_INCOMING_MALFORMED = 2, /* the same, if a stored member confirms its key */
    DK_INCOMING_REMOVAL = 4,   /* it asks for its member to go */
} DkIncomingFlags;

typedef struct {
    DkFingerprint key;
    uint64_t compared;      /* of the values that are compared with the stored row */
    uint64_t others;        /* of those that only tell two repeats apart */
    uint64_t position : 56; /* in the source */
    uint64_t flags : 8;
} DkIncoming;

typedef enum {
    DK_STORED_PAST = 1,   /* it belongs to its member, but is not compared */
    DK_STORED_SPARED = 2, /* it is never missing */
} DkStoredFlags;

typedef struct {
    DkFingerprint key;
    uint64_t compared;
    int64_t locator;       /* whatever finds the row again */
    uint64_t ordinal : 56; /* in its part, in the order of arrival */
    uint64_t flags : 8;
} DkStored;

typedef enum {
    DK_VERDICT_NONE, /* the row was rejected before */
    DK_VERDICT_EQUAL,
    DK_VERDICT_DUPLICATE,
    DK_VERDICT_CONFLICT,
    DK_VERDICT_NEW,
    DK_VERDICT_CHANGED,
    DK_VERDICT_REMOVED,
    DK_VERDICTS,
} DkVerdict;

typedef enum {
    DK_DUPLICATES_REJECT,
    DK_DUPLICATES_FIRST,
    DK_DUPLICATES_LAST,
} DkDuplicates;

/* Stored rows come in two parts, which two threads may fill. */
typedef struct {
    DkBuckets *rows;
    int64_t count;
    int64_t live_count; /* of those that are neither past nor spared */
    char own_cache_line[64];
} DkStoredPart;

typedef struct {
    DkBuckets *incoming;
    DkStoredPart stored[2];
    size_t memory;
    int threads;
    bool groups;    /* a key's rows are not repeats: the first is new, and leads the others */
    DkBuffer marks; /* holds the verdicts */
    /* The answer. */
    int64_t live_count;
    DkLinks leaders; /* where rows are grouped: from each later row's position to the first's */
    int64_t last_leader;
    uint8_t *verdicts; /* for each source position */
    /* Where the stored side is a source too, the caller sets this to zeros for its positions. Its
     * repeats are then judged, and its unreadable rows, given as spared, differ from everything. */
    uint8_t *stored_verdicts;
    int64_t tally[DK_VERDICTS];
    /* The stored rows of members that are new, changed or removed, by source position; and those of
     * missing members, by their first row's ordinal. */
    DkLinks changes;
    DkLinks missing;
    int64_t missing_count; /* live rows, as is the next */
    int64_t removed_count;
    int64_t unconfirmed; /* malformed rows whose key no stored member has */
} DkMatcher;

DkMatcher *dk_matcher_new(size_t memory, int threads);
void dk_matcher_free(DkMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkMatcher, dk_matcher_free)

/* The two sides may be fed from two threads. Incoming rows, as DkIncoming, come in source order.
 * The stored side may be all rows, or only those that probing for the incoming keys found. */
bool dk_matcher_add_incoming(DkMatcher *matcher, const DkBuffer *rows, GError **error);

static inline bool dk_matcher_add_stored(DkStoredPart *part, DkFingerprint key, uint64_t compared,
                                         int64_t locator, unsigned flags, GError **error)
{
    DkStored *row = dk_buckets_extend(part->rows, key.high % DK_BUCKET_COUNT, sizeof *row, error);
    if (row)
        *row = (DkStored){key, compared, locator, (uint64_t)part->count++, flags};
    part->live_count += flags == 0;
    return row != NULL;
}

/* Gives each of the source's `positions` its verdict, and frees the two sides. */
bool dk_matcher_resolve(DkMatcher *matcher, int64_t positions, DkDuplicates duplicates,
                        bool find_missing, GError **error);

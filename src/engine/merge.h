/* Brings a table in line with a feed: decide first, then write only what differs.
 *
 * The source is read once for the matcher, while the table is scanned, and again for the rows that
 * need work. What a step does with a new, changed or missing member is its policy. */
#pragma once

#include "engine/locators.h"
#include "engine/matcher.h"
#include "engine/writer.h"

/* One member that needs work. Its rows are laid out like the table's, and may be changed. */
typedef struct {
    DkVerdict verdict; /* new, changed or removed */
    int64_t position;  /* DK_NO_POSITION for a member that the source lacks */
    DkValue *incoming; /* NULL for that too */
    DkValue **stored;  /* each has its locator, and its values where the policy reads them */
    size_t stored_count;
} DkChange;

typedef struct {
    int64_t position;
    DkValue *values;
} DkGroupedRow;

/* All of one member's good rows, in source order, and all of its stored rows. */
typedef struct {
    DkGroupedRow *rows;
    size_t count;
    DkValue **stored;
    size_t stored_count;
} DkRowGroup;

typedef struct {
    DkIndexes compared;        /* the slots whose change matters */
    DkIndexes compared_stored; /* the columns that each is compared with */
    DkIndexes verbatim;        /* columns to read back without conversion */
    bool reads_stored;
    bool removes_missing;
    bool guards_net_loss; /* new rows make up for deleted ones */
    bool unguarded;       /* the table is derived, so nothing in it can be lost */
    /* SQL conditions, or NULL. */
    const char *live;    /* the rows that are compared; NULL is all */
    const char *past;    /* a member's other rows, and at least the notable ones */
    const char *notable; /* rows that `observe` must see, wherever they are */
    const char *scope;   /* the live rows that can be missing; NULL is all */
    DkIndexes observed;
    void (*observe)(void *context, const DkValue *row);
    /* Says, from the `observed` columns, that a live row counts as past after all. Two threads may
     * ask at once. Optional. */
    bool (*is_past)(void *context, const DkValue *row);
    /* Runs once the table has been read, before the guards. Optional. */
    bool (*check)(void *context, GError **error);
    /* Runs after the guards, before any other write. Optional. */
    bool (*prepare)(void *context, DkWriter *writer, GError **error);
    /* Gives the writer the member's edits and ends it, or refuses it. Where rows go straight in and
     * there is no scope, it runs ahead on another thread: it must then refuse none, and without a
     * key it may get a row twice. */
    void (*decide)(void *context, DkChange *change, DkWriter *writer, DkArena *arena);
    /* In place of `decide`, for a source with many rows for a key. Nothing is compared: the table's
     * rows are all `past`, and the policy writes, flushes and counts. */
    bool (*take_groups)(void *context, DkRowGroup *groups, size_t count, DkWriter *writer,
                        DkArena *arena, GError **error);
    /* Hears of each source row that was refused. Optional. */
    void (*on_refused)(void *context, int64_t position);
    void *context;
} DkPolicy;

void dk_policy_clear(DkPolicy *policy);

/* Runs the policy over a bound target, and finishes the target. Without a key, every good row is
 * a new member. */
bool dk_merge(DkTarget *target, const DkPolicy *policy, GError **error);

/* The parts of a merge. */

typedef struct {
    DkTarget *target;
    const DkPolicy *policy;
    uint64_t seed;
    DkMatcher *matcher; /* NULL where rows go straight in */
    DkLocators locators;
    DkWriter *writer;
    bool has_untied_row;
    bool probes_past; /* in place of scanning for all past rows */
} DkMerge;

/* Feeds both sides to the matcher, rejects the bad rows, and resolves. */
bool dk_merge_compare(DkMerge *merge, GError **error);

static inline DkSelection dk_merge_needs_work(const DkMerge *merge)
{
    return (DkSelection){merge->matcher->verdicts, merge->target->feed->row_count,
                         1U << DK_VERDICT_NEW | 1U << DK_VERDICT_CHANGED |
                             1U << DK_VERDICT_REMOVED};
}

/* Links the past rows of the members that need work. */
bool dk_merge_probe_past(DkMerge *merge, GError **error);

/* Finds out, from the keys alone, whether any is repeated. For a surveyed feed. */
bool dk_merge_keys_are_unique(const DkMerge *merge, bool *unique, GError **error);

/* Gives each member that needs work to the policy, and writes the edits. */
bool dk_merge_apply(DkMerge *merge, bool remove_missing, GError **error);
bool dk_merge_apply_groups(DkMerge *merge, GError **error);

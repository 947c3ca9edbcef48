/* The second half of a merge: the members that need work, through the policy to the writer. */
#include "engine/merge.h"

#include "base/log.h"
#include "engine/stored_rows.h"
#include "engine/survey.h"

enum {
    PENDING_BYTES = 16 * 1024 * 1024,
    BYTES_PER_ROW = 64, /* for turning a driver's batch of rows into a batch of input */
};

typedef struct {
    DkMerge *merge;
    DkBuffer changes; /* DkChange, not yet given to the policy */
    DkArena arena;    /* their rows */
    DkStoredRows stored;
} Applier;

static bool flush(Applier *applier, GError **error)
{
    DkMerge *merge = applier->merge;
    const DkPolicy *policy = merge->policy;
    if (!dk_stored_rows_read(&applier->stored, &applier->arena, error))
        return false;
    for (size_t i = 0; i < dk_buffer_count(&applier->changes, DkChange); i++) {
        policy->decide(policy->context, dk_buffer_items(&applier->changes, DkChange) + i,
                       merge->writer, &applier->arena);
    }
    bool done = dk_writer_flush(merge->writer, error);
    applier->changes.length = 0;
    dk_arena_reset(&applier->arena);
    return done;
}

static bool is_due(const Applier *applier)
{
    const DkArena *arena = &applier->arena;
    return dk_buffer_count(&applier->changes, DkChange) >=
               applier->merge->target->step->db->driver->batch_rows ||
           arena->size - arena->left >= PENDING_BYTES;
}

static bool add_change(Applier *applier, DkChange change, const DkLink *links, GError **error)
{
    if (change.stored_count > 0 &&
        !dk_stored_rows_ask(&applier->stored, links, &change.stored_count, &change.stored,
                            &applier->arena, error))
        return false;
    *dk_buffer_push(&applier->changes, DkChange) = change;
    return true;
}

static bool remove_missing_members(Applier *applier, GError **error)
{
    for (int64_t removed = 0;; removed++) {
        DkChange change = {.verdict = DK_VERDICT_REMOVED, .position = DK_NO_POSITION};
        const DkLink *links;
        DkMatcher *matcher = applier->merge->matcher;
        if (!dk_links_next(&matcher->missing, INT64_MAX, &links, &change.stored_count, error))
            return false;
        if (change.stored_count == 0)
            return true;
        if (!add_change(applier, change, links, error))
            return false;
        if (!is_due(applier))
            continue;
        dk_progress("deleting", removed, matcher->missing_count);
        if (!flush(applier, error))
            return false;
    }
}

static void convert_batch(const void *context, DkParcel *parcel)
{
    const DkMerge *merge = ((const Applier *)context)->merge;
    const DkBatch *batch = &parcel->batch;
    DkTypedRows rows = {merge->target->feed, batch, &parcel->arena, .keeps = true};
    for (size_t row = 0; row < batch->rows; row++) {
        DkChange change = {.verdict = DK_VERDICT_NEW,
                           .position = dk_batch_origin(batch, row)->position};
        if (merge->matcher)
            change.verdict = merge->matcher->verdicts[change.position];
        DkFault fault;
        if (dk_typed_rows_next(&rows, &change.incoming, &fault))
            *dk_buffer_push(&parcel->results, DkChange) = change;
        else
            *dk_buffer_push(&parcel->faults, DkFault) = fault;
    }
}

static bool take_faults(const DkMerge *merge, const DkParcel *parcel, GError **error)
{
    const DkFeed *feed = merge->target->feed;
    if (!merge->matcher)
        feed->step->counts[DK_COUNT_READ] += (int64_t)parcel->batch.rows;
    return dk_reject_faults(feed, &parcel->batch, &parcel->faults, error);
}

static bool take_changes(void *context, DkParcel *parcel, GError **error)
{
    Applier *applier = context;
    DkMerge *merge = applier->merge;
    const DkFeed *feed = merge->target->feed;
    size_t count = dk_buffer_count(&parcel->results, DkChange);
    if (!take_faults(merge, parcel, error))
        return false;
    /* Many changes are written from the batch itself. A few are copied, to wait for more. */
    bool are_many = count >= feed->step->db->driver->batch_rows / 8;
    for (size_t i = 0; i < count; i++) {
        DkChange change = dk_buffer_items(&parcel->results, DkChange)[i];
        const DkLink *links = NULL;
        if (merge->matcher && !dk_links_next(&merge->matcher->changes, change.position, &links,
                                             &change.stored_count, error))
            return false;
        if (!are_many)
            change.incoming = dk_row_copy(change.incoming, feed->row_width, &applier->arena);
        if (!add_change(applier, change, links, error))
            return false;
    }
    return (!are_many && !is_due(applier)) || flush(applier, error);
}

static void decide_ahead(void *context, DkParcel *parcel)
{
    const DkMerge *merge = ((Applier *)context)->merge;
    for (size_t i = 0; i < dk_buffer_count(&parcel->results, DkChange); i++)
        merge->policy->decide(merge->policy->context,
                              dk_buffer_items(&parcel->results, DkChange) + i, merge->writer,
                              &parcel->arena);
    dk_writer_hand_over(merge->writer, &parcel->rows, &parcel->scratch);
}

static bool take_decided(void *context, DkParcel *parcel, GError **error)
{
    const DkMerge *merge = ((Applier *)context)->merge;
    return take_faults(merge, parcel, error) &&
           dk_writer_flush_handed(merge->writer, &parcel->rows, &parcel->scratch, error);
}

bool dk_merge_apply(DkMerge *merge, bool remove_missing, GError **error)
{
    DkFeed *feed = merge->target->feed;
    const DkStep *step = feed->step;
    const int64_t *tally = merge->matcher ? merge->matcher->tally : NULL;
    bool has_changes =
        !tally || tally[DK_VERDICT_NEW] + tally[DK_VERDICT_CHANGED] + tally[DK_VERDICT_REMOVED] > 0;
    Applier applier = {.merge = merge, .stored.merge = merge};
    DkPass pass = {feed->source,
                   MIN(step->run->threads, 3),
                   step->db->driver->batch_rows * BYTES_PER_ROW,
                   "writing",
                   feed->row_count,
                   convert_batch,
                   take_changes,
                   .context = &applier};
    DkSelection selection = tally ? dk_merge_needs_work(merge) : (DkSelection){0};
    if (!tally && !merge->policy->scope) {
        pass.in_order = decide_ahead;
        pass.take = take_decided;
    }
    pass.selection = tally ? &selection : NULL;
    bool done =
        (!remove_missing || remove_missing_members(&applier, error)) &&
        (!has_changes || (tally ? dk_pass_run(&pass, error) : dk_survey_pass(feed, pass, error))) &&
        flush(&applier, error) && dk_writer_finish(merge->writer, error);
    dk_buffer_clear(&applier.changes);
    dk_arena_clear(&applier.arena);
    dk_stored_rows_clear(&applier.stored);
    return done;
}

/* A first load needs no comparing unless a key is repeated, and the keys alone tell that. */
#include "engine/merge.h"

typedef struct {
    const DkMerge *merge;
    DkMatcher *matcher;
    int64_t rows;
} Census;

static void fingerprint_keys(const void *context, DkParcel *parcel)
{
    const DkMerge *merge = ((const Census *)context)->merge;
    const DkFeed *feed = merge->target->feed;
    DkValue *typed = dk_arena_alloc(&parcel->arena, feed->row_width * sizeof *typed);
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkFault fault;
        if (!dk_feed_convert(feed, &parcel->batch, row, true, typed, &parcel->arena, &fault) &&
            !fault.key_is_known)
            continue;
        *dk_buffer_push(&parcel->results, DkIncoming) =
            (DkIncoming){dk_fingerprint(typed, &merge->target->key, merge->seed),
                         .position = (uint64_t)dk_batch_origin(&parcel->batch, row)->position};
    }
}

static bool take_keys(void *context, DkParcel *parcel, GError **error)
{
    Census *census = context;
    census->rows += (int64_t)parcel->batch.rows;
    return dk_matcher_add_incoming(census->matcher, &parcel->results, error);
}

bool dk_merge_keys_are_unique(const DkMerge *merge, bool *unique, GError **error)
{
    DkSource *source = merge->target->feed->source;
    const DkRun *run = merge->target->step->run;
    *unique = source->unique_keys;
    if (*unique || merge->target->feed->flag_slot >= 0)
        return true;
    g_autoptr(DkMatcher) matcher = dk_matcher_new(run->memory, run->threads);
    Census census = {merge, matcher, 0};
    DkPass pass = {source,
                   run->threads,
                   .activity = "checking keys",
                   .work = fingerprint_keys,
                   .take = take_keys,
                   .context = &census};
    if (!dk_pass_run(&pass, error) ||
        !dk_matcher_resolve(matcher, census.rows, DK_DUPLICATES_FIRST, false, error))
        return false;
    merge->target->feed->row_count = census.rows;
    *unique = matcher->tally[DK_VERDICT_DUPLICATE] == 0;
    return true;
}

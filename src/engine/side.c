#include "engine/side.h"

#include "engine/conflict.h"
#include "engine/guards.h"
#include "engine/survey.h"

static void fingerprint_batch(const void *context, DkParcel *parcel)
{
    const DkSide *side = context;
    const DkBatch *batch = &parcel->batch;
    DkTypedRows rows = {side->feed, batch, &parcel->arena, .keeps = false};
    for (size_t row = 0; row < batch->rows; row++) {
        DkFault fault;
        const DkRowOrigin *origin = dk_batch_origin(batch, row);
        DkValue *typed;
        unsigned flags = 0;
        uint64_t compared = 0;
        uint64_t others = 0;
        if (!dk_typed_rows_next(&rows, &typed, &fault)) {
            *dk_buffer_push(&parcel->faults, DkFault) = fault;
            if (!fault.key_is_known)
                continue;
            flags = origin->flaw == DK_FLAW_FIELD_COUNT || origin->flaw == DK_FLAW_QUOTING
                        ? DK_INCOMING_MALFORMED
                        : DK_INCOMING_BAD;
        } else if (dk_feed_is_removal(side->feed, typed)) {
            flags = DK_INCOMING_REMOVAL;
        } else if (!side->matcher->groups) {
            compared = dk_digest(typed, side->compared, side->seed);
            if (side->others.count > 0)
                others = dk_digest(typed, &side->others, side->seed);
        }
        DkFingerprint key = dk_fingerprint(typed, side->key, side->seed);
        *dk_buffer_push(&parcel->results, DkIncoming) =
            (DkIncoming){key, compared, others, (uint64_t)origin->position, flags};
        for (size_t i = 0; side->keeps_keys && i < side->key->count; i++)
            *dk_buffer_push(&parcel->rows, DkValue) = typed[side->key->items[i]];
    }
}

static bool add_as_stored(DkMatcher *matcher, const DkBuffer *rows, GError **error)
{
    for (size_t i = 0; i < dk_buffer_count(rows, DkIncoming); i++) {
        const DkIncoming *row = dk_buffer_items(rows, DkIncoming) + i;
        if (!dk_matcher_add_stored(matcher->stored, row->key, row->compared, (int64_t)row->position,
                                   row->flags ? DK_STORED_SPARED : 0, error))
            return false;
    }
    return true;
}

static bool is_harmless(const DkFault *fault, DkFlaw flaw)
{
    bool has_null_key = fault->field && fault->field->is_key && !fault->misfit;
    return has_null_key || flaw == DK_FLAW_TOTALS || flaw == DK_FLAW_REPEATED_HEADER;
}

static bool take_fingerprints(void *context, DkParcel *parcel, GError **error)
{
    DkSide *side = context;
    DkSide *earlier = side->earlier;
    if (earlier && parcel->faults.length > 0)
        dk_side_await(earlier, NULL);
    if (side->abandoned || (earlier && earlier->failed))
        return dk_fail(error, "abandoned");
    side->rows += (int64_t)parcel->batch.rows;
    if (!side->is_stored)
        side->feed->step->counts[DK_COUNT_READ] += (int64_t)parcel->batch.rows;
    if (side->is_stored ? !add_as_stored(side->matcher, &parcel->results, error)
                        : !dk_matcher_add_incoming(side->matcher, &parcel->results, error))
        return false;
    for (size_t i = 0; i < dk_buffer_count(&parcel->faults, DkFault); i++) {
        const DkFault *fault = dk_buffer_items(&parcel->faults, DkFault) + i;
        side->has_untied_row |=
            !fault->key_is_known &&
            !is_harmless(fault, dk_batch_origin(&parcel->batch, fault->row)->flaw);
    }
    if (parcel->rows.length > 0) {
        dk_buffer_append(&side->keys,
                         dk_row_copy(dk_buffer_items(&parcel->rows, DkValue),
                                     dk_buffer_count(&parcel->rows, DkValue), &side->key_text),
                         parcel->rows.length);
    }
    return dk_reject_faults(side->feed, &parcel->batch, &parcel->faults, error);
}

bool dk_side_read(DkSide *side, GError **error)
{
    DkFeed *feed = side->feed;
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->slot >= 0 && !field->is_key && !field->transient &&
            !dk_indexes_contain(side->compared, field->slot))
            dk_indexes_add(&side->others, field->slot);
    }
    DkPass pass = {feed->source,
                   side->threads,
                   .activity = "comparing",
                   .work = fingerprint_batch,
                   .take = take_fingerprints,
                   .context = side};
    side->failed = !dk_survey_pass(feed, pass, error);
    side->finished = true;
    if (!side->failed)
        feed->row_count = side->rows;
    return !side->failed;
}

static void *read_side(void *context)
{
    DkSide *side = context;
    dk_side_read(side, &side->error);
    return NULL;
}

void dk_side_start(DkSide *side)
{
    side->thread = g_thread_new("dimkit-source", read_side, side);
}

bool dk_side_await(DkSide *side, GError **error)
{
    if (side->thread)
        g_thread_join(g_steal_pointer(&side->thread));
    if (side->error)
        g_propagate_error(error, g_error_copy(side->error));
    return !side->error;
}

static bool reject_conflicts(void *feed, DkParcel *parcel, GError **error)
{
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        if (!dk_reject_conflict(feed, &parcel->batch, row, error))
            return false;
    }
    return true;
}

bool dk_side_reject_conflicts(const DkFeed *feed, const uint8_t *verdicts, GError **error)
{
    DkSelection conflicts = {verdicts, feed->row_count, 1U << DK_VERDICT_CONFLICT};
    DkPass pass = {feed->source,
                   1,
                   .activity = "finding duplicates",
                   .take = reject_conflicts,
                   .context = (DkFeed *)feed,
                   .selection = &conflicts};
    return !memchr(verdicts, DK_VERDICT_CONFLICT, (size_t)feed->row_count) ||
           dk_pass_run(&pass, error);
}

bool dk_side_trusts_missing(const DkMatcher *matcher, bool has_untied_row, const char *label)
{
    return dk_guard_trusts_missing(matcher->missing_count, has_untied_row || matcher->unconfirmed,
                                   label);
}

void dk_side_clear(DkSide *side)
{
    g_clear_error(&side->error);
    dk_indexes_clear(&side->others);
    dk_buffer_clear(&side->keys);
    dk_arena_clear(&side->key_text);
}

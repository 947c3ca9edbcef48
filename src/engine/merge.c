#include "engine/merge.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/guards.h"
#include "engine/side.h"
#include "engine/survey.h"

void dk_policy_clear(DkPolicy *policy)
{
    dk_indexes_clear(&policy->compared);
    dk_indexes_clear(&policy->compared_stored);
    dk_indexes_clear(&policy->verbatim);
    dk_indexes_clear(&policy->observed);
}

static bool check_guards(const DkMerge *merge, bool remove_missing, GError **error)
{
    const DkMatcher *matcher = merge->matcher;
    DkLosses losses = {matcher->missing_count, remove_missing, matcher->removed_count,
                       merge->policy->guards_net_loss ? matcher->tally[DK_VERDICT_NEW] : 0,
                       matcher->live_count};
    return merge->policy->unguarded || dk_guard_losses(merge->target, &losses, error);
}

static bool decide(DkMerge *merge, bool *remove_missing, GError **error)
{
    DkTarget *target = merge->target;
    DkStep *step = target->step;
    merge->matcher = dk_matcher_new(step->run->memory, step->run->threads);
    merge->matcher->groups = merge->policy->take_groups != NULL;
    const DkPolicy *policy = merge->policy;
    if (!dk_merge_compare(merge, error) ||
        (policy->check && !policy->check(policy->context, error)))
        return false;
    if (policy->take_groups)
        return dk_rejects_check(step, step->counts[DK_COUNT_REJECTED], step->counts[DK_COUNT_READ],
                                error);
    const int64_t *tally = merge->matcher->tally;
    step->counts[DK_COUNT_UNCHANGED] += tally[DK_VERDICT_EQUAL];
    step->counts[DK_COUNT_DUPLICATES] += tally[DK_VERDICT_DUPLICATE];
    if (!dk_side_reject_conflicts(target->feed, merge->matcher->verdicts, error) ||
        !dk_rejects_check(step, step->counts[DK_COUNT_REJECTED], step->counts[DK_COUNT_READ],
                          error))
        return false;
    *remove_missing =
        dk_side_trusts_missing(merge->matcher, merge->has_untied_row, target->table->label);
    return check_guards(merge, *remove_missing, error);
}

static bool run(DkMerge *merge, GError **error)
{
    DkTarget *target = merge->target;
    const DkPolicy *policy = merge->policy;
    bool remove_missing = false;
    bool goes_straight_in = target->key.count == 0;
    if (!goes_straight_in && target->created && !policy->take_groups &&
        !dk_merge_keys_are_unique(merge, &goes_straight_in, error))
        return false;
    if (!goes_straight_in && !decide(merge, &remove_missing, error))
        return false;
    if (policy->prepare && !policy->prepare(policy->context, merge->writer, error))
        return false;
    bool applied = policy->take_groups ? dk_merge_apply_groups(merge, error)
                                       : dk_merge_apply(merge, remove_missing, error);
    return dk_refusals_reject(dk_writer_refusals(merge->writer), target->feed, policy->on_refused,
                              policy->context, applied ? error : NULL) &&
           applied && dk_target_finish(target, dk_writer_columns(merge->writer), error);
}

bool dk_merge(DkTarget *target, const DkPolicy *policy, GError **error)
{
    DkTable *table = target->table;
    DkFeed *feed = target->feed;
    if (target->step->run->mode == DK_RUN_CHECK)
        return dk_survey(feed, 1, error);
    if (target->step->must_restart)
        return dk_fail_as(error, DK_ERROR_CONFLICT,
                          "this database cannot change a table within a transaction");
    feed->row_width = MAX(feed->row_width, dk_table_row_width(table));
    DkMerge merge = {target, policy, dk_fingerprint_seed(), .writer = dk_writer_new(target)};
    merge.locators.width = table->locator.count;
    merge.locators.spool.memory_limit = target->step->run->memory / 8;
    DkDb *db = target->step->db;
    db->rows_diverted = 0;
    bool done = run(&merge, error);
    /* All of a view's rows are diverted, and that is its purpose. */
    if (done && db->rows_diverted > 0 && !table->needs_care && table->locator.count > 0) {
        dk_log(DK_LOG_WARNING,
               "%s: a trigger dropped or diverted %s of the changes that are counted here",
               table->label, dk_count_text(db->rows_diverted).text);
    }
    dk_writer_free(merge.writer);
    dk_matcher_free(merge.matcher);
    dk_locators_clear(&merge.locators);
    return done;
}

#include "engine/merge.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/guards.h"
#include "engine/survey.h"

void dk_policy_clear(DkPolicy *policy)
{
    dk_indexes_clear(&policy->compared);
    dk_indexes_clear(&policy->compared_stored);
    dk_indexes_clear(&policy->verbatim);
    dk_indexes_clear(&policy->observed);
}

bool dk_merge_convert(const DkMerge *merge, const DkBatch *batch, size_t row, DkValue *typed,
                      DkArena *arena, DkFault *fault, bool *is_removal)
{
    const DkFeed *feed = merge->target->feed;
    const DkPolicy *policy = merge->policy;
    memset(typed, 0, feed->row_width * sizeof *typed);
    *is_removal = false;
    if (policy->is_removal) {
        /* A removal needs nothing but its key. */
        if (!dk_feed_convert(feed, batch, row, true, typed, arena, fault))
            return false;
        *is_removal = policy->is_removal(policy->context, typed);
    }
    return *is_removal || dk_feed_convert(feed, batch, row, false, typed, arena, fault);
}

static char *describe_key(const DkFeed *feed, const DkValue *cells, GString *columns)
{
    GString *text = g_string_new("the key ");
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (!field->is_key)
            continue;
        g_autofree char *value = dk_value_quote(&cells[field->cell]);
        g_autofree char *name = dk_name_normalize(field->name);
        g_string_append_printf(text, "%s%s", columns->len ? ", " : "", value);
        g_string_append_printf(columns, "%s%s", columns->len ? "," : "", name);
    }
    g_string_append(text,
                    " is also on a row with other values; --duplicates first or last picks one");
    return g_string_free(text, FALSE);
}

static bool reject_conflicts(void *context, DkParcel *parcel, GError **error)
{
    const DkMerge *merge = context;
    const DkBatch *batch = &parcel->batch;
    for (size_t row = 0; row < batch->rows; row++) {
        if (merge->matcher->verdicts[(size_t)batch->first_position + row] != DK_VERDICT_CONFLICT)
            continue;
        g_autoptr(GString) columns = g_string_new(NULL);
        g_autofree char *message =
            describe_key(merge->target->feed, dk_batch_row(batch, row), columns);
        if (!dk_reject(merge->target->feed, batch, row,
                       &(DkReason){"duplicate_key", columns->str, message}, error))
            return false;
    }
    return true;
}

/* Whether missing members may go: not while a rejected row could be one of them. */
static bool may_remove_missing(const DkMerge *merge)
{
    const DkMatcher *matcher = merge->matcher;
    if (matcher->missing_count == 0 || (!merge->untied_line && !matcher->unconfirmed))
        return true;
    dk_log(DK_LOG_WARNING,
           "%s: nothing is deleted: %s row%s seem%s to be gone, but a rejected row has no readable "
           "key and could be one of them",
           merge->target->table->label, dk_count_text(matcher->missing_count).text,
           dk_plural(matcher->missing_count), matcher->missing_count == 1 ? "s" : "");
    return false;
}

static bool check_guards(const DkMerge *merge, bool remove_missing, GError **error)
{
    const DkMatcher *matcher = merge->matcher;
    const DkStep *step = merge->target->step;
    int64_t good = step->counts[DK_COUNT_READ] - step->counts[DK_COUNT_REJECTED];
    int64_t missing = remove_missing ? matcher->missing_count : 0;
    int64_t lost = missing + matcher->removed_count;
    if (merge->policy->guards_net_loss)
        lost -= matcher->tally[DK_VERDICT_NEW];
    if (merge->policy->unguarded)
        return true;
    /* --allow-empty has said that everything may go. */
    if (good == 0)
        return dk_guard_empty(merge->target, good, matcher->missing_count, error);
    return dk_guard_deletes(merge->target, lost, matcher->live_count, error);
}

static bool decide(DkMerge *merge, bool *remove_missing, GError **error)
{
    DkTarget *target = merge->target;
    DkStep *step = target->step;
    merge->matcher = dk_matcher_new(step->run->memory);
    const DkPolicy *policy = merge->policy;
    if (!dk_merge_compare(merge, error) ||
        (policy->check && !policy->check(policy->context, error)))
        return false;
    const int64_t *tally = merge->matcher->tally;
    step->counts[DK_COUNT_UNCHANGED] += tally[DK_VERDICT_EQUAL];
    step->counts[DK_COUNT_DUPLICATES] += tally[DK_VERDICT_DUPLICATE];
    DkPass conflicts = {target->feed->source, 1, .activity = "finding duplicates",
                        .take = reject_conflicts, .context = merge};
    if ((tally[DK_VERDICT_CONFLICT] > 0 && !dk_pass_run(&conflicts, error)) ||
        !dk_rejects_check(step, step->counts[DK_COUNT_REJECTED], step->counts[DK_COUNT_READ],
                          error))
        return false;
    *remove_missing = may_remove_missing(merge);
    return check_guards(merge, *remove_missing, error);
}

static bool run(DkMerge *merge, GError **error)
{
    DkTarget *target = merge->target;
    const DkPolicy *policy = merge->policy;
    bool remove_missing = false;
    bool goes_straight_in = target->key.count == 0;
    if (!goes_straight_in && target->created &&
        !dk_merge_keys_are_unique(merge, &goes_straight_in, error))
        return false;
    if (!goes_straight_in && !decide(merge, &remove_missing, error))
        return false;
    if (policy->prepare && !policy->prepare(policy->context, merge->writer, error))
        return false;
    bool applied = dk_merge_apply(merge, remove_missing, error);
    return dk_writer_reject_refused(merge->writer, applied ? error : NULL) && applied &&
           dk_target_finish(target, dk_writer_columns(merge->writer), error);
}

bool dk_merge(DkTarget *target, const DkPolicy *policy, GError **error)
{
    DkTable *table = target->table;
    DkFeed *feed = target->feed;
    if (target->step->run->mode == DK_RUN_CHECK)
        return dk_survey(feed, 1, error);
    feed->row_width = MAX(feed->row_width, dk_table_row_width(table));
    DkMerge merge = {target, policy, (uint64_t)g_random_int() << 32 | g_random_int(),
                     .writer = dk_writer_new(target)};
    merge.locators.width = table->locator.count;
    merge.locators.spool.memory_limit = target->step->run->memory / 8;
    bool done = run(&merge, error);
    dk_writer_free(merge.writer);
    dk_matcher_free(merge.matcher);
    dk_locators_clear(&merge.locators);
    return done;
}

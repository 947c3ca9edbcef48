#include "steps/calendar/rollup.h"

#include "engine/guards.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FURTHEST_SHIFT = 2 * 366 /* that other rules can give to a span's name */
};

void dk_rollup_choose(const DkOptions *options, const DkCalendarRules *rules, DkGrain grain,
                      const DkIndexes *of_days, DkIndexes *chosen)
{
    int key = dk_date_key_column(grain);
    dk_indexes_add(chosen, key);
    for (int i = 0; dk_date_columns[i].name; i++) {
        const DkOffer *column = &dk_date_columns[i];
        bool is_wanted = g_str_equal(column->group, DK_RELATIVE_GROUP)
                             ? dk_indexes_contain(of_days, i)
                             : !dk_offer_is_ignored(options, column);
        if (i != key && is_wanted && dk_date_column_is_of_span(column) &&
            dk_grain_is_within(rules, grain, (DkGrain)column->grain))
            dk_indexes_add(chosen, i);
    }
}

void dk_rollup_pick_days(const DkCalendarRules *rules, DkGrain grain, const DkBuffer *days,
                         DkBuffer *picked)
{
    int64_t covered = INT64_MIN;
    for (size_t i = 0; i < dk_buffer_count(days, int64_t); i++) {
        int64_t day = dk_buffer_items(days, int64_t)[i];
        if (day > covered) {
            *dk_buffer_push(picked, int64_t) = day;
            covered = dk_span_of(rules, grain, day).last;
        }
    }
}

typedef struct {
    DkBuffer keys; /* int64_t, in order: those that belong */
    int64_t lowest;
    int64_t highest;
    DkBuffer stale; /* int64_t */
} Pruning;

static bool sort_out(void *context, DkValue *row, size_t width G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    Pruning *pruning = context;
    int64_t key = dk_whole_number(row);
    if (key >= pruning->lowest && key <= pruning->highest &&
        !bsearch(&key, pruning->keys.data, dk_buffer_count(&pruning->keys, int64_t), sizeof key,
                 dk_compare_int64))
        *dk_buffer_push(&pruning->stale, int64_t) = key;
    return true;
}

static int64_t key_of(const DkCalendarRules *rules, DkGrain grain, int64_t day)
{
    DkSpan span = dk_span_of(rules, grain, day);
    return dk_span_id(grain, &span);
}

bool dk_rollup_prune(DkTarget *target, const DkCalendarRules *rules, DkGrain grain,
                     const DkBuffer *picked, GError **error)
{
    DkStep *step = target->step;
    if (target->created || step->run->mode == DK_RUN_CHECK)
        return true;
    const int64_t *days = dk_buffer_items(picked, int64_t);
    size_t count = dk_buffer_count(picked, int64_t);
    count -= days[count - 1] == DK_UNKNOWN_DAY;
    Pruning pruning = {.lowest = MAX(key_of(rules, grain, days[0] - FURTHEST_SHIFT), 1),
                       .highest = key_of(rules, grain, days[count - 1] + FURTHEST_SHIFT)};
    for (size_t i = 0; i < count; i++)
        *dk_buffer_push(&pruning.keys, int64_t) = key_of(rules, grain, days[i]);
    DkSchema select = {&target->table->columns.columns[target->key.items[0]], 1};
    bool done = dk_db_scan(
        step->db, &(DkScan){target->table, &select, .on_row = sort_out, .context = &pruning},
        error);
    for (size_t i = 0; done && i < dk_buffer_count(&pruning.stale, int64_t); i++) {
        g_autofree char *where = g_strdup_printf("%s = %" PRId64, select.columns->sql,
                                                 dk_buffer_items(&pruning.stale, int64_t)[i]);
        step->counts[DK_COUNT_DELETED]++;
        done = dk_guard_cascade_where(target, where, error) &&
               (!dk_step_writes(step) || dk_table_delete(step->db, target->table, where, error) ||
                dk_fail_within(error, "cannot delete from %s: ", target->table->label));
    }
    dk_buffer_clear(&pruning.keys);
    dk_buffer_clear(&pruning.stale);
    return done;
}

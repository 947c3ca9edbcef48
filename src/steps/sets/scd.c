/* A snapshot, in the database. These are the rules of steps/scd/history.h for the one case that a
 * snapshot has: a row, or its absence, at a time that is not before any that is stored. */
#include "steps/sets/scd.h"

#include "steps/scd/layout.h"
#include "steps/sets/in_database.h"
#include "steps/sets/intake.h"

#include <inttypes.h>

static const char *differs(const History *history, int column, const char *value)
{
    return dk_sets_differs(history->sets, &column_of(history, column)->type,
                           old_value(history, column), value);
}

static const char *placeholder_condition(const History *history)
{
    const DkInferred *inferred = &history->dimension->inferred;
    const int64_t *keys = dk_buffer_items(&inferred->keys, int64_t);
    size_t count = dk_buffer_count(&inferred->keys, int64_t);
    GString *ranges = dk_sets_list(history->sets);
    GString *singles = dk_sets_list(history->sets);
    const size_t shortest_range = 16;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && keys[end] == keys[end - 1] + 1)
            end++;
        if (end - first >= shortest_range)
            dk_list_add(ranges, " OR ", "%s BETWEEN %" PRId64 " AND %" PRId64,
                        column_of(history, history->rules->surrogate)->sql, keys[first],
                        keys[end - 1]);
        for (size_t i = first; end - first < shortest_range && i < end; i++)
            dk_list_add(singles, ", ", "%" PRId64, keys[i]);
    }
    if (singles->len > 0)
        dk_list_add(ranges, " OR ", "%s IN (%s)",
                    column_of(history, history->rules->surrogate)->sql, singles->str);
    return dk_sets_format(history->sets, "(%s)", dk_list_any(ranges));
}

static bool observe(void *context, DkValue *times, size_t width, GError **error G_GNUC_UNUSED)
{
    const History *history = context;
    const DkHistoryRules *rules = history->rules;
    g_autofree DkValue *row = g_new0(DkValue, rules->width);
    for (size_t i = 0; i < width; i++) {
        int column = i ? rules->valid_to : rules->valid_from;
        row[column] = times[i];
        dk_convert_stored(&column_of(history, column)->type, &row[column], NULL);
    }
    history->snapshot->policy.observe(history->snapshot, row);
    return true;
}

static bool settle_time(History *history, GError **error)
{
    DkSnapshot *snapshot = history->snapshot;
    const DkHistoryRules *rules = history->rules;
    const char *sql = dk_sets_section(
        history->sets, "latest_change", "from", column_of(history, rules->valid_from)->sql, "to",
        column_of(history, rules->valid_to)->sql, "open", history->open, "table",
        history->target->table->sql, "where", snapshot->later, NULL);
    if (!history->target->created &&
        (!dk_sets_query(history->sets, "is the table's latest change after the snapshot?",
                        &(DkQuery){sql, .on_row = observe, .context = history}, error) ||
         (!history->sets->only_plans && !snapshot->policy.check(snapshot, error))))
        return false;
    history->at = literal(history, snapshot->at);
    history->end =
        literal(history, dk_whole(snapshot->at.kind, snapshot->at.integer - rules->end_gap));
    return true;
}

/* dk_pN for each type 3 column: what its previous_COLUMN is to be. */
static const char *previous_values(const History *history, const char *keys)
{
    DkSets *sets = history->sets;
    const DkHistoryRules *rules = history->rules;
    const char *from = old_value(history, rules->valid_from);
    /* A version that was closed as it opened, or marks a deletion, does not count. */
    const char *speaks = dk_sets_format(sets, "NOT dk_marked AND %s < %s AND (dk_open OR %s %s %s)",
                                        from, history->at, old_value(history, rules->valid_to),
                                        rules->end_gap ? ">=" : ">", from);
    GString *columns = dk_sets_list(sets);
    for (const DkAttribute *attribute = rules->attributes; attribute < attributes_end(rules);
         attribute++) {
        if (attribute->role != DK_TYPE3)
            continue;
        const char *is_other = dk_sets_format(
            sets, "NOT dk_placeholder AND %s",
            differs(history, attribute->column, new_value(history, attribute->column)));
        dk_list_column(
            columns,
            dk_sets_section(sets, "previous_value", "differs", is_other, "value",
                            old_value(history, attribute->column), "previous",
                            dk_sets_format(sets, "CASE WHEN NOT dk_placeholder THEN %s END",
                                           old_value(history, attribute->companion)),
                            "keys", keys, "speaks", speaks, "from", from, NULL),
            'p', (size_t)attribute->column);
    }
    return columns->str;
}

static const char *versions_sql(const History *history)
{
    DkSets *sets = history->sets;
    const DkHistoryRules *rules = history->rules;
    const DkTarget *target = history->target;
    const DkFeed *feed = target->feed;
    const char *keys = dk_sets_key_list(sets, "s.", target->key.count);
    GString *cells = dk_sets_list(sets);
    GString *stored = dk_sets_list(sets);
    GString *old = dk_sets_list(sets);
    g_string_printf(cells, ", %s", keys);
    for (size_t i = 0; i < feed->source->schema.count; i++) {
        if (!dk_set_rows_ignores(history->work.rows, i))
            g_string_append_printf(cells, ", dk_c%zu", i);
    }
    for (int i = 0; i < (int)target->table->columns.count; i++) {
        dk_list_column(stored, dk_sets_column(sets, column_of(history, i)), 'o', (size_t)i);
        g_string_append_printf(old, ", dk_o%d", i);
    }
    for (size_t i = 0; i < target->key.count; i++)
        g_string_append_printf(stored, ", %s", column_of(history, target->key.items[i])->sql);
    const char *marked = rules->deleted < 0
                             ? "FALSE"
                             : dk_sets_take(sets, dk_sql_equals(sets->db->dialect,
                                                                column_of(history, rules->deleted),
                                                                &rules->deleted_values[true]));
    const char *scope = history->snapshot->scope.sql;
    return dk_sets_section(
        sets, "versions", "old", old->str, "keys", keys, "from",
        old_value(history, rules->valid_from), "to", old_value(history, rules->valid_to),
        "previous", previous_values(history, keys), "cells", cells->str, "work",
        history->work.table, "verdicts",
        history->work.removes_missing ? "'new', 'changed', 'missing'" : "'new', 'changed'", "open",
        history->open, "marked", marked, "placeholder", history->placeholder, "may_go",
        dk_sets_format(sets, "%s AND %s", history->live, scope ? scope : "TRUE"), "stored",
        stored->str, "table", target->table->sql, "members",
        dk_sets_take(sets, dk_dimension_members_sql(history->dimension)), "join",
        dk_set_work_join(&history->work, target, "t."), NULL);
}

/* Surrogate keys follow the source's order, after those of the versions that mark a deletion. */
static const char *insert_order(const History *history)
{
    DkSets *sets = history->sets;
    return dk_sets_section(sets, "insert_order", "order",
                           dk_sets_format(sets, "dk_line NULLS FIRST, %s",
                                          dk_sets_key_list(sets, "", history->target->key.count)),
                           NULL);
}

static const char *version_edits_sql(const History *history)
{
    DkSets *sets = history->sets;
    const DkHistoryRules *rules = history->rules;
    GString *versioned = dk_sets_list(sets);
    GString *shared = dk_sets_list(sets);
    for (const DkAttribute *attribute = rules->attributes; attribute < attributes_end(rules);
         attribute++) {
        const char *value = new_value(history, attribute->column);
        const char *is_other = differs(history, attribute->column, value);
        /* A column added in this run is filled in on the current version, so it opens none. */
        if (attribute->role == DK_TYPE2 || attribute->role == DK_TYPE6)
            dk_list_add(versioned, "\n        OR ", "%s%s",
                        attribute->is_new ? "NOT dk_open AND " : "", is_other);
        if (dk_role_is_shared(attribute->role))
            dk_list_add(shared, " OR ", "%s", is_other);
        if (attribute->role == DK_TYPE3)
            value = dk_sets_format(sets, "dk_p%d", attribute->column);
        if (attribute->companion >= 0)
            dk_list_add(shared, " OR ", "%s", differs(history, attribute->companion, value));
    }
    return dk_sets_section(sets, "version_edits", "order", insert_order(history), "marks",
                           rules->marks_deletes ? "TRUE" : "FALSE", "from",
                           old_value(history, rules->valid_from), "to",
                           old_value(history, rules->valid_to), "at", history->at, "end",
                           history->end, "shared_differs", dk_list_any(shared), "versioned_differs",
                           dk_list_any(versioned), "rows", versions_sql(history), NULL);
}

static bool decide(History *history, GError **error)
{
    DkSets *sets = history->sets;
    const DkSetWork *work = &history->work;
    int64_t members = work->tally[DK_SET_NEW] + work->tally[DK_SET_CHANGED] +
                      (work->removes_missing ? work->tally[DK_SET_MISSING] : 0);
    if (history->target->created || (members == 0 && !sets->only_plans)) {
        history->edits.work =
            dk_sets_format(sets, "(%s)",
                           dk_sets_section(sets, "first_versions", "order", insert_order(history),
                                           "work", work->table, NULL));
        history->edits.is_final = true;
        history->tallies = dk_rows_new();
        g_autofree char *count = g_strdup_printf("%" PRId64, members);
        g_ptr_array_add(history->tallies,
                        g_strdupv((char *[]){"inserted", "", "member", count, NULL}));
        return true;
    }
    const char *table = history->edits.work =
        dk_sets_keep(sets, "decide what happens to each version of those members",
                     version_edits_sql(history), "dk_update, dk_insert", error);
    history->tallies =
        table ? dk_sets_rows(sets, "count those edits",
                             dk_sets_section(sets, "tally_versions", "work", table, NULL), error)
              : NULL;
    return history->tallies && (tally(history, OUTCOME, "rejected") == 0 ||
                                dk_set_rows_reject(work->rows, table, "dk_outcome = 'rejected'",
                                                   &dk_several_current, error));
}

static bool load_snapshot(DkSetIntake *intake, DkDimension *dimension, GError **error)
{
    DkSets *sets = intake->rows.sets;
    DkTarget *target = dimension->target;
    g_auto(DkSnapshot) snapshot = {0};
    if (!dk_snapshot_plan(&snapshot, dimension, error) ||
        !dk_set_rows_convert(&intake->rows, error))
        return false;
    History history = {
        sets,
        &snapshot,
        dimension,
        &dimension->rules,
        target,
        {&intake->rows, .misses = intake->enrichment.misses},
        dk_sets_take(sets, dk_layout_open_sql(sets->db->dialect, target->table, &dimension->rules)),
        .edits = {&intake->rows, .outcome = "dk_outcome", .changes.table = target->table}};
    history.placeholder = placeholder_condition(&history);
    history.live = dk_sets_format(sets, "%s AND NOT %s", snapshot.live, history.placeholder);
    bool done = settle_time(&history, error) &&
                dk_set_work_merge(&history.work, target, &snapshot.policy, history.live, error) &&
                decide(&history, error) && dk_set_history_write(&history, error) &&
                dk_target_finish(target, &history.edits.written, error) &&
                dk_snapshot_remember(&snapshot, error) &&
                dk_set_intake_conclude(intake, &history.work, target, error);
    g_clear_pointer(&history.tallies, g_ptr_array_unref);
    dk_set_edits_clear(&history.edits);
    return done;
}

bool dk_sets_scd(DkSets *sets, GError **error)
{
    DkStep *step = sets->step;
    g_autoptr(DkTarget) target = dk_target_open(step, step->table_name, error);
    g_auto(DkDimension) dimension = {.target = target};
    g_auto(DkSetIntake) intake = {0};
    return target && dk_set_intake_open(&intake, sets, target, error) &&
           dk_dimension_bind(&dimension, error) && load_snapshot(&intake, &dimension, error) &&
           dk_dimension_finish(&dimension, error);
}

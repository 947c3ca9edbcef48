/* A snapshot, in the database. These are the rules of steps/scd/history.h for the one case that a
 * snapshot has: a row, or its absence, at a time that is not before any that is stored. */
#include "config/values.h"
#include "steps/scd/layout.h"
#include "steps/scd/snapshot.h"
#include "steps/scd/unknown.h"
#include "steps/sets/edits.h"
#include "steps/sets/in_database.h"
#include "steps/sets/intake.h"

#include <inttypes.h>

typedef struct {
    DkSets *sets;
    DkSnapshot *snapshot;
    DkDimension *dimension;
    const DkHistoryRules *rules;
    const DkTarget *target;
    DkSetWork work;
    const char *open; /* these three are conditions on the table's rows */
    const char *placeholder;
    const char *live;
    const char *at;
    const char *end;    /* of a version that the next follows at that time */
    GPtrArray *tallies; /* outcome, update, insert, and how many rows have those */
    DkSetEdits edits;
} History;

static const DkAttribute *attributes_end(const DkHistoryRules *rules)
{
    return rules->attributes + rules->attribute_count;
}

static const DkColumn *column_of(const History *history, int column)
{
    return &history->target->table->columns.columns[column];
}

static const char *old_value(const History *history, int column)
{
    return dk_sets_format(history->sets, "dk_o%d", column);
}

static const char *new_value(const History *history, int column)
{
    return history->work.rows->values[column].value;
}

static const char *literal(const History *history, DkValue value)
{
    return dk_sets_literal(history->sets, value);
}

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
        if (i >= feed->original_width || !feed->ignored[i])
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

enum {
    OUTCOME,
    UPDATE,
    INSERT,
    COUNT
};

static int64_t tally(const History *history, int place, const char *word)
{
    int64_t count = 0;
    for (size_t i = 0; i < history->tallies->len; i++) {
        char **row = dk_rows_at(history->tallies, i);
        count += g_str_equal(row[place], word) ? dk_read_integer(row[COUNT]) : 0;
    }
    return count;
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

static bool add_edit(History *history, DkWriteKind kind, const char *word)
{
    bool inserts = kind == DK_INSERT;
    return dk_set_edits_add(
        &history->edits, kind,
        dk_sets_format(history->sets, "%s = '%s'", inserts ? "dk_insert" : "dk_update", word),
        tally(history, inserts ? INSERT : UPDATE, word));
}

static void put(History *history, int column, const char *value)
{
    dk_set_edits_put(&history->edits, column, value);
}

static void put_end(History *history, bool is_open)
{
    const DkHistoryRules *rules = history->rules;
    put(history, rules->valid_to, is_open ? literal(history, rules->open_end) : history->end);
    put(history, rules->current, literal(history, rules->current_values[is_open]));
}

/* What all of a member's versions get. */
static void put_shared(History *history, bool has_past)
{
    for (const DkAttribute *attribute = history->rules->attributes;
         attribute < attributes_end(history->rules); attribute++) {
        const char *value = new_value(history, attribute->column);
        if (dk_role_is_shared(attribute->role))
            put(history, attribute->column, value);
        if (attribute->role == DK_TYPE3)
            value = has_past ? dk_sets_format(history->sets, "dk_p%d", attribute->column) : "NULL";
        put(history, attribute->companion, value);
    }
}

/* What the version gets that the row opens or corrects. */
static void put_own(History *history, bool has_past)
{
    for (const DkAttribute *attribute = history->rules->attributes;
         attribute < attributes_end(history->rules); attribute++) {
        const char *value = new_value(history, attribute->column);
        if (attribute->role == DK_TYPE0 && has_past) {
            value = dk_sets_format(history->sets, "CASE WHEN dk_placeholder%s THEN %s ELSE %s END",
                                   attribute->is_new ? " OR dk_open" : "", value,
                                   old_value(history, attribute->column));
        }
        if (!dk_role_is_shared(attribute->role))
            put(history, attribute->column, value);
    }
    put_shared(history, has_past);
    put_end(history, true);
    put(history, history->rules->deleted, literal(history, history->rules->deleted_values[false]));
}

/* A deletion brings no values, but completes a current_COLUMN that was just added. */
static void put_own_latest(History *history)
{
    for (const DkAttribute *attribute = history->rules->attributes;
         attribute < attributes_end(history->rules); attribute++) {
        if (attribute->role == DK_TYPE6)
            put(history, attribute->companion, old_value(history, attribute->column));
    }
}

static bool has_shared(const DkHistoryRules *rules)
{
    for (const DkAttribute *attribute = rules->attributes; attribute < attributes_end(rules);
         attribute++) {
        if (dk_role_is_shared(attribute->role) || attribute->companion >= 0)
            return true;
    }
    return false;
}

static void plan_updates(History *history)
{
    const DkHistoryRules *rules = history->rules;
    if (has_shared(rules) && add_edit(history, DK_UPDATE, "overwrite"))
        put_shared(history, true);
    if (add_edit(history, DK_UPDATE, "close")) {
        put_end(history, false);
        put_shared(history, true);
        for (const DkAttribute *attribute = rules->attributes; attribute < attributes_end(rules);
             attribute++) {
            if (attribute->is_new && !dk_role_is_shared(attribute->role))
                put(history, attribute->column, new_value(history, attribute->column));
        }
    }
    if (add_edit(history, DK_UPDATE, "correct"))
        put_own(history, true);
    if (history->work.finds_missing && add_edit(history, DK_UPDATE, "end")) {
        put_end(history, false);
        put_own_latest(history);
    }
    if (rules->marks_deletes && add_edit(history, DK_UPDATE, "mark")) {
        put(history, rules->deleted, literal(history, rules->deleted_values[true]));
        put_own_latest(history);
    }
}

/* What every new version needs. It is its member's first, or else follows the row's stored one. */
static void put_place(History *history, bool has_past)
{
    DkSets *sets = history->sets;
    const DkHistoryRules *rules = history->rules;
    const DkIndexes *key = &history->target->key;
    const DkIndexes *carried = &history->dimension->carried;
    DkValue from = has_past || rules->first_valid_from.kind == DK_NULL ? history->snapshot->at
                                                                       : rules->first_valid_from;
    GString *identity = dk_sets_list(sets);
    put(history, rules->surrogate,
        dk_sets_format(sets, "%" PRId64 " + dk_number", history->dimension->surrogates.next - 1));
    for (size_t i = 0; i < key->count; i++) {
        const char *value = (has_past ? old_value : new_value)(history, key->items[i]);
        put(history, key->items[i], value);
        g_string_append_printf(identity, "coalesce(%s, '') || '|' || ",
                               dk_sets_section(sets, "as_text", "value", value, NULL));
    }
    for (size_t i = 0; has_past && i < carried->count; i++)
        put(history, carried->items[i], old_value(history, carried->items[i]));
    put(history, rules->version,
        has_past ? dk_sets_format(sets, "coalesce(%s, dk_versions) + 1",
                                  old_value(history, rules->version))
                 : "1");
    put(history, rules->valid_from, literal(history, from));
    put(history, rules->updated_at, literal(history, from));
    g_string_append(identity,
                    literal(history, dk_string(dk_sets_take(sets, dk_value_to_string(&from)))));
    put(history, rules->scd_id, dk_sets_section(sets, "md5", "value", identity->str, NULL));
}

static void plan_inserts(History *history)
{
    const DkHistoryRules *rules = history->rules;
    for (int has_past = 0; has_past <= !history->target->created; has_past++) {
        if (add_edit(history, DK_INSERT, has_past ? "version" : "member")) {
            put_place(history, has_past);
            put_own(history, has_past);
        }
    }
    if (history->target->created || !rules->marks_deletes || !add_edit(history, DK_INSERT, "mark"))
        return;
    put_place(history, true);
    for (const DkAttribute *attribute = rules->attributes; attribute < attributes_end(rules);
         attribute++) {
        put(history, attribute->column, old_value(history, attribute->column));
        if (attribute->role == DK_TYPE3)
            put(history, attribute->companion, old_value(history, attribute->companion));
    }
    put_own_latest(history);
    put_end(history, true);
    put(history, rules->deleted, literal(history, rules->deleted_values[true]));
}

/* By the key too, which is what a distributed table is split by. */
static char *version_join(const History *history)
{
    DkSets *sets = history->sets;
    const DkHistoryRules *rules = history->rules;
    int column = rules->surrogate >= 0 ? rules->surrogate : rules->valid_from;
    GString *join = g_string_new(dk_set_work_join(&history->work, history->target, "t."));
    /* Two versions start together where the first was closed as it opened. */
    for (int part = column; part >= 0; part = part == rules->valid_from ? rules->valid_to : -1) {
        const DkColumn *stored = column_of(history, part);
        dk_list_add(join, " AND ", "%s",
                    dk_sets_same_key(sets, &stored->type, dk_sets_format(sets, "t.%s", stored->sql),
                                     old_value(history, part), part != rules->surrogate));
    }
    return g_string_free(join, FALSE);
}

static bool note_filled(void *context, DkValue *row, size_t width G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    const History *history = context;
    g_autofree DkValue *version = g_new0(DkValue, history->rules->width);
    g_auto(DkArena) arena = {0};
    dk_convert_stored(&(DkType){.kind = DK_INTEGER}, row, &arena);
    version[history->rules->surrogate] = *row;
    dk_dimension_note_filled(history->dimension, version, 0);
    return true;
}

static bool write_versions(History *history, GError **error)
{
    static const char *const outcomes[] = {"inserted", "versioned", "updated", "deleted"};
    static const char *const inserts[] = {"member", "version", "mark"};
    DkSets *sets = history->sets;
    DkDimension *dimension = history->dimension;
    const DkTarget *target = history->target;
    int surrogate = history->rules->surrogate;
    if (surrogate >= 0 && (!dk_surrogates_start(&dimension->surrogates, sets->db, target->table,
                                                surrogate, target->state, error) ||
                           !dk_unknown_member_ensure(dimension, error)))
        return false;
    if (!target->created) {
        history->edits.changes.join = version_join(history);
        plan_updates(history);
    }
    plan_inserts(history);
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        sets->step->counts[dk_count_named(outcomes[i])] += tally(history, OUTCOME, outcomes[i]);
    for (size_t i = 0; surrogate >= 0 && i < G_N_ELEMENTS(inserts); i++)
        dimension->surrogates.next += tally(history, INSERT, inserts[i]);
    if (!dk_set_edits_apply(&history->edits, error))
        return false;
    if (!dk_inferred_any(&dimension->inferred) || tally(history, UPDATE, "correct") == 0)
        return true;
    const char *filled = dk_sets_section(sets, "filled", "surrogate", old_value(history, surrogate),
                                         "work", history->edits.work, NULL);
    return dk_db_query(sets->db, &(DkQuery){filled, .on_row = note_filled, .context = history},
                       error);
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
                decide(&history, error) && write_versions(&history, error) &&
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

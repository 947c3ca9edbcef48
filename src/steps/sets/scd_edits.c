/* The values that each kind of edit gives a dimension's columns. */
#include "steps/sets/scd.h"

#include "steps/scd/unknown.h"

#include <inttypes.h>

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

bool dk_set_history_write(History *history, GError **error)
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

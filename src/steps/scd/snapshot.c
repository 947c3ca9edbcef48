#include "steps/scd/snapshot.h"

#include "engine/replay.h"
#include "steps/scd/layout.h"

static DkValue stored_time(const DkDimension *dimension, DkValue time)
{
    return dk_layout_time(dimension->target->step, dimension->target->table, &dimension->rules,
                          time);
}

static bool choose_time(DkSnapshot *snapshot, GError **error)
{
    DkDimension *dimension = snapshot->dimension;
    const DkStep *step = dimension->target->step;
    const char *given =
        dk_option_given(step->options, "at") ? dk_option_text(step->options, "at") : step->run->at;
    snapshot->at = stored_time(dimension, dk_whole(DK_INSTANT, step->run->started));
    if (given && !dk_layout_read_time(step, dimension->target->table, &dimension->rules, "at",
                                      given, &snapshot->at, error))
        return false;
    snapshot->at_is_given = given != NULL;
    return !dk_history_is_open_end(&dimension->rules, &snapshot->at) ||
           dk_fail(error, "--at is not before the end of current versions");
}

static void note_time(DkSnapshot *snapshot, const DkValue *time)
{
    if (time->kind == snapshot->at.kind && time->integer > snapshot->at.integer &&
        (snapshot->latest.kind == DK_NULL || time->integer > snapshot->latest.integer))
        snapshot->latest = *time;
}

static void observe(void *context, const DkValue *row)
{
    DkSnapshot *snapshot = context;
    const DkHistoryRules *rules = &snapshot->dimension->rules;
    note_time(snapshot, &row[rules->valid_from]);
    if (!dk_version_is_open(rules, row))
        note_time(snapshot, &row[rules->valid_to]);
}

static bool is_inferred(void *context, const DkValue *row)
{
    return dk_dimension_is_inferred(((DkSnapshot *)context)->dimension, row);
}

static bool check_time(void *context, GError **error)
{
    DkSnapshot *snapshot = context;
    DkDimension *dimension = snapshot->dimension;
    const DkTarget *target = dimension->target;
    if (dk_step_spares_stored(target->step))
        return true;
    /* An overwrite leaves no time in the table, and an older snapshot would undo it. */
    DkValue overwritten = dk_string(dk_state_get(target->state, "overwritten_at", NULL));
    dk_convert_stored(&(DkType){.kind = snapshot->at.kind}, &overwritten, &dimension->arena);
    bool has_members;
    if (!dk_table_has_rows(target->step->db, target->table, 2, &has_members, error))
        return false;
    if (has_members)
        note_time(snapshot, &overwritten);
    if (snapshot->latest.kind == DK_NULL)
        return true;
    /* A run that started later has had its turn first. */
    DkValue now = stored_time(dimension, dk_whole(DK_INSTANT, g_get_real_time()));
    if (!snapshot->at_is_given && snapshot->latest.integer <= now.integer) {
        snapshot->at = now;
        return true;
    }
    g_autofree char *at = dk_value_to_string(&snapshot->at);
    g_autofree char *latest = dk_value_to_string(&snapshot->latest);
    bool is_far = snapshot->latest.integer > now.integer;
    return dk_fail(error,
                   "%s last changed at %s, so a snapshot of %s comes too late; give a later --at%s",
                   target->table->label, latest, at,
                   is_far ? ", or say with --open-end where its current versions end" : "");
}

/* In a first load, every version has the same number, times and flags. */
static bool preset_own_columns(DkSnapshot *snapshot, GError **error)
{
    DkDimension *dimension = snapshot->dimension;
    const DkTarget *target = dimension->target;
    g_autofree DkValue *row = g_new0(DkValue, dimension->rules.width);
    DkVersion version;
    size_t count = 0;
    dk_history_apply(&dimension->rules, &version, &count, row, snapshot->at, NULL);
    g_auto(DkIndexes) own = {0};
    dk_layout_columns(&dimension->rules, &own);
    for (size_t i = 0; i < own.count; i++) {
        if (!dk_table_preset(target->step->db, target->table, own.items[i], &row[own.items[i]],
                             &dimension->preset, error))
            return false;
    }
    return true;
}

static bool prepare(void *context, DkWriter *writer, GError **error)
{
    DkSnapshot *snapshot = context;
    const DkTarget *target = snapshot->dimension->target;
    return (!target->created || !dk_step_writes(target->step) ||
            preset_own_columns(snapshot, error)) &&
           dk_dimension_start_writing(snapshot->dimension, writer, error);
}

static void decide(void *context, DkChange *change, DkWriter *writer, DkArena *arena)
{
    DkSnapshot *snapshot = context;
    size_t count = change->stored_count;
    DkVersion *versions =
        (void *)dk_buffer_reserve(&snapshot->versions, (count + 1) * sizeof *versions);
    for (size_t i = 0; i < count; i++)
        versions[i] = (DkVersion){change->stored[i], .is_placeholder = dk_dimension_is_inferred(
                                                         snapshot->dimension, change->stored[i])};
    if (dk_step_spares_stored(snapshot->dimension->target->step) &&
        (count > 1 || (count == 1 && !versions->is_placeholder))) {
        dk_writer_refuse(writer, change->position, dk_replay_conflict());
        return;
    }
    DkHistoryOutcome outcome = dk_history_apply(
        &snapshot->dimension->rules, versions, &count,
        change->verdict == DK_VERDICT_REMOVED ? NULL : change->incoming, snapshot->at, arena);
    if (outcome == DK_HISTORY_AMBIGUOUS) {
        dk_writer_refuse(writer, change->position, &dk_several_current);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (versions[i].fills_placeholder)
            dk_dimension_note_filled(snapshot->dimension, versions[i].row, change->position);
    }
    dk_dimension_write(snapshot->dimension, writer, versions, count, arena);
    dk_writer_member(writer, change->position, dk_history_counts[outcome]);
}

static void choose_columns(const DkDimension *dimension, DkPolicy *policy)
{
    const DkHistoryRules *rules = &dimension->rules;
    for (const DkAttribute *attribute = rules->attributes;
         attribute < rules->attributes + rules->attribute_count; attribute++) {
        if (attribute->role == DK_TYPE0 && !attribute->is_new)
            continue;
        dk_indexes_add(&policy->compared, attribute->column);
        dk_indexes_add(&policy->compared_stored, attribute->column);
        if (attribute->role == DK_TYPE6) {
            dk_indexes_add(&policy->compared, attribute->column);
            dk_indexes_add(&policy->compared_stored, attribute->companion);
        }
    }
    for (size_t i = 0; i < dimension->carried.count; i++)
        dk_indexes_add(&policy->verbatim, dimension->carried.items[i]);
    dk_indexes_add(&policy->observed, rules->valid_from);
    dk_indexes_add(&policy->observed, rules->valid_to);
    if (dk_inferred_any(&dimension->inferred))
        dk_indexes_add(&policy->observed, rules->surrogate);
}

static void write_conditions(DkSnapshot *snapshot)
{
    const DkDimension *dimension = snapshot->dimension;
    const DkHistoryRules *rules = &dimension->rules;
    const DkTable *table = dimension->target->table;
    const DkColumn *columns = table->columns.columns;
    const DkDialect *dialect = dimension->target->step->db->dialect;
    g_autofree char *members = dk_dimension_members_sql(dimension);
    g_autofree char *open = dk_layout_open_sql(dialect, table, rules);
    g_autofree char *live = dk_dimension_live_sql(dimension);
    g_autofree char *starts_later =
        dk_sql_compare_time(dialect, &columns[rules->valid_from], ">", &snapshot->at);
    g_autofree char *ends_later =
        dk_sql_compare_time(dialect, &columns[rules->valid_to], ">", &snapshot->at);
    snapshot->past = g_strdup_printf("(NOT (%s) OR %s) AND %s", live, starts_later, members);
    snapshot->later =
        g_strdup_printf("(%s OR (NOT %s AND %s)) AND %s", starts_later, open, ends_later, members);
    snapshot->live = g_steal_pointer(&live);
}

bool dk_snapshot_remember(const DkSnapshot *snapshot, GError **error)
{
    const DkTarget *target = snapshot->dimension->target;
    g_autofree char *at = dk_value_to_string(&snapshot->at);
    const DkOptions *options = target->step->options;
    if (dk_option_given(options, "backfill") && dk_step_writes(target->step) &&
        !dk_state_set(target->state, "backfilled_to", NULL, dk_option_text(options, "at"), error))
        return false;
    return target->step->counts[DK_COUNT_UPDATED] == 0 || !dk_step_writes(target->step) ||
           dk_step_spares_stored(target->step) ||
           dk_state_set(target->state, "overwritten_at", NULL, at, error);
}

bool dk_snapshot_plan(DkSnapshot *snapshot, DkDimension *dimension, GError **error)
{
    DkTarget *target = dimension->target;
    snapshot->dimension = dimension;
    if (!choose_time(snapshot, error) || !dk_scope_read(target, &snapshot->scope, error))
        return false;
    write_conditions(snapshot);
    snapshot->policy = (DkPolicy){
        .reads_stored = true,
        .removes_missing = !dk_option_is(target->step->options, "deletes", "ignore"),
        .live = snapshot->live,
        .past = snapshot->past,
        .notable = snapshot->later,
        .scope = snapshot->scope.sql,
        .observe = observe,
        .is_past = dk_inferred_any(&dimension->inferred) ? is_inferred : NULL,
        .on_refused = dk_dimension_note_refused,
        .check = check_time,
        .prepare = prepare,
        .decide = decide,
        .context = snapshot,
    };
    choose_columns(dimension, &snapshot->policy);
    return true;
}

void dk_snapshot_clear(DkSnapshot *snapshot)
{
    dk_policy_clear(&snapshot->policy);
    dk_scope_clear(&snapshot->scope);
    g_free(snapshot->live);
    g_free(snapshot->past);
    g_free(snapshot->later);
    dk_buffer_clear(&snapshot->versions);
}

bool dk_snapshot_load(DkDimension *dimension, GError **error)
{
    g_auto(DkSnapshot) snapshot = {0};
    return dk_snapshot_plan(&snapshot, dimension, error) &&
           dk_merge(dimension->target, &snapshot.policy, error) &&
           dk_snapshot_remember(&snapshot, error);
}

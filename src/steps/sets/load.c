#include "steps/sets/load.h"

#include "engine/guards.h"
#include "engine/stage.h"
#include "steps/sets/edits.h"
#include "steps/sets/in_database.h"
#include "steps/sets/intake.h"

static void refuse_outside(const void *context, DkBatch *batch, size_t row)
{
    const DkLoader *loader = context;
    const DkFeed *feed = loader->target->feed;
    DkValue *typed = dk_arena_alloc(&batch->arena, feed->row_width * sizeof *typed);
    DkFault fault;
    dk_feed_convert_row(feed, batch, row, typed, &batch->arena, &fault);
    int column = dk_scope_excludes(&loader->scope, typed);
    dk_stage_refuse(
        feed, batch, row,
        &(DkReason){"constraint",
                    column < 0 ? NULL : loader->target->table->columns.columns[column].name,
                    dk_outside_scope});
}

/* The scope's condition again, about a table whose columns are the source's values. */
static bool reject_outside_scope(DkSetRows *rows, const DkLoader *loader, GError **error)
{
    DkTarget target = *loader->target;
    DkTable table = *target.table;
    g_autofree DkColumn *columns =
        g_memdup2(table.columns.columns, table.columns.count * sizeof *columns);
    for (size_t i = 0; i < target.supplied.count; i++)
        columns[target.supplied.items[i]].sql =
            (char *)rows->values[target.supplied.items[i]].value;
    table.columns.columns = columns;
    target.table = &table;
    g_auto(DkScope) scope = {0};
    if (!dk_scope_read(&target, &scope, error))
        return false;
    rows->outside = dk_sets_format(rows->sets, "NOT coalesce(%s, FALSE)", scope.sql);
    rows->refuse_outside = refuse_outside;
    rows->outside_context = loader;
    return true;
}

static void put_values(DkSetEdits *edits, const DkIndexes *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        dk_set_edits_put(edits, columns->items[i], edits->rows->values[columns->items[i]].value);
}

static bool plan_deletes(DkSetEdits *edits, const DkSetWork *work, const DkLoader *loader,
                         GError **error)
{
    DkSets *sets = work->rows->sets;
    const DkTarget *target = loader->target;
    int64_t *deleted = &sets->step->counts[DK_COUNT_DELETED];
    DkSetVerdict verdict = work->removes_missing ? DK_SET_MISSING : DK_SET_REMOVED;
    const char *where = work->removes_missing ? "dk_verdict = 'missing'" : "dk_verdict = 'removed'";
    if ((!work->removes_missing && target->feed->flag_slot < 0) ||
        !dk_set_edits_add(edits, DK_DELETE, where, work->stored_tally[verdict]))
        return true;
    *deleted += work->removes_missing ? work->stored_tally[verdict] : work->tally[verdict];
    const char *scope = loader->scope.sql ? loader->scope.sql : "TRUE";
    return sets->only_plans ||
           dk_guard_cascade_where(
               target,
               dk_sets_format(sets, "EXISTS (SELECT 1 FROM %s s WHERE %s AND %s) AND %s",
                              work->table, where, dk_set_work_join(work, target, ""), scope),
               error);
}

static bool plan_changes(DkSetEdits *edits, const DkSetWork *work, const DkLoader *loader,
                         GError **error)
{
    static const char changed[] = "dk_verdict = 'changed'";
    DkSets *sets = work->rows->sets;
    const char *join = dk_set_work_join(work, loader->target, "t.");
    int64_t count = work->tally[DK_SET_CHANGED];
    edits->changes.join =
        loader->scope.sql
            ? g_strdup_printf("%s AND (s.dk_verdict <> 'missing' OR %s)", join, loader->scope.sql)
            : g_strdup(join);
    if (loader->mode == DK_LOAD_APPEND)
        return count == 0 ||
               dk_set_rows_reject(work->rows, work->table, changed, &dk_key_is_taken, error);
    if (loader->policy.compared.count > 0 && dk_set_edits_add(edits, DK_UPDATE, changed, count))
        put_values(edits, &loader->policy.compared);
    sets->step->counts[DK_COUNT_UPDATED] += count;
    return plan_deletes(edits, work, loader, error);
}

static bool replace_all(DkSetEdits *edits, DkLoader *loader, GError **error)
{
    DkSets *sets = edits->rows->sets;
    const char *where = loader->scope.sql ? loader->scope.sql : "TRUE";
    if (sets->db->driver->deferral)
        edits->changes.replaced = g_strdup(where);
    else
        dk_sets_announce(
            sets, "empty the table",
            dk_sets_format(sets, "DELETE FROM %s WHERE %s", loader->target->table->sql, where));
    return sets->only_plans || dk_loader_delete_all(loader, error);
}

bool dk_set_loader_run(DkSetWork *work, DkTarget *target, DkLoadMode mode, bool derived,
                       GError **error)
{
    DkSetRows *rows = work->rows;
    g_auto(DkLoader) loader = {0};
    if (!dk_loader_plan(&loader, target, mode, derived, error) ||
        !dk_set_rows_convert(rows, error) ||
        (loader.replaces_all && loader.scope.sql && !reject_outside_scope(rows, &loader, error)) ||
        !dk_set_work_merge(work, target, &loader.policy, NULL, error))
        return false;
    g_auto(DkSetEdits)
        edits = {rows, work->table, dk_sets_section(rows->sets, "load_outcome", NULL),
                 .changes.table = target->table};
    if ((work->stored && !plan_changes(&edits, work, &loader, error)) ||
        (loader.replaces_all && !target->created && !replace_all(&edits, &loader, error)))
        return false;
    if (dk_set_edits_add(&edits, DK_INSERT, "dk_verdict = 'new'", work->tally[DK_SET_NEW]))
        put_values(&edits, &target->supplied);
    target->step->counts[DK_COUNT_INSERTED] += work->tally[DK_SET_NEW];
    return dk_set_edits_apply(&edits, error) &&
           (!loader.replaces_all || dk_loader_guard_replacement(&loader, error)) &&
           dk_target_finish(target, &edits.written, error);
}

bool dk_sets_load(DkSets *sets, GError **error)
{
    DkStep *step = sets->step;
    g_autoptr(DkTarget) target = dk_target_open(step, step->table_name, error);
    g_auto(DkSetIntake) intake = {0};
    if (!target || !dk_set_intake_open(&intake, sets, target, error) ||
        !dk_loader_bind(target, error))
        return false;
    DkSetWork work = {&intake.rows, .misses = intake.enrichment.misses};
    return dk_set_loader_run(&work, target, (DkLoadMode)dk_option_choice(step->options, "mode"),
                             false, error) &&
           dk_set_intake_conclude(&intake, &work, target, error);
}

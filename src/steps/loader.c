#include "steps/loader.h"

#include "engine/guards.h"
#include "engine/intake.h"
#include "engine/replay.h"

const char dk_outside_scope[] = "the row is outside --scope, so the next load would repeat it";
const DkReason dk_key_is_taken = {
    "duplicate_key", NULL, "the table has this key with other values; --mode upsert updates it"};

static bool create_table(DkTarget *target, GError **error)
{
    g_auto(DkTableDesign) design = {0};
    bool keys_may_be_null = dk_option_is(target->step->options, "null-keys", "match");
    return dk_target_design_fields(target, &design,
                                   keys_may_be_null ? &design.unique_index : &design.primary_key,
                                   error) &&
           dk_target_create(target, &design, error);
}

bool dk_loader_bind(DkTarget *target, GError **error)
{
    DkField *flag;
    if (!dk_intake_set_aside(target, "change-column", &flag, error))
        return false;
    if ((!target->table->exists && !create_table(target, error)) || !dk_target_bind(target, error))
        return false;
    if (target->table->locator.count == 0)
        dk_table_locate_by(target->table, &target->key);
    if (flag)
        dk_intake_bind_flag(target, flag);
    return true;
}

static bool choose_compared(DkLoader *loader, GError **error)
{
    const DkTarget *target = loader->target;
    const DkOptions *options = target->step->options;
    const char *const *updated = dk_option_list(options, "update");
    for (const char *const *name = updated; name && *name; name++) {
        if (!dk_feed_require(target->feed, *name, "update", error))
            return false;
    }
    for (size_t i = 0; !dk_option_given(options, "insert-only") && i < target->feed->field_count;
         i++) {
        const DkField *field = &target->feed->fields[i];
        if (field->slot < 0 || field->is_key || field->transient ||
            (updated && !dk_names_contain(updated, field->name)))
            continue;
        dk_indexes_add(&loader->policy.compared, field->slot);
        dk_indexes_add(&loader->policy.compared_stored, field->slot);
    }
    return true;
}

bool dk_loader_delete_all(DkLoader *loader, GError **error)
{
    const DkTarget *target = loader->target;
    DkDb *db = target->step->db;
    const char *scope = loader->scope.sql;
    if (!dk_table_count(db, target->table, scope, &loader->replaced, error) ||
        !dk_guard_cascade_where(target, scope, error))
        return false;
    if (loader->replaced == 0 || !dk_step_writes(target->step))
        return true;
    g_autoptr(GError) cause = NULL;
    return dk_table_delete(db, target->table, scope, &cause) ||
           dk_fail_as(error, cause->code, "cannot empty %s: %s%s", target->table->label,
                      cause->message,
                      cause->code == DK_ERROR_ROW_REFERENCE
                          ? "; with a --key, only the rows that the source lacks are deleted"
                          : "");
}

static bool prepare(void *context, DkWriter *writer, GError **error)
{
    DkLoader *loader = context;
    const DkPolicy *policy = &loader->policy;
    loader->insert = dk_writer_shape(writer, DK_INSERT, &loader->target->supplied);
    if (policy->compared.count > 0 && loader->target->key.count > 0 &&
        loader->mode != DK_LOAD_APPEND && !loader->target->created)
        loader->update = dk_writer_shape(writer, DK_UPDATE, &policy->compared);
    if (policy->removes_missing || loader->target->feed->flag_slot >= 0)
        loader->delete = dk_writer_shape(writer, DK_DELETE, NULL);
    return !loader->replaces_all || loader->target->created || loader->target->step->replay ||
           dk_loader_delete_all(loader, error);
}

static void insert(const DkLoader *loader, const DkChange *change, DkWriter *writer)
{
    int outside = loader->replaces_all ? dk_scope_excludes(&loader->scope, change->incoming) : -1;
    if (outside >= 0) {
        dk_writer_refuse(writer, change->position,
                         &(DkReason){"constraint",
                                     loader->target->table->columns.columns[outside].name,
                                     dk_outside_scope});
        return;
    }
    dk_writer_edit(writer, loader->insert, change->incoming);
    dk_writer_member(writer, change->position, DK_COUNT_INSERTED);
}

static void decide(void *context, DkChange *change, DkWriter *writer, DkArena *arena G_GNUC_UNUSED)
{
    const DkLoader *loader = context;
    bool removes = change->verdict == DK_VERDICT_REMOVED;
    if (change->verdict == DK_VERDICT_NEW) {
        insert(loader, change, writer);
        return;
    }
    if (loader->mode == DK_LOAD_APPEND) {
        dk_writer_refuse(writer, change->position, &dk_key_is_taken);
        return;
    }
    if (dk_step_spares_stored(loader->target->step)) {
        dk_writer_refuse(writer, change->position, dk_replay_conflict());
        return;
    }
    for (size_t i = 0; i < change->stored_count; i++) {
        if (!removes)
            memcpy(change->stored[i], change->incoming,
                   loader->target->table->columns.count * sizeof(DkValue));
        dk_writer_edit(writer, removes ? loader->delete : loader->update, change->stored[i]);
        if (change->position == DK_NO_POSITION)
            dk_writer_member(writer, change->position, DK_COUNT_DELETED);
    }
    if (change->position != DK_NO_POSITION)
        dk_writer_member(writer, change->position, removes ? DK_COUNT_DELETED : DK_COUNT_UPDATED);
}

bool dk_loader_guard_replacement(const DkLoader *loader, GError **error)
{
    const DkTarget *target = loader->target;
    DkStep *step = target->step;
    int64_t inserted = step->counts[DK_COUNT_INSERTED];
    step->counts[DK_COUNT_DELETED] += loader->replaced;
    if (loader->policy.unguarded)
        return true;
    if (!dk_rejects_check(step, step->counts[DK_COUNT_REJECTED], step->counts[DK_COUNT_READ],
                          error))
        return false;
    return inserted == 0
               ? dk_guard_empty(target, inserted, loader->replaced, error)
               : dk_guard_deletes(target, loader->replaced - inserted, loader->replaced, error);
}

bool dk_loader_plan(DkLoader *loader, DkTarget *target, DkLoadMode mode, bool derived,
                    GError **error)
{
    bool is_keyed = target->key.count > 0;
    *loader = (DkLoader){target, mode, .replaces_all = mode == DK_LOAD_FULL && !is_keyed};
    /* With a key, a full load is a sync: the same contents, without rewriting equal rows. */
    loader->policy = (DkPolicy){.removes_missing = is_keyed && !target->step->replay &&
                                                   (mode == DK_LOAD_FULL || mode == DK_LOAD_SYNC),
                                .guards_net_loss = mode == DK_LOAD_FULL,
                                .unguarded = derived,
                                .prepare = prepare,
                                .decide = decide,
                                .context = loader};
    if (!dk_scope_read(target, &loader->scope, error))
        return false;
    loader->policy.scope = loader->scope.sql;
    /* Rows that are found by their key alone may have twins outside the scope. */
    if (is_keyed && target->step->db->dialect->lacks_keys)
        dk_table_locate_by(target->table, &loader->scope.columns);
    return choose_compared(loader, error);
}

void dk_loader_clear(DkLoader *loader)
{
    dk_policy_clear(&loader->policy);
    dk_scope_clear(&loader->scope);
}

bool dk_loader_run(DkTarget *target, DkLoadMode mode, bool derived, GError **error)
{
    g_auto(DkLoader) loader = {0};
    return dk_loader_plan(&loader, target, mode, derived, error) &&
           dk_merge(target, &loader.policy, error) &&
           (!loader.replaces_all || dk_loader_guard_replacement(&loader, error));
}

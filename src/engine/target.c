#include "engine/target.h"

#include "base/log.h"
#include "engine/native_values.h"
#include "engine/rejects.h"
#include "engine/survey.h"
#include "engine/table_plan.h"

DkTarget *dk_target_open(DkStep *step, const char *label, GError **error)
{
    g_autoptr(DkTarget) target = g_new0(DkTarget, 1);
    target->step = step;
    target->new_columns = (DkNewColumns)dk_option_choice(step->options, "new-columns");
    target->table = dk_step_writes(step) ? dk_table_lock(step->db, label, error)
                                         : dk_table_inspect(step->db, label, error);
    if (!target->table || !dk_target_reread_state(target, error))
        return NULL;
    const char *deferred = target->table->deferred_constraints;
    if (deferred && !dk_db_run(step->db, error, "check_early", "constraints", deferred, NULL))
        return NULL;
    return g_steal_pointer(&target);
}

void dk_target_free(DkTarget *target)
{
    if (!target)
        return;
    dk_table_free(target->table);
    dk_state_free(target->state);
    dk_feed_free(target->feed);
    dk_indexes_clear(&target->key);
    dk_indexes_clear(&target->supplied);
    dk_indexes_clear(&target->added);
    dk_indexes_clear(&target->key_fields);
    g_free(target);
}

bool dk_target_set_source(DkTarget *target, const DkOptions *options, DkSource *source,
                          GError **error)
{
    DkStep *step = target->step;
    if (!step->source_name)
        step->source_name = g_strdup(source->name);
    if (step->arrival)
        dk_rejects_start_file(step->rejects);
    DkFeed *feed = target->feed = dk_feed_new(step, options, source, error);
    for (size_t i = 0; feed && i < feed->field_count; i++) {
        int index = dk_schema_find(&target->table->columns, feed->fields[i].name);
        if (index >= 0)
            dk_feed_bind(feed, &feed->fields[i], -1, &target->table->columns.columns[index].type);
    }
    return feed != NULL;
}

bool dk_target_set_key(DkTarget *target, const char *const *key, GError **error)
{
    return dk_feed_check_names(target->feed, NULL, error) &&
           dk_feed_mark_key(target->feed, key, &target->key_fields, error);
}

bool dk_target_design_fields(DkTarget *target, DkTableDesign *design, DkIndexes *key,
                             GError **error)
{
    DkFeed *feed = target->feed;
    for (size_t i = 0; i < feed->field_count; i++)
        feed->fields[i].in_use |= dk_field_is_kept(&feed->fields[i]);
    if (!dk_survey(feed, target->step->run->threads, error))
        return false;
    g_autofree int *columns = g_new0(int, feed->field_count);
    for (size_t i = 0; i < feed->field_count; i++) {
        g_autofree char *name = dk_name_normalize(feed->fields[i].name);
        columns[i] = (int)design->columns.count;
        if (dk_field_is_kept(&feed->fields[i]))
            dk_schema_add(&design->columns, name, feed->fields[i].type);
    }
    for (size_t i = 0; i < target->key_fields.count; i++)
        dk_indexes_add(key, columns[target->key_fields.items[i]]);
    return true;
}

bool dk_target_reread_state(DkTarget *target, GError **error)
{
    dk_state_free(target->state);
    target->state = dk_state_read(target->step->db, target->table, error);
    if (!target->state || target->table->exists)
        return target->state != NULL;
    /* What was known of a dropped table says nothing about its successor. */
    if (!dk_step_writes(target->step))
        g_array_set_size(target->state->entries, 0);
    return dk_state_forget(target->state, NULL, NULL, error);
}

bool dk_target_prepare_ddl(DkTarget *target, GError **error)
{
    DkStep *step = target->step;
    DkDb *db = step->db;
    if (!step->has_written || !dk_step_writes(step) || !db->dialect->ddl_commits ||
        db->driver->deferral)
        return true;
    step->has_written = false;
    step->must_restart = true;
    bool holds_turn = db->holds_turn; /* which it keeps */
    db->holds_turn = false;
    dk_db_rollback(db);
    db->holds_turn = holds_turn;
    return dk_db_begin(db, error) && dk_target_reread_state(target, error);
}

bool dk_target_create(DkTarget *target, const DkTableDesign *design, GError **error)
{
    DkStep *step = target->step;
    target->created = step->created_table = true;
    dk_table_plan_note(step, target->table->label, design);
    /* First, so that where DDL commits by itself, a table that outlives a failure is known. */
    if (!dk_target_prepare_ddl(target, error) ||
        (dk_step_writes(step) && !dk_state_set(target->state, "created", NULL, step->tool, error)))
        return false;
    return dk_table_create(step->db, target->table, design, !dk_step_writes(step), error) ||
           dk_fail_within(error, "cannot create %s: ", target->table->label);
}

bool dk_target_add_column(DkTarget *target, const char *name, const DkType *type, GError **error)
{
    DkStep *step = target->step;
    dk_indexes_add(&target->added, (int)target->table->columns.count);
    if (step->run->mode != DK_RUN_CHECK)
        dk_log(DK_LOG_NOTE, "%s: adding the column \"%s\"", target->table->label, name);
    /* Where the column outlives a failure, the next run must still take it for new. */
    if (!dk_target_prepare_ddl(target, error) ||
        (dk_step_writes(step) && step->db->dialect->ddl_commits &&
         !dk_state_set(target->state, "adding", name, "true", error)))
        return false;
    return dk_table_add_column(step->db, target->table, name, type, !dk_step_writes(step), error) ||
           dk_fail_within(error, "cannot add \"%s\" to %s: ", name, target->table->label);
}

/* The scope of the entry which says that a column still awaits its values, or NULL. */
static const char *adding_entry(const DkTarget *target, int column)
{
    for (size_t i = 0; i < target->state->entries->len; i++) {
        const DkStateEntry *entry = &g_array_index(target->state->entries, DkStateEntry, i);
        if (g_str_equal(entry->name, "adding") &&
            dk_schema_find(&target->table->columns, entry->scope) == column)
            return entry->scope;
    }
    return NULL;
}

void dk_target_fill_column(DkTarget *target, int column)
{
    if (!dk_indexes_contain(&target->added, column) && adding_entry(target, column))
        dk_indexes_add(&target->added, column);
}

void dk_table_select_rows(const DkTable *table, const DkIndexes *verbatim, DkSchema *select)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        DkColumn *column = dk_schema_add_copy(select, &table->columns.columns[i]);
        if (verbatim && dk_indexes_contain(verbatim, (int)i))
            column->type.kind = DK_NULL;
    }
    for (size_t i = 0; i < table->locator.count; i++)
        dk_schema_add_copy(select, &table->locator.columns[i]);
}

int dk_target_column(const DkTarget *target, const char *name, const char *option, GError **error)
{
    return dk_schema_require(&target->table->columns, name, option, target->table->label, error);
}

static bool bind_field(DkTarget *target, DkField *field, int index, GError **error)
{
    const DkTable *table = target->table;
    const DkColumn *column = &table->columns.columns[index];
    if (column->generated) {
        return dk_fail(error, "%s computes its column \"%s\" itself; leave it out with --ignore",
                       table->label, column->name);
    }
    if (field->is_inexact && column->type.kind == DK_DECIMAL) {
        return dk_fail(error,
                       "\"%s\" is computed in floating point, and %s keeps it exactly; put "
                       "round(..., PLACES) around it",
                       field->name, table->label);
    }
    dk_indexes_add(&target->supplied, index);
    dk_target_fill_column(target, index);
    dk_feed_bind(target->feed, field, index, &column->type);
    /* A trigger may fill in what is missing. */
    field->required |= column->not_null && !table->has_triggers;
    return true;
}

/* Binds the fields that have a column, and lists the others in `lacking`. */
static bool bind_known_fields(DkTarget *target, DkIndexes *lacking, GError **error)
{
    const DkFeed *feed = target->feed;
    for (size_t i = 0; i < feed->field_count; i++) {
        DkField *field = &feed->fields[i];
        int index =
            !dk_field_is_kept(field) ? -1 : dk_schema_find(&target->table->columns, field->name);
        if (index >= 0 && !bind_field(target, field, index, error))
            return false;
        if (index >= 0 || !dk_field_is_kept(field))
            continue;
        if (field->is_key)
            return dk_target_column(target, field->name, "key", error) >= 0;
        field->in_use = target->new_columns != DK_NEW_COLUMNS_IGNORE;
        if (field->in_use)
            dk_indexes_add(lacking, (int)i);
    }
    return true;
}

static bool add_new_columns(DkTarget *target, const DkIndexes *lacking, GError **error)
{
    DkFeed *feed = target->feed;
    if (target->new_columns == DK_NEW_COLUMNS_STOP) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (size_t i = 0; i < lacking->count; i++)
            g_string_append_printf(names, "%s\"%s\"", i ? ", " : "",
                                   feed->fields[lacking->items[i]].name);
        return dk_fail(error,
                       "%s has the column%s %s, which %s lacks; use --new-columns add, "
                       "--new-columns ignore or --rename",
                       feed->source->name, lacking->count > 1 ? "s" : "", names->str,
                       target->table->label);
    }
    if (!dk_survey(feed, target->step->run->threads, error))
        return false;
    for (size_t i = 0; i < lacking->count; i++) {
        DkField *field = &feed->fields[lacking->items[i]];
        g_autofree char *name = dk_name_normalize(field->name);
        if (!dk_target_add_column(target, name, &field->type, error) ||
            !bind_field(target, field, (int)target->table->columns.count - 1, error))
            return false;
    }
    return true;
}

static bool was_ignored(const DkTarget *target, const char *name)
{
    return dk_names_contain(dk_option_list(target->feed->options, "ignore"), name);
}

static bool check_missing_columns(const DkTarget *target, GError **error)
{
    const char *remembered = dk_state_get(target->state, "columns", NULL);
    if (!remembered || !dk_option_is(target->step->options, "missing-columns", "stop"))
        return true;
    g_auto(GStrv) names = g_strsplit(remembered, "\n", -1);
    for (char **name = names; *name; name++) {
        int index = dk_schema_find(&target->table->columns, *name);
        if (index >= 0 && !dk_indexes_contain(&target->supplied, index) &&
            !was_ignored(target, *name)) {
            return dk_fail(error,
                           "%s lacks the column \"%s\", which the last run on %s supplied; "
                           "--missing-columns keep leaves its values as they are",
                           target->feed->source->name, *name, target->table->label);
        }
    }
    return true;
}

bool dk_target_bind(DkTarget *target, GError **error)
{
    DkFeed *feed = target->feed;
    DkTable *table = target->table;
    g_auto(DkIndexes) lacking = {0};
    bool may_add = target->new_columns == DK_NEW_COLUMNS_ADD;
    if (!bind_known_fields(target, &lacking, error) ||
        (may_add && !check_missing_columns(target, error)) ||
        (lacking.count > 0 && !add_new_columns(target, &lacking, error)) ||
        !check_missing_columns(target, error))
        return false;
    if (target->supplied.count == 0)
        return dk_fail(error, "%s and %s have no column in common", feed->source->name,
                       table->label);
    for (size_t i = 0; i < target->key_fields.count; i++)
        dk_indexes_add(&target->key, feed->fields[target->key_fields.items[i]].slot);
    return dk_native_values_settle(feed, error);
}

static bool forget_adding(DkTarget *target, GError **error)
{
    for (size_t i = 0; i < target->added.count; i++) {
        g_autofree char *scope = g_strdup(adding_entry(target, target->added.items[i]));
        if (scope && !dk_state_forget(target->state, "adding", scope, error))
            return false;
    }
    return true;
}

bool dk_target_finish(DkTarget *target, const DkIndexes *written, GError **error)
{
    DkStep *step = target->step;
    if (!dk_step_writes(step))
        return true;
    step->has_written = true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < target->table->columns.count; i++) {
        if (dk_indexes_contain(&target->supplied, (int)i))
            g_string_append_printf(names, "%s%s", names->len ? "\n" : "",
                                   target->table->columns.columns[i].name);
    }
    return dk_table_finish(step->db, target->table, error) &&
           dk_table_advance_sequences(step->db, target->table, written, error) &&
           (step->replay || (forget_adding(target, error) &&
                             dk_state_set(target->state, "columns", NULL, names->str, error)));
}

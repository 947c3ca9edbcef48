/* Binding a source to a dimension. */
#include "steps/scd/dimension.h"

#include "steps/scd/layout.h"

#include <inttypes.h>

const char *const dk_role_options[DK_TYPE6 + 1] = {"type0", "type1", "type1-current",
                                                   NULL,    "type3", "type6"};

static DkRole role_of(const DkOptions *options, const DkField *field)
{
    for (DkRole role = DK_TYPE0; role <= DK_TYPE6; role++) {
        if (dk_role_options[role] &&
            dk_names_contain(dk_option_list(options, dk_role_options[role]), field->name))
            return role;
    }
    return DK_TYPE2;
}

static bool check_roles(const DkTarget *target, GError **error)
{
    for (DkRole role = DK_TYPE0; role <= DK_TYPE6; role++) {
        const char *option = dk_role_options[role];
        const char *const *name = option ? dk_option_list(target->step->options, option) : NULL;
        for (; name && *name; name++) {
            /* Under --missing-columns keep, a role may name a column that this source lacks. */
            bool is_kept = dk_option_is(target->step->options, "missing-columns", "keep") &&
                           dk_schema_find(&target->table->columns, *name) >= 0;
            if (!is_kept && !dk_feed_require(target->feed, *name, option, error))
                return false;
        }
    }
    return true;
}

/* The name of the second column that a field's role needs, or NULL. */
static char *companion_name(const DkOptions *options, const DkField *field)
{
    DkRole role = role_of(options, field);
    g_autofree char *name = dk_name_normalize(field->name);
    if ((role != DK_TYPE3 && role != DK_TYPE6) || !dk_field_is_kept(field))
        return NULL;
    return g_strconcat(role == DK_TYPE3 ? "previous_" : "current_", name, NULL);
}

static bool refuse_collision(const DkTarget *target, const char *name, GError **error)
{
    const char *option = dk_layout_option_for(target->step->options, target->table, name);
    dk_fail(error,
            "%s has a column \"%s\", and the dimension needs that name for one of its own; use "
            "--rename or --ignore",
            target->feed->source->name, name);
    if (option)
        dk_error_append(error, ", or call the dimension's own something else with --%s", option);
    return false;
}

static bool create_table(DkTarget *target, GError **error)
{
    const DkOptions *options = target->step->options;
    const DkFeed *feed = target->feed;
    g_auto(DkTableDesign) design = {0};
    dk_layout_design_head(options, target->table, &design);
    if (!dk_target_design_fields(target, &design, &design.unique_index, error))
        return false;
    for (size_t i = 0; i < feed->field_count; i++) {
        g_autofree char *name = companion_name(options, &feed->fields[i]);
        if (name)
            dk_schema_add(&design.columns, name, feed->fields[i].type);
    }
    dk_layout_design_tail(options, &design);
    design.is_often_updated = true;
    if (dk_option_is(options, "deletes", "mark"))
        dk_schema_add(&design.columns, DK_DELETED_COLUMN, (DkType){.kind = DK_BOOLEAN});
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < design.columns.count; i++) {
        if (!g_hash_table_add(names, dk_name_fold(design.columns.columns[i].name)))
            return refuse_collision(target, design.columns.columns[i].name, error);
    }
    return dk_target_create(target, &design, error);
}

/* Finds or adds a column that dimkit keeps up itself. */
static bool own_column(DkTarget *target, const char *name, DkType type, int *index, GError **error)
{
    *index = dk_schema_find(&target->table->columns, name);
    if (dk_indexes_contain(&target->supplied, *index))
        return refuse_collision(target, name, error);
    if (*index >= 0) {
        dk_target_fill_column(target, *index);
        return true;
    }
    *index = (int)target->table->columns.count;
    return dk_target_add_column(target, name, &type, error);
}

static bool list_attributes(DkDimension *dimension, GError **error)
{
    DkTarget *target = dimension->target;
    DkHistoryRules *rules = &dimension->rules;
    const DkFeed *feed = target->feed;
    rules->attributes = dk_arena_alloc(&dimension->arena, feed->field_count * sizeof(DkAttribute));
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->slot < 0 || field->is_key || field->transient)
            continue;
        DkAttribute *attribute = &rules->attributes[rules->attribute_count++];
        *attribute = (DkAttribute){field->slot, role_of(target->step->options, field), -1,
                                   dk_indexes_contain(&target->added, field->slot)};
        g_autofree char *name = companion_name(target->step->options, field);
        if (name && !own_column(target, name, field->destination, &attribute->companion, error))
            return false;
    }
    return true;
}

/* Once a dimension has marked deletes, its flag counts whatever --deletes says now. */
static bool find_deleted_flag(DkDimension *dimension, GError **error)
{
    DkTarget *target = dimension->target;
    DkHistoryRules *rules = &dimension->rules;
    DkStep *step = target->step;
    rules->marks_deletes = dk_option_is(step->options, "deletes", "mark");
    if (!rules->marks_deletes && (!dk_state_get(target->state, "marks_deletes", NULL) ||
                                  dk_schema_find(&target->table->columns, DK_DELETED_COLUMN) < 0))
        return true;
    if (!own_column(target, DK_DELETED_COLUMN, (DkType){.kind = DK_BOOLEAN}, &rules->deleted,
                    error))
        return false;
    const DkColumn *column = &target->table->columns.columns[rules->deleted];
    if (!dk_layout_flag_values(column, NULL, rules->deleted_values, &dimension->arena, error))
        return false;
    g_autoptr(GString) fill = g_string_new(NULL);
    if (dk_indexes_contain(&target->added, rules->deleted)) {
        g_string_printf(fill, "UPDATE %s SET %s = ", target->table->sql, column->sql);
        dk_sql_literal(step->db->dialect, fill, &rules->deleted_values[false]);
    }
    return !dk_step_writes(step) ||
           (dk_db_execute(step->db, fill->str, error) &&
            dk_state_set(target->state, "marks_deletes", NULL, "true", error));
}

static bool list_carried(DkDimension *dimension, GError **error)
{
    const DkTarget *target = dimension->target;
    const DkHistoryRules *rules = &dimension->rules;
    g_auto(DkIndexes) own = {0};
    dk_layout_columns(rules, &own);
    dk_indexes_add(&own, rules->surrogate);
    dk_indexes_add(&own, rules->scd_id);
    dk_indexes_add(&own, rules->updated_at);
    for (size_t i = 0; i < rules->attribute_count; i++)
        dk_indexes_add(&own, rules->attributes[i].companion);
    for (int i = 0; i < (int)target->table->columns.count; i++) {
        const DkColumn *column = &target->table->columns.columns[i];
        bool is_own = dk_indexes_contain(&own, i);
        bool is_supplied = dk_indexes_contain(&target->supplied, i);
        if (is_own && is_supplied)
            return refuse_collision(target, column->name, error);
        /* What the database numbers or keys by itself cannot be copied to a second row. */
        bool is_unique = column->sequence || (column->key_ordinal && column->has_default);
        if (!is_own && !is_supplied && !column->generated && !is_unique)
            dk_indexes_add(&dimension->carried, i);
    }
    return true;
}

bool dk_dimension_bind(DkDimension *dimension, GError **error)
{
    DkTarget *target = dimension->target;
    DkHistoryRules *rules = &dimension->rules;
    /* A lookup may have inferred members of this very dimension, such as an employee's manager. */
    if (target->step->options->nested->len > 0 && target->table->exists &&
        !dk_target_reread_state(target, error))
        return false;
    if (!check_roles(target, error) || (!target->table->exists && !create_table(target, error)) ||
        !dk_layout_read(target->step, target->step->options, target->table, rules,
                        &dimension->arena, error) ||
        !dk_layout_find_unknown(target->step->db, target->step->options, target->table, rules,
                                &dimension->has_unknown, error) ||
        !dk_target_bind(target, error) || !list_attributes(dimension, error) ||
        !find_deleted_flag(dimension, error) || !list_carried(dimension, error))
        return false;
    dk_layout_locate(target->table, rules, &target->key);
    if (rules->surrogate >= 0)
        dk_inferred_read(&dimension->inferred, target->state);
    rules->is_from_log = dk_option_given(target->step->options, "effective");
    rules->width = dk_table_row_width(target->table);
    return true;
}

void dk_dimension_clear(DkDimension *dimension)
{
    dk_indexes_clear(&dimension->carried);
    dk_indexes_clear(&dimension->preset);
    dk_inferred_clear(&dimension->inferred);
    dk_buffer_clear(&dimension->fillings);
    dk_arena_clear(&dimension->arena);
}

char *dk_dimension_members_sql(const DkDimension *dimension)
{
    int surrogate = dimension->rules.surrogate;
    if (surrogate < 0 || dk_option_given(dimension->target->step->options, "no-unknown"))
        return g_strdup("1 = 1");
    return g_strdup_printf("%s <> %" PRId64,
                           dimension->target->table->columns.columns[surrogate].sql,
                           dimension->rules.unknown_key);
}

char *dk_dimension_live_sql(const DkDimension *dimension)
{
    const DkHistoryRules *rules = &dimension->rules;
    const DkTable *table = dimension->target->table;
    const DkDialect *dialect = dimension->target->step->db->dialect;
    g_autofree char *members = dk_dimension_members_sql(dimension);
    g_autofree char *open = dk_layout_open_sql(dialect, table, rules);
    if (rules->deleted < 0)
        return g_strdup_printf("%s AND %s", open, members);
    const DkColumn *flag = &table->columns.columns[rules->deleted];
    g_autofree char *marked = dk_sql_equals(dialect, flag, &rules->deleted_values[true]);
    return g_strdup_printf("%s AND (%s IS NULL OR NOT (%s)) AND %s", open, flag->sql, marked,
                           members);
}

#include "engine/scope.h"

static bool is_first_of_its_column(const DkScope *scope, size_t place)
{
    return !dk_indexes_contain(&(DkIndexes){scope->columns.items, place},
                               scope->columns.items[place]);
}

static char *condition(const DkTarget *target, const DkScope *scope)
{
    GString *sql = g_string_new(NULL);
    for (size_t first = 0; first < scope->columns.count; first++) {
        int column = scope->columns.items[first];
        if (!is_first_of_its_column(scope, first))
            continue;
        g_string_append(sql, first ? " AND (" : "(");
        for (size_t i = first; i < scope->columns.count; i++) {
            if (scope->columns.items[i] != column)
                continue;
            g_autofree char *equals =
                dk_sql_equals(target->step->db->dialect, &target->table->columns.columns[column],
                              &scope->values[i]);
            g_string_append_printf(sql, "%s%s", i > first ? " OR " : "", equals);
        }
        g_string_append_c(sql, ')');
    }
    return g_string_free(sql, FALSE);
}

bool dk_scope_read(const DkTarget *target, DkScope *scope, GError **error)
{
    const char *const *pairs = dk_option_list(target->step->options, "scope");
    if (!pairs)
        return true;
    scope->values = dk_arena_alloc(&scope->arena, g_strv_length((char **)pairs) * sizeof(DkValue));
    for (size_t i = 0; pairs[i]; i++) {
        const char *text;
        g_autofree char *name = dk_pair_split(pairs[i], &text);
        /* Rows that came without the column would never be in scope again. */
        int index = dk_feed_require(target->feed, name, "scope", error)
                        ? dk_target_column(target, name, "scope", error)
                        : -1;
        if (index < 0)
            return false;
        DkConverter converter =
            dk_step_converter(target->step, &target->table->columns.columns[index].type);
        scope->values[i] = dk_null();
        if (*text &&
            !dk_convert_option(&converter, "scope", text, &scope->values[i], &scope->arena, error))
            return false;
        dk_indexes_add(&scope->columns, index);
    }
    scope->sql = condition(target, scope);
    return true;
}

int dk_scope_excludes(const DkScope *scope, const DkValue *row)
{
    for (size_t first = 0; first < scope->columns.count; first++) {
        int column = scope->columns.items[first];
        bool included = false;
        for (size_t i = 0; i < scope->columns.count; i++)
            included |= scope->columns.items[i] == column &&
                        dk_value_equal(&row[column], &scope->values[i]);
        if (!included)
            return column;
    }
    return -1;
}

void dk_scope_clear(DkScope *scope)
{
    g_clear_pointer(&scope->sql, g_free);
    dk_indexes_clear(&scope->columns);
    dk_arena_clear(&scope->arena);
}

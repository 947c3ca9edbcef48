#include "db/change_set.h"

static size_t action_count(const DkChangeSet *changes)
{
    return dk_buffer_count(&changes->actions, DkAction);
}

static DkAction *action_at(const DkChangeSet *changes, size_t place)
{
    return dk_buffer_items(&changes->actions, DkAction) + place;
}

int dk_change_set_add(DkChangeSet *changes, DkWriteKind kind)
{
    *dk_buffer_push(&changes->actions, DkAction) =
        (DkAction){kind, NULL, g_string_new(NULL), g_string_new(NULL)};
    return (int)action_count(changes) - 1;
}

void dk_change_set_select(DkChangeSet *changes, const char *rows)
{
    g_autofree char *before = changes->rows;
    action_at(changes, action_count(changes) - 1)->rows = g_strdup(rows);
    changes->rows = before ? g_strconcat(before, "\nUNION ALL ", rows, NULL) : g_strdup(rows);
}

void dk_change_set_put(DkChangeSet *changes, const DkColumn *column, const char *value)
{
    const DkAction *action = action_at(changes, action_count(changes) - 1);
    const char *comma = action->columns->len ? ", " : "";
    g_string_append_printf(action->columns, "%s%s", comma, column->sql);
    if (action->kind == DK_INSERT)
        g_string_append_printf(action->values, "%s%s", comma, value);
    else
        g_string_append_printf(action->values, "%s%s = %s", comma, column->sql, value);
}

static char *action_sql(const DkDialect *dialect, const DkChangeSet *changes, size_t place,
                        const char *family, const char *where)
{
    static const char *const kinds[] = {"delete", "update", "insert"};
    const DkAction *action = action_at(changes, place);
    g_autofree char *section = g_strconcat(family, "_", kinds[action->kind], NULL);
    g_autofree char *edit = g_strdup_printf("%zu", place);
    return dk_sql_section(dialect, section, "table", changes->table->sql, "rows", action->rows,
                          "join", changes->join, "edit", edit, "where", where, "columns",
                          action->columns->str, "values", action->values->str, NULL);
}

static char *merge_sql(const DkDialect *dialect, const DkChangeSet *changes, const char *where)
{
    g_autoptr(GString) clauses = g_string_new(NULL);
    g_autoptr(GString) matching = g_string_new(NULL);
    for (size_t i = 0; i < action_count(changes); i++) {
        g_autofree char *clause = action_sql(dialect, changes, i, "merge", where);
        g_string_append_printf(clauses, "\n%s", clause);
        if (action_at(changes, i)->kind != DK_INSERT)
            g_string_append_printf(matching, "%s%zu", matching->len ? ", " : "", i);
    }
    g_autofree char *on =
        matching->len ? g_strdup_printf("%s AND s.dk_edit IN (%s)", changes->join, matching->str)
                      : g_strdup("FALSE");
    g_autofree char *none = dk_sql_section(dialect, "no_edits", NULL);
    return dk_sql_section(dialect, changes->replaced ? "merge_replacing" : "merge", "table",
                          changes->table->sql, "rows", changes->rows ? changes->rows : none, "on",
                          on, "replaced", changes->replaced, "where", where, "clauses",
                          clauses->str, NULL);
}

GPtrArray *dk_change_set_sql(const DkDialect *dialect, const DkChangeSet *changes,
                             const char *where)
{
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    where = where ? where : "TRUE";
    if (dk_sql_has_section(dialect, "merge")) {
        g_ptr_array_add(statements, merge_sql(dialect, changes, where));
        return statements;
    }
    for (DkWriteKind kind = DK_DELETE; kind <= DK_INSERT; kind++) {
        for (size_t i = 0; i < action_count(changes); i++) {
            if (action_at(changes, i)->kind == kind)
                g_ptr_array_add(statements, action_sql(dialect, changes, i, "apply", where));
        }
    }
    return statements;
}

void dk_change_set_clear(DkChangeSet *changes)
{
    for (size_t i = 0; i < action_count(changes); i++) {
        g_free(action_at(changes, i)->rows);
        g_string_free(action_at(changes, i)->columns, TRUE);
        g_string_free(action_at(changes, i)->values, TRUE);
    }
    dk_buffer_clear(&changes->actions);
    g_clear_pointer(&changes->replaced, g_free);
    g_clear_pointer(&changes->rows, g_free);
    g_clear_pointer(&changes->join, g_free);
}

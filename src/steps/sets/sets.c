#include "steps/sets/sets.h"

#include "base/log.h"

#include <stdio.h>

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

bool dk_sets_start(DkSets *sets, DkStep *step, DkDb *db, GError **error)
{
    /* Whoever writes only a file may have no right to create a table. */
    bool may_create = step->table_name || !dk_sql_has_section(db->dialect, "drop_work_table");
    bool explains = dk_option_given(step->options, "explain");
    *sets = (DkSets){step,
                     db,
                     .only_plans = step->run->mode == DK_RUN_CHECK,
                     .explains = explains,
                     .keeps_work = may_create && (dk_step_writes(step) || explains),
                     .texts = g_ptr_array_new_with_free_func(free_text)};
    int64_t lax = 0;
    g_autofree char *question = dk_sql_section(db->dialect, "has_lax_text", NULL);
    bool done =
        dk_db_integer(db, question, &lax, error) && dk_db_run(db, error, "before_sets", NULL);
    sets->has_lax_text = lax > 0;
    return done;
}

void dk_sets_clear(DkSets *sets)
{
    g_clear_pointer(&sets->texts, g_ptr_array_unref);
}

GString *dk_sets_list(DkSets *sets)
{
    GString *list = g_string_new(NULL);
    g_ptr_array_add(sets->texts, list);
    return list;
}

const char *dk_sets_take(DkSets *sets, char *text)
{
    g_autofree char *taken = text;
    return g_string_append(dk_sets_list(sets), taken ? taken : "")->str;
}

const char *dk_sets_format(DkSets *sets, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return dk_sets_take(sets, text);
}

const char *dk_sets_literal(DkSets *sets, DkValue value)
{
    GString *sql = dk_sets_list(sets);
    dk_sql_literal(sets->db->dialect, sql, &value);
    return sql->str;
}

const char *dk_sets_section(DkSets *sets, const char *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    char *sql = dk_sql_section_list(sets->db->dialect, name, arguments);
    va_end(arguments);
    return dk_sets_take(sets, sql);
}

void dk_list_add(GString *list, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(list, list->len ? separator : ""), format, arguments);
    va_end(arguments);
}

void dk_list_column(GString *list, const char *value, char letter, size_t number)
{
    g_string_append_printf(list, ",\n  %s AS dk_%c%zu", value, letter, number);
}

const char *dk_sets_key_list(DkSets *sets, const char *prefix, size_t count)
{
    GString *list = dk_sets_list(sets);
    for (size_t i = 0; i < count; i++)
        dk_list_add(list, ", ", "%sdk_k%zu", prefix, i);
    return list->str;
}

static const char *typed_null(DkSets *sets, const DkColumn *column)
{
    g_autofree char *type = sets->db->dialect->type_name(&column->type, false);
    return dk_sets_format(sets, "CAST(NULL AS %s)", type);
}

const char *dk_sets_table(DkSets *sets, const DkTable *table)
{
    if (table->exists || sets->only_plans)
        return table->sql;
    GString *columns = dk_sets_list(sets);
    for (size_t i = 0; i < table->columns.count; i++) {
        const DkColumn *column = &table->columns.columns[i];
        dk_list_add(columns, ", ", "%s AS %s", typed_null(sets, column), column->sql);
    }
    return dk_sets_format(sets, "(SELECT %s WHERE FALSE) dk_table", columns->str);
}

const char *dk_sets_column(DkSets *sets, const DkColumn *column)
{
    return g_str_equal(column->sql, "NULL") ? typed_null(sets, column) : column->sql;
}

bool dk_sets_announce(const DkSets *sets, const char *purpose, const char *sql)
{
    if (sets->explains && purpose)
        printf("-- %s\n", purpose);
    if (sets->explains)
        printf("%s;\n\n", sql);
    if (!sets->only_plans && purpose)
        dk_log(DK_LOG_TRACE, "%s: in the database: %s", sets->step->name, purpose);
    return !sets->only_plans;
}

bool dk_sets_query(DkSets *sets, const char *purpose, DkQuery *query, GError **error)
{
    return !dk_sets_announce(sets, purpose, query->sql) || dk_db_query(sets->db, query, error);
}

GPtrArray *dk_sets_rows(DkSets *sets, const char *purpose, const char *sql, GError **error)
{
    return dk_db_rows(sets->db, dk_sets_announce(sets, purpose, sql) ? sql : NULL, error);
}

const char *dk_sets_keep(DkSets *sets, const char *purpose, const char *select,
                         const char *chosen_by, GError **error)
{
    if (!sets->keeps_work)
        return dk_sets_format(sets, "(%s)", select);
    const char *table = sets->only_plans
                            ? dk_sets_format(sets, "dimkit_work_%d", ++sets->work_tables)
                            : dk_sets_format(sets, "%s", dk_db_name_work_table(sets->db));
    const char *create =
        dk_sets_section(sets, "create_work_table", "table", table, "rows", select, NULL);
    if (!dk_sets_query(sets, purpose, &(DkQuery){.sql = create}, error))
        return NULL;
    return sets->only_plans || dk_db_run(sets->db, error, "after_work_table", "table", table,
                                         "columns", chosen_by, NULL)
               ? table
               : NULL;
}

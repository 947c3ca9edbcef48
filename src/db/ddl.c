#include "db/ddl.h"

void dk_table_design_clear(DkTableDesign *design)
{
    dk_schema_clear(&design->columns);
    dk_indexes_clear(&design->primary_key);
    dk_indexes_clear(&design->unique_index);
    dk_indexes_clear(&design->plain_index);
}

/* Some databases would cut the name in silence. */
static bool check_name(const DkDb *db, const char *name, const char *remedy, GError **error)
{
    size_t longest = db->dialect->longest_name;
    if (longest == 0 || strlen(name) <= longest)
        return true;
    return dk_fail(error, "the name \"%s\" is longer than this database's %zu bytes; %s", name,
                   longest, remedy);
}

static bool is_key(const DkTableDesign *design, int column)
{
    return dk_indexes_contain(&design->primary_key, column) ||
           dk_indexes_contain(&design->unique_index, column) ||
           dk_indexes_contain(&design->plain_index, column);
}

static bool has_length(const DkType *type)
{
    return type->kind == DK_TEXT || type->kind == DK_BINARY || type->kind >= DK_OTHER;
}

/* Gives a key column its share of what an index can hold. */
static void fit_key(const DkDialect *dialect, const DkTableDesign *design, DkType *type)
{
    int64_t sharers = 0;
    for (int i = 0; i < (int)design->columns.count; i++)
        sharers += is_key(design, i) && has_length(&design->columns.columns[i].type);
    int64_t share = dialect->key_characters / MAX(sharers, 1);
    if (share > 0 && has_length(type))
        type->length = type->length ? MIN(type->length, share) : share;
}

/* Describes a column as it will be, and appends its definition. */
static bool define_column(DkDb *db, DkTable *table, const DkColumn *wanted, bool indexed,
                          GString *sql, GError **error)
{
    g_autofree char *name = dk_sql_new_name(db->dialect, wanted->name);
    g_autofree char *type = db->dialect->type_name(&wanted->type, indexed);
    DkColumn *column = dk_schema_add(&table->columns, name, db->dialect->parse_type(type));
    column->sql = dk_sql_quoted(db->dialect, name);
    column->not_null = wanted->not_null;
    if (db->driver->spell_type) {
        g_free(type);
        type = db->driver->spell_type(db, &column->type, error);
        if (!type)
            return false;
    }
    g_string_append_printf(sql, "%s %s%s", column->sql, type, wanted->not_null ? " NOT NULL" : "");
    return check_name(db, name, "shorten it with --rename", error);
}

static void plan_index(const DkDb *db, DkTable *table, const DkIndexes *columns, bool unique,
                       GString *body)
{
    if (columns->count == 0)
        return;
    /* The random part keeps the name free after a table was renamed and made anew. */
    g_autofree char *start =
        g_utf8_substring(table->name, 0, MIN(g_utf8_strlen(table->name, -1), 12));
    g_autofree char *plain = g_strdup_printf("%s_key_%08x", start, g_random_int());
    g_autofree char *name = dk_sql_new_name(db->dialect, plain);
    g_autofree char *index = dk_sql_quoted(db->dialect, name);
    g_autofree char *own_name = dk_sql_quoted(db->dialect, table->name);
    g_autofree char *schema = dk_sql_quoted(db->dialect, table->schema ? table->schema : "");
    g_autoptr(GString) list = g_string_new(NULL);
    dk_sql_columns(list, &table->columns, columns);
    g_autofree char *clause =
        dk_sql_section(db->dialect, "index_clause", "unique", unique ? "UNIQUE" : "", "index",
                       index, "columns", list->str, NULL);
    if (clause) {
        g_string_append_printf(body, ",\n  %s", g_strstrip(clause));
        return;
    }
    g_ptr_array_add(table->finishing_sql,
                    dk_sql_section(db->dialect, "create_index", "unique", unique ? "UNIQUE" : "",
                                   "index", index, "table", table->sql, "schema", schema, "name",
                                   own_name, "columns", list->str, NULL));
}

static void plan_analysis(const DkDb *db, DkTable *table, const DkTableDesign *design)
{
    g_auto(DkIndexes) keys = {0};
    for (int i = 0; i < (int)design->columns.count; i++) {
        if (is_key(design, i))
            dk_indexes_add(&keys, i);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    dk_sql_columns(list, &table->columns, &keys);
    if (keys.count > 0) {
        g_ptr_array_insert(table->finishing_sql, 0,
                           dk_sql_section(db->dialect, "before_indexing", NULL));
        g_ptr_array_add(table->finishing_sql,
                        dk_sql_section(db->dialect, "analyze", "table", table->sql, "columns",
                                       list->str, NULL));
    }
}

/* Where DDL commits, a second run may have come between the table and its lock. */
static bool claim_new_table(DkDb *db, DkTable *table, GError **error)
{
    bool is_taken = false;
    return dk_table_finish(db, table, error) && dk_table_lock_again(db, table, error) &&
           dk_table_has_rows(db, table, 1, &is_taken, error) &&
           (!is_taken || dk_fail(error, "another run has just filled it; run this step again"));
}

static const char *creating_section(const DkDialect *dialect, const DkTableDesign *design)
{
    size_t keys = design->primary_key.count;
    if (design->is_often_updated && dk_sql_has_section(dialect, "create_updated_table"))
        return "create_updated_table";
    if (keys > 1 && keys == design->columns.count &&
        dk_sql_has_section(dialect, "create_key_table"))
        return "create_key_table";
    return "create_table";
}

char *dk_table_define(DkDb *db, DkTable *table, const DkTableDesign *design, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (size_t i = 0; i < design->columns.count; i++) {
        DkColumn column = design->columns.columns[i];
        column.not_null |= dk_indexes_contain(&design->primary_key, (int)i);
        if (is_key(design, (int)i))
            fit_key(db->dialect, design, &column.type);
        g_string_append(body, i ? ",\n  " : "\n  ");
        if (!define_column(db, table, &column, is_key(design, (int)i), body, error))
            return NULL;
    }
    if (!check_name(db, table->name, "choose a shorter one", error))
        return NULL;
    g_autoptr(GString) key = g_string_new(NULL);
    dk_sql_columns(key, &table->columns, &design->primary_key);
    if (db->dialect->lacks_keys)
        g_string_truncate(key, 0);
    if (key->len > 0 && db->dialect->adds_keys_last) {
        g_ptr_array_add(table->finishing_sql, g_strdup_printf("ALTER TABLE %s ADD PRIMARY KEY (%s)",
                                                              table->sql, key->str));
    } else if (key->len > 0) {
        g_string_append_printf(body, ",\n  PRIMARY KEY (%s)", key->str);
    }
    plan_index(db, table, &design->unique_index, true, body);
    plan_index(db, table, &design->plain_index, false, body);
    plan_analysis(db, table, design);
    return dk_sql_section(db->dialect, creating_section(db->dialect, design), "table", table->sql,
                          "body", body->str, NULL);
}

bool dk_table_create(DkDb *db, DkTable *table, const DkTableDesign *design, bool pretend,
                     GError **error)
{
    g_autofree char *sql = dk_table_define(db, table, design, error);
    if (!sql || pretend)
        return sql != NULL;
    return dk_db_execute(db, sql, error) && dk_table_refresh(db, table, error) &&
           (!db->dialect->ddl_commits || claim_new_table(db, table, error));
}

bool dk_table_preset(DkDb *db, DkTable *table, int column, const DkValue *value, DkIndexes *preset,
                     GError **error)
{
    const char *name = table->columns.columns[column].sql;
    char *undo =
        dk_sql_section(db->dialect, "drop_default", "table", table->sql, "column", name, NULL);
    if (!undo)
        return true;
    g_ptr_array_add(table->finishing_sql, undo);
    dk_indexes_add(preset, column);
    g_autoptr(GString) literal = g_string_new(NULL);
    dk_sql_literal(db->dialect, literal, value);
    return dk_db_run(db, error, "set_default", "table", table->sql, "column", name, "value",
                     literal->str, NULL);
}

bool dk_table_finish(DkDb *db, DkTable *table, GError **error)
{
    for (size_t i = 0; i < table->finishing_sql->len; i++) {
        if (!dk_db_execute(db, table->finishing_sql->pdata[i], error))
            return false;
    }
    g_ptr_array_set_size(table->finishing_sql, 0);
    return true;
}

bool dk_table_add_column(DkDb *db, DkTable *table, const char *name, const DkType *type,
                         bool pretend, GError **error)
{
    g_autoptr(GString) definition = g_string_new(NULL);
    if (!define_column(db, table, &(DkColumn){.name = (char *)name, .type = *type}, false,
                       definition, error))
        return false;
    if (pretend) {
        DkColumn *column = &table->columns.columns[table->columns.count - 1];
        g_free(column->sql);
        column->sql = g_strdup("NULL");
        return true;
    }
    return dk_db_run(db, error, "add_column", "table", table->sql, "definition", definition->str,
                     NULL) &&
           dk_table_lock_again(db, table, error);
}

#include "db/table.h"

static int64_t number(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

static void clear_cascade(void *item)
{
    DkCascade *cascade = item;
    g_free(cascade->child);
    g_free(cascade->condition);
}

static void set_name(const DkDb *db, DkTable *table, const char *schema, const char *name)
{
    char *sql = dk_sql_table_name(db->dialect, schema, name);
    char *copies[] = {g_strdup(schema), g_strdup(name)};
    g_free(table->schema);
    g_free(table->name);
    g_free(table->sql);
    table->schema = copies[0];
    table->name = copies[1];
    table->sql = sql;
}

static GPtrArray *ask(DkDb *db, const DkTable *table, const char *section, GError **error)
{
    if (db->driver->catalogue)
        return db->driver->catalogue(db, table, section, error);
    g_autofree char *sql = dk_sql_section(db->dialect, section, "schema", table->schema, "name",
                                          table->name, "table", table->sql, NULL);
    return dk_db_rows(db, sql, error);
}

static void add_locator(DkTable *table, const DkColumn *column)
{
    dk_schema_add_copy(&table->locator, column)->type.kind = DK_NULL;
}

void dk_table_locate_by(DkTable *table, const DkIndexes *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        add_locator(table, &table->columns.columns[columns->items[i]]);
}

const DkColumn *dk_table_own_column(const DkTable *table, const DkColumn *column)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        if (g_str_equal(table->columns.columns[i].sql, column->sql))
            return &table->columns.columns[i];
    }
    return column;
}

static bool read_columns(DkDb *db, DkTable *table, GError **error)
{
    enum {
        NAME,
        TYPE,
        NOT_NULL,
        HAS_DEFAULT,
        GENERATED,
        SEQUENCE,
        KEY_ORDINAL
    };
    g_autoptr(GPtrArray) rows = ask(db, table, "columns", error);
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        DkColumn *column =
            dk_schema_add(&table->columns, row[NAME], db->dialect->parse_type(row[TYPE]));
        column->sql = dk_sql_quoted(db->dialect, row[NAME]);
        column->not_null = number(row[NOT_NULL]);
        column->has_default = number(row[HAS_DEFAULT]);
        column->generated = number(row[GENERATED]);
        column->sequence = *row[SEQUENCE] ? g_strdup(row[SEQUENCE]) : NULL;
        column->key_ordinal = (int)number(row[KEY_ORDINAL]);
    }
    return rows != NULL;
}

/* `address` lists the pseudo-columns that locate a row, as NAME:TYPE; else the primary key does. */
static void choose_locator(DkTable *table, const char *address)
{
    g_auto(GStrv) parts = g_strsplit_set(address, ":,", -1);
    for (char **part = parts; part[0] && part[1]; part += 2) {
        add_locator(table, &(DkColumn){.name = part[0],
                                       .sql = part[0],
                                       .not_null = true,
                                       .type.native = g_intern_string(part[1])});
    }
    for (size_t ordinal = 1; !*address && ordinal == table->locator.count + 1; ordinal++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            if (table->columns.columns[i].key_ordinal == (int)ordinal)
                add_locator(table, &table->columns.columns[i]);
        }
    }
}

static bool read_references(DkDb *db, DkTable *table, GError **error)
{
    enum {
        CHILD,
        IS_SELF,
        CONDITION
    };
    g_autoptr(GPtrArray) rows = ask(db, table, "references", error);
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        table->refers_to_itself |= number(row[IS_SELF]) != 0;
        if (*row[CONDITION]) {
            DkCascade cascade = {g_strdup(row[CHILD]), g_strdup(row[CONDITION]),
                                 number(row[IS_SELF])};
            g_array_append_val(table->cascades, cascade);
        }
    }
    return rows != NULL;
}

static void forget_description(DkTable *table)
{
    dk_schema_clear(&table->columns);
    dk_schema_clear(&table->locator);
    g_array_set_size(table->cascades, 0);
    g_clear_pointer(&table->deferred_constraints, g_free);
    g_clear_pointer(&table->refusal, g_free);
}

/* Settles the table's schema and name, and whether it exists. */
static bool find(DkDb *db, DkTable *table, char **address, GError **error)
{
    enum {
        SCHEMA,
        NAME,
        HAS_TRIGGERS,
        NEEDS_CARE,
        ADDRESS,
        DEFERRED,
        REFUSAL
    };
    forget_description(table);
    g_autoptr(GPtrArray) rows = ask(db, table, "table", error);
    table->exists = rows && rows->len > 0;
    if (!table->exists)
        return rows != NULL;
    char **row = dk_rows_at(rows, 0);
    set_name(db, table, row[SCHEMA], row[NAME]);
    table->has_triggers = number(row[HAS_TRIGGERS]);
    table->needs_care = number(row[NEEDS_CARE]);
    table->deferred_constraints = *row[DEFERRED] ? g_strdup(row[DEFERRED]) : NULL;
    table->refusal = *row[REFUSAL] ? g_strdup(row[REFUSAL]) : NULL;
    if (address)
        *address = g_strdup(row[ADDRESS]);
    return true;
}

bool dk_table_refresh(DkDb *db, DkTable *table, GError **error)
{
    g_autofree char *address = NULL;
    if (!find(db, table, &address, error))
        return false;
    if (!table->exists)
        return true;
    if (!read_columns(db, table, error))
        return false;
    choose_locator(table, address);
    return true;
}

/* Gives a table that does not exist the schema and the name that it would be created with. */
static bool name_new_table(DkDb *db, DkTable *table, GError **error)
{
    g_autoptr(GPtrArray) rows = ask(db, table, "schema", error);
    if (!rows)
        return false;
    g_autofree char *name = dk_sql_new_name(db->dialect, table->name);
    const char *schema = rows->len ? dk_rows_at(rows, 0)[0] : table->schema;
    set_name(db, table, schema && *schema ? schema : table->schema, name);
    return true;
}

static DkTable *table_new(const DkDb *db, const char *label)
{
    DkTable *table = g_new0(DkTable, 1);
    table->label = g_strdup(label);
    table->cascades = g_array_new(FALSE, FALSE, sizeof(DkCascade));
    g_array_set_clear_func(table->cascades, clear_cascade);
    table->finishing_sql = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit(label, ".", 2);
    set_name(db, table, parts[1] ? parts[0] : NULL, parts[1] ? parts[1] : parts[0]);
    return table;
}

DkTable *dk_table_describe(DkDb *db, const char *label, GError **error)
{
    g_autoptr(DkTable) table = table_new(db, label);
    if (!dk_table_refresh(db, table, error) ||
        (!table->exists && !name_new_table(db, table, error)))
        return NULL;
    return g_steal_pointer(&table);
}

char *dk_label_beside(const char *neighbour, const char *name)
{
    const char *dot = strchr(neighbour, '.');
    return g_strdup_printf("%.*s%s", dot ? (int)(dot + 1 - neighbour) : 0, neighbour, name);
}

DkTable *dk_table_require(DkDb *db, const char *label, GError **error)
{
    g_autoptr(DkTable) table = dk_table_describe(db, label, error);
    if (table && !table->exists) {
        dk_fail_as(error, DK_ERROR_MISSING, "%s has no table %s", db->label, label);
        return NULL;
    }
    return g_steal_pointer(&table);
}

/* Runs a section that says with 1 that it got its lock, until it does. */
static bool take_turn(DkDb *db, const DkTable *table, GError **error)
{
    g_autofree char *sql = dk_sql_section(db->dialect, "try_lock", "table", table->sql, NULL);
    int64_t locked = !sql;
    db->holds_turn = true;
    for (int attempt = 0; !locked; attempt++) {
        if (!dk_db_integer(db, sql, &locked, error) ||
            (!locked && !dk_db_await_turn(db, table->label, attempt, error)))
            return false;
    }
    return true;
}

static bool keep_out_writers(DkDb *db, const DkTable *table, GError **error)
{
    if (db->driver->deferral)
        return db->driver->deferral->watch(db, table, error);
    g_autofree char *patience =
        g_strdup_printf("%d", (int)CLAMP(db->lock_patience / G_TIME_SPAN_MILLISECOND, 1, G_MAXINT));
    g_autofree char *seconds =
        g_strdup_printf("%d", (int)CLAMP(db->lock_patience / G_TIME_SPAN_SECOND, 1, 100000));
    int64_t allowed = 0;
    g_autofree char *question = dk_sql_section(db->dialect, "may_lock", "table", table->sql, NULL);
    return dk_db_integer(db, question, &allowed, error) &&
           (!allowed || dk_db_run(db, error, "lock", "table", table->sql, "milliseconds", patience,
                                  "seconds", seconds, NULL));
}

bool dk_table_lock_again(DkDb *db, const DkTable *table, GError **error)
{
    return !table->is_locked || !db->dialect->ddl_commits || keep_out_writers(db, table, error);
}

static bool check_loadable(const DkTable *table, GError **error)
{
    return !table->refusal ||
           dk_fail(error, "%s cannot be loaded: %s", table->label, table->refusal);
}

DkTable *dk_table_inspect(DkDb *db, const char *label, GError **error)
{
    g_autoptr(DkTable) table = dk_table_describe(db, label, error);
    if (!table || !check_loadable(table, error) ||
        (table->exists && !read_references(db, table, error)))
        return NULL;
    return g_steal_pointer(&table);
}

DkTable *dk_table_lock(DkDb *db, const char *label, GError **error)
{
    g_autoptr(DkTable) table = table_new(db, label);
    if (!find(db, table, NULL, error) || (!table->exists && !name_new_table(db, table, error)) ||
        !take_turn(db, table, error) || (!table->exists && !find(db, table, NULL, error)) ||
        (table->exists && !keep_out_writers(db, table, error)))
        return NULL;
    DkTable *locked = dk_table_inspect(db, label, error);
    if (locked)
        locked->is_locked = true;
    return locked;
}

void dk_table_free(DkTable *table)
{
    if (!table)
        return;
    forget_description(table);
    g_array_unref(table->cascades);
    g_ptr_array_unref(table->finishing_sql);
    g_free(table->label);
    g_free(table->schema);
    g_free(table->name);
    g_free(table->sql);
    g_free(table);
}

bool dk_table_is_indexed(DkDb *db, const DkTable *table, const DkIndexes *columns, bool *indexed,
                         GError **error)
{
    enum {
        INDEX,
        COLUMN
    };
    g_autoptr(GPtrArray) rows = ask(db, table, "indexes", error);
    size_t place = 0;
    size_t matched = 0;
    *indexed = false;
    for (size_t i = 0; rows && i < rows->len; i++, place++) {
        char **row = dk_rows_at(rows, i);
        if (i > 0 && !g_str_equal(row[INDEX], dk_rows_at(rows, i - 1)[INDEX]))
            place = matched = 0;
        matched += dk_indexes_contain(columns, dk_schema_find(&table->columns, row[COLUMN]));
        *indexed |= matched == columns->count && matched == place + 1;
    }
    return rows != NULL;
}

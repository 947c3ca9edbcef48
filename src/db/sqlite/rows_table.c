/* A virtual table over rows in memory. INSERT ... SELECT from it needs no binding. */
#include "db/sqlite/connection.h"

typedef struct {
    sqlite3_vtab base;
    DkSqlite *sqlite;
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    DkValue *const *row;
    DkValue *const *end;
    const int *columns;
} Cursor;

typedef struct {
    DkSqlite *sqlite;
    size_t width;
} Shape;

static int connect_table(sqlite3 *handle, void *context, int count G_GNUC_UNUSED,
                         const char *const *arguments G_GNUC_UNUSED, sqlite3_vtab **table,
                         char **message G_GNUC_UNUSED)
{
    const Shape *shape = context;
    g_autoptr(GString) sql = g_string_new("CREATE TABLE x(c0");
    for (size_t i = 1; i < shape->width; i++)
        g_string_append_printf(sql, ", c%zu", i);
    g_string_append_c(sql, ')');
    int status = sqlite3_declare_vtab(handle, sql->str);
    if (status == SQLITE_OK) {
        Table *own = g_new0(Table, 1);
        own->sqlite = shape->sqlite;
        *table = &own->base;
    }
    return status;
}

static int choose_plan(sqlite3_vtab *table G_GNUC_UNUSED, sqlite3_index_info *plan G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table G_GNUC_UNUSED, sqlite3_vtab_cursor **cursor)
{
    *cursor = g_malloc0(sizeof(Cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int plan G_GNUC_UNUSED, const char *text G_GNUC_UNUSED,
                 int count G_GNUC_UNUSED, sqlite3_value **arguments G_GNUC_UNUSED)
{
    const DkSqliteRows *rows = &((Table *)base->pVtab)->sqlite->offered;
    *(Cursor *)base = (Cursor){*base, rows->rows, rows->rows + rows->count, rows->columns};
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    ((Cursor *)cursor)->row++;
    return SQLITE_OK;
}

static int is_past_end(sqlite3_vtab_cursor *cursor)
{
    return ((Cursor *)cursor)->row == ((Cursor *)cursor)->end;
}

static int give_value(sqlite3_vtab_cursor *base, sqlite3_context *call, int column)
{
    const Cursor *cursor = (Cursor *)base;
    dk_sqlite_result(call, *cursor->row + cursor->columns[column],
                     &((Table *)base->pVtab)->sqlite->arena);
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    *rowid = ((Cursor *)cursor)->end - ((Cursor *)cursor)->row;
    return SQLITE_OK;
}

const char *dk_sqlite_rows_table(DkSqlite *sqlite, size_t width)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = choose_plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start,
        .xNext = advance,
        .xEof = is_past_end,
        .xColumn = give_value,
        .xRowid = give_rowid,
    };
    g_autofree char *wanted = g_strdup_printf("dimkit_rows_%zu", width);
    const char *name = g_intern_string(wanted);
    if (!dk_indexes_contain(&sqlite->offered_widths, (int)width)) {
        dk_indexes_add(&sqlite->offered_widths, (int)width);
        sqlite3_create_module_v2(sqlite->handle, name, &module,
                                 g_memdup2(&(Shape){sqlite, width}, sizeof(Shape)), g_free);
    }
    return name;
}

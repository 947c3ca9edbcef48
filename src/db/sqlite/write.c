#include "db/sqlite/connection.h"

enum {
    MISSES_OF_AN_APPEND = 64,
    ROWS_OF_A_LARGE_TRANSACTION = 4000,
};

static char *statement_for(DkSqlite *sqlite, const DkShape *shape, const char *policy)
{
    const DkTable *table = shape->table;
    GString *sql = g_string_new(NULL);
    if (shape->kind == DK_INSERT) {
        g_string_printf(sql, "INSERT%s INTO %s (", policy, table->sql);
        dk_sql_columns(sql, &table->columns, &shape->columns);
        g_string_append_printf(sql, ") SELECT * FROM %s",
                               dk_sqlite_rows_table(sqlite, shape->columns.count));
        return g_string_free(sql, FALSE);
    }
    if (shape->kind == DK_DELETE)
        g_string_printf(sql, "DELETE FROM %s", table->sql);
    else
        g_string_printf(sql, "UPDATE%s %s SET ", policy, table->sql);
    for (size_t i = 0; i < shape->columns.count; i++) {
        g_string_append_printf(sql, "%s%s = ?", i ? ", " : "",
                               table->columns.columns[shape->columns.items[i]].sql);
    }
    g_string_append(sql, " WHERE ");
    dk_sqlite_match(sql, &table->locator);
    return g_string_free(sql, FALSE);
}

static bool run(DkSqlite *sqlite, sqlite3_stmt *statement, int64_t *affected, GError **error)
{
    bool done = sqlite3_step(statement) == SQLITE_DONE || dk_sqlite_fail(sqlite, error);
    *affected += sqlite3_changes64(sqlite->handle);
    sqlite3_reset(statement);
    dk_arena_reset(&sqlite->arena);
    return done;
}

static int take_cache_misses(DkSqlite *sqlite)
{
    int misses = 0;
    int unused;
    sqlite3_db_status(sqlite->handle, SQLITE_DBSTATUS_CACHE_MISS, &misses, &unused, true);
    return misses;
}

static sqlite3_stmt *start_writing(DkSqlite *sqlite, const DkShape *shape, const char *policy,
                                   size_t count, GError **error)
{
    sqlite->rows_written += count;
    if (sqlite->rows_written >= ROWS_OF_A_LARGE_TRANSACTION)
        dk_sqlite_start_flushing(sqlite);
    g_autofree char *sql = statement_for(sqlite, shape, policy);
    return dk_sqlite_prepare(sqlite, sql, error);
}

static bool insert(DkSqlite *sqlite, sqlite3_stmt *statement, DkSqliteRows rows, int64_t *affected,
                   GError **error)
{
    take_cache_misses(sqlite);
    sqlite->offered = rows;
    bool done = run(sqlite, statement, affected, error);
    sqlite->offered = (DkSqliteRows){0};
    /* Rows in key order never come back to a page, and do best with a small cache. */
    if (take_cache_misses(sqlite) > MISSES_OF_AN_APPEND)
        dk_sqlite_enlarge_cache(sqlite);
    return done;
}

bool dk_sqlite_insert_until_refused(DkDb *db, const DkShape *shape, DkValue *const *rows,
                                    size_t count, size_t *taken, GError **error)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    sqlite3_stmt *statement = start_writing(sqlite, shape, " OR FAIL", count, error);
    g_autoptr(GError) cause = NULL;
    int64_t affected = 0;
    if (!statement)
        return false;
    insert(sqlite, statement, (DkSqliteRows){rows, count, shape->columns.items}, &affected, &cause);
    *taken = (size_t)affected;
    /* FAIL is for constraints. After a value that SQLite cannot hold, it is unknown what stayed. */
    if (cause && cause->code == DK_ERROR_ROW_VALUE)
        cause->code = DK_ERROR_FAILED;
    return !cause || dk_fail_with(error, &cause);
}

bool dk_sqlite_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                     int64_t *affected, GError **error)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    const DkTable *table = shape->table;
    /* The table's own ON CONFLICT would drop or replace rows in silence. */
    sqlite3_stmt *statement =
        start_writing(sqlite, shape, table->needs_care ? " OR ABORT" : "", count, error);
    if (!statement)
        return false;
    if (shape->kind == DK_INSERT)
        return insert(sqlite, statement, (DkSqliteRows){rows, count, shape->columns.items},
                      affected, error);
    dk_sqlite_enlarge_cache(sqlite);
    for (DkValue *const *row = rows; row < rows + count; row++) {
        int index = 1;
        for (size_t i = 0; i < shape->columns.count; i++)
            dk_sqlite_bind(statement, index++, *row + shape->columns.items[i], &sqlite->arena);
        for (size_t i = 0; i < table->locator.count; i++)
            dk_sqlite_bind(statement, index++, *row + table->columns.count + i, &sqlite->arena);
        if (!run(sqlite, statement, affected, error))
            return false;
    }
    return true;
}

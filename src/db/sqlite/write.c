#include "db/sqlite/connection.h"

enum {
    VALUES_PER_INSERT = 768
};

static char *statement_for(const DkShape *shape, size_t rows)
{
    const DkTable *table = shape->table;
    /* The table's own ON CONFLICT would drop or replace rows in silence. */
    const char *policy = table->needs_care ? " OR ABORT" : "";
    GString *sql = g_string_new(NULL);
    if (shape->kind == DK_INSERT) {
        g_string_printf(sql, "INSERT%s INTO %s (", policy, table->sql);
        dk_sql_columns(sql, &table->columns, &shape->columns);
        g_string_append(sql, ") VALUES ");
        for (size_t row = 0; row < rows; row++) {
            g_string_append(sql, row ? ",(?" : "(?");
            for (size_t i = 1; i < shape->columns.count; i++)
                g_string_append(sql, ",?");
            g_string_append_c(sql, ')');
        }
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

/* Writes `count` rows, `per_statement` at a time. */
static bool write_groups(DkSqlite *sqlite, const DkShape *shape, DkValue *const *rows, size_t count,
                         size_t per_statement, int64_t *affected, GError **error)
{
    if (count == 0)
        return true;
    g_autofree char *sql = statement_for(shape, per_statement);
    sqlite3_stmt *statement = dk_sqlite_prepare(sqlite, sql, error);
    const DkTable *table = shape->table;
    size_t locator_width = shape->kind == DK_INSERT ? 0 : table->locator.count;
    bool done = statement != NULL;
    for (DkValue *const *row = rows; done && row < rows + count;) {
        int index = 1;
        dk_arena_reset(&sqlite->arena);
        for (DkValue *const *end = row + per_statement; row < end; row++) {
            for (size_t i = 0; i < shape->columns.count; i++)
                dk_sqlite_bind(statement, index++, *row + shape->columns.items[i], &sqlite->arena);
            for (size_t i = 0; i < locator_width; i++)
                dk_sqlite_bind(statement, index++, *row + table->columns.count + i, &sqlite->arena);
        }
        done = sqlite3_step(statement) == SQLITE_DONE || dk_sqlite_fail(sqlite, error);
        *affected += sqlite3_changes64(sqlite->handle);
        sqlite3_reset(statement);
    }
    return done;
}

bool dk_sqlite_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                     int64_t *affected, GError **error)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    dk_sqlite_enlarge_cache(sqlite);
    size_t group = shape->kind == DK_INSERT ? MAX(VALUES_PER_INSERT / shape->columns.count, 1) : 1;
    size_t grouped = count - count % group;
    return write_groups(sqlite, shape, rows, grouped, group, affected, error) &&
           write_groups(sqlite, shape, rows + grouped, count - grouped, 1, affected, error);
}

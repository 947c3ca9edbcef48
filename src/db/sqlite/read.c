#include "db/sqlite/connection.h"

typedef struct {
    DkRowHandler on_row;
    void *context;
    DkBuffer row;
    GError *error; /* of the handler, while SQLite is calling it */
} Receiver;

static void describe_result(sqlite3_stmt *statement, DkSchema *columns)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *declared = sqlite3_column_decltype(statement, i);
        DkType type = dk_sqlite_dialect.parse_type(declared ? declared : "");
        dk_schema_add(columns, sqlite3_column_name(statement, i),
                      type.kind == DK_ANY ? (DkType){0} : type);
    }
}

/* Binds the values, runs the statement to its end, and leaves it reset. */
static bool run(DkSqlite *sqlite, sqlite3_stmt *statement, const DkValue *values, size_t count,
                Receiver *receiver, DkSchema *columns, GError **error)
{
    dk_arena_reset(&sqlite->arena);
    for (size_t i = 0; i < count; i++)
        dk_sqlite_bind(statement, (int)i + 1, &values[i], &sqlite->arena);
    /* The first step prepares the statement again where a table has changed. */
    int status = sqlite3_step(statement);
    if (columns)
        describe_result(statement, columns);
    size_t width = (size_t)sqlite3_column_count(statement);
    DkValue *row = (void *)dk_buffer_reserve(&receiver->row, width * sizeof *row);
    for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
        for (size_t i = 0; i < width; i++)
            row[i] = dk_sqlite_value(sqlite3_column_value(statement, (int)i));
        if (!receiver->on_row(receiver->context, row, width, error))
            break;
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        dk_sqlite_fail(sqlite, error);
    sqlite3_reset(statement);
    return status == SQLITE_DONE;
}

bool dk_sqlite_query(DkDb *db, DkQuery *query, GError **error)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    /* A pragma takes effect as it is prepared, so it must not come from the cache. */
    if (g_ascii_strncasecmp(query->sql, "pragma", 6) == 0)
        g_hash_table_remove(sqlite->statements, query->sql);
    sqlite3_stmt *statement = dk_sqlite_prepare(sqlite, query->sql, error);
    if (!statement)
        return false;
    Receiver receiver = {.on_row = query->on_row, .context = query->context};
    int64_t changes_before = sqlite3_total_changes64(sqlite->handle);
    bool done = run(sqlite, statement, query->parameters, query->parameter_count, &receiver,
                    query->columns, error);
    bool changed = sqlite3_total_changes64(sqlite->handle) != changes_before;
    query->affected = changed ? sqlite3_changes64(sqlite->handle) : 0;
    dk_buffer_clear(&receiver.row);
    return done;
}

static void receive_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    Receiver *receiver = sqlite3_user_data(call);
    DkValue *row = (void *)dk_buffer_reserve(&receiver->row, (size_t)count * sizeof *row);
    for (int i = 0; i < count; i++)
        row[i] = dk_sqlite_value(values[i]);
    if (!receiver->on_row(receiver->context, row, (size_t)count, &receiver->error))
        sqlite3_result_error(call, "stopped", -1);
}

static void receive_end(sqlite3_context *call G_GNUC_UNUSED)
{
}

/* An aggregate function gets its rows nearly twice as fast as sqlite3_step returns them. */
static bool run_through_aggregate(DkSqlite *sqlite, const char *sql, Receiver *receiver,
                                  GError **error)
{
    int status =
        sqlite3_create_function(sqlite->handle, "dimkit_scan", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                receiver, NULL, receive_row, receive_end);
    if (status == SQLITE_OK)
        status = sqlite3_exec(sqlite->handle, sql, NULL, NULL, NULL);
    bool done = receiver->error ? dk_fail_with(error, &receiver->error)
                                : status == SQLITE_OK || dk_sqlite_fail(sqlite, error);
    sqlite3_create_function(sqlite->handle, "dimkit_scan", -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    return done;
}

static bool run_for_each_wanted(DkSqlite *sqlite, const char *sql, const DkScan *scan,
                                Receiver *receiver, GError **error)
{
    size_t width = scan->match ? scan->match->count : 0;
    if (scan->match)
        dk_sqlite_enlarge_cache(sqlite);
    sqlite3_stmt *statement = dk_sqlite_prepare(sqlite, sql, error);
    bool done = statement != NULL;
    for (size_t i = 0; done && i < (scan->match ? scan->wanted_count : 1); i++)
        done = run(sqlite, statement, width ? scan->wanted + i * width : NULL, width, receiver,
                   NULL, error);
    return done;
}

bool dk_sqlite_scan(DkDb *db, const DkScan *scan, GError **error)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    bool aggregate =
        !scan->match &&
        (int)scan->select->count <= sqlite3_limit(sqlite->handle, SQLITE_LIMIT_FUNCTION_ARG, -1);
    g_autoptr(GString) sql = g_string_new(aggregate ? "SELECT dimkit_scan(" : "SELECT ");
    dk_sql_columns(sql, scan->select, NULL);
    g_string_append_printf(sql, "%s FROM %s WHERE (%s)", aggregate ? ")" : "", scan->table->sql,
                           scan->where ? scan->where : "1");
    if (scan->match) {
        g_string_append(sql, " AND ");
        dk_sqlite_match(sql, scan->match);
    }
    Receiver receiver = {.on_row = scan->on_row, .context = scan->context};
    bool done = aggregate ? run_through_aggregate(sqlite, sql->str, &receiver, error)
                          : run_for_each_wanted(sqlite, sql->str, scan, &receiver, error);
    dk_buffer_clear(&receiver.row);
    return done;
}

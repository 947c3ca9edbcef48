#include "db/odbc/odbc.h"

#include "base/interrupt.h"

/* An ODBC call blocks, and only another thread can cancel it. */
static void *watch(void *context)
{
    DkOdbc *odbc = context;
    g_mutex_lock(&odbc->mutex);
    while (!odbc->is_closing) {
        if (odbc->running && dk_interrupted())
            SQLCancel(odbc->running);
        g_cond_wait_until(&odbc->closing_changed, &odbc->mutex,
                          g_get_monotonic_time() + 200 * G_TIME_SPAN_MILLISECOND);
    }
    g_mutex_unlock(&odbc->mutex);
    return NULL;
}

void dk_odbc_start_watching(DkOdbc *odbc)
{
    g_mutex_init(&odbc->mutex);
    g_cond_init(&odbc->closing_changed);
    odbc->watcher = g_thread_new("dimkit-odbc", watch, odbc);
}

void dk_odbc_stop_watching(DkOdbc *odbc)
{
    g_mutex_lock(&odbc->mutex);
    odbc->is_closing = true;
    g_cond_signal(&odbc->closing_changed);
    g_mutex_unlock(&odbc->mutex);
    g_thread_join(odbc->watcher);
    g_cond_clear(&odbc->closing_changed);
    g_mutex_clear(&odbc->mutex);
}

static void set_running(DkOdbc *odbc, SQLHSTMT handle)
{
    g_mutex_lock(&odbc->mutex);
    odbc->running = handle;
    g_mutex_unlock(&odbc->mutex);
}

bool dk_odbc_check(DkOdbcStatement *statement, SQLRETURN status, GError **error)
{
    return SQL_SUCCEEDED(status) ||
           dk_odbc_fail(statement->odbc, SQL_HANDLE_STMT, statement->handle, error);
}

bool dk_odbc_open(DkOdbcStatement *statement, GError **error)
{
    DkOdbc *odbc = statement->odbc;
    if (statement->handle) {
        SQLFreeStmt(statement->handle, SQL_CLOSE);
        SQLFreeStmt(statement->handle, SQL_RESET_PARAMS);
        dk_arena_reset(&statement->arena);
        return true;
    }
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, odbc->handle, &statement->handle)))
        return dk_odbc_fail(odbc, SQL_HANDLE_DBC, odbc->handle, error);
    SQLSetStmtAttr(statement->handle, SQL_ATTR_CURSOR_TYPE, SQL_CURSOR_FORWARD_ONLY, 0);
    return true;
}

static SQLRETURN send_sql(DkOdbcStatement *statement, const char *sql, bool only_prepares)
{
    size_t size;
    bool wide = statement->odbc->is_wide;
    void *text = dk_odbc_encode(wide, sql, strlen(sql), &statement->arena, &size);
    g_clear_pointer(&statement->prepared, g_free);
    if (wide)
        return (only_prepares ? SQLPrepareW : SQLExecDirectW)(statement->handle, text, SQL_NTS);
    return (only_prepares ? SQLPrepare : SQLExecDirect)(statement->handle, text, SQL_NTS);
}

bool dk_odbc_prepare(DkOdbcStatement *statement, const char *sql, GError **error)
{
    if (!dk_odbc_open(statement, error))
        return false;
    if (g_strcmp0(statement->prepared, sql) == 0)
        return true;
    if (!dk_odbc_check(statement, send_sql(statement, sql, true), error))
        return false;
    statement->prepared = g_strdup(sql);
    return true;
}

bool dk_odbc_execute(DkOdbcStatement *statement, const char *sql, const DkOdbcParameter *parameters,
                     size_t count, GError **error)
{
    DkOdbc *odbc = statement->odbc;
    if (!dk_keep_going(error) ||
        !(count ? dk_odbc_prepare(statement, sql, error) : dk_odbc_open(statement, error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!dk_odbc_bind(statement, i, parameters[i], error))
            return false;
    }
    set_running(odbc, statement->handle);
    SQLRETURN status;
    if (count)
        status = SQLExecute(statement->handle);
    else
        status = send_sql(statement, sql, false);
    if (status == SQL_SUCCESS_WITH_INFO && dk_odbc_warning_is_refusal(odbc, statement->handle))
        status = SQL_ERROR;
    /* A cancelled statement may end as if it had finished. */
    return (status == SQL_NO_DATA || dk_odbc_check(statement, status, error)) &&
           dk_keep_going(error);
}

static bool deliver(DkOdbcStatement *statement, DkQuery *query, bool is_exact, GError **error)
{
    g_auto(DkSchema) own = {0};
    DkSchema *columns = query->columns && !is_exact ? query->columns : &own;
    return dk_odbc_describe(statement, columns, error) &&
           dk_odbc_fetch(statement, columns, is_exact, query, error);
}

bool dk_odbc_receive(DkOdbcStatement *statement, DkQuery *query, bool is_exact, GError **error)
{
    /* SQL Server reports a later statement's failure only when its result is reached. */
    for (bool has_delivered = false;;) {
        SQLSMALLINT width = 0;
        SQLLEN affected = 0;
        SQLNumResultCols(statement->handle, &width);
        if (width == 0 && SQL_SUCCEEDED(SQLRowCount(statement->handle, &affected)))
            query->affected += MAX(affected, 0);
        if (width > 0 && !has_delivered && !deliver(statement, query, is_exact, error))
            return false;
        has_delivered |= width > 0;
        SQLRETURN status = SQLMoreResults(statement->handle);
        if (status == SQL_NO_DATA)
            return true;
        if (!dk_odbc_check(statement, status, error))
            return false;
    }
}

void dk_odbc_statement_clear(DkOdbcStatement *statement)
{
    set_running(statement->odbc, NULL);
    if (statement->handle)
        SQLFreeHandle(SQL_HANDLE_STMT, statement->handle);
    g_free(statement->prepared);
    dk_arena_clear(&statement->arena);
    *statement = (DkOdbcStatement){.odbc = statement->odbc};
}

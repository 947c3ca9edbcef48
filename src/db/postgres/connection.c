#include "db/postgres/connection.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/platform.h"

/* libpq's messages run over several lines. */
static char *one_line(const char *message)
{
    g_autoptr(GRegex) breaks = g_regex_new("\\s*\n\\s*", G_REGEX_RAW, 0, NULL);
    return g_strstrip(g_regex_replace_literal(breaks, message, -1, 0, " ", 0, NULL));
}

bool dk_postgres_fail(DkPostgres *postgres, const PGresult *result, GError **error)
{
    if (!dk_keep_going(error))
        return false;
    const char *state = result ? PQresultErrorField(result, PG_DIAG_SQLSTATE) : NULL;
    if (!state) {
        g_autofree char *message = one_line(PQerrorMessage(postgres->handle));
        return dk_fail(error, "%s", message);
    }
    g_free(postgres->db.refused_column);
    postgres->db.refused_column = g_strdup(PQresultErrorField(result, PG_DIAG_COLUMN_NAME));
    DkErrorCode code = dk_sqlstate_classify(state);
    dk_fail_as(error, code, "%s", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    /* For a failed check the detail is the whole row, which the error table has already. */
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    if (detail && code != DK_ERROR_ROW_CHECK)
        dk_error_append(error, ": %s", detail);
    return false;
}

static void cancel(DkPostgres *postgres)
{
    char ignored[256];
    PGcancel *request = PQgetCancel(postgres->handle);
    if (request)
        PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
}

bool dk_postgres_await(DkPostgres *postgres)
{
    if (dk_interrupted())
        cancel(postgres);
    dk_platform_await_input(PQsocket(postgres->handle), 200);
    return PQconsumeInput(postgres->handle);
}

PGresult *dk_postgres_result(DkPostgres *postgres)
{
    while (PQisBusy(postgres->handle) && dk_postgres_await(postgres))
        continue;
    return PQgetResult(postgres->handle);
}

bool dk_postgres_send(DkPostgres *postgres, const char *sql, const GPtrArray *parameters,
                      GError **error)
{
    return PQsendQueryParams(postgres->handle, sql, parameters ? (int)parameters->len : 0, NULL,
                             parameters ? (const char *const *)parameters->pdata : NULL, NULL, NULL,
                             0) ||
           dk_postgres_fail(postgres, NULL, error);
}

void dk_postgres_abandon(DkPostgres *postgres)
{
    cancel(postgres);
    for (PGresult *result; (result = PQgetResult(postgres->handle)); PQclear(result)) {
        char *line;
        if (PQresultStatus(result) == PGRES_COPY_IN)
            PQputCopyEnd(postgres->handle, "abandoned");
        while (PQresultStatus(result) == PGRES_COPY_OUT &&
               PQgetCopyData(postgres->handle, &line, 0) > 0)
            PQfreemem(line);
    }
}

static bool deliver(const PGresult *result, DkBuffer *cells, DkRowHandler on_row, void *context,
                    GError **error)
{
    int width = PQnfields(result);
    DkValue *row = (void *)dk_buffer_reserve(cells, (size_t)width * sizeof *row);
    for (int index = 0; on_row && index < PQntuples(result); index++) {
        for (int i = 0; i < width; i++) {
            row[i] = PQgetisnull(result, index, i)
                         ? dk_null()
                         : dk_bytes(DK_TEXT, PQgetvalue(result, index, i),
                                    (size_t)PQgetlength(result, index, i));
        }
        if (!on_row(context, row, (size_t)width, error))
            return false;
    }
    return true;
}

bool dk_postgres_receive(DkPostgres *postgres, DkRowHandler on_row, void *context,
                         int64_t *affected, GError **error)
{
    g_auto(DkBuffer) cells = {0};
    bool done = true;
    for (;;) {
        g_autoptr(PGresult) result = dk_postgres_result(postgres);
        if (!result)
            return done;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) {
            done = done && dk_postgres_fail(postgres, result, error);
            continue;
        }
        bool is_copy = status == PGRES_COPY_IN || status == PGRES_COPY_OUT;
        if (is_copy || (done && !deliver(result, &cells, on_row, context, error))) {
            dk_postgres_abandon(postgres);
            return is_copy && dk_fail(error, "COPY through the client is not for scripts; use the "
                                             "load tool, or --output");
        }
        if (affected && status != PGRES_SINGLE_TUPLE &&
            !g_str_has_prefix(PQcmdStatus(result), "SELECT"))
            *affected += g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    }
}

static bool in_transaction(DkDb *db)
{
    PGTransactionStatusType status = PQtransactionStatus(((DkPostgres *)db)->handle);
    return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

static bool is_connected(DkDb *db)
{
    return PQstatus(((DkPostgres *)db)->handle) == CONNECTION_OK;
}

static void close_connection(DkDb *db)
{
    DkPostgres *postgres = (DkPostgres *)db;
    PQfinish(postgres->handle);
    dk_buffer_clear(&postgres->outgoing);
}

static void log_notice(void *context G_GNUC_UNUSED, const PGresult *notice)
{
    dk_log(DK_LOG_NOTE, "the database says: %s",
           PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

/* libpq gives no code for a failed connection, so the server is asked whether it is up. */
static void explain_failure(PGconn *handle, const char *const *names, const char *const *values,
                            GError **error)
{
    g_autofree char *message = one_line(PQerrorMessage(handle));
    if (PQconnectionNeedsPassword(handle)) {
        dk_fail(error, "the server is up, but wants a password and none was given");
        return;
    }
    PGPing state =
        strstr(message, "timeout expired") ? PQPING_NO_RESPONSE : PQpingParams(names, values, true);
    if (state == PQPING_NO_ATTEMPT)
        dk_fail(error, "%s", message);
    else if (state != PQPING_OK || strstr(message, "too many"))
        dk_fail_as(error, DK_ERROR_UNREACHABLE, "the server is down or out of reach: %s", message);
    else
        dk_fail(error, "the server is up, but refused the login: %s", message);
}

static void add_setting(GPtrArray *names, GPtrArray *values, const char *name, const char *value)
{
    g_ptr_array_add(names, (char *)name);
    g_ptr_array_add(values, (char *)value);
}

DkDb *dk_postgres_connect(const DkAddress *address, GError **error)
{
    static const DkDriver driver = {
        .query = dk_postgres_query,
        .scan = dk_postgres_scan,
        .write = dk_postgres_write,
        .screen = dk_postgres_screen,
        .try_inserts = dk_postgres_try_inserts,
        .in_transaction = in_transaction,
        .is_connected = is_connected,
        .close = close_connection,
        .batch_rows = 32768,
        .attempt_rows = 128,
    };
    /* libpq's own complaint would quote the URL, password and all. */
    PQconninfoOption *parsed = PQconninfoParse(address->url, NULL);
    PQconninfoFree(parsed);
    if (!parsed) {
        dk_fail(error, "the URL is malformed, or has an option that libpq does not know; a %% in "
                       "it is written %%25");
        return NULL;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    add_setting(names, values, "fallback_application_name", "dimkit");
    add_setting(names, values, "connect_timeout", g_getenv("PGCONNECT_TIMEOUT") ? NULL : "20");
    add_setting(names, values, "dbname", address->url);
    for (const char *const *option = address->options; option && *option; option += 2)
        add_setting(names, values, option[0], option[1]);
    add_setting(names, values, "password", address->password);
    add_setting(names, values, "client_encoding", "UTF8");
    add_setting(names, values, NULL, NULL);
    const char *const *name_list = (const char *const *)names->pdata;
    const char *const *value_list = (const char *const *)values->pdata;
    PGconn *handle = PQconnectdbParams(name_list, value_list, true);
    if (PQstatus(handle) != CONNECTION_OK) {
        explain_failure(handle, name_list, value_list, error);
        PQfinish(handle);
        return NULL;
    }
    PQsetNoticeReceiver(handle, log_notice, NULL);
    DkPostgres *postgres = g_new0(DkPostgres, 1);
    postgres->db = (DkDb){.driver = &driver, .dialect = &dk_postgres_dialect};
    postgres->db.lacks_unicode = g_strcmp0(PQparameterStatus(handle, "server_encoding"), "UTF8");
    postgres->handle = handle;
    return &postgres->db;
}

#include "db/odbc/odbc.h"

#include "base/interrupt.h"

enum {
    MESSAGE_SIZE = 2048,
};

typedef struct {
    char state[SQL_SQLSTATE_SIZE + 1];
    SQLINTEGER number;
    char message[MESSAGE_SIZE * 3];
} Record;

static bool read_record(const DkOdbc *odbc, SQLSMALLINT type, SQLHANDLE handle, SQLSMALLINT index,
                        Record *record)
{
    SQLSMALLINT length = 0;
    *record = (Record){0};
    if (!odbc->is_wide) {
        return SQL_SUCCEEDED(SQLGetDiagRec(type, handle, index, (SQLCHAR *)record->state,
                                           &record->number, (SQLCHAR *)record->message,
                                           MESSAGE_SIZE, &length));
    }
    SQLWCHAR state[SQL_SQLSTATE_SIZE + 1] = {0};
    SQLWCHAR message[MESSAGE_SIZE] = {0};
    if (!SQL_SUCCEEDED(SQLGetDiagRecW(type, handle, index, state, &record->number, message,
                                      MESSAGE_SIZE - 1, &length)))
        return false;
    g_auto(DkArena) arena = {0};
    g_strlcpy(record->state, dk_odbc_decode(state, sizeof state, &arena).text,
              sizeof record->state);
    g_strlcpy(record->message, dk_odbc_decode(message, sizeof message, &arena).text,
              sizeof record->message);
    return true;
}

/* The first record that is not a mere warning, or else the first. */
static void read_cause(const DkOdbc *odbc, SQLSMALLINT type, SQLHANDLE handle, Record *cause)
{
    if (!read_record(odbc, type, handle, 1, cause))
        g_strlcpy(cause->message, "the ODBC driver failed and gave no reason", MESSAGE_SIZE);
    Record other;
    for (SQLSMALLINT i = 2;
         g_str_has_prefix(cause->state, "01") && read_record(odbc, type, handle, i, &other); i++) {
        if (!g_str_has_prefix(other.state, "01"))
            *cause = other;
    }
}

static bool says(const Record *record, const char *pattern)
{
    return g_regex_match_simple(pattern, record->message, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* On one line, without the [driver][version] in front, and without a refused row's values. */
static char *plain_message(const Record *record)
{
    g_autoptr(GRegex) noise =
        g_regex_new("^(\\[[^]]*\\])+|(?s)\\s*(DETAIL: Failing row|;\\s*Error while ).*|\\s+",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(noise, record->message, -1, 0, " ", 0, NULL);
    return g_utf8_make_valid(g_strstrip(text), -1);
}

static DkErrorCode classify(const DkOdbc *odbc, const Record *record)
{
    DkErrorCode code = dk_sqlstate_classify(record->state);
    for (const DkOdbcCode *known = odbc->vendor->codes; known && known->number; known++) {
        if (known->number == record->number)
            code = known->code;
    }
    /* Many drivers have one state for all constraints. */
    if (code == DK_ERROR_ROW_CHECK && says(record, "unique constraint|duplicate"))
        return DK_ERROR_ROW_UNIQUE;
    if (code == DK_ERROR_ROW_CHECK && says(record, "foreign key"))
        return DK_ERROR_ROW_REFERENCE;
    return code;
}

/* The column that a refusal names, in the words of MySQL, SQL Server or PostgreSQL. */
static char *named_column(const char *message)
{
    g_autoptr(GRegex) regex =
        g_regex_new("column (?:`[^`]*`\\.)*[`'\"]([^`'\"]+)[`'\"]", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, message, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool dk_odbc_fail(DkOdbc *odbc, SQLSMALLINT type, SQLHANDLE handle, GError **error)
{
    Record cause;
    read_cause(odbc, type, handle, &cause);
    DkErrorCode code = classify(odbc, &cause);
    if (code == DK_ERROR_UNREACHABLE || g_str_has_prefix(cause.state, "08")) {
        odbc->is_broken = true;
        code = DK_ERROR_FAILED;
    }
    if (!dk_keep_going(error))
        return false;
    g_autofree char *message = plain_message(&cause);
    g_free(odbc->db.refused_column);
    odbc->db.refused_column = named_column(message);
    return dk_fail_as(error, code, "%s", message);
}

bool dk_odbc_warning_is_refusal(DkOdbc *odbc, SQLHSTMT handle)
{
    Record record;
    return odbc->vendor->codes && read_record(odbc, SQL_HANDLE_STMT, handle, 1, &record) &&
           record.number != 0 && classify(odbc, &record) == DK_ERROR_ROW_VALUE;
}

bool dk_odbc_fail_to_connect(DkOdbc *odbc, GError **error)
{
    Record cause;
    read_cause(odbc, SQL_HANDLE_DBC, odbc->handle, &cause);
    g_autofree char *message = plain_message(&cause);
    if (g_str_has_prefix(cause.state, "IM00") || says(&cause, "can't open lib")) {
        return dk_fail(error,
                       "its ODBC driver or data source is not installed (%s); `odbcinst -q -d` "
                       "lists the drivers, and `odbcinst -q -s` the data sources",
                       message);
    }
    /* Drivers disagree on the states: psqlODBC has 08001 for every failure. */
    bool is_busy = says(&cause, "too many|starting up|shutting down");
    if (!is_busy && (g_str_has_prefix(cause.state, "28") || g_str_equal(cause.state, "08004") ||
                     says(&cause, "FATAL:|password|access denied|unknown database")))
        return dk_fail(error, "the server is up, but refused the login: %s", message);
    bool is_silent = g_str_has_prefix(cause.state, "08") || g_str_has_prefix(cause.state, "HYT") ||
                     classify(odbc, &cause) == DK_ERROR_UNREACHABLE;
    if (is_busy || (is_silent && !says(&cause, "certificate")))
        return dk_fail_as(error, DK_ERROR_UNREACHABLE, "the server is down or out of reach: %s",
                          message);
    return dk_fail(error, "%s", message);
}

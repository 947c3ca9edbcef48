#include "db/odbc/odbc.h"

#include "db/script.h"

static bool matches(const char *pattern, const char *sql)
{
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* ODBC cannot be asked whether a statement has opened a transaction. */
static void follow_transaction(DkOdbc *odbc, const char *sql, bool succeeded)
{
    if (succeeded && dk_statement_starts_with(sql, "begin start")) {
        odbc->has_begun |= matches("^\\w+(\\s*$|\\s+(tran|transaction|work|isolation|read|"
                                   "immediate|exclusive|deferred)\\b[^;]*$)",
                                   sql);
    } else if (dk_statement_starts_with(sql, succeeded ? "commit end rollback" : "rollback")) {
        odbc->has_begun &= matches("\\b(to|dimkit)\\b", sql);
    }
}

/* The query with its values selected in their exact form, or NULL where they need not be. Its
 * columns are described first, since that form hides their types. */
static bool make_exact(DkOdbcStatement *statement, DkQuery *query, char **exact, GError **error)
{
    const DkOdbc *odbc = statement->odbc;
    if (!odbc->vendor->decode || !query->columns ||
        !dk_statement_starts_with(query->sql, "select with values table") ||
        matches("(?s)^with\\b.*\\b(insert\\s+into|update\\s+\\S+\\s+set|delete\\s+from)\\b",
                query->sql))
        return true;
    if (!dk_odbc_prepare(statement, query->sql, error) ||
        !dk_odbc_describe(statement, query->columns, error))
        return false;
    dk_odbc_statement_clear(statement);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < query->columns->count; i++) {
        g_autofree char *name = g_strdup_printf("c%zu", i);
        g_autofree char *value =
            dk_sql_section(odbc->db.dialect, "exact_value", "column", name, NULL);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
        g_string_append_printf(values, "%s%s", i ? ", " : "", value);
    }
    if (names->len > 0)
        *exact = g_strdup_printf("WITH dimkit_result (%s) AS (%s\n) SELECT %s FROM dimkit_result",
                                 names->str, query->sql, values->str);
    return true;
}

bool dk_odbc_query(DkDb *db, DkQuery *query, GError **error)
{
    DkOdbc *odbc = (DkOdbc *)db;
    g_auto(DkOdbcStatement) statement = {.odbc = odbc};
    if (odbc->is_manual && g_str_equal(query->sql, "COMMIT")) {
        return SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, odbc->handle, SQL_COMMIT)) ||
               dk_odbc_fail(odbc, SQL_HANDLE_DBC, odbc->handle, error);
    }
    g_auto(DkBuffer) parameters = {0};
    for (size_t i = 0; i < query->parameter_count; i++)
        *dk_buffer_push(&parameters, DkOdbcParameter) =
            (DkOdbcParameter){.value = query->parameters[i]};
    g_autofree char *exact = NULL;
    bool done = make_exact(&statement, query, &exact, error) &&
                dk_odbc_execute(&statement, exact ? exact : query->sql,
                                dk_buffer_items(&parameters, DkOdbcParameter),
                                query->parameter_count, error) &&
                dk_odbc_receive(&statement, query, exact != NULL, error);
    follow_transaction(odbc, query->sql, done);
    /* SQLite's driver repeats the last count for any other statement. */
    if (dk_statement_starts_with(query->sql, "create alter drop"))
        query->affected = 0;
    return done;
}

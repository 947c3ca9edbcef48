#include "db/postgres/connection.h"

#include "db/db.h"
#include "db/script.h"

/* Asks for a statement's columns before it runs: their types need a query of their own. */
static bool describe(DkPostgres *postgres, const char *sql, DkSchema *columns, GError **error)
{
    if (!PQsendPrepare(postgres->handle, "", sql, 0, NULL))
        return dk_postgres_fail(postgres, NULL, error);
    if (!dk_postgres_receive(postgres, NULL, NULL, NULL, error))
        return false;
    g_autoptr(PGresult) result = PQdescribePrepared(postgres->handle, "");
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        return dk_postgres_fail(postgres, result, error);
    if (PQnfields(result) == 0)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < PQnfields(result); i++) {
        g_string_append_printf(list, "%s(%d, %u::oid, %d)", i ? ", " : "", i, PQftype(result, i),
                               PQfmod(result, i));
    }
    g_autofree char *question =
        dk_sql_section(postgres->db.dialect, "type_names", "types", list->str, NULL);
    g_autoptr(GPtrArray) names = dk_db_rows(&postgres->db, question, error);
    for (size_t i = 0; names && i < names->len; i++) {
        dk_schema_add(columns, PQfname(result, (int)i),
                      postgres->db.dialect->parse_type(dk_rows_at(names, i)[0]));
    }
    return names != NULL;
}

static bool receive_copy(DkPostgres *postgres, const DkSchema *columns, bool binary,
                         DkRowHandler on_row, void *context, GError **error)
{
    g_autoptr(PGresult) start = dk_postgres_result(postgres);
    if (PQresultStatus(start) != PGRES_COPY_OUT) {
        dk_postgres_fail(postgres, start, error);
        dk_postgres_receive(postgres, NULL, NULL, NULL, NULL);
        return false;
    }
    g_autofree DkValue *row = g_new(DkValue, columns->count);
    g_auto(DkArena) arena = {0};
    for (size_t messages = 0;;) {
        char *line;
        int length = PQgetCopyData(postgres->handle, &line, true);
        if (length == -1)
            return dk_postgres_receive(postgres, NULL, NULL, NULL, error);
        if (length < 0 || (length == 0 && !dk_postgres_await(postgres)))
            return dk_postgres_fail(postgres, NULL, error);
        if (length == 0)
            continue;
        if (++messages % 64 == 0)
            dk_arena_reset(&arena);
        if (!binary)
            dk_postgres_split_line(line, (size_t)length, row, columns->count);
        bool taken =
            (binary && !dk_postgres_split_binary(line, messages == 1, columns, row, &arena)) ||
            on_row(context, row, columns->count, error);
        PQfreemem(line);
        if (!taken) {
            dk_postgres_abandon(postgres);
            return false;
        }
    }
}

static bool copy_out(DkPostgres *postgres, const char *select, const DkSchema *columns, bool binary,
                     DkRowHandler on_row, void *context, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("COPY (%s\n) TO STDOUT%s", select, binary ? " (FORMAT binary)" : "");
    return dk_postgres_send(postgres, sql, NULL, error) &&
           receive_copy(postgres, columns, binary, on_row, context, error);
}

bool dk_postgres_query(DkDb *db, DkQuery *query, GError **error)
{
    DkPostgres *postgres = (DkPostgres *)db;
    size_t marks;
    /* Without parameters, a ? is one of the JSON operators. */
    g_autofree char *sql = query->parameter_count
                               ? dk_statement_number_parameters(db->dialect, query->sql, &marks)
                               : g_strdup(query->sql);
    if (query->columns && !describe(postgres, sql, query->columns, error))
        return false;
    if (query->columns && query->columns->count > 0 && query->parameter_count == 0 &&
        dk_statement_starts_with(sql, "select with values table"))
        return copy_out(postgres, sql, query->columns, false, query->on_row, query->context, error);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < query->parameter_count; i++)
        g_ptr_array_add(parameters, dk_value_to_string(&query->parameters[i]));
    if (!dk_postgres_send(postgres, sql, parameters, error))
        return false;
    PQsetSingleRowMode(postgres->handle);
    return dk_postgres_receive(postgres, query->on_row, query->context, &query->affected, error);
}

static const DkValue *wanted_value(const void *scan, size_t row, size_t column)
{
    const DkScan *wanting = scan;
    return &wanting->wanted[row * wanting->match->count + column];
}

static void append_match(GString *sql, GPtrArray *parameters, const DkScan *scan)
{
    const DkSchema *match = scan->match;
    if (match->count == 1 && !match->columns[0].type.declared) {
        g_string_append_printf(sql, " AND %s = ANY (", match->columns[0].sql);
        dk_postgres_array(sql, parameters, &match->columns[0].type, wanted_value, scan,
                          scan->wanted_count, 0);
        g_string_append_c(sql, ')');
        return;
    }
    g_string_append(sql, " AND (");
    dk_sql_columns(sql, match, NULL);
    g_string_append(sql, ") IN (SELECT ");
    for (size_t i = 0; i < match->count; i++) {
        g_string_append(sql, i ? ", unnest(" : "unnest(");
        dk_postgres_array(sql, parameters, &match->columns[i].type, wanted_value, scan,
                          scan->wanted_count, i);
        g_string_append_printf(sql, ")::%s", match->columns[i].type.native);
    }
    g_string_append_c(sql, ')');
}

bool dk_postgres_scan(DkDb *db, const DkScan *scan, GError **error)
{
    DkPostgres *postgres = (DkPostgres *)db;
    g_autoptr(GString) sql = g_string_new("SELECT ");
    dk_sql_columns(sql, scan->select, NULL);
    g_string_append_printf(sql, " FROM %s WHERE (%s)", scan->table->sql,
                           scan->where ? scan->where : "true");
    if (!scan->match)
        return copy_out(postgres, sql->str, scan->select,
                        scan->has_true_types && dk_postgres_reads_binary(scan->select),
                        scan->on_row, scan->context, error);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    append_match(sql, parameters, scan);
    return dk_postgres_send(postgres, sql->str, parameters, error) &&
           dk_postgres_receive(postgres, scan->on_row, scan->context, NULL, error);
}

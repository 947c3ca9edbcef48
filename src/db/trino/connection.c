#include "db/trino/trino.h"

#include "db/script.h"

static bool run_query(DkDb *db, DkQuery *query, GError **error)
{
    DkTrino *trino = (DkTrino *)db;
    g_autoptr(GString) sql = g_string_new(NULL);
    DkQuery bound = *query;
    if (query->parameter_count > 0) {
        dk_sql_string(sql, "EXECUTE IMMEDIATE ", query->sql, strlen(query->sql));
        for (size_t i = 0; i < query->parameter_count; i++)
            dk_sql_literal(db->dialect, g_string_append(sql, i ? ", " : " USING "),
                           &query->parameters[i]);
        bound.sql = sql->str;
    }
    bool is_definition = dk_statement_starts_with(query->sql, "create alter drop call execute");
    if (is_definition)
        g_hash_table_remove_all(trino->tables);
    g_autoptr(GError) cause = NULL;
    if (dk_trino_run(trino, &bound, false, &cause)) {
        query->affected = bound.affected;
        return bound.affected == 0 || dk_trino_note_own_write(trino, query->sql, error);
    }
    /* Only dimkit's own statements may have the step run again. */
    if (cause->code == DK_ERROR_CONFLICT && !db->holds_turn)
        cause->code = DK_ERROR_FAILED;
    if (is_definition && db->holds_turn && strstr(cause->message, "already exists"))
        cause->code = DK_ERROR_CONFLICT;
    return dk_fail_with(error, &cause);
}

static bool scan_once(DkDb *db, const DkScan *scan, const GString *wanted, GError **error)
{
    g_autoptr(GString) sql = g_string_new("SELECT ");
    dk_sql_columns(sql, scan->select, NULL);
    g_string_append_printf(sql, " FROM %s t", scan->table->sql);
    if (wanted) {
        g_autofree char *rows = dk_trino_rows_sql(wanted);
        g_autofree char *match = dk_trino_match_sql(scan->table, scan->match, 1);
        g_string_append_printf(sql, " JOIN (%s) s ON %s", rows, match);
    }
    if (scan->where)
        g_string_append_printf(sql, " WHERE %s", scan->where);
    DkQuery query = {sql->str, .on_row = scan->on_row, .context = scan->context};
    return dk_trino_run((DkTrino *)db, &query, false, error);
}

static bool run_scan(DkDb *db, const DkScan *scan, GError **error)
{
    if (!scan->match)
        return scan_once(db, scan, NULL, error);
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (size_t i = 0; i < scan->wanted_count; i++) {
        dk_trino_add_row(wanted, scan->wanted + i * scan->match->count, scan->match->count);
        if (wanted->len < DK_TRINO_ROWS_SIZE && i + 1 < scan->wanted_count)
            continue;
        if (!scan_once(db, scan, wanted, error))
            return false;
        g_string_truncate(wanted, 0);
    }
    return true;
}

/* Each statement costs a round through the cluster, so dimkit's own tables are read along with the
 * one that is asked for, and all are kept until something may have changed them. */
static GPtrArray *columns_of(DkTrino *trino, const char *schema, const char *name, GError **error)
{
    const char *names[] = {name, "dimkit_format", "dimkit_runs", "dimkit_errors", "dimkit_state"};
    g_autofree char *key = dk_sql_table_name(&dk_trino_dialect, schema, name);
    if (g_hash_table_contains(trino->tables, key))
        return g_hash_table_lookup(trino->tables, key);
    g_autoptr(GString) list = g_string_new(NULL);
    size_t count = g_hash_table_size(trino->tables) == 0 ? G_N_ELEMENTS(names) : 1;
    for (size_t i = 0; i < count; i++)
        dk_sql_string(list, i ? ", " : "", names[i], strlen(names[i]));
    g_autofree char *sql =
        dk_sql_section(&dk_trino_dialect, "columns", "schema", schema, "names", list->str, NULL);
    g_autoptr(GPtrArray) rows = dk_db_rows(&trino->db, sql, error);
    for (size_t i = 0; rows && i < count; i++) {
        GPtrArray *columns = dk_rows_new();
        for (size_t row = 0; row < rows->len; row++) {
            if (g_str_equal(dk_rows_at(rows, row)[0], names[i]))
                g_ptr_array_add(columns, g_strdupv(dk_rows_at(rows, row) + 1));
        }
        g_hash_table_insert(trino->tables, dk_sql_table_name(&dk_trino_dialect, schema, names[i]),
                            columns);
    }
    return rows ? g_hash_table_lookup(trino->tables, key) : NULL;
}

static GPtrArray *catalogue(DkDb *db, const DkTable *table, const char *section, GError **error)
{
    DkTrino *trino = (DkTrino *)db;
    g_autofree char *name = g_utf8_strdown(table->name, -1);
    g_autofree char *schema = g_utf8_strdown(
        table->schema ? table->schema : g_hash_table_lookup(trino->session, dk_trino_schema_header),
        -1);
    g_autoptr(GPtrArray) rows = dk_rows_new();
    if (g_str_equal(section, "schema"))
        g_ptr_array_add(rows, g_strdupv((char *[]){schema, NULL}));
    if (!g_str_equal(section, "table") && !g_str_equal(section, "columns"))
        return g_steal_pointer(&rows);
    GPtrArray *columns = columns_of(trino, schema, name, error);
    if (!columns || g_str_equal(section, "columns"))
        return columns ? g_ptr_array_ref(columns) : NULL;
    if (columns->len > 0)
        g_ptr_array_add(rows, g_strdupv((char *[]){schema, name, "0", "0", "", "", "", NULL}));
    return g_steal_pointer(&rows);
}

static bool in_transaction(DkDb *db)
{
    const DkTrino *trino = (DkTrino *)db;
    return trino->deferred || g_hash_table_contains(trino->session, dk_trino_transaction_header);
}

static bool is_connected(DkDb *db)
{
    return !((DkTrino *)db)->is_lost;
}

static void close_connection(DkDb *db)
{
    DkTrino *trino = (DkTrino *)db;
    dk_http_free(trino->http);
    g_free(trino->statement_url);
    g_free(trino->user);
    g_hash_table_unref(trino->session);
    g_hash_table_unref(trino->tables);
    g_clear_pointer(&trino->deferred, g_ptr_array_unref);
}

DkDb *dk_trino_connect(const DkAddress *address, GError **error)
{
    static const DkDriver driver = {
        .query = run_query,
        .scan = run_scan,
        .write = dk_trino_write,
        .before_transaction = dk_trino_begin,
        .end_transaction = dk_trino_end,
        .in_transaction = in_transaction,
        .is_connected = is_connected,
        .catalogue = catalogue,
        .close = close_connection,
        .deferral = &dk_trino_deferral,
        .batch_rows = 32768,
    };
    DkTrino *trino = g_new0(DkTrino, 1);
    trino->db = (DkDb){&driver, &dk_trino_dialect, .lacks_savepoints = true};
    trino->session = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    trino->tables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(DkDb) db = &trino->db;
    if (!dk_trino_read_address(trino, address, error))
        return NULL;
    const char *schema = g_hash_table_lookup(trino->session, dk_trino_schema_header);
    g_autofree char *sql = dk_sql_section(db->dialect, "has_schema", "schema", schema, NULL);
    g_autoptr(GPtrArray) found = dk_db_rows(db, sql, error);
    if (found && found->len == 0)
        dk_fail(error, "its catalog has no schema of that name; create it first");
    return found && found->len > 0 ? g_steal_pointer(&db) : NULL;
}

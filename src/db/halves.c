#include "db/halves.h"

typedef struct {
    DkDb *db;
    DkScan scan;
    GError *error;
} Half;

static void *scan_half(void *context)
{
    Half *half = context;
    dk_db_scan(half->db, &half->scan, &half->error);
    return NULL;
}

static bool scan_both(DkDb *db, const DkScan *scan, void *second_context, int threads,
                      GError **error)
{
    const char *address = scan->table->locator.columns[0].sql;
    g_autofree char *question =
        dk_sql_section(db->dialect, "middle", "table", scan->table->sql, "address", address, NULL);
    g_autoptr(GPtrArray) middle = dk_db_rows(db, question, error);
    if (!middle || middle->len == 0)
        return middle && dk_db_scan(db, scan, error);
    const char *where = scan->where ? scan->where : "1 = 1";
    g_autofree char *low =
        g_strdup_printf("%s <= %s AND (%s)", address, dk_rows_at(middle, 0)[0], where);
    g_autofree char *high =
        g_strdup_printf("%s > %s AND (%s)", address, dk_rows_at(middle, 0)[0], where);
    g_autoptr(DkDb) twin = threads > 1 ? db->driver->open_twin(db) : NULL;
    Half halves[] = {{db, *scan, NULL}, {twin ? twin : db, *scan, NULL}};
    halves[0].scan.where = low;
    halves[1].scan.where = high;
    halves[1].scan.context = second_context;
    /* The halves are the same without a twin, so that the order of rows never depends on threads.
     */
    GThread *thread = twin ? g_thread_new("dimkit-scan", scan_half, &halves[1]) : NULL;
    scan_half(&halves[0]);
    if (thread)
        g_thread_join(thread);
    else if (!halves[0].error)
        scan_half(&halves[1]);
    g_autoptr(GError) second_error = halves[1].error;
    if (halves[0].error)
        return dk_fail_with(error, &halves[0].error);
    return !second_error || dk_fail_with(error, &second_error);
}

bool dk_db_scan_in_halves(DkDb *db, const DkScan *scan, void *second_context, int threads,
                          GError **error)
{
    const DkTable *table = scan->table;
    bool has_address = table->locator.count == 1 &&
                       dk_schema_find(&table->columns, table->locator.columns[0].name) < 0;
    /* A second connection would not see an attached database. */
    if (!db->driver->open_twin || scan->match || !has_address ||
        !g_str_equal(table->schema, "main"))
        return dk_db_scan(db, scan, error);
    if (db->driver->in_transaction(db))
        return scan_both(db, scan, second_context, threads, error);
    bool done =
        dk_db_begin_reading(db, error) && scan_both(db, scan, second_context, threads, error);
    dk_db_rollback(db);
    return done;
}

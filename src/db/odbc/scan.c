#include "db/odbc/batch.h"

#include "db/odbc/packing.h"
#include "db/table.h"

enum {
    FIRST_PAGE_ROWS = 1024,
    PAGE_BYTES = 4 * 1024 * 1024,
    CELL_BYTES = 16,
    LONGEST_SORTED_TEXT = 768,
};

/* The section that a column is selected through, or NULL. */
static const char *reading_section(const DkOdbc *odbc, const DkType *type)
{
    if (odbc->vendor->decode)
        return "exact_value";
    if (g_strcmp0(type->native, "bit") == 0)
        return "bits_value";
    return dk_kind_is_time(type->kind) ? "time_value" : NULL;
}

static void append_column(const DkOdbc *odbc, GString *sql, const DkColumn *column)
{
    const char *section = reading_section(odbc, &column->type);
    g_autofree char *value =
        section ? dk_sql_section(odbc->db.dialect, section, "column", column->sql, NULL) : NULL;
    g_string_append_printf(sql, "%s%s", sql->len > strlen("SELECT ") ? ", " : "",
                           value ? value : column->sql);
}

static void append_source(GString *sql, const DkScan *scan)
{
    g_string_append_printf(sql, " FROM %s WHERE (%s)", scan->table->sql,
                           scan->where ? scan->where : "1 = 1");
}

static bool scan_wanted(DkOdbcBatch *batch, const DkScan *scan, GString *sql, GError **error)
{
    g_autofree DkValue **rows = g_new(DkValue *, scan->wanted_count);
    for (size_t i = 0; i < scan->wanted_count; i++)
        rows[i] = (DkValue *)scan->wanted + i * scan->match->count;
    dk_odbc_batch_add_keys(batch, scan->match, 0);
    append_source(sql, scan);
    g_string_append(sql, " AND ");
    size_t start = sql->len;
    for (size_t done = 0, count; done < scan->wanted_count; done += count) {
        count = dk_odbc_batch_take(batch, rows + done, scan->wanted_count - done);
        dk_odbc_batch_match(batch, g_string_truncate(sql, start), rows + done, count);
        DkQuery query = {sql->str, .on_row = scan->on_row, .context = scan->context};
        if (!dk_odbc_batch_run(batch, &query, error))
            return false;
    }
    return true;
}

/* A driver that holds a whole result in memory is given the table a page at a time. */
typedef struct {
    const DkScan *scan;
    DkSchema columns;
    DkValue *unpacked; /* NULL unless rows come packed */
    DkArena row_text;
    DkIndexes key; /* where each part of the primary key is in a result row */
    size_t limit;
    size_t rows; /* of this page */
    size_t bytes;
    DkValue *last; /* the key that ended the last full page */
    DkArena arena;
} Pager;

/* Whether the primary key sorts as it compares, which an ENUM does not. */
static bool can_page(const DkTable *table)
{
    bool can = table->locator.count > 0;
    for (size_t i = 0; can && i < table->locator.count; i++) {
        const DkColumn *column = dk_table_own_column(table, &table->locator.columns[i]);
        const DkType *type = &column->type;
        bool has_length = type->kind == DK_TEXT || type->kind == DK_BINARY;
        can = column->key_ordinal && type->kind != DK_OTHER && type->kind != DK_FLOAT &&
              (!has_length || (type->length && type->length <= LONGEST_SORTED_TEXT));
    }
    return can;
}

static bool take_paged(void *context, DkValue *row, size_t width, GError **error)
{
    Pager *pager = context;
    for (size_t i = 0; i < width; i++)
        pager->bytes += CELL_BYTES + (dk_value_has_text(&row[i]) ? row[i].length : 0);
    if (pager->unpacked) {
        dk_arena_reset(&pager->row_text);
        if (!dk_odbc_unpack(&pager->columns, row, pager->unpacked, &pager->row_text, error))
            return false;
        row = pager->unpacked;
    }
    if (++pager->rows == pager->limit) {
        dk_arena_reset(&pager->arena);
        pager->last = dk_arena_alloc(&pager->arena, pager->key.count * sizeof *row);
        for (size_t i = 0; i < pager->key.count; i++)
            pager->last[i] = *dk_row_copy(&row[pager->key.items[i]], 1, &pager->arena);
    }
    return pager->scan->on_row(pager->scan->context, row, pager->scan->select->count, error);
}

static void append_after(DkOdbcBatch *batch, GString *sql, const DkValue *last)
{
    for (size_t length = 1; length <= batch->keys->len; length++) {
        g_string_append(sql, length == 1 ? " AND (" : " OR ");
        for (size_t i = 0; i < length; i++) {
            const DkOdbcSlot *key = dk_odbc_slot(batch->keys, i);
            g_string_append_printf(sql, "%s%s %s ", i ? " AND " : "", key->column->sql,
                                   i + 1 < length ? "=" : ">");
            dk_odbc_batch_value(batch, sql, key, last);
        }
    }
    g_string_append_c(sql, ')');
}

/* Selects the scan's columns, and any part of the key that they lack. */
static void select_paged(Pager *pager, const DkOdbc *odbc, GString *sql)
{
    const DkTable *table = pager->scan->table;
    const DkSchema *select = pager->scan->select;
    DkSchema *all = &pager->columns;
    for (size_t i = 0; i < select->count; i++)
        dk_schema_add_copy(all, dk_table_own_column(table, &select->columns[i]));
    for (size_t i = 0; i < table->locator.count; i++) {
        const DkColumn *part = dk_table_own_column(table, &table->locator.columns[i]);
        size_t place = 0;
        while (place < all->count && !g_str_equal(all->columns[place].sql, part->sql))
            place++;
        if (place == all->count) {
            append_column(odbc, sql, part);
            dk_schema_add_copy(all, part);
        }
        dk_indexes_add(&pager->key, (int)place);
    }
    g_autofree char *packed = dk_odbc_pack(odbc->db.dialect, all);
    if (packed) {
        g_string_printf(sql, "SELECT %s", packed);
        pager->unpacked = g_new(DkValue, all->count);
    }
}

static bool read_pages(DkOdbcBatch *batch, Pager *pager, GString *sql, GError **error)
{
    const DkOdbc *odbc = batch->statement.odbc;
    const DkTable *table = batch->table;
    g_autoptr(GString) order = g_string_new(NULL);
    dk_sql_columns(order, &table->locator, NULL);
    dk_odbc_batch_add_keys(batch, &table->locator, 0);
    select_paged(pager, odbc, sql);
    append_source(sql, pager->scan);
    for (size_t start = sql->len;; g_string_truncate(sql, start)) {
        if (pager->last)
            append_after(batch, sql, pager->last);
        g_string_append_printf(sql, " ORDER BY %s LIMIT %zu", order->str, pager->limit);
        pager->rows = pager->bytes = 0;
        if (!dk_odbc_batch_run(batch, &(DkQuery){sql->str, .on_row = take_paged, .context = pager},
                               error))
            return false;
        if (pager->rows < pager->limit)
            return true;
        pager->limit = CLAMP(PAGE_BYTES / (pager->bytes / pager->rows), 16, pager->limit * 8);
    }
}

static bool scan_pages(DkOdbcBatch *batch, const DkScan *scan, GString *sql, GError **error)
{
    DkDb *db = &batch->statement.odbc->db;
    Pager pager = {scan, .limit = FIRST_PAGE_ROWS};
    /* All pages are of one moment. */
    bool needs_snapshot = !db->driver->in_transaction(db);
    bool done = (!needs_snapshot || dk_db_begin_reading(db, error)) &&
                read_pages(batch, &pager, sql, error);
    dk_odbc_statement_clear(&batch->statement);
    if (needs_snapshot)
        dk_db_rollback(db);
    dk_schema_clear(&pager.columns);
    g_free(pager.unpacked);
    dk_arena_clear(&pager.row_text);
    dk_indexes_clear(&pager.key);
    dk_arena_clear(&pager.arena);
    return done;
}

bool dk_odbc_scan(DkDb *db, const DkScan *scan, GError **error)
{
    DkOdbc *odbc = (DkOdbc *)db;
    g_auto(DkOdbcBatch) batch = dk_odbc_batch(odbc, scan->table);
    g_autoptr(GString) sql = g_string_new("SELECT ");
    for (size_t i = 0; i < scan->select->count; i++)
        append_column(odbc, sql, &scan->select->columns[i]);
    if (scan->match)
        return scan_wanted(&batch, scan, sql, error);
    if (odbc->vendor->buffers_results && can_page(scan->table))
        return scan_pages(&batch, scan, sql, error);
    append_source(sql, scan);
    return dk_odbc_batch_run(
        &batch, &(DkQuery){sql->str, .on_row = scan->on_row, .context = scan->context}, error);
}

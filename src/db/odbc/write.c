#include "db/odbc/batch.h"

#include "db/table.h"

#include <inttypes.h>

/* Appends a query whose columns dimkit_0, dimkit_1 ... hold the rows' values, and then their keys.
 */
static void append_rows(DkOdbcBatch *batch, GString *sql, DkValue *const *rows, size_t count)
{
    const GArray *values = batch->values;
    g_autofree char *tail = dk_sql_section(batch->statement.odbc->db.dialect, "no_table", NULL);
    for (size_t row = 0; row < count; row++) {
        g_string_append(sql, row ? " UNION ALL SELECT " : "SELECT ");
        for (size_t i = 0; i < values->len + batch->keys->len; i++) {
            g_string_append(sql, i ? ", " : "");
            dk_odbc_batch_value(batch, sql,
                                i < values->len ? dk_odbc_slot(values, i)
                                                : dk_odbc_slot(batch->keys, i - values->len),
                                rows[row]);
            if (row == 0)
                g_string_append_printf(sql, " AS dimkit_%zu", i);
        }
        if (tail)
            g_string_append_printf(sql, " %s", tail);
    }
}

static char *insert_sql(DkOdbcBatch *batch, const DkShape *shape, DkValue *const *rows,
                        size_t count)
{
    const DkDialect *dialect = batch->statement.odbc->db.dialect;
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    dk_sql_columns(columns, &shape->table->columns, &shape->columns);
    if (count > 1 && dialect->lacks_row_lists) {
        append_rows(batch, list, rows, count);
        count = 0;
    }
    for (size_t row = 0; row < count; row++) {
        g_string_append(list, row ? ",(" : "VALUES (");
        for (size_t i = 0; i < batch->values->len; i++) {
            dk_odbc_batch_value(batch, list, dk_odbc_slot(batch->values, i), rows[row]);
            g_string_append_c(list, i + 1 < batch->values->len ? ',' : ')');
        }
    }
    return dk_sql_section(dialect, "insert_rows", "table", shape->table->sql, "columns",
                          columns->str, "rows", list->str, NULL);
}

static void append_join(const DkOdbcBatch *batch, GString *sql, DkValue *const *rows, size_t count)
{
    for (size_t i = 0; i < batch->keys->len; i++) {
        const DkOdbcSlot *key = dk_odbc_slot(batch->keys, i);
        g_autofree char *stored = g_strconcat("t.", key->column->sql, NULL);
        g_autofree char *given = g_strdup_printf("s.dimkit_%zu", batch->values->len + i);
        g_autofree char *equals =
            dk_sql_equals_sql(batch->statement.odbc->db.dialect, key->column, stored, given,
                              batch->is_exact && key->column->type.kind == DK_TEXT);
        bool has_null = false;
        for (size_t row = 0; row < count; row++)
            has_null |= rows[row][key->index].kind == DK_NULL;
        g_string_append_printf(sql, "%s(%s", i ? " AND " : "", equals);
        if (has_null)
            g_string_append_printf(sql, " OR %s IS NULL AND %s IS NULL", stored, given);
        g_string_append_c(sql, ')');
    }
}

static char *joined_update_sql(DkOdbcBatch *batch, DkValue *const *rows, size_t count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) join = g_string_new(NULL);
    g_autoptr(GString) assignments = g_string_new(NULL);
    append_rows(batch, list, rows, count);
    append_join(batch, join, rows, count);
    for (size_t i = 0; i < batch->values->len; i++) {
        g_string_append_printf(assignments, "%s%s = s.dimkit_%zu", i ? ", " : "",
                               dk_odbc_slot(batch->values, i)->column->sql, i);
    }
    return dk_sql_section(batch->statement.odbc->db.dialect, "update_rows", "table",
                          batch->table->sql, "rows", list->str, "join", join->str, "assignments",
                          assignments->str, NULL);
}

/* As when versions are closed. */
static bool all_set_the_same(const DkOdbcBatch *batch, DkValue *const *rows, size_t count)
{
    for (size_t i = 0; i < batch->values->len; i++) {
        size_t index = dk_odbc_slot(batch->values, i)->index;
        for (size_t row = 1; row < count; row++) {
            if (!dk_value_equal(&rows[row][index], &rows[0][index]))
                return false;
        }
    }
    return true;
}

static char *write_sql(DkOdbcBatch *batch, const DkShape *shape, DkValue *const *rows, size_t count)
{
    if (shape->kind == DK_INSERT)
        return insert_sql(batch, shape, rows, count);
    if (!all_set_the_same(batch, rows, count))
        return joined_update_sql(batch, rows, count);
    GString *sql = g_string_new(shape->kind == DK_DELETE ? "DELETE FROM " : "UPDATE ");
    g_string_append(sql, shape->table->sql);
    for (size_t i = 0; i < batch->values->len; i++) {
        const DkOdbcSlot *slot = dk_odbc_slot(batch->values, i);
        g_string_append_printf(sql, "%s %s = ", i ? "," : " SET", slot->column->sql);
        dk_odbc_batch_value(batch, sql, slot, rows[0]);
    }
    g_string_append(sql, " WHERE ");
    dk_odbc_batch_match(batch, sql, rows, count);
    return g_string_free(sql, FALSE);
}

static bool write_rows(DkOdbcBatch *batch, const DkShape *shape, DkValue *const *rows, size_t count,
                       int64_t *affected, GError **error)
{
    for (size_t done = 0, taken; done < count; done += taken) {
        taken = dk_odbc_batch_take(batch, rows + done, count - done);
        g_autofree char *sql = write_sql(batch, shape, rows + done, taken);
        DkQuery query = {.sql = sql};
        if (!dk_odbc_batch_run(batch, &query, error))
            return false;
        *affected += query.affected;
    }
    return true;
}

/* In a table without a primary key, one edit reaches all the rows that share its locator. */
static bool write_by_key(DkOdbcBatch *batch, const DkShape *shape, DkValue *const *rows,
                         size_t count, int64_t *affected, GError **error)
{
    const DkTable *table = shape->table;
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_auto(DkBuffer) distinct = {0};
    g_auto(DkBuffer) bytes = {0};
    for (size_t i = 0; i < count; i++, bytes.length = 0) {
        dk_row_encode(rows[i] + table->columns.count, table->locator.count, &bytes);
        if (g_hash_table_add(seen, g_bytes_new(bytes.data, bytes.length)))
            *dk_buffer_push(&distinct, DkValue *) = rows[i];
    }
    if (!write_rows(batch, shape, dk_buffer_items(&distinct, DkValue *),
                    dk_buffer_count(&distinct, DkValue *), affected, error))
        return false;
    return *affected <= (int64_t)count || table->has_triggers ||
           dk_fail(error,
                   "%zu changes to %s would reach %" PRId64 " rows, which the database cannot tell "
                   "apart by their key; give the table a primary key",
                   count, table->label, *affected);
}

static bool fills_a_numbered_column(const DkShape *shape)
{
    bool fills = false;
    for (size_t i = 0; i < shape->columns.count; i++)
        fills |= shape->table->columns.columns[shape->columns.items[i]].sequence != NULL;
    return fills;
}

static bool insert(DkOdbcBatch *batch, const DkShape *shape, DkValue *const *rows, size_t count,
                   int64_t *affected, GError **error)
{
    DkDb *db = &batch->statement.odbc->db;
    const char *table = shape->table->sql;
    if (!fills_a_numbered_column(shape))
        return write_rows(batch, shape, rows, count, affected, error);
    bool done = dk_db_run(db, error, "own_numbers", "table", table, "state", "ON", NULL) &&
                write_rows(batch, shape, rows, count, affected, error);
    dk_odbc_statement_clear(&batch->statement);
    return dk_db_run(db, done ? error : NULL, "own_numbers", "table", table, "state", "OFF",
                     NULL) &&
           done;
}

bool dk_odbc_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                   int64_t *affected, GError **error)
{
    const DkTable *table = shape->table;
    g_auto(DkOdbcBatch) batch = dk_odbc_batch((DkOdbc *)db, table);
    for (size_t i = 0; i < shape->columns.count; i++)
        dk_odbc_batch_add_value(&batch, shape->columns.items[i]);
    if (!dk_odbc_check_values(db, shape, rows, count, error))
        return false;
    if (shape->kind == DK_INSERT)
        return insert(&batch, shape, rows, count, affected, error);
    const DkColumn *first = table->locator.columns;
    batch.is_exact = !first->key_ordinal && dk_table_own_column(table, first) != first;
    dk_odbc_batch_add_keys(&batch, &table->locator, table->columns.count);
    return (batch.is_exact ? write_by_key : write_rows)(&batch, shape, rows, count, affected,
                                                        error);
}

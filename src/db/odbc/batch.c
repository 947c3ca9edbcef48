#include "db/odbc/batch.h"

#include "db/table.h"
#include "db/types.h"

enum {
    STATEMENT_BYTES = 512 * 1024,
};

/* No name can hold this, since it is not UTF-8. */
static const char hole[] = "\xff";

static void clear_slot(void *item)
{
    DkOdbcSlot *slot = item;
    g_free(slot->mark);
    g_free(slot->equals);
}

static GArray *new_slots(void)
{
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(DkOdbcSlot));
    g_array_set_clear_func(slots, clear_slot);
    return slots;
}

DkOdbcBatch dk_odbc_batch(DkOdbc *odbc, const DkTable *table)
{
    return (DkOdbcBatch){{.odbc = odbc}, table, new_slots(), .keys = new_slots()};
}

void dk_odbc_batch_clear(DkOdbcBatch *batch)
{
    dk_odbc_statement_clear(&batch->statement);
    g_array_unref(batch->values);
    g_array_unref(batch->keys);
    dk_buffer_clear(&batch->parameters);
}

static char *mark_for(const DkDialect *dialect, const DkType *type, bool is_key)
{
    const char *collation = dk_type_collation(type);
    char *mark = NULL;
    if (collation && is_key) {
        g_autofree char *character_set = g_strndup(collation, strcspn(collation, "_"));
        mark = dk_sql_section(dialect, "key_text", "value", hole, "collation", collation,
                              "character_set", character_set, NULL);
    } else if (!collation && type->native) {
        mark = dk_sql_section(dialect, "parameter", "value", hole, "type", type->native, NULL);
    }
    return mark ? mark : g_strdup(hole);
}

void dk_odbc_batch_add_value(DkOdbcBatch *batch, int column)
{
    const DkColumn *own = &batch->table->columns.columns[column];
    DkOdbcSlot slot = {own, (size_t)column,
                       .mark = mark_for(batch->statement.odbc->db.dialect, &own->type, false)};
    g_array_append_val(batch->values, slot);
}

void dk_odbc_batch_add_keys(DkOdbcBatch *batch, const DkSchema *columns, size_t first)
{
    const DkDialect *dialect = batch->statement.odbc->db.dialect;
    for (size_t i = 0; i < columns->count; i++) {
        const DkColumn *column = dk_table_own_column(batch->table, &columns->columns[i]);
        DkOdbcSlot slot = {column, first + i, .mark = mark_for(dialect, &column->type, true)};
        slot.equals = dk_sql_equals_sql(dialect, column, column->sql, slot.mark,
                                        batch->is_exact && column->type.kind == DK_TEXT);
        g_array_append_val(batch->keys, slot);
    }
}

static size_t longest_value(const GArray *slots, const DkValue *row, size_t *total)
{
    size_t longest = 0;
    for (size_t i = 0; i < slots->len; i++) {
        const DkValue *value = &row[dk_odbc_slot(slots, i)->index];
        size_t length = dk_value_has_text(value) ? value->length : 0;
        longest = MAX(longest, length);
        *total += length + 16;
    }
    return longest;
}

size_t dk_odbc_batch_take(const DkOdbcBatch *batch, DkValue *const *rows, size_t count)
{
    const DkOdbcVendor *vendor = batch->statement.odbc->vendor;
    size_t width = batch->values->len + batch->keys->len * (batch->is_exact ? 2 : 1);
    count = MIN(count, vendor->most_rows);
    if (vendor->most_parameters)
        count = MIN(count, vendor->most_parameters / MAX(width, 1));
    size_t taken = 0;
    for (size_t bytes = 0; taken < count; taken++) {
        size_t longest = longest_value(batch->values, rows[taken], &bytes);
        longest_value(batch->keys, rows[taken], &bytes);
        if (bytes > STATEMENT_BYTES || (vendor->longest_listed && longest > vendor->longest_listed))
            break;
    }
    return MAX(taken, 1);
}

static void fill(DkOdbcBatch *batch, GString *sql, const char *pattern, const DkOdbcSlot *slot,
                 DkValue value)
{
    const DkOdbc *odbc = batch->statement.odbc;
    /* The column's 0.1 equals no double but the one that the float widens to. */
    if (value.kind == DK_FLOAT && slot->column->type.single)
        value.real = (float)value.real;
    for (const char *next; (next = strchr(pattern, *hole)); pattern = next + 1) {
        g_string_append_len(sql, pattern, next - pattern);
        if (odbc->vendor->inlines_values) {
            dk_sql_literal(odbc->db.dialect, sql, &value);
        } else {
            g_string_append_c(sql, '?');
            *dk_buffer_push(&batch->parameters, DkOdbcParameter) =
                (DkOdbcParameter){value, slot->column->type.kind};
        }
    }
    g_string_append(sql, pattern);
}

void dk_odbc_batch_value(DkOdbcBatch *batch, GString *sql, const DkOdbcSlot *slot,
                         const DkValue *row)
{
    fill(batch, sql, slot->mark, slot, row[slot->index]);
}

static bool suits_a_list(const DkOdbcBatch *batch, DkValue *const *rows, size_t count)
{
    const DkOdbcSlot *key = dk_odbc_slot(batch->keys, 0);
    bool suits = count > 1 && batch->keys->len == 1 &&
                 !(batch->is_exact && key->column->type.kind == DK_TEXT);
    for (size_t i = 0; suits && i < count; i++)
        suits = rows[i][key->index].kind != DK_NULL;
    return suits;
}

void dk_odbc_batch_match(DkOdbcBatch *batch, GString *sql, DkValue *const *rows, size_t count)
{
    if (suits_a_list(batch, rows, count)) {
        const DkOdbcSlot *key = dk_odbc_slot(batch->keys, 0);
        g_string_append_printf(sql, "%s IN (", key->column->sql);
        for (size_t row = 0; row < count; row++) {
            dk_odbc_batch_value(batch, sql, key, rows[row]);
            g_string_append_c(sql, row + 1 < count ? ',' : ')');
        }
        return;
    }
    for (size_t row = 0; row < count; row++) {
        g_string_append(sql, row ? " OR " : "(");
        for (size_t i = 0; i < batch->keys->len; i++) {
            const DkOdbcSlot *key = dk_odbc_slot(batch->keys, i);
            g_string_append(sql, i ? " AND " : "");
            if (rows[row][key->index].kind == DK_NULL)
                g_string_append_printf(sql, "%s IS NULL", key->column->sql);
            else
                fill(batch, sql, key->equals, key, rows[row][key->index]);
        }
    }
    g_string_append_c(sql, ')');
}

bool dk_odbc_batch_run(DkOdbcBatch *batch, DkQuery *query, GError **error)
{
    size_t count = dk_buffer_count(&batch->parameters, DkOdbcParameter);
    batch->parameters.length = 0;
    return dk_odbc_execute(&batch->statement, query->sql,
                           dk_buffer_items(&batch->parameters, DkOdbcParameter), count, error) &&
           dk_odbc_receive(&batch->statement, query, batch->statement.odbc->vendor->decode != NULL,
                           error);
}

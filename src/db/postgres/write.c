#include "db/postgres/connection.h"

enum {
    SEND_SIZE = 64 * 1024,
};

static bool send_outgoing(DkPostgres *postgres)
{
    DkBuffer *out = &postgres->outgoing;
    int size = (int)out->length;
    out->length = 0;
    return PQputCopyData(postgres->handle, out->data, size) == 1;
}

/* Binary saves the server its parsing, but needs every value to be of its column's own type. */
static bool suits_binary(const DkShape *shape, DkValue *const *rows, size_t count)
{
    for (size_t i = 0; i < shape->columns.count; i++) {
        int index = shape->columns.items[i];
        const DkType *type = &shape->table->columns.columns[index].type;
        for (size_t row = 0; type->kind != DK_TEXT && row < count; row++) {
            if (!dk_postgres_has_binary_form(type, &rows[row][index]))
                return false;
        }
    }
    return true;
}

static bool copy_in(DkPostgres *postgres, const DkShape *shape, DkValue *const *rows, size_t count,
                    int64_t *affected, GError **error)
{
    static const char signature[19] = "PGCOPY\n\377\r\n"; /* then no flags, and no extension */
    bool binary = suits_binary(shape, rows, count);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "COPY %s (", shape->table->sql);
    dk_sql_columns(sql, &shape->table->columns, &shape->columns);
    g_string_append(sql, binary ? ") FROM STDIN (FORMAT binary)" : ") FROM STDIN");
    if (!dk_postgres_send(postgres, sql->str, NULL, error))
        return false;
    g_autoptr(PGresult) start = dk_postgres_result(postgres);
    if (PQresultStatus(start) != PGRES_COPY_IN) {
        dk_postgres_fail(postgres, start, error);
        dk_postgres_receive(postgres, NULL, NULL, NULL, NULL);
        return false;
    }
    DkBuffer *out = &postgres->outgoing;
    if (binary)
        dk_buffer_append(out, signature, sizeof signature);
    bool sent = true;
    for (size_t i = 0; sent && i < count; i++) {
        if (binary)
            dk_postgres_binary_row(out, shape, rows[i]);
        else
            dk_postgres_text_row(out, shape, rows[i]);
        sent = out->length < SEND_SIZE || send_outgoing(postgres);
    }
    if (binary)
        dk_buffer_append(out, "\377\377", 2);
    sent = send_outgoing(postgres) && sent;
    if (PQputCopyEnd(postgres->handle, sent ? NULL : "not all rows were sent") != 1 &&
        PQstatus(postgres->handle) != CONNECTION_OK)
        return dk_postgres_fail(postgres, NULL, error);
    return dk_postgres_receive(postgres, NULL, NULL, affected, error);
}

const DkValue *dk_postgres_row_value(const void *rows, size_t row, size_t column)
{
    return &((DkValue *const *)rows)[row][column];
}

/* The column that the `slot`th value of the statement is for: first the shape's, then the
 * locator's. Its place in a row goes to `index`. */
static const DkColumn *column_at(const DkShape *shape, size_t slot, size_t *index)
{
    const DkTable *table = shape->table;
    if (slot < shape->columns.count) {
        *index = (size_t)shape->columns.items[slot];
        return &table->columns.columns[*index];
    }
    *index = table->columns.count + slot - shape->columns.count;
    return &table->locator.columns[slot - shape->columns.count];
}

static size_t slot_count(const DkShape *shape)
{
    return shape->columns.count + (shape->kind == DK_INSERT ? 0 : shape->table->locator.count);
}

/* Appends a subquery `s` whose columns c0, c1 ... hold the rows' values. */
static void append_rows(GString *sql, GPtrArray *parameters, const DkShape *shape,
                        DkValue *const *rows, size_t count)
{
    g_string_append(sql, "(SELECT ");
    for (size_t slot = 0; slot < slot_count(shape); slot++) {
        size_t index;
        const DkType *type = &column_at(shape, slot, &index)->type;
        g_string_append(sql, slot ? ", unnest(" : "unnest(");
        dk_postgres_array(sql, parameters, type, dk_postgres_row_value, rows, count, index);
        g_string_append_printf(sql, ")::%s AS c%zu", type->native, slot);
    }
    g_string_append(sql, ") s");
}

static void append_join(GString *sql, const DkShape *shape)
{
    const DkSchema *locator = &shape->table->locator;
    for (size_t i = 0; i < locator->count; i++) {
        size_t slot = shape->columns.count + i;
        g_string_append_printf(sql, " %s t.%s = s.c%zu", i ? "AND" : "WHERE",
                               locator->columns[i].sql, slot);
    }
}

void dk_postgres_start_insert(GString *sql, const DkShape *shape)
{
    g_string_append_printf(sql, "INSERT INTO %s (", shape->table->sql);
    dk_sql_columns(sql, &shape->table->columns, &shape->columns);
    g_string_append(sql, ") OVERRIDING SYSTEM VALUE ");
}

static bool write_arrays(DkPostgres *postgres, const DkShape *shape, DkValue *const *rows,
                         size_t count, int64_t *affected, GError **error)
{
    const DkTable *table = shape->table;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    if (shape->kind == DK_INSERT) {
        dk_postgres_start_insert(sql, shape);
        g_string_append(sql, "SELECT * FROM ");
    } else if (shape->kind == DK_UPDATE) {
        g_string_printf(sql, "UPDATE %s t SET ", table->sql);
        for (size_t i = 0; i < shape->columns.count; i++) {
            g_string_append_printf(sql, "%s%s = s.c%zu", i ? ", " : "",
                                   table->columns.columns[shape->columns.items[i]].sql, i);
        }
        g_string_append(sql, " FROM ");
    } else {
        g_string_printf(sql, "DELETE FROM %s t USING ", table->sql);
    }
    append_rows(sql, parameters, shape, rows, count);
    if (shape->kind != DK_INSERT)
        append_join(sql, shape);
    return dk_postgres_send(postgres, sql->str, parameters, error) &&
           dk_postgres_receive(postgres, NULL, NULL, affected, error);
}

bool dk_postgres_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                       int64_t *affected, GError **error)
{
    DkPostgres *postgres = (DkPostgres *)db;
    /* COPY ignores rules, and is refused by views and row security. */
    if (shape->kind == DK_INSERT && !shape->table->needs_care)
        return copy_in(postgres, shape, rows, count, affected, error);
    return write_arrays(postgres, shape, rows, count, affected, error);
}

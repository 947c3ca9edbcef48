/* Asks, for a whole batch at once, which rows break one of the table's constraints. */
#include "db/postgres/connection.h"

#include "db/db.h"

enum {
    CONDITION,
    COLUMNS,
    KIND,
};

/* Adds a constraint's columns to `needed`, if it is of a wanted kind and the shape writes them all.
 */
static bool applies(const DkShape *shape, char **screen, unsigned refusals, DkIndexes *needed)
{
    DkErrorCode code = *screen[KIND] == 'c' ? DK_ERROR_ROW_CHECK : DK_ERROR_ROW_REFERENCE;
    code = *screen[KIND] == 'u' ? DK_ERROR_ROW_UNIQUE : code;
    if (!(refusals >> code & 1) || (code == DK_ERROR_ROW_UNIQUE && shape->kind != DK_INSERT))
        return false;
    g_auto(GStrv) names = g_strsplit(screen[COLUMNS], "\n", -1);
    g_auto(DkIndexes) columns = {0};
    for (char **name = names; *name; name++) {
        int column = dk_schema_find(&shape->table->columns, *name);
        if (!dk_indexes_contain(&shape->columns, column))
            return false;
        dk_indexes_add(&columns, column);
    }
    for (size_t i = 0; i < columns.count; i++) {
        if (!dk_indexes_contain(needed, columns.items[i]))
            dk_indexes_add(needed, columns.items[i]);
    }
    return columns.count > 0;
}

static bool take_place(void *suspects, DkValue *row, size_t width G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    dk_indexes_add(suspects, (int)dk_whole_number(row));
    return true;
}

bool dk_postgres_screen(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                        unsigned refusals, DkIndexes *suspects, GError **error)
{
    g_autofree char *question =
        dk_sql_section(db->dialect, "screens", "table", shape->table->sql, NULL);
    g_autoptr(GPtrArray) screens = dk_db_rows(db, question, error);
    g_autoptr(GString) test = g_string_new("false");
    g_auto(DkIndexes) needed = {0};
    for (size_t i = 0; screens && i < screens->len; i++) {
        if (applies(shape, dk_rows_at(screens, i), refusals, &needed))
            g_string_append_printf(test, " OR (%s)", dk_rows_at(screens, i)[CONDITION]);
    }
    if (needed.count == 0)
        return screens != NULL;
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) values = g_string_new(NULL);
    g_string_printf(values, "generate_series(0, %zu) AS dimkit_place", count - 1);
    for (size_t i = 0; i < needed.count; i++) {
        const DkColumn *column = &shape->table->columns.columns[needed.items[i]];
        g_string_append(values, ", unnest(");
        dk_postgres_array(values, parameters, &column->type, dk_postgres_row_value, rows, count,
                          (size_t)needed.items[i]);
        g_string_append_printf(values, ")::%s AS %s", column->type.native, column->sql);
    }
    g_autofree char *sql =
        dk_sql_section(db->dialect, "screen", "test", test->str, "values", values->str, NULL);
    return dk_postgres_send((DkPostgres *)db, sql, parameters, error) &&
           dk_postgres_receive((DkPostgres *)db, take_place, suspects, NULL, error);
}

/* Statements about a table's rows as a whole. */
#include "db/change_set.h"
#include "db/table.h"

#include <inttypes.h>

bool dk_table_count(DkDb *db, const DkTable *table, const char *where, int64_t *count,
                    GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT COUNT(*) FROM %s%s%s", table->sql,
                                           where ? " WHERE " : "", where ? where : "");
    return dk_db_integer(db, sql, count, error);
}

bool dk_table_delete(DkDb *db, const DkTable *table, const char *where, GError **error)
{
    if (db->driver->deferral) {
        g_auto(DkChangeSet) changes = {table, .replaced = g_strdup(where ? where : "1 = 1")};
        db->driver->deferral->defer(db, &changes);
        return true;
    }
    g_autofree char *leaves = dk_sql_section(db->dialect, "delete_unreferenced", "table",
                                             table->sql, "where", where ? where : "1 = 1", NULL);
    for (bool goes_on = leaves && table->refers_to_itself; goes_on;) {
        DkQuery query = {.sql = leaves};
        if (!dk_db_query(db, &query, error))
            return false;
        goes_on = query.affected > 0;
    }
    g_autofree char *sql = g_strdup_printf("DELETE FROM %s%s%s", table->sql, where ? " WHERE " : "",
                                           where ? where : "");
    return dk_db_query(db, &(DkQuery){.sql = sql}, error);
}

bool dk_table_has_rows(DkDb *db, const DkTable *table, int64_t rows, bool *has, GError **error)
{
    g_autofree char *most = g_strdup_printf("%" PRId64, rows);
    g_autofree char *sql =
        dk_sql_section(db->dialect, "count_up_to", "table", table->sql, "rows", most, NULL);
    int64_t count = 0;
    bool done = !table->exists || dk_db_integer(db, sql, &count, error);
    *has = count >= rows;
    return done;
}

static char *sequence_section(const DkDb *db, const char *section, const DkTable *table,
                              const DkColumn *column)
{
    if (!column->sequence)
        return NULL;
    return dk_sql_section(db->dialect, section, "sequence", column->sequence, "column", column->sql,
                          "table", table->sql, "schema", table->schema, "name", table->name, NULL);
}

bool dk_table_highest_number(DkDb *db, const DkTable *table, const DkColumn *column,
                             int64_t *highest, GError **error)
{
    g_autofree char *held = g_strdup_printf("SELECT MAX(%s) FROM %s", column->sql, table->sql);
    g_autofree char *given = sequence_section(db, "sequence_position", table, column);
    int64_t position;
    if (!dk_db_integer(db, held, highest, error) || !dk_db_integer(db, given, &position, error))
        return false;
    *highest = MAX(MAX(*highest, position), 0);
    return true;
}

bool dk_table_advance_sequences(DkDb *db, const DkTable *table, const DkIndexes *columns,
                                GError **error)
{
    for (size_t i = 0; i < columns->count; i++) {
        const DkColumn *column = &table->columns.columns[columns->items[i]];
        g_autofree char *sql = sequence_section(db, "advance_sequence", table, column);
        if (!dk_db_execute(db, sql, error))
            return false;
    }
    return true;
}

#include "db/db.h"

#include "base/fault.h"
#include "base/interrupt.h"
#include "db/script.h"
#include "row/convert.h"

#include <inttypes.h>

bool dk_db_pin_session(DkDb *db, GError **error)
{
    return dk_db_run(db, error, "session", NULL);
}

void dk_db_close(DkDb *db)
{
    if (!db)
        return;
    db->driver->close(db);
    g_clear_pointer(&db->work_tables, g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(db->savepoint_statements); i++)
        g_clear_pointer(&db->savepoint_statements[i], g_array_unref);
    g_free(db->label);
    g_free(db->identity);
    g_free(db->refused_column);
    g_free(db->cluster);
    g_free(db->catalogue);
    g_free(db);
}

/* Stands between a driver and a row handler, and gives each value its column's kind. */
typedef struct {
    const DkSchema *columns;
    DkRowHandler on_row;
    void *context;
    DkArena arena;
    size_t rows;
} Typist;

static bool type_row(void *context, DkValue *row, size_t width, GError **error)
{
    Typist *typist = context;
    if (++typist->rows % 1024 == 0 || typist->arena.size > 1024 * 1024) {
        dk_arena_reset(&typist->arena);
        if (!dk_keep_going(error))
            return false;
    }
    for (size_t i = 0; typist->columns && i < width; i++) {
        const DkType *type = &typist->columns->columns[i].type;
        if (row[i].kind != type->kind || type->padded || type->single)
            dk_convert_stored(type, &row[i], &typist->arena);
    }
    return !typist->on_row || typist->on_row(typist->context, row, width, error);
}

static bool may_start(const char *operation, GError **error)
{
    return dk_keep_going(error) && dk_fault_pass(operation, error);
}

bool dk_db_query(DkDb *db, DkQuery *query, GError **error)
{
    Typist typist = {.columns = query->columns, .on_row = query->on_row, .context = query->context};
    DkQuery typed = *query;
    typed.on_row = type_row;
    typed.context = &typist;
    bool done = may_start("a query", error) && db->driver->query(db, &typed, error);
    query->affected = typed.affected;
    dk_arena_clear(&typist.arena);
    return done;
}

bool dk_db_scan(DkDb *db, const DkScan *scan, GError **error)
{
    if (scan->match && scan->wanted_count == 0)
        return true;
    Typist typist = {.columns = scan->select, .on_row = scan->on_row, .context = scan->context};
    DkScan typed = *scan;
    typed.on_row = type_row;
    typed.context = &typist;
    bool done = may_start("a scan", error) && db->driver->scan(db, &typed, error);
    dk_arena_clear(&typist.arena);
    return done;
}

bool dk_db_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count, GError **error)
{
    int64_t affected = 0;
    g_clear_pointer(&db->refused_column, g_free);
    if (!may_start("a write", error) ||
        !db->driver->write(db, shape, rows, count, &affected, error))
        return false;
    /* A trigger may divert or suppress a row on purpose. */
    if (shape->table->has_triggers)
        db->rows_diverted += MAX((int64_t)count - affected, 0);
    if (affected >= (int64_t)count || shape->table->has_triggers)
        return true;
    return dk_fail(error,
                   "%s took only %" PRId64 " of %zu changes; another writer, a rule or a row "
                   "policy is in the way",
                   shape->table->label, affected, count);
}

bool dk_db_stops_cleanly(DkDb *db, const DkTable *table, bool *stops, GError **error)
{
    *stops = false;
    if (!db->driver->insert_until_refused || table->has_triggers)
        return true;
    g_autofree char *question =
        dk_sql_section(db->dialect, "stops_cleanly", "name", table->name, NULL);
    int64_t answer = 0;
    bool done = dk_db_integer(db, question, &answer, error);
    *stops = answer != 0;
    return done;
}

bool dk_db_insert_until_refused(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                                size_t *taken, GError **error)
{
    *taken = 0;
    g_clear_pointer(&db->refused_column, g_free);
    return may_start("a write", error) &&
           db->driver->insert_until_refused(db, shape, rows, count, taken, error);
}

bool dk_db_execute_all(DkDb *db, const GArray *statements, GError **error)
{
    for (size_t i = 0; i < statements->len; i++) {
        if (!dk_db_query(db, &(DkQuery){.sql = g_array_index(statements, DkStatement, i).sql},
                         error))
            return false;
    }
    return true;
}

bool dk_db_execute(DkDb *db, const char *script, GError **error)
{
    g_autoptr(GArray) statements = dk_script_split(db->dialect, script ? script : "");
    return dk_db_execute_all(db, statements, error);
}

bool dk_db_run(DkDb *db, GError **error, const char *section, ...)
{
    va_list arguments;
    va_start(arguments, section);
    g_autofree char *script = dk_sql_section_list(db->dialect, section, arguments);
    va_end(arguments);
    return dk_db_execute(db, script, error);
}

GPtrArray *dk_rows_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

bool dk_rows_keep(void *rows, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    char **strings = g_new0(char *, width + 1);
    for (size_t i = 0; i < width; i++)
        strings[i] = row[i].kind == DK_NULL ? g_strdup("") : dk_value_to_string(&row[i]);
    g_ptr_array_add(rows, strings);
    return true;
}

GPtrArray *dk_db_rows(DkDb *db, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) rows = dk_rows_new();
    DkQuery query = {.sql = sql, .on_row = dk_rows_keep, .context = rows};
    return !sql || dk_db_query(db, &query, error) ? g_steal_pointer(&rows) : NULL;
}

bool dk_db_integer(DkDb *db, const char *sql, int64_t *integer, GError **error)
{
    g_autoptr(GPtrArray) rows = dk_db_rows(db, sql, error);
    *integer = rows && rows->len ? g_ascii_strtoll(dk_rows_at(rows, 0)[0], NULL, 10) : 0;
    return rows != NULL;
}

DkErrorCode dk_sqlstate_classify(const char *state)
{
    static const struct {
        const char *prefix;
        DkErrorCode code;
    } codes[] = {
        {"22", DK_ERROR_ROW_VALUE},     {"23505", DK_ERROR_ROW_UNIQUE},
        {"23P01", DK_ERROR_ROW_UNIQUE}, {"23503", DK_ERROR_ROW_REFERENCE},
        {"23", DK_ERROR_ROW_CHECK},     {"44", DK_ERROR_ROW_CHECK},
        {"45", DK_ERROR_ROW_CHECK},    /* a trigger's SIGNAL */
        {"P0001", DK_ERROR_ROW_CHECK}, /* a trigger's RAISE */
        {"54000", DK_ERROR_ROW_CHECK}, /* too large for an index */
        {"42P01", DK_ERROR_MISSING},    {"42703", DK_ERROR_MISSING},
        {"3F000", DK_ERROR_MISSING},    {"42S02", DK_ERROR_MISSING},
        {"42S22", DK_ERROR_MISSING},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (g_str_has_prefix(state, codes[i].prefix))
            return codes[i].code;
    }
    return DK_ERROR_FAILED;
}

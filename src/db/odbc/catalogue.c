/* The ANSI dialect's view of a database, from ODBC's catalogue functions. Each answer has the
 * columns that sql/ansi.sql lists for the section of its name. */
#include "db/odbc/odbc.h"

#include "db/types.h"

#include <inttypes.h>

typedef enum {
    TABLES,
    COLUMNS,
    PRIMARY_KEY,
    REFERENCES,
    INDEXES,
    TYPES,
} Question;

static int number(const char *text)
{
    return (int)CLAMP(g_ascii_strtoll(text, NULL, 10), G_MININT, G_MAXINT);
}

/* Calls the narrow or the wide form of a function. */
#define CALL(function, ...)                                                                        \
    (wide ? function##W(handle, __VA_ARGS__) : function(handle, __VA_ARGS__))

static int call(SQLHSTMT handle, bool wide, Question question, void *schema, void *name)
{
    SQLSMALLINT length = schema ? SQL_NTS : 0;
    switch (question) {
    case TABLES:
        return CALL(SQLTables, NULL, 0, NULL, 0, NULL, 0, NULL, 0);
    case COLUMNS:
        return CALL(SQLColumns, NULL, 0, schema, length, name, SQL_NTS, NULL, 0);
    case PRIMARY_KEY:
        return CALL(SQLPrimaryKeys, NULL, 0, schema, length, name, SQL_NTS);
    case REFERENCES:
        return CALL(SQLForeignKeys, NULL, 0, schema, length, name, SQL_NTS, NULL, 0, NULL, 0, NULL,
                    0);
    case INDEXES:
        return CALL(SQLStatistics, NULL, 0, schema, length, name, SQL_NTS, SQL_INDEX_ALL,
                    SQL_QUICK);
    default:
        return CALL(SQLGetTypeInfo, SQL_ALL_TYPES);
    }
}

static GPtrArray *ask(DkDb *db, Question question, const DkTable *table, GError **error)
{
    static const SQLUSMALLINT optional[] = {[PRIMARY_KEY] = SQL_API_SQLPRIMARYKEYS,
                                            [REFERENCES] = SQL_API_SQLFOREIGNKEYS,
                                            [INDEXES] = SQL_API_SQLSTATISTICS,
                                            [TYPES] = 0};
    DkOdbc *odbc = (DkOdbc *)db;
    g_autoptr(GPtrArray) rows = dk_rows_new();
    SQLUSMALLINT is_there = SQL_TRUE;
    if (optional[question])
        SQLGetFunctions(odbc->handle, optional[question], &is_there);
    if (!is_there)
        return g_steal_pointer(&rows);
    g_auto(DkOdbcStatement) statement = {.odbc = odbc};
    if (!dk_odbc_open(&statement, error))
        return NULL;
    const char *names[] = {table ? table->schema : NULL, table ? table->name : NULL};
    void *encoded[2] = {NULL};
    for (size_t i = 0, size; i < 2; i++) {
        if (names[i] && *names[i])
            encoded[i] =
                dk_odbc_encode(odbc->is_wide, names[i], strlen(names[i]), &statement.arena, &size);
    }
    int status = call(statement.handle, odbc->is_wide, question, encoded[0], encoded[1]);
    DkQuery query = {.on_row = dk_rows_keep, .context = rows};
    return dk_odbc_check(&statement, (SQLRETURN)status, error) &&
                   dk_odbc_receive(&statement, &query, false, error)
               ? g_steal_pointer(&rows)
               : NULL;
}

static void add_row(GPtrArray *rows, const char *const *strings)
{
    g_ptr_array_add(rows, g_strdupv((char **)strings));
}

/* A table of another schema is listed too, but its name alone does not reach it. */
static bool is_reached_by_name(DkDb *db, const char *name)
{
    g_autofree char *quoted = dk_sql_quoted(db->dialect, name);
    g_autofree char *sql = g_strdup_printf("SELECT 1 FROM %s WHERE 1 = 0", quoted);
    bool guarded = db->driver->in_transaction(db) && dk_db_run(db, NULL, "savepoint", NULL);
    bool is_reached = dk_db_execute(db, sql, NULL);
    if (guarded)
        dk_db_run(db, NULL, "undo", NULL);
    return is_reached;
}

static bool find_table(DkDb *db, const DkTable *table, GPtrArray *answer, GError **error)
{
    enum {
        SCHEMA = 1,
        NAME
    };
    g_autoptr(GPtrArray) rows = ask(db, TABLES, NULL, error);
    bool has_schema = table->schema && *table->schema;
    char **best = NULL;
    size_t namesakes = 0;
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        if (g_ascii_strcasecmp(row[NAME], table->name) != 0 ||
            (has_schema && g_ascii_strcasecmp(row[SCHEMA], table->schema) != 0))
            continue;
        namesakes += !best || !g_str_equal(row[SCHEMA], best[SCHEMA]);
        if (!best || g_str_equal(row[NAME], table->name))
            best = row;
    }
    if (!best || (!has_schema && !is_reached_by_name(db, best[NAME])))
        return rows != NULL;
    if (namesakes > 1)
        return dk_fail(error, "several schemas have a table %s; write SCHEMA.NAME", table->name);
    add_row(answer,
            (const char *[]){best[SCHEMA], best[NAME], "0", "0", "", "",
                             db->lacks_transactions ? "it could not be rolled back" : "", NULL});
    return true;
}

static bool list_columns(DkDb *db, const DkTable *table, GPtrArray *answer, GError **error)
{
    enum {
        SCHEMA = 1,
        TABLE,
        NAME,
        CODE,
        SIZE = 6,
        DIGITS = 8,
        NULLABLE = 10,
        DEFAULT = 12
    };
    enum {
        KEY_ORDINAL = 4
    };
    g_autoptr(GPtrArray) rows = ask(db, COLUMNS, table, error);
    g_autoptr(GPtrArray) key = rows ? ask(db, PRIMARY_KEY, table, error) : NULL;
    for (size_t i = 0; key && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        /* The names were taken as patterns, in which _ is any character. */
        if (!g_str_equal(row[TABLE], table->name) || !g_str_equal(row[SCHEMA], table->schema))
            continue;
        const char *ordinal = "";
        for (size_t j = 0; j < key->len; j++) {
            if (g_str_equal(dk_rows_at(key, j)[NAME], row[NAME]))
                ordinal = dk_rows_at(key, j)[KEY_ORDINAL];
        }
        g_autofree char *type =
            dk_odbc_standard_type(number(row[CODE]), number(row[SIZE]), number(row[DIGITS]), false);
        bool has_default =
            g_strv_length(row) > DEFAULT && *row[DEFAULT] && !g_str_equal(row[DEFAULT], "NULL");
        add_row(answer,
                (const char *[]){row[NAME], type, number(row[NULLABLE]) == SQL_NO_NULLS ? "1" : "0",
                                 has_default ? "1" : "0", "0", "", ordinal, NULL});
    }
    return key != NULL;
}

/* Each part of a foreign key is a reference of its own, which errs towards refusing a delete. */
static bool list_references(DkDb *db, const DkTable *table, GPtrArray *answer, GError **error)
{
    enum {
        COLUMN = 3,
        CHILD_SCHEMA = 5,
        CHILD,
        CHILD_COLUMN,
        ON_DELETE = 10
    };
    g_autoptr(GPtrArray) rows = ask(db, REFERENCES, table, error);
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        int rule = number(row[ON_DELETE]);
        g_autoptr(GString) condition = g_string_new(NULL);
        if (*row[ON_DELETE] && rule != SQL_RESTRICT && rule != SQL_NO_ACTION) {
            g_autofree char *child = dk_sql_table_name(db->dialect, row[CHILD_SCHEMA], row[CHILD]);
            g_autofree char *column = dk_sql_quoted(db->dialect, row[COLUMN]);
            g_autofree char *referring = dk_sql_quoted(db->dialect, row[CHILD_COLUMN]);
            g_string_printf(condition, "%s IN (SELECT %s FROM %s)", column, referring, child);
        }
        bool is_self =
            g_str_equal(row[CHILD], table->name) && g_str_equal(row[CHILD_SCHEMA], table->schema);
        add_row(answer, (const char *[]){row[CHILD], is_self ? "1" : "0", condition->str, NULL});
    }
    return rows != NULL;
}

static bool list_indexes(DkDb *db, const DkTable *table, GPtrArray *answer, GError **error)
{
    enum {
        INDEX = 5,
        COLUMN = 8
    };
    g_autoptr(GPtrArray) rows = ask(db, INDEXES, table, error);
    for (size_t i = 0; rows && i < rows->len; i++)
        add_row(answer,
                (const char *[]){dk_rows_at(rows, i)[INDEX], dk_rows_at(rows, i)[COLUMN], NULL});
    return rows != NULL;
}

GPtrArray *dk_odbc_catalogue(DkDb *db, const DkTable *table, const char *section, GError **error)
{
    static const struct {
        const char *section;
        bool (*list)(DkDb *db, const DkTable *table, GPtrArray *answer, GError **error);
    } sections[] = {{"table", find_table},
                    {"columns", list_columns},
                    {"references", list_references},
                    {"indexes", list_indexes}};
    g_autoptr(GPtrArray) answer = dk_rows_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (g_str_equal(section, sections[i].section) &&
            !sections[i].list(db, table, answer, error))
            return NULL;
    }
    return g_steal_pointer(&answer);
}

/* The ODBC types that can hold `type`, the best first, and then zero. */
static const int *candidates(const DkType *type)
{
    static const int by_kind[][5] = {
        [DK_INTEGER] = {SQL_BIGINT, SQL_DECIMAL, SQL_NUMERIC, SQL_INTEGER},
        [DK_BOOLEAN] = {SQL_BIT, SQL_SMALLINT},
        [DK_DATE] = {SQL_TYPE_DATE, SQL_TYPE_TIMESTAMP},
        [DK_TIMESTAMP] = {SQL_TYPE_TIMESTAMP},
        [DK_FLOAT] = {SQL_DOUBLE, SQL_FLOAT},
        [DK_TEXT] = {SQL_WVARCHAR, SQL_VARCHAR, SQL_WLONGVARCHAR, SQL_LONGVARCHAR},
        [DK_DECIMAL] = {SQL_DECIMAL, SQL_NUMERIC},
        [DK_BINARY] = {SQL_LONGVARBINARY, SQL_VARBINARY},
    };
    static const int long_text[] = {SQL_WLONGVARCHAR, SQL_LONGVARCHAR, SQL_WVARCHAR, SQL_VARCHAR,
                                    0};
    return type->kind == DK_TEXT && !type->length ? long_text : by_kind[type->kind];
}

char *dk_odbc_spell_type(DkDb *db, const DkType *type, GError **error)
{
    enum {
        NAME,
        CODE,
        SIZE,
        PARAMETERS = 5
    };
    g_autoptr(GPtrArray) rows = ask(db, TYPES, NULL, error);
    for (const int *code = candidates(type); rows && *code; code++) {
        for (size_t i = 0; i < rows->len; i++) {
            char **row = dk_rows_at(rows, i);
            if (number(row[CODE]) != *code)
                continue;
            int64_t most = number(row[SIZE]) > 0 ? number(row[SIZE]) : G_MAXINT;
            if (*code == SQL_DECIMAL || *code == SQL_NUMERIC) {
                int precision = type->kind == DK_INTEGER ? 19 : type->precision;
                bool is_open = type->kind == DK_DECIMAL && (!precision || precision > most);
                precision = (int)MIN(most, is_open ? DK_OPEN_DIGITS : precision);
                return g_strdup_printf("%s(%d,%d)", row[NAME], precision,
                                       is_open ? dk_open_scale(precision) : type->scale);
            }
            if (*row[PARAMETERS] &&
                (*code == SQL_VARCHAR || *code == SQL_WVARCHAR || *code == SQL_VARBINARY))
                return g_strdup_printf("%s(%" PRId64 ")", row[NAME],
                                       type->length ? MIN(most, type->length) : most);
            /* psqlODBC lists only the kind that follows the session's time zone. */
            return g_strdup(g_str_equal(row[NAME], "timestamptz") ? "timestamp" : row[NAME]);
        }
    }
    if (rows)
        dk_fail(error,
                "its ODBC driver lists no type for one of the columns; create the table first");
    return NULL;
}

#include "db/odbc/odbc.h"

#include "row/convert.h"
#include "row/number.h"

static const DkOdbcCode mysql_codes[] = {
    {1040, DK_ERROR_UNREACHABLE},   {1053, DK_ERROR_UNREACHABLE},   {2002, DK_ERROR_UNREACHABLE},
    {2003, DK_ERROR_UNREACHABLE},   {2005, DK_ERROR_UNREACHABLE},   {2006, DK_ERROR_UNREACHABLE},
    {2013, DK_ERROR_UNREACHABLE},   {1062, DK_ERROR_ROW_UNIQUE},    {1586, DK_ERROR_ROW_UNIQUE},
    {1451, DK_ERROR_ROW_REFERENCE}, {1452, DK_ERROR_ROW_REFERENCE}, {1265, DK_ERROR_ROW_VALUE},
    {1366, DK_ERROR_ROW_VALUE},     {1364, DK_ERROR_ROW_CHECK},     {1526, DK_ERROR_ROW_CHECK},
    {1644, DK_ERROR_ROW_CHECK},     {3819, DK_ERROR_ROW_CHECK},     {0},
};

static const DkOdbcCode sqlserver_codes[] = {
    {2601, DK_ERROR_ROW_UNIQUE},   {2627, DK_ERROR_ROW_UNIQUE},
    {547, DK_ERROR_ROW_REFERENCE}, {1946, DK_ERROR_ROW_CHECK},
    {2628, DK_ERROR_ROW_VALUE},    {8114, DK_ERROR_ROW_VALUE},
    {8169, DK_ERROR_ROW_VALUE},    {0},
};

static const DkOdbcCode oracle_codes[] = {
    {1033, DK_ERROR_UNREACHABLE},
    {1034, DK_ERROR_UNREACHABLE},
    {1089, DK_ERROR_UNREACHABLE},
    {3113, DK_ERROR_UNREACHABLE},
    {3114, DK_ERROR_UNREACHABLE},
    {12170, DK_ERROR_UNREACHABLE},
    {12514, DK_ERROR_UNREACHABLE},
    {12541, DK_ERROR_UNREACHABLE},
    {12543, DK_ERROR_UNREACHABLE},
    {12545, DK_ERROR_UNREACHABLE},
    {1, DK_ERROR_ROW_UNIQUE},
    {2291, DK_ERROR_ROW_REFERENCE},
    {2292, DK_ERROR_ROW_REFERENCE},
    {1400, DK_ERROR_ROW_CHECK},
    {1407, DK_ERROR_ROW_CHECK},
    {2290, DK_ERROR_ROW_CHECK},
    {14400, DK_ERROR_ROW_CHECK},
    {1426, DK_ERROR_ROW_VALUE},
    {1438, DK_ERROR_ROW_VALUE},
    {1461, DK_ERROR_ROW_VALUE},
    {1722, DK_ERROR_ROW_VALUE},
    {1841, DK_ERROR_ROW_VALUE},
    {1858, DK_ERROR_ROW_VALUE},
    {12899, DK_ERROR_ROW_VALUE},
    {0},
};

static const DkOdbcCode sqlite_codes[] = {
    {18, DK_ERROR_ROW_VALUE}, {19, DK_ERROR_ROW_CHECK}, {20, DK_ERROR_ROW_VALUE}, {0}};

static void refine_mysql(DkType *type, const char *name)
{
    if (g_str_equal(name, "timestamp"))
        type->kind = DK_INSTANT;
    if (g_str_equal(name, "float"))
        type->single = true;
}

static void refine_sqlserver(DkType *type, const char *name)
{
    if (g_str_equal(name, "datetimeoffset"))
        *type = (DkType){.kind = DK_INSTANT};
    if (g_str_equal(name, "tinyint"))
        *type = dk_type_integer(16);
}

/* A NUMBER without limits is described as a float, or with a precision that it does not have. */
static void refine_oracle(DkType *type, const char *name)
{
    if (strstr(name, "time zone"))
        *type = (DkType){.kind = DK_INSTANT};
    else if (dk_kind_is_number(type->kind) && !g_str_has_prefix(name, "binary"))
        *type = (DkType){.kind = DK_DECIMAL};
}

/* The driver makes up limits for the types that have none, so all limits are dropped. */
static void refine_postgres(DkType *type, const char *name)
{
    static const char *const spellings[][2] = {
        {"int2", "smallint"},
        {"int4", "integer"},
        {"serial", "integer"},
        {"int8", "bigint"},
        {"bigserial", "bigint"},
        {"float4", "real"},
        {"float8", "double precision"},
        {"bool", "boolean"},
        {"varchar", "text"},
        {"char", "bpchar"},
        {"timestamp", "timestamp without time zone"},
        {"timestamptz", "timestamp with time zone"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (g_str_equal(name, spellings[i][0]))
            name = spellings[i][1];
    }
    *type = dk_postgres_dialect.parse_type(name);
    type->dialect = NULL;
}

static void refine_sqlite(DkType *type, const char *name)
{
    *type = dk_sqlite_dialect.parse_type(name);
    /* The driver's names for an expression, which has no type but its values'. */
    if (type->kind == DK_ANY || g_str_equal(name, "varchar") || g_str_equal(name, "double"))
        *type = (DkType){0};
}

static void keep_text(DkValue *value G_GNUC_UNUSED, DkArena *arena G_GNUC_UNUSED)
{
}

/* Reads the literal that SQLite's quote() wrote. */
static void unquote(DkValue *value, DkArena *arena)
{
    char *text = dk_arena_copy(arena, value->text, value->length);
    if (dk_value_is(value, "NULL")) {
        *value = dk_null();
    } else if (*text == '\'') {
        size_t length = 0;
        for (size_t i = 1; i + 1 < value->length; i += 1 + (value->text[i] == '\''))
            text[length++] = value->text[i];
        *value = dk_bytes(DK_TEXT, text, length);
    } else if (*text == 'X') {
        text[0] = '\\';
        text[1] = 'x';
        *value = dk_bytes(DK_TEXT, text, value->length - 1);
        dk_convert_stored(&(DkType){.kind = DK_BINARY}, value, arena);
    } else {
        bool is_whole = dk_decimal_point(text, value->length) == value->length;
        dk_convert_stored(&(DkType){.kind = is_whole ? DK_INTEGER : DK_FLOAT}, value, arena);
    }
}

#define MYSQL_FAMILY                                                                               \
    .settings = (const char *const[]){"CHARSET", "utf8mb4", "NO_CACHE", "1", NULL},                \
    .codes = mysql_codes, .speaks_utf8 = true, .lengths_hold = true, .inlines_values = true,       \
    .buffers_results = true, .most_rows = 999, .refine = refine_mysql

static const DkOdbcVendor vendors[] = {
    {"mariadb", "maria|maodbc", &dk_mariadb_dialect, MYSQL_FAMILY},
    {"mysql", "mysql|myodbc", &dk_mysql_dialect, MYSQL_FAMILY},
    {"sqlserver", "sql server|msodbcsql|freetds|tdsodbc", &dk_sqlserver_dialect,
     .codes = sqlserver_codes, .lengths_hold = true, .most_rows = 250, .most_parameters = 2000,
     .refine = refine_sqlserver},
    {"oracle", "oracle|sqora", &dk_oracle_dialect, .codes = oracle_codes, .lengths_hold = true,
     .most_rows = 100, .most_parameters = 10000, .longest_listed = 1000, .refine = refine_oracle},
    {"postgresql", "postgres|psqlodbc", &dk_postgres_dialect,
     /* Protocol leaves rolling back to dimkit. */
     (const char *const[]){"UseDeclareFetch", "1", "Fetch", "10000", "Protocol", "7.4-0",
                           "LFConversion", "0", "BoolsAsChar", "0", NULL},
     .speaks_utf8 = true, .begins_in_sql = true, .most_rows = 200, .most_parameters = 10000,
     .refine = refine_postgres, .decode = keep_text},
    {"sqlite", "sqlite", &dk_sqlite_dialect,
     (const char *const[]){"StepAPI", "1", "BigInt", "1", "SyncPragma", "FULL", NULL}, sqlite_codes,
     .speaks_utf8 = true, .begins_in_sql = true, .most_rows = 200, .most_parameters = 10000,
     .refine = refine_sqlite, .decode = unquote},
};

const DkOdbcVendor dk_odbc_ansi_vendor = {"ansi", .dialect = &dk_ansi_dialect, .most_rows = 1};

const DkOdbcVendor *dk_odbc_vendor_of(const char *description)
{
    for (size_t i = 0; i < G_N_ELEMENTS(vendors); i++) {
        if (g_regex_match_simple(vendors[i].marks, description, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return &vendors[i];
    }
    return &dk_odbc_ansi_vendor;
}

const DkOdbcVendor *dk_odbc_vendor_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(vendors); i++) {
        if (g_ascii_strcasecmp(vendors[i].name, name) == 0)
            return &vendors[i];
    }
    return g_ascii_strcasecmp(name, dk_odbc_ansi_vendor.name) == 0 ? &dk_odbc_ansi_vendor : NULL;
}

#include "db/types.h"

#include <inttypes.h>

enum {
    LONGEST_NVARCHAR = 4000,
};

/* `native` is what a parameter is cast to. Only datetime2 reads six decimal places. */
static const DkTypeName types[] = {
    {"tinyint", DK_INTEGERS(0, UINT8_MAX)},
    {"smallint", DK_INTEGERS(INT16_MIN, INT16_MAX)},
    {"int|integer", DK_INTEGERS(INT32_MIN, INT32_MAX)},
    {"bigint", DK_INTEGERS(INT64_MIN, INT64_MAX)},
    {"decimal|numeric", {.kind = DK_DECIMAL}},
    {"money", {.kind = DK_DECIMAL, .precision = 19, .has_scale = true, .scale = 4}},
    {"smallmoney", {.kind = DK_DECIMAL, .precision = 10, .has_scale = true, .scale = 4}},
    {"real", {.kind = DK_FLOAT, .single = true, .refuses_nan = true}},
    {"float", {.kind = DK_FLOAT, .refuses_nan = true}},
    {"bit", {.kind = DK_BOOLEAN}},
    {"date", {.kind = DK_DATE, .native = "date"}},
    {"datetime2", {.kind = DK_TIMESTAMP, .native = "datetime2"}},
    {"datetime",
     {.kind = DK_TIMESTAMP,
      .has_scale = true,
      .scale = 3,
      .ticks_per_minute = 18000,
      .native = "datetime2"}},
    {"smalldatetime",
     {.kind = DK_TIMESTAMP, .has_scale = true, .ticks_per_minute = 1, .native = "datetime2"}},
    {"datetimeoffset", {.kind = DK_INSTANT, .native = "datetimeoffset"}},
    {"char|nchar", {.kind = DK_TEXT, .padded = true}},
    {"varchar|nvarchar|text|ntext|sysname", {.kind = DK_TEXT}},
    {"binary", {.kind = DK_BINARY, .padded = true}},
    {"varbinary|image|timestamp", {.kind = DK_BINARY}},
    {"uniqueidentifier", {.kind = DK_UUID, .native = "uniqueidentifier"}},
    {0},
};

static DkType parse_type(const char *declared)
{
    DkType type = dk_type_parse(types, declared);
    /* Decimals of different scales in one list would be rounded to a common one. */
    if (type.kind == DK_DECIMAL)
        type.native = g_intern_string(declared);
    if (type.kind == DK_OTHER)
        type.declared = type.native = g_intern_string(declared);
    return type;
}

static char *type_name(const DkType *type, bool is_key)
{
    switch (type->kind) {
    case DK_INTEGER:
        return g_strdup(dk_type_integer_name(type));
    case DK_BOOLEAN:
        return g_strdup("bit");
    case DK_DATE:
        return g_strdup("date");
    case DK_TIMESTAMP:
        return g_strdup("datetime2(6)");
    case DK_INSTANT:
        return g_strdup("datetimeoffset(6)");
    case DK_FLOAT:
        return g_strdup(type->single ? "real" : "float");
    case DK_DECIMAL:
        return dk_type_decimal_name(type, 38, 38);
    case DK_BINARY:
        return is_key ? g_strdup_printf("varbinary(%" PRId64 ")", type->length)
                      : g_strdup("varbinary(max)");
    case DK_UUID:
        return g_strdup("uniqueidentifier");
    default:
        break;
    }
    if (is_key)
        return g_strdup_printf("nvarchar(%" PRId64 ") COLLATE Latin1_General_100_BIN2",
                               type->length);
    /* Its lengths count UTF-16 units, of which a character may take two. */
    return type->length && type->length * 2 <= LONGEST_NVARCHAR
               ? g_strdup_printf("nvarchar(%" PRId64 ")", type->length * 2)
               : g_strdup("nvarchar(max)");
}

static bool literal(GString *sql, const DkValue *value)
{
    if (value->kind == DK_BINARY) {
        dk_sql_hex(sql, "0x", value, "");
    } else if (value->kind == DK_TEXT) {
        dk_sql_string(sql, "N", value->text, value->length);
    } else if (value->kind == DK_TIMESTAMP || value->kind == DK_INSTANT) {
        g_autofree char *text = dk_value_to_string(value);
        g_string_append_printf(sql, "CAST('%s' AS datetime2)", text);
    } else {
        return false;
    }
    return true;
}

const DkDialect dk_sqlserver_dialect = {
    .name = "sqlserver",
    .quotes = {'[', ']'},
    .longest_name = 128,
    .key_characters = 430, /* a clustered index has 900 bytes */
    .has_nested_comments = true,
    .has_bracket_names = true,
    .replaces_characters = true,
    .batch_separator = "GO",
    .parse_type = parse_type,
    .type_name = type_name,
    .literal = literal,
};

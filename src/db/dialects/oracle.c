#include "db/types.h"

#include <inttypes.h>

enum {
    LONGEST_VARCHAR = 4000,
    LONGEST_RAW = 2000,
};

/* `native` is what a parameter is cast to, which follows the session's formats. */
static const DkTypeName types[] = {
    {"number|decimal|float", {.kind = DK_DECIMAL, .native = "NUMBER"}},
    {"binary_float", {.kind = DK_FLOAT, .single = true, .native = "BINARY_DOUBLE"}},
    {"binary_double", {.kind = DK_FLOAT, .native = "BINARY_DOUBLE"}},
    {"boolean", {.kind = DK_BOOLEAN}},
    {"date", {.kind = DK_TIMESTAMP, .has_scale = true, .native = "DATE"}},
    {"timestamp", {.kind = DK_TIMESTAMP, .native = "TIMESTAMP(9)"}},
    {"timestamp with time zone|timestamp with local time zone",
     {.kind = DK_INSTANT, .native = "TIMESTAMP(9) WITH TIME ZONE"}},
    {"char|nchar", {.kind = DK_TEXT, .padded = true}},
    {"varchar2|nvarchar2|clob|nclob|long", {.kind = DK_TEXT}},
    {"raw|blob|long raw", {.kind = DK_BINARY}},
    {0},
};

static DkType parse_type(const char *declared)
{
    DkType type = dk_type_parse(types, declared);
    type.empty_is_null =
        dk_value_has_text(&(DkValue){.kind = type.kind}) && type.kind != DK_DECIMAL;
    if (type.kind != DK_DECIMAL || !type.has_scale || type.scale != 0 || type.precision > 19)
        return type;
    int64_t most = 0;
    for (int i = 0; i < type.precision; i++)
        most = i < 18 ? most * 10 + 9 : INT64_MAX;
    return (DkType){.kind = type.precision == 1 ? DK_BOOLEAN : DK_INTEGER,
                    .minimum = -most - (most == INT64_MAX),
                    .maximum = most,
                    .native = type.native};
}

static char *type_name(const DkType *type, bool is_key)
{
    switch (type->kind) {
    case DK_INTEGER:
        return g_strdup(type->maximum && type->maximum <= INT32_MAX ? "NUMBER(10)" : "NUMBER(19)");
    case DK_BOOLEAN:
        return g_strdup("NUMBER(1)");
    case DK_DATE:
        return g_strdup("DATE");
    case DK_INSTANT: /* a key cannot have a time zone of its own */
        return g_strdup(is_key ? "TIMESTAMP(6) WITH LOCAL TIME ZONE"
                               : "TIMESTAMP(6) WITH TIME ZONE");
    case DK_TIMESTAMP:
        return g_strdup("TIMESTAMP(6)");
    case DK_FLOAT:
        return g_strdup(type->single ? "BINARY_FLOAT" : "BINARY_DOUBLE");
    case DK_DECIMAL:
        return type->precision > 1 && type->precision <= 38
                   ? g_strdup_printf("NUMBER(%d,%d)", type->precision, type->scale)
                   : g_strdup("NUMBER");
    case DK_BINARY:
        return type->length && type->length <= LONGEST_RAW
                   ? g_strdup_printf("RAW(%" PRId64 ")", type->length)
                   : g_strdup("BLOB");
    case DK_UUID:
        return g_strdup("VARCHAR2(36 CHAR)");
    default:
        /* A CLOB cannot be compared, grouped or sorted, so only text known to be long gets one. */
        return type->length > LONGEST_VARCHAR
                   ? g_strdup("CLOB")
                   : g_strdup_printf("VARCHAR2(%" PRId64 " CHAR)",
                                     type->length ? type->length : LONGEST_VARCHAR);
    }
}

/* Text outside ASCII is escaped, since a statement is converted to the database's character set. */
static void append_escaped(GString *sql, const DkValue *value)
{
    glong count = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(value->text, value->length, NULL, &count, NULL);
    g_string_append(sql, "UNISTR('");
    for (glong i = 0; i < count; i++) {
        if (units[i] < 0x80 && g_ascii_isalnum((char)units[i]))
            g_string_append_c(sql, (char)units[i]);
        else
            g_string_append_printf(sql, "\\%04X", units[i]);
    }
    g_string_append(sql, "')");
}

static bool literal(GString *sql, const DkValue *value)
{
    if (value->kind == DK_BINARY) {
        dk_sql_hex(sql, "HEXTORAW('", value, "')");
    } else if (dk_kind_is_time(value->kind)) {
        g_autofree char *text = dk_value_to_string(value);
        dk_sql_string(sql, value->kind == DK_DATE ? "DATE " : "TIMESTAMP ", text, strlen(text));
    } else if (value->kind == DK_TEXT &&
               g_utf8_strlen(value->text, value->length) < (int64_t)value->length) {
        append_escaped(sql, value);
    } else {
        return false;
    }
    return true;
}

const DkDialect dk_oracle_dialect = {
    .name = "oracle",
    .quotes = {'"', '"'},
    .new_names = DK_NAMES_UPPER,
    .longest_name = 128,
    .key_characters = 1500, /* an index has about 6400 bytes */
    .ddl_commits = true,
    .lacks_row_lists = true,
    .replaces_characters = true,
    .batch_separator = "/",
    .parse_type = parse_type,
    .type_name = type_name,
    .literal = literal,
};

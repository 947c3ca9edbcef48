/* MySQL and MariaDB, which differ here only in the name of their exact collation. */
#include "db/types.h"

#include "row/number.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_VARCHAR = 255, /* longer ones would soon fill the 64 KB that a row may have */
};

static const char name[] = "mysql";

static const DkTypeName types[] = {
    {"tinyint", DK_INTEGERS(INT8_MIN, INT8_MAX)},
    {"tinyint unsigned", DK_INTEGERS(0, UINT8_MAX)},
    {"smallint", DK_INTEGERS(INT16_MIN, INT16_MAX)},
    {"smallint unsigned", DK_INTEGERS(0, UINT16_MAX)},
    {"mediumint", DK_INTEGERS(-0x800000, 0x7fffff)},
    {"mediumint unsigned", DK_INTEGERS(0, 0xffffff)},
    {"int|integer", DK_INTEGERS(INT32_MIN, INT32_MAX)},
    {"int unsigned", DK_INTEGERS(0, UINT32_MAX)},
    {"bigint", DK_INTEGERS(INT64_MIN, INT64_MAX)},
    {"year", DK_INTEGERS(1901, 2155)},
    {"decimal|decimal unsigned", {.kind = DK_DECIMAL}},
    {"float|float unsigned", {.kind = DK_FLOAT, .single = true, .refuses_nan = true}},
    {"double|double unsigned", {.kind = DK_FLOAT, .refuses_nan = true}},
    {"boolean", {.kind = DK_BOOLEAN}},
    {"date", {.kind = DK_DATE}},
    {"datetime", {.kind = DK_TIMESTAMP, .has_scale = true}},
    {"timestamp", {.kind = DK_INSTANT, .has_scale = true}},
    {"char", {.kind = DK_TEXT, .padded = true}},
    {"varchar|tinytext|text|mediumtext|longtext", {.kind = DK_TEXT}},
    {"binary", {.kind = DK_BINARY, .padded = true}},
    {"varbinary|tinyblob|blob|mediumblob|longblob|geometry|point|linestring|polygon|multipoint|"
     "multilinestring|multipolygon|geometrycollection|geomcollection",
     {.kind = DK_BINARY}},
    {"uuid", {.kind = DK_UUID}},
    {0},
};

static DkType unsigned_64_bits(const char *native)
{
    return (DkType){.kind = DK_DECIMAL,
                    .precision = 20,
                    .has_scale = true,
                    .refuses_fraction = true,
                    .native = native};
}

static DkType parse_type(const char *declared)
{
    /* A float with a scale rounds as a decimal does. */
    if (g_regex_match_simple("^(float|double)\\(\\d+,", declared, 0, 0)) {
        g_autofree char *decimal = g_strconcat("decimal", strchr(declared, '('), NULL);
        return dk_type_parse(types, decimal);
    }
    if (g_str_has_prefix(declared, "bigint") && strstr(declared, "unsigned"))
        return unsigned_64_bits(NULL);
    if (g_str_equal(declared, "tinyint(1)") || g_str_equal(declared, "bit(1)"))
        declared = "boolean";
    else if (g_str_has_prefix(declared, "bit("))
        return unsigned_64_bits("bit");
    DkType type = dk_type_parse(types, declared);
    if (type.kind == DK_OTHER) {
        type.declared = g_intern_string(declared);
        type.dialect = strstr(declared, " COLLATE ") ? NULL : name;
    }
    return type;
}

static char *type_name(const DkType *type, bool is_key, const char *collation)
{
    switch (type->kind) {
    case DK_INTEGER:
        return g_strdup(dk_type_integer_name(type));
    case DK_BOOLEAN:
        return g_strdup("boolean");
    case DK_DATE:
        return g_strdup("date");
    case DK_TIMESTAMP:
    case DK_INSTANT: /* TIMESTAMP ends in 2038 */
        return g_strdup("datetime(6)");
    case DK_FLOAT:
        return g_strdup(type->single ? "float" : "double");
    case DK_DECIMAL:
        return dk_type_decimal_name(type, 65, 30);
    case DK_BINARY:
        return is_key ? g_strdup_printf("varbinary(%" PRId64 ")", type->length)
                      : g_strdup("longblob");
    case DK_UUID:
        return g_strdup_printf("char(36) COLLATE %s", collation);
    default:
        break;
    }
    if (type->dialect == name && !is_key)
        return g_strdup(type->declared);
    if (!is_key && (!type->length || type->length > LONGEST_VARCHAR))
        return g_strdup_printf("longtext COLLATE %s", collation);
    return g_strdup_printf("varchar(%" PRId64 ") COLLATE %s", type->length, collation);
}

static char *mariadb_type_name(const DkType *type, bool is_key)
{
    return type_name(type, is_key, "utf8mb4_nopad_bin");
}

static char *mysql_type_name(const DkType *type, bool is_key)
{
    return type_name(type, is_key, "utf8mb4_0900_bin");
}

static bool literal(GString *sql, const DkValue *value)
{
    if (value->kind == DK_FLOAT && isfinite(value->real)) {
        /* Without an exponent it would be a decimal. */
        char text[DK_NUMBER_SIZE];
        size_t length = dk_float_format(value->real, text);
        g_string_append_len(sql, text, (gssize)length);
        g_string_append(sql, memchr(text, 'e', length) ? "" : "e0");
        return true;
    }
    if (value->kind != DK_TEXT && value->kind != DK_OTHER)
        return false;
    g_string_append_c(sql, '\'');
    for (size_t i = 0; i < value->length; i++) {
        char character = value->text[i];
        if (character == '\\' || character == '\0')
            g_string_append_c(sql, '\\');
        if (character == '\'')
            g_string_append_c(sql, '\'');
        g_string_append_c(sql, character ? character : '0');
    }
    g_string_append_c(sql, '\'');
    return true;
}

/* An index has 3072 bytes, and a character takes four. */
#define FAMILY                                                                                     \
    .name = name, .quotes = {'`', '`'}, .new_names = DK_NAMES_LOWER, .longest_name = 64,           \
    .key_characters = 750, .ddl_commits = true, .has_backslash_escapes = true,                     \
    .parse_type = parse_type, .literal = literal

const DkDialect dk_mariadb_dialect = {FAMILY, .type_name = mariadb_type_name};
const DkDialect dk_mysql_dialect = {FAMILY, .type_name = mysql_type_name};

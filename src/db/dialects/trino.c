/* Trino, with the types that Iceberg tables can have. */
#include "db/types.h"

static const DkTypeName types[] = {
    {"tinyint", DK_INTEGERS(INT8_MIN, INT8_MAX)},
    {"smallint", DK_INTEGERS(INT16_MIN, INT16_MAX)},
    {"integer", DK_INTEGERS(INT32_MIN, INT32_MAX)},
    {"bigint", DK_INTEGERS(INT64_MIN, INT64_MAX)},
    {"decimal", {.kind = DK_DECIMAL}},
    {"real", {.kind = DK_FLOAT, .single = true}},
    {"double", {.kind = DK_FLOAT}},
    {"boolean", {.kind = DK_BOOLEAN}},
    {"date", {.kind = DK_DATE}},
    {"timestamp", {.kind = DK_TIMESTAMP}},
    {"timestamp with time zone", {.kind = DK_INSTANT}},
    {"char", {.kind = DK_TEXT, .padded = true}},
    {"varchar|unknown", {.kind = DK_TEXT}},
    {"varbinary", {.kind = DK_BINARY}},
    {"uuid", {.kind = DK_UUID}},
    {0},
};

static DkType parse_type(const char *declared)
{
    DkType type = dk_type_parse(types, declared);
    type.native = g_intern_string(declared);
    if (dk_type_is_open_decimal(&type))
        type.precision = DK_OPEN_DIGITS;
    if (type.kind == DK_OTHER) {
        type.declared = type.native;
        /* Iceberg has none of the others, such as json and interval. */
        if (g_regex_match_simple("^(array|map|row)\\(|^time\\(6\\)$", declared, 0, 0))
            type.dialect = dk_trino_dialect.name;
    }
    return type;
}

static char *type_name(const DkType *type, bool is_key G_GNUC_UNUSED)
{
    static const char *const names[DK_ANY + 1] = {
        [DK_BOOLEAN] = "boolean",        [DK_DATE] = "date",
        [DK_TIMESTAMP] = "timestamp(6)", [DK_INSTANT] = "timestamp(6) with time zone",
        [DK_BINARY] = "varbinary",       [DK_UUID] = "uuid",
    };
    if (type->kind == DK_INTEGER)
        return g_strdup(type->maximum && type->maximum <= INT32_MAX ? "integer" : "bigint");
    if (type->kind == DK_DECIMAL)
        return dk_type_decimal_name(type, DK_OPEN_DIGITS, DK_OPEN_DIGITS);
    if (type->kind == DK_FLOAT)
        return g_strdup(type->single ? "real" : "double");
    if (type->dialect == dk_trino_dialect.name)
        return g_strdup(type->declared);
    return g_strdup(names[type->kind] ? names[type->kind] : "varchar");
}

/* Trino turns text into no other type by itself. */
static bool literal(GString *sql, const DkValue *value)
{
    static const char *const prefixes[DK_ANY + 1] = {
        [DK_DATE] = "DATE ",    [DK_TIMESTAMP] = "TIMESTAMP ", [DK_INSTANT] = "TIMESTAMP ",
        [DK_FLOAT] = "DOUBLE ", [DK_DECIMAL] = "DECIMAL ",     [DK_UUID] = "UUID ",
    };
    if (!prefixes[value->kind])
        return false;
    g_autofree char *text = dk_value_to_string(value);
    bool is_single = value->kind == DK_FLOAT && value->length == sizeof(float);
    g_string_append_printf(sql, "%s'%s%s'", is_single ? "REAL " : prefixes[value->kind], text,
                           value->kind == DK_INSTANT ? " UTC" : "");
    return true;
}

const DkDialect dk_trino_dialect = {
    .name = "trino",
    .quotes = {'"', '"'},
    .new_names = DK_NAMES_LOWER,
    .ddl_commits = true,
    .lacks_keys = true,
    .lacks_row_order = true,
    .prefers_sets = true,
    .has_boolean_literals = true,
    .parse_type = parse_type,
    .type_name = type_name,
    .literal = literal,
};

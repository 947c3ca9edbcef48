#include "db/types.h"

#include <inttypes.h>

static const DkTypeName types[] = {
    {"smallint", DK_INTEGERS(INT16_MIN, INT16_MAX)},
    {"integer", DK_INTEGERS(INT32_MIN, INT32_MAX)},
    {"bigint", DK_INTEGERS(INT64_MIN, INT64_MAX)},
    {"text|character varying|character|bpchar|citext", {.kind = DK_TEXT}},
    {"numeric", {.kind = DK_DECIMAL}},
    {"real", {.kind = DK_FLOAT, .single = true}},
    {"double precision", {.kind = DK_FLOAT}},
    {"boolean", {.kind = DK_BOOLEAN}},
    {"date", {.kind = DK_DATE}},
    {"timestamp without time zone", {.kind = DK_TIMESTAMP}},
    {"timestamp with time zone", {.kind = DK_INSTANT}},
    {"bytea", {.kind = DK_BINARY}},
    {"uuid", {.kind = DK_UUID}},
    {0},
};

/* `declared` is as format_type gives it, after a + where the type is not built in. */
static DkType parse_type(const char *declared)
{
    bool built_in = *declared != '+';
    declared += !built_in;
    g_autofree char *base = NULL;
    int64_t numbers[2] = {0};
    int count = dk_type_split(declared, &base, numbers);
    DkType type = dk_type_named(types, base);
    /* Without a length, a cast to these two would cut the value to one character. */
    g_autoptr(GString) native = g_string_new(base);
    if (g_str_equal(base, "character") || g_str_equal(base, "character[]"))
        g_string_replace(native, "character", "bpchar", 1);
    if (g_str_equal(base, "bit") || g_str_equal(base, "bit[]"))
        g_string_replace(native, "bit", "varbit", 1);
    type.native = g_intern_string(native->str);
    type.padded = g_str_equal(type.native, "bpchar");
    if (type.kind == DK_OTHER) {
        type.declared = g_intern_string(declared);
        type.dialect = built_in ? dk_postgres_dialect.name : NULL;
    } else if (count > 0 && type.kind == DK_TEXT) {
        type.length = numbers[0];
    } else if (count > 0) {
        type.has_scale = true;
        type.precision = type.kind == DK_DECIMAL ? (int)numbers[0] : 0;
        type.scale = (int)numbers[type.kind == DK_DECIMAL];
    }
    return type;
}

static char *type_name(const DkType *type, bool is_key G_GNUC_UNUSED)
{
    static const char *const names[] = {
        [DK_BOOLEAN] = "boolean",
        [DK_DATE] = "date",
        [DK_TIMESTAMP] = "timestamp without time zone",
        [DK_INSTANT] = "timestamp with time zone",
        [DK_DECIMAL] = "numeric",
        [DK_BINARY] = "bytea",
        [DK_UUID] = "uuid",
        [DK_ANY] = "text",
    };
    if (type->kind == DK_INTEGER)
        return g_strdup(dk_type_integer_name(type));
    if (type->kind == DK_FLOAT)
        return g_strdup(type->single ? "real" : "double precision");
    if (type->kind == DK_DECIMAL && type->precision)
        return g_strdup_printf("numeric(%d,%d)", type->precision, type->scale);
    if (type->kind == DK_TEXT && type->length > 0 && type->length <= 10485760)
        return g_strdup_printf("character%s(%" PRId64 ")", type->padded ? "" : " varying",
                               type->length);
    if (type->dialect == dk_postgres_dialect.name)
        return g_strdup(type->declared);
    return g_strdup(names[type->kind] ? names[type->kind] : "text");
}

static bool literal(GString *sql, const DkValue *value)
{
    if (value->kind != DK_BINARY)
        return false;
    dk_sql_hex(sql, "'\\x", value, "'::bytea");
    return true;
}

const DkDialect dk_postgres_dialect = {
    .name = "postgres",
    .quotes = {'"', '"'},
    .new_names = DK_NAMES_LOWER,
    .longest_name = 63,
    .adds_keys_last = true,
    .has_boolean_literals = true,
    .has_dollar_quotes = true,
    .has_nested_comments = true,
    .parse_type = parse_type,
    .type_name = type_name,
    .literal = literal,
};

/* For any database that has no dialect of its own. The ODBC driver describes its columns with these
 * standard names, and finds the database's own for a new column. */
#include "db/types.h"

#include <inttypes.h>

enum {
    USUAL_TEXT = 1000, /* for text of unknown length, since long types cannot be compared */
    LONGEST_VARCHAR = 4000,
    FEWEST_MOST_DIGITS = 15, /* that any database allows a decimal */
};

static const DkTypeName types[] = {
    {"smallint", DK_INTEGERS(INT16_MIN, INT16_MAX)},
    {"integer", DK_INTEGERS(INT32_MIN, INT32_MAX)},
    {"bigint", DK_INTEGERS(INT64_MIN, INT64_MAX)},
    {"decimal", {.kind = DK_DECIMAL}},
    {"real", {.kind = DK_FLOAT, .single = true, .refuses_nan = true}},
    {"double precision", {.kind = DK_FLOAT, .refuses_nan = true}},
    {"boolean", {.kind = DK_BOOLEAN}},
    {"date", {.kind = DK_DATE}},
    {"timestamp", {.kind = DK_TIMESTAMP}},
    {"char", {.kind = DK_TEXT, .padded = true}},
    {"varchar", {.kind = DK_TEXT}},
    {"varbinary", {.kind = DK_BINARY}},
    {"uuid", {.kind = DK_UUID}},
    {0},
};

static DkType parse_type(const char *declared)
{
    DkType type = dk_type_parse(types, declared);
    if (type.precision >= FEWEST_MOST_DIGITS && type.scale == dk_open_scale(type.precision))
        return (DkType){.kind = DK_DECIMAL, .scale = type.scale};
    return type;
}

static char *type_name(const DkType *type, bool is_key G_GNUC_UNUSED)
{
    static const char *const names[DK_ANY + 1] = {
        [DK_INTEGER] = "bigint",      [DK_BOOLEAN] = "boolean",   [DK_DATE] = "date",
        [DK_TIMESTAMP] = "timestamp", [DK_INSTANT] = "timestamp", [DK_FLOAT] = "double precision",
        [DK_BINARY] = "varbinary",    [DK_UUID] = "varchar(36)",
    };
    if (type->kind == DK_DECIMAL)
        return dk_type_decimal_name(type, 38, 38);
    if (names[type->kind] || type->length > LONGEST_VARCHAR)
        return g_strdup(names[type->kind] ? names[type->kind] : "varchar");
    return g_strdup_printf("varchar(%" PRId64 ")", type->length ? type->length : USUAL_TEXT);
}

/* ODBC's escapes, which each driver turns into its database's literals. */
static bool literal(GString *sql, const DkValue *value)
{
    if (value->kind == DK_BOOLEAN) { /* a string suits both a BOOLEAN and a number */
        g_string_append(sql, value->integer ? "'1'" : "'0'");
        return true;
    }
    if (!dk_kind_is_time(value->kind))
        return false;
    g_autofree char *text = dk_value_to_string(value);
    g_string_append_printf(sql, "{%s '%s'}", value->kind == DK_DATE ? "d" : "ts", text);
    return true;
}

const DkDialect dk_ansi_dialect = {
    .name = "odbc",
    .quotes = {'"', '"'},
    .new_names = DK_NAMES_LOWER,
    .key_characters = 250,
    .ddl_commits = true,
    .parse_type = parse_type,
    .type_name = type_name,
    .literal = literal,
};

#include "db/dialect.h"

#include "base/resource.h"

#include <math.h>

static void append_name(const DkDialect *dialect, GString *sql, const char *name)
{
    g_string_append_c(sql, dialect->quotes[0]);
    for (; *name; name++) {
        if (*name == dialect->quotes[1])
            g_string_append_c(sql, *name);
        g_string_append_c(sql, *name);
    }
    g_string_append_c(sql, dialect->quotes[1]);
}

char *dk_sql_quoted(const DkDialect *dialect, const char *name)
{
    GString *sql = g_string_new(NULL);
    append_name(dialect, sql, name);
    return g_string_free(sql, FALSE);
}

char *dk_sql_table_name(const DkDialect *dialect, const char *schema, const char *name)
{
    GString *sql = g_string_new(NULL);
    if (schema && *schema) {
        append_name(dialect, sql, schema);
        g_string_append_c(sql, '.');
    }
    append_name(dialect, sql, name);
    return g_string_free(sql, FALSE);
}

char *dk_sql_new_name(const DkDialect *dialect, const char *name)
{
    if (dialect->new_names == DK_NAMES_AS_GIVEN)
        return g_strdup(name);
    return dialect->new_names == DK_NAMES_LOWER ? g_ascii_strdown(name, -1)
                                                : g_ascii_strup(name, -1);
}

void dk_sql_string(GString *sql, const char *prefix, const char *text, size_t length)
{
    g_string_append(sql, prefix);
    g_string_append_c(sql, '\'');
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\'')
            g_string_append_c(sql, '\'');
        g_string_append_c(sql, text[i]);
    }
    g_string_append_c(sql, '\'');
}

void dk_sql_hex(GString *sql, const char *before, const DkValue *value, const char *after)
{
    g_string_append(sql, before);
    for (size_t i = 0; i < value->length; i++)
        g_string_append_printf(sql, "%02x", (unsigned char)value->text[i]);
    g_string_append(sql, after);
}

void dk_sql_literal(const DkDialect *dialect, GString *sql, const DkValue *value)
{
    if (value->kind == DK_NULL) {
        g_string_append(sql, "NULL");
        return;
    }
    if (dialect->literal && dialect->literal(sql, value))
        return;
    g_auto(DkBuffer) text = {0};
    dk_value_format(value, &text);
    if (value->kind == DK_BOOLEAN && !dialect->has_boolean_literals)
        g_string_append_c(sql, value->integer ? '1' : '0');
    else if (value->kind == DK_BINARY)
        dk_sql_hex(sql, "X'", value, "'");
    else if (value->kind == DK_BOOLEAN ||
             (dk_kind_is_number(value->kind) && (value->kind != DK_FLOAT || isfinite(value->real))))
        g_string_append_len(sql, text.data, (gssize)text.length);
    else
        dk_sql_string(sql, "", text.data, text.length);
}

void dk_sql_columns(GString *sql, const DkSchema *schema, const DkIndexes *indexes)
{
    for (size_t i = 0; i < (indexes ? indexes->count : schema->count); i++) {
        g_string_append(sql, i ? ", " : "");
        g_string_append(sql, schema->columns[indexes ? (size_t)indexes->items[i] : i].sql);
    }
}

char *dk_sql_equals_sql(const DkDialect *dialect, const DkColumn *column, const char *stored,
                        const char *value, bool is_exact)
{
    bool is_padded = column->type.kind == DK_TEXT && column->type.padded &&
                     (is_exact || column->type.empty_is_null) &&
                     dk_sql_has_section(dialect, "equals_padded");
    const char *section = is_exact ? "equals_text" : "equals";
    return dk_sql_section(dialect, is_padded ? "equals_padded" : section, "column", stored, "value",
                          value, NULL);
}

char *dk_sql_equals(const DkDialect *dialect, const DkColumn *column, const DkValue *value)
{
    if (value->kind == DK_NULL ||
        (column->type.empty_is_null && dk_value_has_text(value) && value->length == 0))
        return g_strdup_printf("%s IS NULL", column->sql);
    g_autoptr(GString) literal = g_string_new(NULL);
    dk_sql_literal(dialect, literal, value);
    return dk_sql_equals_sql(dialect, column, column->sql, literal->str, value->kind == DK_TEXT);
}

char *dk_sql_equals_or_null(const DkDialect *dialect, DkKind kind, const char *one,
                            const char *other)
{
    if (kind >= DK_OTHER)
        return g_strdup_printf("%s IS NOT DISTINCT FROM %s", one, other);
    const char *text = kind == DK_UUID ? "00000000-0000-0000-0000-000000000000" : "0";
    DkValue any = kind >= DK_TEXT ? dk_bytes(kind, text, strlen(text)) : dk_whole(kind, 0);
    g_autoptr(GString) literal = g_string_new(NULL);
    dk_sql_literal(dialect, literal, &any);
    return dk_sql_section(dialect, "equals_or_null", "one", one, "other", other, "any",
                          literal->str, NULL);
}

char *dk_sql_compare_time(const DkDialect *dialect, const DkColumn *column, const char *relation,
                          const DkValue *value)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    dk_sql_literal(dialect, literal, value);
    return dk_sql_section(dialect, "compare_time", "column", column->sql, "relation", relation,
                          "value", literal->str, NULL);
}

/* The section's text without its comment lines, or NULL. */
static char *find_section(const char *dialect_name, const char *name)
{
    g_autofree char *path = g_strdup_printf("sql/%s.sql", dialect_name);
    g_autofree char *heading = g_strdup_printf("\n-- name: %s\n", name);
    const char *line = strstr(dk_resource(path), heading);
    if (!line)
        return NULL;
    GString *text = g_string_new(NULL);
    for (line += strlen(heading); *line && !g_str_has_prefix(line, "-- name:");) {
        size_t length = strcspn(line, "\n") + 1;
        if (!g_str_has_prefix(line, "--"))
            g_string_append_len(text, line, (gssize)length);
        line += length;
    }
    return g_strstrip(g_string_free(text, FALSE));
}

static char *section_text(const DkDialect *dialect, const char *name)
{
    g_autofree char *text = find_section(dialect->name, name);
    if (!text)
        text = find_section("ansi", name);
    if (!text)
        text = find_section("sets", name);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

bool dk_sql_has_section(const DkDialect *dialect, const char *name)
{
    g_autofree char *text = section_text(dialect, name);
    return text != NULL;
}

static const char *argument_named(va_list arguments, const char *name, size_t length)
{
    const char *value = NULL;
    va_list rest;
    va_copy(rest, arguments);
    for (const char *key; (key = va_arg(rest, const char *));) {
        const char *candidate = va_arg(rest, const char *);
        if (strlen(key) == length && memcmp(key, name, length) == 0)
            value = candidate;
    }
    va_end(rest);
    return value;
}

char *dk_sql_section_list(const DkDialect *dialect, const char *name, va_list arguments)
{
    g_autofree char *text = section_text(dialect, name);
    if (!text)
        return NULL;
    GString *sql = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at != '{') {
            g_string_append_c(sql, *at);
            continue;
        }
        size_t length = strcspn(at, "}") - 1;
        if (at[1] == '\'') {
            DkValue value = dk_string(argument_named(arguments, at + 2, length - 2));
            dk_sql_literal(dialect, sql, &value);
        } else {
            g_string_append(sql, argument_named(arguments, at + 1, length));
        }
        at += length + 1;
    }
    return g_string_free(sql, FALSE);
}

char *dk_sql_section(const DkDialect *dialect, const char *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    char *sql = dk_sql_section_list(dialect, name, arguments);
    va_end(arguments);
    return sql;
}

DkType dk_type_integer(int bits)
{
    int64_t maximum = (int64_t)((UINT64_C(1) << (bits - 1)) - 1);
    return (DkType){.kind = DK_INTEGER, .minimum = -maximum - 1, .maximum = maximum};
}

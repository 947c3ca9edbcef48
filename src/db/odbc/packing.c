#include "db/odbc/packing.h"

#include "db/types.h"

static const char separator = '\xff';
static const char null_mark = '\xfe';

static const char *section_for(const DkColumn *column)
{
    const char *collation = dk_type_collation(&column->type);
    switch (column->type.kind) {
    case DK_BOOLEAN: /* as part of a locator, it must keep the kind that the driver gives it */
        return column->key_ordinal ? NULL : "packed_number";
    case DK_INTEGER:
    case DK_DECIMAL:
        return g_strcmp0(column->type.native, "bit") == 0 ? "packed_number" : "packed_value";
    case DK_DATE:
    case DK_TIMESTAMP:
    case DK_INSTANT:
        return "packed_value";
    case DK_TEXT:
        return collation && g_str_has_prefix(collation, "utf8") ? "packed_value" : "packed_text";
    default:
        return NULL;
    }
}

char *dk_odbc_pack(const DkDialect *dialect, const DkSchema *columns)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < columns->count; i++) {
        const char *section = section_for(&columns->columns[i]);
        if (!section)
            return NULL;
        g_autofree char *value =
            dk_sql_section(dialect, section, "column", columns->columns[i].sql, NULL);
        g_string_append_printf(list, "%s%s", i ? ", " : "", value);
    }
    return dk_sql_section(dialect, "packed_row", "values", list->str, NULL);
}

bool dk_odbc_unpack(const DkSchema *columns, const DkValue *packed, DkValue *row, DkArena *arena,
                    GError **error)
{
    if (packed->kind == DK_NULL)
        return dk_fail(error, "a row is larger than the server's max_allowed_packet; raise that");
    const char *at = packed->text;
    const char *end = at + packed->length;
    for (size_t i = 0; i < columns->count; i++) {
        const char *next = memchr(at, separator, (size_t)(end - at));
        if ((next == NULL) != (i + 1 == columns->count))
            return dk_fail(error,
                           "a text column holds bytes that its character set does not allow");
        size_t length = (size_t)((next ? next : end) - at);
        row[i] = length == 1 && *at == null_mark
                     ? dk_null()
                     : dk_odbc_read_text(&columns->columns[i].type, at, length, arena);
        at += length + (next != NULL);
    }
    return true;
}

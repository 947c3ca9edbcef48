#include "db/sqlite/connection.h"

#include "row/calendar.h"
#include "row/number.h"

static DkValue stored_decimal(const DkValue *value)
{
    size_t length = dk_decimal_trimmed_length(value->text, value->length);
    int64_t integer;
    if (!dk_decimal_fits_machine(value->text, length))
        return dk_bytes(DK_TEXT, value->text, length);
    if (!memchr(value->text, '.', length) && dk_decimal_to_integer(value->text, length, &integer))
        return dk_integer(integer);
    return dk_float(dk_decimal_to_float(value->text, length));
}

/* The value as one of SQLite's own five kinds. */
static inline DkValue stored_form(const DkValue *value, DkArena *arena)
{
    char *text;
    switch (value->kind) {
    case DK_NULL:
    case DK_INTEGER:
    case DK_FLOAT:
        return *value;
    case DK_BOOLEAN:
        return dk_integer(value->integer);
    case DK_DECIMAL:
        return stored_decimal(value);
    case DK_DATE:
        text = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE);
        return dk_bytes(DK_TEXT, text, dk_date_format(value->integer, text));
    case DK_TIMESTAMP:
    case DK_INSTANT:
        text = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE);
        return dk_bytes(DK_TEXT, text, dk_timestamp_format(value->integer, text));
    default: /* SQLite takes a null pointer for NULL */
        return dk_bytes(value->kind == DK_BINARY ? DK_BINARY : DK_TEXT,
                        value->length ? value->text : "", value->length);
    }
}

void dk_sqlite_bind(sqlite3_stmt *statement, int index, const DkValue *value, DkArena *arena)
{
    DkValue stored = stored_form(value, arena);
    if (stored.kind == DK_TEXT)
        sqlite3_bind_text(statement, index, stored.text, (int)stored.length, SQLITE_STATIC);
    else if (stored.kind == DK_INTEGER)
        sqlite3_bind_int64(statement, index, stored.integer);
    else if (stored.kind == DK_FLOAT)
        sqlite3_bind_double(statement, index, stored.real);
    else if (stored.kind == DK_BINARY)
        sqlite3_bind_blob(statement, index, stored.text, (int)stored.length, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, index);
}

void dk_sqlite_result(sqlite3_context *call, const DkValue *value, DkArena *arena)
{
    DkValue stored = stored_form(value, arena);
    if (stored.kind == DK_TEXT)
        sqlite3_result_text(call, stored.text, (int)stored.length, SQLITE_STATIC);
    else if (stored.kind == DK_INTEGER)
        sqlite3_result_int64(call, stored.integer);
    else if (stored.kind == DK_FLOAT)
        sqlite3_result_double(call, stored.real);
    else if (stored.kind == DK_BINARY)
        sqlite3_result_blob(call, stored.text, (int)stored.length, SQLITE_STATIC);
    else
        sqlite3_result_null(call);
}

DkValue dk_sqlite_value(sqlite3_value *value)
{
    const char *bytes;
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return dk_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return dk_float(sqlite3_value_double(value));
    case SQLITE_TEXT:
        bytes = (const char *)sqlite3_value_text(value);
        return dk_bytes(DK_TEXT, bytes, (size_t)sqlite3_value_bytes(value));
    case SQLITE_BLOB:
        bytes = sqlite3_value_blob(value);
        return dk_bytes(DK_BINARY, bytes ? bytes : "", (size_t)sqlite3_value_bytes(value));
    default:
        return dk_null();
    }
}

void dk_sqlite_match(GString *sql, const DkSchema *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        const DkColumn *column = &columns->columns[i];
        g_string_append_printf(sql, "%s%s %s ?", i ? " AND " : "", column->sql,
                               column->not_null ? "=" : "IS");
    }
}

#include "db/sqlite/connection.h"

#include "row/calendar.h"
#include "row/number.h"

static void bind_text(sqlite3_stmt *statement, int index, const char *text, size_t length)
{
    sqlite3_bind_text(statement, index, length ? text : "", (int)length, SQLITE_STATIC);
}

static void bind_decimal(sqlite3_stmt *statement, int index, const DkValue *value)
{
    size_t length = dk_decimal_trimmed_length(value->text, value->length);
    int64_t integer;
    if (!dk_decimal_fits_machine(value->text, length))
        bind_text(statement, index, value->text, length);
    else if (!memchr(value->text, '.', length) &&
             dk_decimal_to_integer(value->text, length, &integer))
        sqlite3_bind_int64(statement, index, integer);
    else
        sqlite3_bind_double(statement, index, dk_decimal_to_float(value->text, length));
}

void dk_sqlite_bind(sqlite3_stmt *statement, int index, const DkValue *value, DkArena *arena)
{
    char *text;
    switch (value->kind) {
    case DK_NULL:
        sqlite3_bind_null(statement, index);
        break;
    case DK_INTEGER:
    case DK_BOOLEAN:
        sqlite3_bind_int64(statement, index, value->integer);
        break;
    case DK_FLOAT:
        sqlite3_bind_double(statement, index, value->real);
        break;
    case DK_DECIMAL:
        bind_decimal(statement, index, value);
        break;
    case DK_DATE:
        text = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE);
        bind_text(statement, index, text, dk_date_format(value->integer, text));
        break;
    case DK_TIMESTAMP:
    case DK_INSTANT:
        text = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE);
        bind_text(statement, index, text, dk_timestamp_format(value->integer, text));
        break;
    case DK_BINARY:
        sqlite3_bind_blob(statement, index, value->length ? value->text : "", (int)value->length,
                          SQLITE_STATIC);
        break;
    default:
        bind_text(statement, index, value->text, value->length);
    }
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

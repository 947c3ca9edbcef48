/* Values in the forms that PostgreSQL reads and writes: COPY's two formats, and arrays. */
#include "db/postgres/connection.h"

#include "row/calendar.h"

enum {
    LONGEST_BINARY_NUMERIC = 1000,
};

static inline void put_16(DkBuffer *out, int64_t number)
{
    uint16_t bytes = GUINT16_TO_BE((uint16_t)number);
    dk_buffer_append(out, &bytes, sizeof bytes);
}

static inline void put_32(DkBuffer *out, int64_t number)
{
    uint32_t bytes = GUINT32_TO_BE((uint32_t)number);
    dk_buffer_append(out, &bytes, sizeof bytes);
}

/* A field of `size` bytes that holds the low bytes of `number`. */
static inline void put_field(DkBuffer *out, int64_t number, size_t size)
{
    uint64_t bytes = GUINT64_TO_BE((uint64_t)number << (64 - 8 * size));
    put_32(out, (int64_t)size);
    memcpy(dk_buffer_reserve(out, sizeof bytes), &bytes, sizeof bytes);
    out->length += size;
}

/* A numeric is digits of base 10,000, aligned on the point. The server drops outer zeros. */
static void put_numeric(DkBuffer *out, const DkValue *value)
{
    bool negative = value->text[0] == '-';
    const char *digits = value->text + negative;
    long length = (long)value->length - negative;
    const char *point = memchr(digits, '.', (size_t)length);
    long whole = point ? point - digits : length;
    long scale = point ? length - whole - 1 : 0;
    long whole_groups = (whole + 3) / 4;
    long groups = whole_groups + (scale + 3) / 4;
    put_32(out, 8 + 2 * groups);
    put_16(out, groups);
    put_16(out, whole_groups - 1);
    put_16(out, negative ? DK_NUMERIC_NEGATIVE : 0);
    put_16(out, scale);
    for (long group = 0, at = whole - 4 * whole_groups; group < groups; group++) {
        int number = 0;
        at += at == whole;
        for (long end = at + 4; at < end; at++)
            number = number * 10 + (at >= 0 && at < length ? digits[at] - '0' : 0);
        put_16(out, number);
    }
}

static void put_float(DkBuffer *out, const DkType *type, const DkValue *value)
{
    float single = (float)value->real;
    int32_t bits;
    memcpy(&bits, &single, sizeof bits);
    put_field(out, type->single ? bits : value->integer, type->single ? 4 : 8);
}

static void put_uuid(DkBuffer *out, const DkValue *value)
{
    put_32(out, 16);
    for (const char *at = value->text; at < value->text + value->length; at += 2) {
        at += *at == '-';
        dk_buffer_append_byte(
            out, (char)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1])));
    }
}

static size_t integer_size(const DkType *type)
{
    if (type->maximum == INT64_MAX)
        return 8;
    return type->maximum == INT32_MAX ? 4 : 2;
}

static bool is_endless(const DkValue *value)
{
    return value->integer == DK_ENDLESS_FUTURE || value->integer == DK_ENDLESS_PAST;
}

bool dk_postgres_has_binary_form(const DkType *type, const DkValue *value)
{
    if (value->kind != type->kind)
        return value->kind == DK_NULL;
    if (value->kind == DK_INTEGER)
        return value->integer >= type->minimum && value->integer <= type->maximum;
    if (value->kind == DK_DECIMAL)
        return value->length <= LONGEST_BINARY_NUMERIC;
    return value->kind != DK_OTHER && !(dk_kind_is_time(value->kind) && is_endless(value));
}

static inline void put_value(DkBuffer *out, const DkType *type, const DkValue *value)
{
    switch (value->kind) {
    case DK_NULL:
        put_32(out, -1);
        break;
    case DK_INTEGER:
        put_field(out, value->integer, integer_size(type));
        break;
    case DK_BOOLEAN:
        put_field(out, value->integer, 1);
        break;
    case DK_DATE:
        put_field(out, value->integer - DK_DAYS_TO_2000, 4);
        break;
    case DK_TIMESTAMP:
    case DK_INSTANT:
        put_field(out, value->integer - DK_DAYS_TO_2000 * DK_DAY, 8);
        break;
    case DK_FLOAT:
        put_float(out, type, value);
        break;
    case DK_DECIMAL:
        put_numeric(out, value);
        break;
    case DK_UUID:
        put_uuid(out, value);
        break;
    default:
        put_32(out, value->length);
        dk_buffer_append(out, value->text, value->length);
    }
}

void dk_postgres_binary_row(DkBuffer *out, const DkShape *shape, const DkValue *row)
{
    put_16(out, (int64_t)shape->columns.count);
    for (size_t i = 0; i < shape->columns.count; i++) {
        int index = shape->columns.items[i];
        put_value(out, &shape->table->columns.columns[index].type, &row[index]);
    }
}

/* Appends a value's text with a backslash before each byte that `escapes` maps to a letter. */
static void put_escaped(DkBuffer *out, const DkValue *value, const char escapes[256])
{
    if (value->kind != DK_TEXT && value->kind != DK_OTHER) {
        if (value->kind == DK_BINARY)
            dk_buffer_append_byte(out, '\\');
        dk_value_format(value, out);
        return;
    }
    char *place = dk_buffer_reserve(out, (size_t)value->length * 2);
    for (size_t i = 0; i < value->length; i++) {
        char escape = escapes[(unsigned char)value->text[i]];
        if (escape)
            *place++ = '\\';
        *place++ = (char)(escape ? escape : value->text[i]);
    }
    out->length = (size_t)(place - out->data);
}

void dk_postgres_text_row(DkBuffer *out, const DkShape *shape, const DkValue *row)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    for (size_t i = 0; i < shape->columns.count; i++) {
        const DkValue *value = &row[shape->columns.items[i]];
        if (value->kind == DK_NULL)
            dk_buffer_append(out, "\\N", 2);
        else
            put_escaped(out, value, escapes);
        dk_buffer_append_byte(out, i + 1 < shape->columns.count ? '\t' : '\n');
    }
}

void dk_postgres_array(GString *sql, GPtrArray *parameters, const DkType *type, DkValueAt value_at,
                       const void *rows, size_t count, size_t column)
{
    static const char escapes[256] = {['\\'] = '\\', ['"'] = '"'};
    DkBuffer out = {0};
    for (size_t row = 0; row < count; row++) {
        const DkValue *value = value_at(rows, row, column);
        dk_buffer_append_byte(&out, row ? ',' : '{');
        if (value->kind == DK_NULL) {
            dk_buffer_append(&out, "NULL", 4);
            continue;
        }
        dk_buffer_append_byte(&out, '"');
        put_escaped(&out, value, escapes);
        dk_buffer_append_byte(&out, '"');
    }
    dk_buffer_append(&out, "}", 2);
    g_ptr_array_add(parameters, out.data);
    /* An array of arrays would be flattened, so those types travel as text. */
    const char *element = type->declared ? "text" : type->native;
    /* The subquery hides the length from the planner, which would scan a whole table rather than
     * fetch one row in a hundred. */
    g_string_append_printf(sql, "(SELECT $%u::%s[])::%s[]", parameters->len, element, element);
}

static DkValue unescape_field(char *start, const char *end)
{
    static const char letters[256] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t', ['v'] = '\v'};
    if (end - start == 2 && start[0] == '\\' && start[1] == 'N')
        return dk_null();
    char *out = start;
    for (const char *at = start; at < end; at++) {
        bool escaped = *at == '\\' && at + 1 < end;
        at += escaped;
        *out++ = (char)(escaped && letters[(unsigned char)*at] ? letters[(unsigned char)*at] : *at);
    }
    return dk_bytes(DK_TEXT, start, (size_t)(out - start));
}

void dk_postgres_split_line(char *line, size_t length, DkValue *row, size_t width)
{
    char *line_end = line + length - 1;
    const char *backslash = memchr(line, '\\', length);
    for (size_t i = 0; i < width; i++) {
        char *end = memchr(line, '\t', (size_t)(line_end - line));
        end = end ? end : line_end;
        if (backslash && backslash < end) {
            row[i] = unescape_field(line, end);
            backslash = memchr(end, '\\', (size_t)(line_end - end));
        } else {
            row[i] = dk_bytes(DK_TEXT, line, (size_t)(end - line));
        }
        line = MIN(end + 1, line_end);
    }
}

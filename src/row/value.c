#include "row/value.h"

#include "base/text.h"
#include "row/calendar.h"
#include "row/number.h"

#include <math.h>

int64_t dk_whole_number(const DkValue *value)
{
    int64_t number = value->integer;
    bool is_whole = dk_value_has_text(value)
                        ? value->length > 0 &&
                              dk_decimal_point(value->text, value->length) == value->length &&
                              dk_decimal_to_integer(value->text, value->length, &number)
                        : value->kind == DK_INTEGER;
    return is_whole ? number : INT64_MIN;
}

bool dk_value_is_valid(const DkValue *value)
{
    return value->kind != DK_TEXT ||
           dk_text_valid_length(value->text, value->length) == value->length;
}

DkValue dk_value_canonical(DkValue value)
{
    if (value.kind == DK_DECIMAL) {
        value.length = (uint32_t)dk_decimal_trimmed_length(value.text, value.length);
    } else if (value.kind == DK_FLOAT) {
        double real = value.length == sizeof(float) ? (float)value.real : value.real;
        value = dk_float(isnan(real) ? NAN : real + 0.0); /* one NaN, and one zero */
    } else if (value.kind == DK_NULL) {
        value = dk_null();
    }
    return value;
}

bool dk_value_equal(const DkValue *one, const DkValue *other)
{
    if (one->kind != other->kind)
        return false;
    DkValue a = dk_value_canonical(*one);
    DkValue b = dk_value_canonical(*other);
    if (dk_value_has_text(&a))
        return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
    return a.integer == b.integer;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int dk_value_compare(const DkValue *one, const DkValue *other)
{
    if (one->kind != other->kind || one->kind == DK_NULL)
        return ORDER(one->kind, other->kind);
    if (one->kind == DK_FLOAT)
        return ORDER(one->real, other->real);
    if (!dk_value_has_text(one))
        return ORDER(one->integer, other->integer);
    if (one->kind == DK_DECIMAL)
        return dk_decimal_compare(one->text, one->length, other->text, other->length);
    int order = memcmp(one->text, other->text, MIN(one->length, other->length));
    return order ? order : ORDER(one->length, other->length);
}

static void format_binary(const DkValue *value, DkBuffer *out)
{
    static const char digits[] = "0123456789abcdef";
    dk_buffer_append(out, "\\x", 2);
    char *place = dk_buffer_extend(out, (size_t)value->length * 2);
    for (size_t i = 0; i < value->length; i++) {
        *place++ = digits[(unsigned char)value->text[i] >> 4];
        *place++ = digits[value->text[i] & 15];
    }
}

void dk_value_format(const DkValue *value, DkBuffer *out)
{
    switch (value->kind) {
    case DK_NULL:
        break;
    case DK_INTEGER:
        out->length += dk_integer_format(value->integer, dk_buffer_reserve(out, DK_NUMBER_SIZE));
        break;
    case DK_BOOLEAN:
        dk_buffer_append(out, value->integer ? "true" : "false", value->integer ? 4 : 5);
        break;
    case DK_DATE:
        out->length += dk_date_format(value->integer, dk_buffer_reserve(out, DK_TIMESTAMP_SIZE));
        break;
    case DK_TIMESTAMP:
    case DK_INSTANT:
        out->length +=
            dk_timestamp_format(value->integer, dk_buffer_reserve(out, DK_TIMESTAMP_SIZE));
        break;
    case DK_FLOAT:
        out->length += dk_float_format(value->real, dk_buffer_reserve(out, DK_NUMBER_SIZE));
        break;
    case DK_BINARY:
        format_binary(value, out);
        break;
    default:
        dk_buffer_append(out, value->text, value->length);
    }
}

char *dk_value_to_string(const DkValue *value)
{
    if (value->kind == DK_NULL)
        return NULL;
    DkBuffer out = {0};
    dk_value_format(value, &out);
    dk_buffer_append_byte(&out, '\0');
    return out.data;
}

char *dk_value_quote(const DkValue *value)
{
    if (value->kind == DK_NULL)
        return g_strdup("NULL");
    g_auto(DkBuffer) text = {0};
    dk_value_format(value, &text);
    return dk_text_quote(text.length ? text.data : "", text.length);
}

DkValue *dk_row_copy(const DkValue *row, size_t width, DkArena *arena)
{
    DkValue *copy = dk_arena_alloc(arena, width * sizeof *row);
    dk_row_copy_to(copy, row, width, arena);
    return copy;
}

void dk_row_encode(const DkValue *row, size_t width, DkBuffer *out)
{
    for (const DkValue *value = row; value < row + width; value++) {
        dk_buffer_append_byte(out, (char)value->kind);
        if (value->kind >= DK_FLOAT)
            dk_buffer_append(out, &value->length, sizeof value->length);
        if (dk_value_has_text(value))
            dk_buffer_append(out, value->text, value->length);
        else if (value->kind != DK_NULL)
            dk_buffer_append(out, &value->integer, sizeof value->integer);
    }
}

const char *dk_row_decode(const char *bytes, DkValue *row, size_t width)
{
    for (DkValue *value = row; value < row + width; value++) {
        *value = (DkValue){.kind = (DkKind)*bytes++};
        if (value->kind >= DK_FLOAT) {
            memcpy(&value->length, bytes, sizeof value->length);
            bytes += sizeof value->length;
        }
        if (dk_value_has_text(value)) {
            value->text = bytes;
            bytes += value->length;
        } else if (value->kind != DK_NULL) {
            memcpy(&value->integer, bytes, sizeof value->integer);
            bytes += sizeof value->integer;
        }
    }
    return bytes;
}

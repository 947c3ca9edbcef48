#include "row/convert.h"

#include "row/convert_time.h"

#include <limits.h>
#include <math.h>

static DkMisfit read_decimal(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    const DkType *type = &converter->type;
    bool comma = converter->spelling.decimal_comma;
    size_t point = dk_decimal_point(value->text, value->length);
    if (converter->spelling.unsettled &&
        (point == 0 || dk_decimal_could_be_grouped(value->text, value->length, point)))
        return DK_UNSETTLED;
    if (point == value->length ? point > 0 : point > 0 && !comma) {
        value->kind = DK_DECIMAL;
        return DK_FITS;
    }
    DkNumber number;
    if (!dk_number_read(value->text, value->length, comma ? ',' : '.', &number))
        return DK_NOT_A_NUMBER;
    if (number.unit && !converter->declared)
        return DK_HAS_UNIT;
    bool holds_codes = type->kind == DK_INTEGER || (type->has_scale && type->scale == 0);
    if (holds_codes && !converter->declared && (number.zero_padded || number.has_exponent))
        return DK_LOOKS_LIKE_A_CODE;
    *value = dk_bytes(DK_DECIMAL, dk_arena_copy(arena, number.text, number.length), number.length);
    return DK_FITS;
}

/* Any kind of number as a decimal, whatever the column's limits. */
static DkMisfit as_decimal(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    static const DkConverter plain = {.type.kind = DK_DECIMAL};
    char *text;
    switch (value->kind) {
    case DK_DECIMAL:
        return DK_FITS;
    case DK_INTEGER:
    case DK_BOOLEAN:
        text = dk_arena_alloc(arena, DK_NUMBER_SIZE);
        *value = dk_bytes(DK_DECIMAL, text, dk_integer_format(value->integer, text));
        return DK_FITS;
    case DK_FLOAT:
        text = dk_arena_alloc(arena, DK_NUMBER_SIZE);
        *value = dk_bytes(DK_TEXT, text, dk_float_format(value->real, text));
        return read_decimal(&plain, value, arena);
    case DK_TEXT:
    case DK_OTHER:
        return read_decimal(converter, value, arena);
    default:
        return DK_NOT_A_NUMBER;
    }
}

static DkMisfit to_integer(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    int64_t integer = value->integer;
    if (value->kind != DK_INTEGER &&
        !(value->kind == DK_TEXT && dk_integer_read_plain(value->text, value->length, &integer))) {
        DkMisfit misfit = as_decimal(converter, value, arena);
        if (misfit)
            return misfit;
        size_t length = dk_decimal_trimmed_length(value->text, value->length);
        if (memchr(value->text, '.', length))
            return DK_HAS_FRACTION;
        if (!dk_decimal_to_integer(value->text, length, &integer))
            return DK_OUT_OF_RANGE;
    }
    const DkType *type = &converter->type;
    if (type->maximum && (integer < type->minimum || integer > type->maximum))
        return DK_OUT_OF_RANGE;
    *value = dk_integer(integer);
    return DK_FITS;
}

/* The power of ten of a decimal's first digit that is not zero, plus one. */
static long magnitude(const DkValue *value, size_t point)
{
    size_t first = 0;
    while (first < value->length && value->text[first] <= '0')
        first++;
    return first == value->length ? LONG_MIN : (long)point - (long)first + (first > point);
}

static DkMisfit to_decimal(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    const DkType *type = &converter->type;
    if (converter->keeps_nan && value->kind == DK_TEXT)
        return DK_FITS;
    DkMisfit misfit = as_decimal(converter, value, arena);
    if (misfit)
        return misfit;
    if (type->refuses_fraction &&
        memchr(value->text, '.', dk_decimal_trimmed_length(value->text, value->length)))
        return DK_HAS_FRACTION;
    if (type->has_scale) {
        size_t point = dk_decimal_point(value->text, value->length);
        if (type->scale < 0 || value->length > point + 1 + (size_t)type->scale) {
            char *text = dk_arena_alloc(arena, value->length + 2);
            *value = dk_bytes(DK_DECIMAL, text,
                              dk_decimal_round(value->text, value->length, type->scale, text));
            point = dk_decimal_point(value->text, value->length);
        }
        if (type->precision && magnitude(value, point) > type->precision - type->scale)
            return DK_OUT_OF_RANGE;
    } else if (type->precision) { /* it has limits that the user did not choose, so none rounds */
        size_t point = dk_decimal_point(value->text, value->length);
        if (dk_decimal_trimmed_length(value->text, value->length) >
                point + 1 + (size_t)type->scale ||
            magnitude(value, point) > type->precision - type->scale)
            return DK_NOT_EXACT;
    }
    if (type->held_as_float && !dk_decimal_fits_machine(value->text, value->length))
        return DK_NOT_EXACT;
    return DK_FITS;
}

static bool read_special_float(const DkValue *value, double *real)
{
    if (value->kind != DK_TEXT)
        return false;
    if (dk_value_is_word(value, "nan"))
        *real = NAN;
    else if (dk_value_is_word(value, "infinity") || dk_value_is_word(value, "inf"))
        *real = INFINITY;
    else if (dk_value_is_word(value, "-infinity") || dk_value_is_word(value, "-inf"))
        *real = -INFINITY;
    else
        return false;
    return true;
}

static DkMisfit to_float(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    const DkType *type = &converter->type;
    double real = value->real;
    if (value->kind != DK_FLOAT && !read_special_float(value, &real)) {
        DkMisfit misfit = as_decimal(converter, value, arena);
        if (misfit)
            return misfit;
        real = dk_decimal_to_float(value->text, value->length);
        if (isinf(real) || (real == 0 && magnitude(value, value->length) != LONG_MIN))
            return DK_OUT_OF_RANGE;
    }
    if (type->refuses_nan && isnan(real))
        return DK_NOT_A_NUMBER;
    if (type->single && isfinite(real) && real != 0 && (isinf((float)real) || (float)real == 0))
        return DK_OUT_OF_RANGE;
    *value = dk_float(real);
    value->length = type->single ? sizeof(float) : 0;
    return DK_FITS;
}

static DkMisfit to_boolean(DkValue *value)
{
    static const char *const words[] = {"f", "t", "0",  "1",   "false", "true",
                                        "n", "y", "no", "yes", "off",   "on"};
    if (value->kind == DK_BOOLEAN || value->kind == DK_INTEGER) {
        value->kind = DK_BOOLEAN;
        return value->integer == 0 || value->integer == 1 ? DK_FITS : DK_NOT_A_BOOLEAN;
    }
    for (size_t i = 0; dk_value_has_text(value) && i < G_N_ELEMENTS(words); i++) {
        if (dk_value_is_word(value, words[i])) {
            *value = dk_whole(DK_BOOLEAN, (int64_t)(i % 2));
            return DK_FITS;
        }
    }
    return DK_NOT_A_BOOLEAN;
}

static void as_text(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    if (dk_value_has_text(value) && value->kind != DK_BINARY)
        return;
    if (value->kind == DK_INSTANT) {
        DkConverter local = {.type.kind = DK_TIMESTAMP, .target_zone = converter->target_zone};
        dk_convert_time(&local, value);
    }
    size_t room = DK_TIMESTAMP_SIZE + DK_NUMBER_SIZE + (size_t)value->length * 2;
    DkBuffer text = {dk_arena_alloc(arena, room), 0, room}; /* large enough never to grow */
    dk_value_format(value, &text);
    *value = dk_bytes(DK_TEXT, text.data, text.length);
}

static DkMisfit to_word_index(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    as_text(converter, value, arena);
    for (int64_t i = 0; converter->words[i]; i++) {
        if (dk_value_is_word(value, converter->words[i])) {
            *value = dk_integer(i);
            return DK_FITS;
        }
    }
    return DK_NOT_A_WORD;
}

static DkMisfit to_text(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    const DkType *type = &converter->type;
    as_text(converter, value, arena);
    value->kind = type->kind;
    while (type->padded && value->length > 0 && value->text[value->length - 1] == ' ')
        value->length--;
    if (type->length && value->length > type->length &&
        g_utf8_strlen(value->text, value->length) > type->length)
        return DK_TOO_LONG;
    if (type->empty_is_null && value->length == 0)
        *value = dk_null();
    return DK_FITS;
}

/* Packs pairs of hexadecimal digits into `out`, and says whether that is all there was. */
static bool read_hex(const char *text, size_t length, char *out)
{
    for (size_t i = 0; i + 1 < length; i += 2) {
        int high = g_ascii_xdigit_value(text[i]);
        int low = g_ascii_xdigit_value(text[i + 1]);
        if (high < 0 || low < 0)
            return false;
        out[i / 2] = (char)(high << 4 | low);
    }
    return length % 2 == 0;
}

static DkMisfit to_binary(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    if (value->kind != DK_BINARY) {
        as_text(converter, value, arena);
        if (value->length >= 2 && memcmp(value->text, "\\x", 2) == 0) {
            char *bytes = dk_arena_alloc(arena, value->length / 2);
            if (read_hex(value->text + 2, value->length - 2, bytes))
                *value = dk_bytes(DK_BINARY, bytes, value->length / 2 - 1);
        }
        value->kind = DK_BINARY;
    }
    const DkType *type = &converter->type;
    if (type->padded && value->length < type->length) {
        char *bytes = memset(dk_arena_alloc(arena, (size_t)type->length), 0, (size_t)type->length);
        *value =
            dk_bytes(DK_BINARY, memcpy(bytes, value->text, value->length), (size_t)type->length);
    }
    if (type->empty_is_null && value->length == 0)
        *value = dk_null();
    return type->length && value->length > type->length ? DK_TOO_LONG : DK_FITS;
}

static DkMisfit to_uuid(DkValue *value, DkArena *arena)
{
    const size_t size = 36;
    if (!dk_value_has_text(value))
        return DK_NOT_A_UUID;
    char *out = dk_arena_alloc(arena, size);
    size_t length = 0;
    for (size_t i = 0; i < value->length; i++) {
        char character = value->text[i];
        if (character == '-' || character == '{' || character == '}')
            continue;
        if (length == size || !g_ascii_isxdigit(character))
            return DK_NOT_A_UUID;
        if (length == 8 || length == 13 || length == 18 || length == 23)
            out[length++] = '-';
        out[length++] = (char)(character | 0x20);
    }
    *value = dk_bytes(DK_UUID, out, length);
    return length == size ? DK_FITS : DK_NOT_A_UUID;
}

/* A column without a type: numbers become decimals, so that 1, 1.0 and '1' compare equal. */
static DkMisfit to_any(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    if (value->kind == DK_BINARY || (value->kind == DK_FLOAT && isinf(value->real)))
        return DK_FITS;
    if (!dk_kind_is_number(value->kind) && value->kind != DK_BOOLEAN) {
        as_text(converter, value, arena);
        value->kind = DK_TEXT;
        if (!dk_decimal_point(value->text, value->length)) {
            DkNumber number;
            bool would_be_altered =
                converter->type.held_as_float &&
                dk_number_read(value->text, value->length, '.', &number) && !number.unit &&
                (number.zero_padded || number.has_exponent || value->text[0] == '+');
            return would_be_altered ? DK_NOT_EXACT : DK_FITS;
        }
    }
    return to_decimal(converter, value, arena);
}

static DkMisfit to_kind(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    switch (converter->type.kind) {
    case DK_INTEGER:
        return converter->words ? to_word_index(converter, value, arena)
                                : to_integer(converter, value, arena);
    case DK_DECIMAL:
        return to_decimal(converter, value, arena);
    case DK_FLOAT:
        return to_float(converter, value, arena);
    case DK_BOOLEAN:
        return to_boolean(value);
    case DK_DATE:
    case DK_TIMESTAMP:
    case DK_INSTANT:
        return dk_convert_time(converter, value);
    case DK_BINARY:
        return to_binary(converter, value, arena);
    case DK_UUID:
        return to_uuid(value, arena);
    case DK_ANY:
        return to_any(converter, value, arena);
    case DK_NULL:
        return DK_FITS;
    default:
        return to_text(converter, value, arena);
    }
}

DkMisfit dk_convert_slowly(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    DkKind kind = converter->type.kind;
    if (value->kind == DK_TEXT && value->length == 0 &&
        (kind < DK_TEXT || kind == DK_DECIMAL || kind == DK_UUID) && kind != DK_NULL) {
        *value = dk_null();
        return DK_FITS;
    }
    DkValue converted = *value;
    DkMisfit misfit = to_kind(converter, &converted, arena);
    if (!misfit)
        *value = converted;
    return misfit;
}

void dk_convert_stored(const DkType *type, DkValue *value, DkArena *arena)
{
    if (value->kind == DK_NULL || value->kind == DK_BINARY || type->kind == DK_NULL ||
        (value->kind == type->kind && !type->padded && !type->single))
        return;
    static const DkConverter plain[] = {[DK_INTEGER].type.kind = DK_INTEGER,
                                        [DK_DATE].type.kind = DK_DATE,
                                        [DK_TIMESTAMP].type.kind = DK_TIMESTAMP};
    if (value->kind == DK_TEXT && type->kind <= DK_TIMESTAMP &&
        dk_convert_plain_text(&plain[type->kind], value))
        return;
    /* Text in a number column that is not plainly a number has no known decimal mark. */
    if (value->kind == DK_TEXT && dk_kind_is_number(type->kind) && type->kind != DK_FLOAT &&
        !dk_decimal_point(value->text, value->length))
        return;
    DkConverter converter = {
        .type = {.kind = type->kind, .padded = type->padded, .single = type->single}};
    dk_convert_slowly(&converter, value, arena);
}

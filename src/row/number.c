#include "row/number.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Each is exact in a double, so one division by it rounds correctly. */
static const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static inline bool is_digit(char character)
{
    return (unsigned char)(character - '0') < 10;
}

static bool is_zero(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] > '0')
            return false;
    }
    return true;
}

size_t dk_decimal_point(const char *text, size_t length)
{
    size_t first = length > 0 && text[0] == '-';
    size_t point = first;
    while (point < length && is_digit(text[point]))
        point++;
    if (point == first || (text[first] == '0' && point > first + 1))
        return 0;
    if (point < length && (text[point] != '.' || point + 1 == length))
        return 0;
    for (size_t i = point + 1; i < length; i++) {
        if (!is_digit(text[i]))
            return 0;
    }
    return first && is_zero(text, length) ? 0 : point;
}

size_t dk_decimal_trimmed_length(const char *text, size_t length)
{
    if (text[length - 1] != '0' || !memchr(text, '.', length))
        return length;
    while (text[length - 1] == '0')
        length--;
    return length - (text[length - 1] == '.');
}

int dk_decimal_compare(const char *one, size_t one_length, const char *other, size_t other_length)
{
    int sign = one[0] == '-' ? -1 : 1;
    if ((other[0] == '-') != (sign < 0))
        return sign;
    size_t one_point = dk_decimal_point(one, one_length);
    size_t other_point = dk_decimal_point(other, other_length);
    if (one_point != other_point)
        return one_point > other_point ? sign : -sign;
    one_length = dk_decimal_trimmed_length(one, one_length);
    other_length = dk_decimal_trimmed_length(other, other_length);
    int order = memcmp(one, other, MIN(one_length, other_length));
    if (order == 0)
        order = (one_length > other_length) - (one_length < other_length);
    return sign * ((order > 0) - (order < 0));
}

size_t dk_decimal_round(const char *text, size_t length, int scale, char *out)
{
    bool negative = text[0] == '-';
    long point = (long)dk_decimal_point(text, length) - negative + 1;
    /* Work on the magnitude, behind a zero that takes any carry. */
    char *digits = out + 1;
    long end = (long)length - negative + 1;
    digits[0] = '0';
    memcpy(digits + 1, text + negative, (size_t)end - 1);
    long dropped = point + scale + (scale >= 0);
    if (dropped < end) {
        bool carry = dropped > 0 && digits[dropped] >= '5';
        for (long i = dropped - 1; carry; i--) {
            if (digits[i] == '.')
                continue;
            carry = digits[i] == '9';
            digits[i] = (char)(carry ? '0' : digits[i] + 1);
        }
        for (long i = MAX(dropped, 0); i < point; i++)
            digits[i] = '0';
        end = scale > 0 ? dropped : point;
    }
    long start = 0;
    while (start + 1 < point && digits[start] == '0')
        start++;
    size_t size = (size_t)(end - start);
    negative = negative && !is_zero(digits + start, size);
    out[0] = '-';
    memmove(out + negative, digits + start, size);
    return size + negative;
}

bool dk_decimal_to_integer(const char *text, size_t length, int64_t *integer)
{
    bool negative = text[0] == '-';
    if (length - negative > 19)
        return false;
    uint64_t magnitude = 0;
    for (size_t i = negative; i < length; i++)
        magnitude = magnitude * 10 + (uint64_t)(text[i] - '0');
    *integer = (int64_t)(negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + negative;
}

double dk_decimal_to_float(const char *text, size_t length)
{
    if (length > DBL_DIG) {
        g_autofree char *copy = g_strndup(text, length);
        return g_ascii_strtod(copy, NULL);
    }
    int64_t digits = 0;
    size_t scale = 0;
    for (size_t i = text[0] == '-'; i < length; i++) {
        if (text[i] == '.')
            scale = length - i - 1;
        else
            digits = digits * 10 + (text[i] - '0');
    }
    return (double)(text[0] == '-' ? -digits : digits) / powers_of_ten[scale];
}

/* The digits from the first to the last that is not zero. */
static size_t significant_digits(const char *text, size_t length, char *out, size_t room)
{
    size_t count = 0;
    size_t significant = 0;
    for (size_t i = 0; i < length && text[i] != 'e'; i++) {
        if (!is_digit(text[i]) || (count == 0 && text[i] == '0'))
            continue;
        if (count < room)
            out[count] = text[i];
        count++;
        if (text[i] != '0')
            significant = count;
    }
    return significant;
}

bool dk_decimal_fits_machine(const char *text, size_t length)
{
    if (length <= DBL_DIG)
        return true;
    length = dk_decimal_trimmed_length(text, length);
    int64_t integer;
    if (!memchr(text, '.', length))
        return dk_decimal_to_integer(text, length, &integer);
    char wanted[DBL_DECIMAL_DIG];
    char held[DBL_DECIMAL_DIG];
    char formatted[DK_NUMBER_SIZE];
    size_t count = significant_digits(text, length, wanted, sizeof wanted);
    size_t size = dk_float_format(dk_decimal_to_float(text, length), formatted);
    return count == significant_digits(formatted, size, held, sizeof held) &&
           memcmp(wanted, held, count) == 0;
}

/* Writes `integer` divided by ten to the power of `scale`. */
static size_t format_scaled(int64_t integer, size_t scale, char *out)
{
    char reversed[DK_NUMBER_SIZE];
    size_t count = 0;
    size_t length = 0;
    uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    do {
        reversed[count++] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0 || count <= scale);
    if (integer < 0)
        out[length++] = '-';
    while (count > 0) {
        if (count == scale)
            out[length++] = '.';
        out[length++] = reversed[--count];
    }
    return length;
}

size_t dk_integer_format(int64_t integer, char *out)
{
    const int64_t eight_digits = 100000000;
    if (integer < 0 || integer >= eight_digits)
        return format_scaled(integer, 0, out);
    /* Keys are mostly this short. All eight digits are split out at once, one to a byte. */
    uint64_t halves = (uint64_t)integer / 10000 | (uint64_t)integer % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    uint64_t digits = tens | (pairs - tens * 10) << 8;
    size_t zeros = digits ? (size_t)__builtin_ctzll(digits) / 8 : 7;
    uint64_t text = GUINT64_TO_LE((digits | UINT64_C(0x3030303030303030)) >> 8 * zeros);
    memcpy(out, &text, sizeof text);
    return sizeof text - zeros;
}

size_t dk_float_format(double real, char *out)
{
    if (isnan(real))
        return g_strlcpy(out, "NaN", DK_NUMBER_SIZE);
    if (isinf(real))
        return g_strlcpy(out, real < 0 ? "-Infinity" : "Infinity", DK_NUMBER_SIZE);
    /* Amounts have few places, and this finds them many times faster than printf. */
    for (size_t scale = 0; scale < G_N_ELEMENTS(powers_of_ten); scale++) {
        double scaled = real * powers_of_ten[scale];
        if (fabs(scaled) >= powers_of_ten[DBL_DIG])
            break;
        int64_t digits = (int64_t)(scaled + copysign(0.5, scaled));
        if ((double)digits / powers_of_ten[scale] == real)
            return format_scaled(digits, scale, out);
    }
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(out, DK_NUMBER_SIZE, formats[i], real), NULL) == real)
            break;
    }
    return strlen(out);
}

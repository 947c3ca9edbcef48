/* Integers, exact decimals and floats, to and from their plain text.
 * A decimal is text of the form -?(0|[1-9][0-9]*)(\.[0-9]+)?, and never a negative zero. */
#pragma once

#include "base/error.h"

enum {
    DK_NUMBER_SIZE = 32,     /* room for any formatted integer or float */
    DK_DECIMAL_DIGITS = 1000 /* the longest number that is read from another spelling */
};

/* Where the point is in a decimal (its length where it has none), or 0 for any other text. */
size_t dk_decimal_point(const char *text, size_t length);

/* Whether a decimal such as 1.234, with its point at `point`, could be a whole number in groups. */
static inline bool dk_decimal_could_be_grouped(const char *text, size_t length, size_t point)
{
    size_t first = text[0] == '-';
    return length - point == 4 && point - first <= 3 && text[first] != '0';
}

/* Reads the commonest kind of number: up to 18 digits, with no sign and no leading zero. */
static inline bool dk_integer_read_plain(const char *text, size_t length, int64_t *integer)
{
    if (length == 0 || length > 18 || (text[0] == '0' && length > 1))
        return false;
    uint64_t number = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = (unsigned char)(text[i] - '0');
        if (digit > 9)
            return false;
        number = number * 10 + digit;
    }
    *integer = (int64_t)number;
    return true;
}

/* The length without trailing zeros after the point. */
size_t dk_decimal_trimmed_length(const char *text, size_t length);

int dk_decimal_compare(const char *one, size_t one_length, const char *other, size_t other_length);

/* Rounds half away from zero to `scale` places, which may be negative. `out` holds length + 2. */
size_t dk_decimal_round(const char *text, size_t length, int scale, char *out);

/* Reads a decimal that has no point. False where it needs more than 64 bits. */
bool dk_decimal_to_integer(const char *text, size_t length, int64_t *integer);

double dk_decimal_to_float(const char *text, size_t length);

/* Whether a 64-bit integer or a double gives this decimal back exactly. */
bool dk_decimal_fits_machine(const char *text, size_t length);

size_t dk_integer_format(int64_t integer, char *out);

/* The shortest text that reads back as the same double. It may have an exponent. */
size_t dk_float_format(double real, char *out);

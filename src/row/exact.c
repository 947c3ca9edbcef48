#include "row/exact.h"

#include "row/number.h"

enum {
    MOST_PLACES = 76,
    QUOTIENT_DIGITS = 20,
};

__extension__ typedef __int128 Digits;

typedef struct {
    Digits digits;
    int places;
} Exact;

static bool add_place(Exact *number)
{
    return ++number->places <= MOST_PLACES &&
           !__builtin_mul_overflow(number->digits, 10, &number->digits);
}

static bool read_exact(const char *text, size_t length, Exact *number)
{
    length = dk_decimal_trimmed_length(text, length);
    int sign = text[0] == '-' ? -1 : 1;
    *number = (Exact){0};
    for (size_t i = sign < 0; i < length; i++) {
        if (text[i] == '.')
            number->places = (int)(length - i - 1);
        else if (__builtin_mul_overflow(number->digits, 10, &number->digits) ||
                 __builtin_add_overflow(number->digits, sign * (text[i] - '0'), &number->digits))
            return false;
    }
    return number->places <= MOST_PLACES;
}

static size_t write_exact(Exact number, char *out)
{
    char reversed[DK_EXACT_SIZE];
    int count = 0;
    size_t length = 0;
    if (number.digits < 0)
        out[length++] = '-';
    do {
        reversed[count++] = (char)('0' + ABS((int)(number.digits % 10)));
        number.digits /= 10;
    } while (number.digits != 0 || count <= number.places);
    while (count > 0) {
        if (count == number.places)
            out[length++] = '.';
        out[length++] = reversed[--count];
    }
    return dk_decimal_trimmed_length(out, length);
}

static bool align(Exact *one, Exact *other)
{
    while (one->places != other->places) {
        if (!add_place(one->places < other->places ? one : other))
            return false;
    }
    return true;
}

/* Long division, of two numbers with equally many places. */
static bool divide(Digits dividend, Digits divisor, Exact *quotient)
{
    Digits enough = 1;
    for (int i = 1; i < QUOTIENT_DIGITS; i++)
        enough *= 10;
    if (divisor == 0 ||
        (divisor == -1 && __builtin_mul_overflow(dividend, divisor, &quotient->digits)))
        return false;
    *quotient = (Exact){dividend / divisor, 0};
    for (Digits rest = dividend % divisor; rest != 0; rest %= divisor) {
        if (__builtin_mul_overflow(rest, 10, &rest))
            return false;
        if (ABS(quotient->digits) >= enough && quotient->places >= 6) {
            quotient->digits += rest / divisor / 5;
            break;
        }
        if (!add_place(quotient) ||
            __builtin_add_overflow(quotient->digits, rest / divisor, &quotient->digits))
            return false;
    }
    return true;
}

static bool take_remainder(Digits dividend, Digits divisor, Digits *remainder)
{
    *remainder = divisor == 0 || divisor == -1 ? 0 : dividend % divisor;
    return divisor != 0;
}

size_t dk_exact_compute(char operation, const char *one, size_t one_length, const char *other,
                        size_t other_length, char *out)
{
    Exact left;
    Exact right;
    if (!read_exact(one, one_length, &left) || !read_exact(other, other_length, &right) ||
        (operation != '*' && !align(&left, &right)))
        return 0;
    Exact result = {.places = operation == '*' ? left.places + right.places : left.places};
    bool fits;
    if (operation == '+')
        fits = !__builtin_add_overflow(left.digits, right.digits, &result.digits);
    else if (operation == '-')
        fits = !__builtin_sub_overflow(left.digits, right.digits, &result.digits);
    else if (operation == '*')
        fits = !__builtin_mul_overflow(left.digits, right.digits, &result.digits);
    else if (operation == '%')
        fits = take_remainder(left.digits, right.digits, &result.digits);
    else
        fits = divide(left.digits, right.digits, &result);
    return fits && result.places <= MOST_PLACES ? write_exact(result, out) : 0;
}

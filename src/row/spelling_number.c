#include "row/spelling.h"

#include <string.h>

static int ascii_form(gunichar character)
{
    if (character >= 0xFF01 && character <= 0xFF5E)
        return (int)character - 0xFEE0;
    if (character == 0x2212 || character == 0x2013)
        return '-';
    if (character == 0x2019)
        return '\'';
    if (g_unichar_isspace(character))
        return ' ';
    if (character == 0x200E || character == 0x200F)
        return 0; /* direction marks, which Windows puts in dates */
    return g_unichar_isdigit(character) ? '0' + g_unichar_digit_value(character) : -1;
}

bool dk_spelling_fold(const char *text, size_t length, char *out, size_t size)
{
    size_t count = 0;
    if (length >= size)
        return false;
    for (const char *at = text, *end = text + length; at < end;) {
        const char *next = at + 1;
        int ascii = *at == '\t' ? ' ' : (unsigned char)*at;
        if (ascii == 0)
            return false;
        if (ascii >= 0x80) {
            gunichar character = g_utf8_get_char_validated(at, end - at);
            if (!g_unichar_validate(character))
                return false;
            next = g_utf8_next_char(at);
            ascii = ascii_form(character);
        }
        for (; ascii < 0 && at < next; at++)
            out[count++] = *at;
        if (ascii > 0 && (ascii != ' ' || count > 0))
            out[count++] = (char)ascii;
        at = next;
    }
    while (count > 0 && out[count - 1] == ' ')
        count--;
    out[count] = '\0';
    return true;
}

typedef struct {
    char digits[DK_DECIMAL_DIGITS];
    long count;
    long point; /* how many of the digits come before it; an exponent can move it anywhere */
} Digits;

static long take_digits(const char **at, Digits *digits)
{
    long before = digits->count;
    while (g_ascii_isdigit(**at))
        digits->digits[digits->count++] = *(*at)++;
    return digits->count - before;
}

/* Groups have three digits, or two before the last as in India. */
static bool take_whole_part(const char **at, char mark, Digits *digits)
{
    long first = take_digits(at, digits);
    char separator = **at;
    if (first == 0 || !separator || separator == mark || !strchr(",. '", separator))
        return true;
    if (first > 3 || digits->digits[0] == '0')
        return false;
    long inner = 0;
    for (;;) {
        (*at)++;
        long size = take_digits(at, digits);
        if (**at != separator)
            return size == 3;
        if (size != 3 && !(size == 2 && separator == ',' && first <= 2))
            return false;
        if (inner && size != inner)
            return false;
        inner = size;
    }
}

static bool take_exponent(const char **at, Digits *digits)
{
    bool negative = *++*at == '-';
    *at += negative || **at == '+';
    long exponent = 0;
    const char *start = *at;
    for (; g_ascii_isdigit(**at) && *at - start < 3; (*at)++)
        exponent = exponent * 10 + (**at - '0');
    digits->point += negative ? -exponent : exponent;
    return *at > start;
}

static bool write_plain(const Digits *digits, bool negative, DkNumber *number)
{
    long first = 0;
    while (first < digits->count && digits->digits[first] == '0')
        first++;
    bool is_zero = first == digits->count;
    first = is_zero ? digits->point - 1 : MIN(first, digits->point - 1);
    long end = MAX(digits->count, digits->point);
    if (end - first > DK_DECIMAL_DIGITS)
        return false;
    char *out = number->text;
    if (negative && !is_zero)
        *out++ = '-';
    for (long i = first; i < end; i++) {
        if (i == digits->point)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < digits->count ? digits->digits[i] : '0');
    }
    number->length = (size_t)(out - number->text);
    number->has_fraction = digits->point < digits->count;
    return true;
}

static bool is_currency_sign(const char *at)
{
    return *at == '$' ||
           (*at & 0x80 && g_unichar_type(g_utf8_get_char(at)) == G_UNICODE_CURRENCY_SYMBOL);
}

/* Takes a currency sign from before or after the digits, or a percent sign from after them. */
static gunichar take_unit(char *text)
{
    char *start = text + (*text && strchr("+-(", *text));
    char *end = text + strlen(text);
    if (is_currency_sign(start)) {
        end = g_utf8_next_char(start);
        end += *end == ' ';
        gunichar unit = g_utf8_get_char(start);
        memmove(start, end, strlen(end) + 1);
        return unit;
    }
    end -= end > text && end[-1] == ')';
    start = g_utf8_find_prev_char(text, end);
    if (!start || (*start != '%' && !is_currency_sign(start)))
        return 0;
    gunichar unit = g_utf8_get_char(start);
    memmove(start - (start > text && start[-1] == ' '), end, strlen(end) + 1);
    return unit;
}

bool dk_number_read(const char *text, size_t length, char mark, DkNumber *number)
{
    char folded[DK_DECIMAL_DIGITS];
    if (!dk_spelling_fold(text, length, folded, sizeof folded))
        return false;
    number->unit = take_unit(folded);
    const char *at = folded;
    char sign = (char)(*at && strchr("+-(", *at) ? *at++ : 0);
    Digits digits;
    digits.count = 0;
    if (!take_whole_part(&at, mark, &digits))
        return false;
    digits.point = digits.count;
    number->zero_padded = digits.count > 1 && digits.digits[0] == '0';
    if (*at == mark) {
        at++;
        if (take_digits(&at, &digits) == 0)
            return false;
    }
    number->has_exponent = *at == 'e' || *at == 'E';
    if (digits.count == 0 || (number->has_exponent && !take_exponent(&at, &digits)))
        return false;
    bool minus_behind = !sign && g_str_equal(at, "-");
    if (!minus_behind && !g_str_equal(at, sign == '(' ? ")" : ""))
        return false;
    digits.point -= number->unit == '%' ? 2 : 0;
    number->decorated = minus_behind || sign == '+' || sign == '(';
    return write_plain(&digits, minus_behind || sign == '-' || sign == '(', number);
}

/* Numbers and dates as people write them. */
#pragma once

#include "row/calendar.h"
#include "row/number.h"

/* Copies text to `out` with full-width forms, special spaces, minus signs and apostrophes as
 * ASCII, trimmed and NUL-terminated. False where it does not fit. */
bool dk_spelling_fold(const char *text, size_t length, char *out, size_t size);

typedef struct {
    char text[DK_DECIMAL_DIGITS + 4]; /* as a plain decimal */
    size_t length;
    bool has_fraction;
    bool zero_padded;  /* 00123 */
    bool has_exponent; /* 1e5 */
    gunichar unit;     /* a currency sign, or % for a number that was written in hundredths; or 0 */
    bool decorated;    /* +15, (15) or 15-, which may be codes */
} DkNumber;

/* Reads a number whose decimal mark is `mark`: '.' or ','. */
bool dk_number_read(const char *text, size_t length, char mark, DkNumber *number);

typedef enum {
    DK_ORDER_NONE, /* only spellings that cannot be mistaken */
    DK_ORDER_DAY_FIRST,
    DK_ORDER_MONTH_FIRST,
} DkDayOrder;

typedef struct {
    int64_t time; /* microseconds from 1970; in UTC where there is an offset */
    bool has_time;
    bool has_offset;
    bool short_year; /* two digits, so the century is a guess */
    bool rounded;    /* it had digits finer than a microsecond */
} DkMoment;

/* Reads a date or timestamp in any common spelling. */
bool dk_moment_read(const char *text, size_t length, DkDayOrder order, DkMoment *moment);

/* Reads one by a strptime pattern, in English whatever the locale. */
bool dk_moment_read_pattern(const char *text, size_t length, const char *pattern, DkMoment *moment);

/* Fails for a pattern with an unknown directive, or without a year and a month. */
bool dk_pattern_check(const char *pattern, GError **error);

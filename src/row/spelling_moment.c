#include "row/spelling.h"

#include <string.h>

enum {
    LONGEST_MOMENT = 96
};

/* The parts of a date and time, gathered from text that `at` moves through. */
typedef struct {
    const char *at;
    DkCivil civil;
    int hour;
    int minute;
    int second;
    int microsecond;
    int offset;    /* seconds east of UTC */
    char half_day; /* 'a', 'p' or 0 */
    DkMoment moment;
} Parts;

static int take_number(Parts *parts, int most_digits, int *number)
{
    int count = 0;
    for (*number = 0; count < most_digits && g_ascii_isdigit(*parts->at); count++)
        *number = *number * 10 + (*parts->at++ - '0');
    return count;
}

static bool take_word(Parts *parts, const char *word)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(parts->at, word, length) != 0)
        return false;
    parts->at += length;
    return true;
}

static void skip(Parts *parts, const char *characters)
{
    parts->at += strspn(parts->at, characters);
}

/* Takes a name or its first three letters or more, and returns its number from 1, or 0. */
static int take_name(Parts *parts, const char *const *names, int count)
{
    size_t length = 0;
    while (g_ascii_isalpha(parts->at[length]))
        length++;
    for (int i = 0; length >= 3 && i < count; i++) {
        if (g_ascii_strncasecmp(parts->at, names[i], length) == 0) {
            parts->at += length;
            return i + 1;
        }
    }
    return 0;
}

static bool take_month_name(Parts *parts)
{
    parts->civil.month = take_name(parts, dk_month_names, 12);
    return parts->civil.month > 0;
}

static void widen_year(Parts *parts)
{
    parts->civil.year += parts->civil.year < 69 ? 2000 : 1900; /* as POSIX has it */
}

static bool take_last_year(Parts *parts)
{
    int digits = take_number(parts, 4, &parts->civil.year);
    parts->moment.short_year = digits == 2;
    if (digits == 2)
        widen_year(parts);
    return digits == 2 || digits == 4;
}

static bool take_fraction(Parts *parts)
{
    int digits = take_number(parts, 6, &parts->microsecond);
    for (int i = digits; i < 6; i++)
        parts->microsecond *= 10;
    if (*parts->at >= '5' && *parts->at <= '9')
        parts->microsecond++;
    for (; g_ascii_isdigit(*parts->at); parts->at++)
        parts->moment.rounded |= *parts->at != '0';
    return digits > 0;
}

static bool take_half_day(Parts *parts)
{
    if (take_word(parts, "am") || take_word(parts, "a.m."))
        parts->half_day = 'a';
    else if (take_word(parts, "pm") || take_word(parts, "p.m."))
        parts->half_day = 'p';
    return parts->half_day != 0;
}

static bool take_offset(Parts *parts)
{
    parts->moment.has_offset = true;
    bool named = take_word(parts, "Z") || take_word(parts, "UTC") || take_word(parts, "GMT");
    char sign = *parts->at;
    if (sign != '+' && sign != '-')
        return named;
    parts->at++;
    int hours;
    int minutes;
    int seconds = 0;
    if (take_number(parts, 2, &hours) == 0)
        return false;
    take_word(parts, ":");
    if (take_number(parts, 2, &minutes) == 1)
        return false;
    if (take_word(parts, ":"))
        take_number(parts, 2, &seconds);
    parts->offset = (hours * 3600 + minutes * 60 + seconds) * (sign == '-' ? -1 : 1);
    return hours <= 18 && minutes < 60 && seconds < 60;
}

static bool finish(Parts *parts, DkMoment *moment)
{
    if (parts->half_day) {
        if (parts->hour < 1 || parts->hour > 12)
            return false;
        parts->hour = parts->hour % 12 + (parts->half_day == 'p' ? 12 : 0);
    }
    if (*parts->at || !dk_civil_is_valid(parts->civil) || parts->hour > 23 || parts->minute > 59 ||
        parts->second > 59)
        return false;
    int seconds = parts->hour * 3600 + parts->minute * 60 + parts->second - parts->offset;
    *moment = parts->moment;
    moment->time =
        dk_civil_to_days(parts->civil) * DK_DAY + seconds * DK_SECOND + parts->microsecond;
    /* SQL Server's last tick must not round into the year 10000. */
    if (moment->rounded && moment->time == (DK_LAST_DAY + 1) * DK_DAY)
        moment->time--;
    return true;
}

static void skip_day_suffix(Parts *parts)
{
    (void)(take_word(parts, "st") || take_word(parts, "nd") || take_word(parts, "rd") ||
           take_word(parts, "th"));
}

static bool take_separator(Parts *parts, char separator)
{
    if (*parts->at != separator || !separator || !strchr("-/.", separator))
        return false;
    parts->at++;
    if (separator == '.')
        skip(parts, " ");
    return true;
}

/* 2026-03-31, 2026/Mar/31, 2026年3月31日 */
static bool take_after_year(Parts *parts)
{
    DkCivil *civil = &parts->civil;
    if (take_word(parts, "年")) {
        return take_number(parts, 2, &civil->month) && take_word(parts, "月") &&
               take_number(parts, 2, &civil->day) && take_word(parts, "日");
    }
    char separator = *parts->at;
    return take_separator(parts, separator) &&
           (take_number(parts, 2, &civil->month) || take_month_name(parts)) &&
           take_separator(parts, separator) && take_number(parts, 2, &civil->day);
}

/* 31.03.2026, 3/31/2026, 31 Mar 2026, 31st March, 2026 */
static bool take_after_small_number(Parts *parts, int first, int digits, DkDayOrder order)
{
    const char *start = parts->at;
    skip_day_suffix(parts);
    skip(parts, " -./");
    if (take_month_name(parts)) {
        parts->civil.day = first;
        skip(parts, " -./,");
        return take_last_year(parts);
    }
    parts->at = start;
    char separator = *start;
    int second = 0;
    if (order == DK_ORDER_NONE || !take_separator(parts, separator))
        return false;
    digits += take_number(parts, 2, &second);
    parts->civil.day = order == DK_ORDER_DAY_FIRST ? first : second;
    parts->civil.month = order == DK_ORDER_DAY_FIRST ? second : first;
    if (!take_separator(parts, separator) || !take_last_year(parts))
        return false;
    return !parts->moment.short_year || separator == '/' || digits == 4; /* 1.2.10 is a version */
}

static bool take_date(Parts *parts, DkDayOrder order)
{
    if (take_name(parts, dk_weekday_names, 7))
        skip(parts, " ,.");
    if (take_month_name(parts)) {
        skip(parts, " -./");
        take_number(parts, 2, &parts->civil.day);
        skip_day_suffix(parts);
        const char *after_day = parts->at;
        skip(parts, " -./,");
        return parts->at > after_day && take_last_year(parts);
    }
    int first;
    int digits = take_number(parts, 8, &first);
    if (digits == 8) {
        parts->civil = (DkCivil){first / 10000, first / 100 % 100, first % 100};
        return true;
    }
    if (digits == 4) {
        parts->civil.year = first;
        return take_after_year(parts);
    }
    return (digits == 1 || digits == 2) && take_after_small_number(parts, first, digits, order);
}

static bool take_time(Parts *parts)
{
    const char *start = parts->at;
    skip(parts, " ,T");
    parts->moment.has_time = true;
    if (parts->at == start || !take_number(parts, 2, &parts->hour))
        return false;
    bool colons = take_word(parts, ":");
    if ((!colons && *start != 'T') || take_number(parts, 2, &parts->minute) != 2)
        return false;
    if (colons ? take_word(parts, ":") : g_ascii_isdigit(*parts->at)) {
        if (take_number(parts, 2, &parts->second) != 2)
            return false;
        if ((take_word(parts, ".") || take_word(parts, ",")) && !take_fraction(parts))
            return false;
    }
    skip(parts, " ");
    if (*parts->at && take_half_day(parts))
        skip(parts, " ");
    return !*parts->at || take_offset(parts);
}

bool dk_moment_read(const char *text, size_t length, DkDayOrder order, DkMoment *moment)
{
    *moment = (DkMoment){.has_time = length > DK_DATE_LENGTH};
    if (dk_timestamp_read_plain(text, length, &moment->time))
        return true;
    char folded[LONGEST_MOMENT];
    Parts parts = {.at = folded};
    return dk_spelling_fold(text, length, folded, sizeof folded) && take_date(&parts, order) &&
           (!*parts.at || take_time(&parts)) && finish(&parts, moment);
}

static bool take_directive(Parts *parts, char directive, int *day_of_year)
{
    parts->moment.has_time |= strchr("HIMSf", directive) != NULL;
    switch (directive) {
    case 'Y':
        return take_number(parts, 4, &parts->civil.year) == 4;
    case 'y': {
        int digits = take_number(parts, 2, &parts->civil.year);
        widen_year(parts);
        return digits == 2;
    }
    case 'm':
        return take_number(parts, 2, &parts->civil.month);
    case 'd':
    case 'e':
        return take_number(parts, 2, &parts->civil.day);
    case 'j':
        return take_number(parts, 3, day_of_year) && *day_of_year > 0;
    case 'b':
    case 'B':
    case 'h':
        return take_month_name(parts);
    case 'a':
    case 'A':
        return take_name(parts, dk_weekday_names, 7);
    case 'H':
    case 'I':
        return take_number(parts, 2, &parts->hour);
    case 'M':
        return take_number(parts, 2, &parts->minute);
    case 'S':
        return take_number(parts, 2, &parts->second);
    case 'f':
        return take_fraction(parts);
    case 'p':
        return take_half_day(parts);
    case 'z':
    case 'Z':
        return take_offset(parts);
    default:
        return take_word(parts, "%");
    }
}

/* The pattern that a shorthand such as %F stands for, or NULL. */
static const char *shorthand(char directive)
{
    static const char *const patterns[] = {"%Y-%m-%d", "%m/%d/%y", "%H:%M:%S", "%H:%M"};
    static const char letters[] = "FDTR";
    const char *found = strchr(letters, directive);
    return found ? patterns[found - letters] : NULL;
}

static bool take_pattern(Parts *parts, const char *pattern, int *day_of_year)
{
    for (; *pattern; pattern++) {
        if (*pattern == ' ') {
            skip(parts, " ");
        } else if (*pattern != '%') {
            if (*parts->at != *pattern)
                return false;
            parts->at++;
        } else {
            pattern += pattern[1] == '-' ? 2 : 1;
            const char *longer = shorthand(*pattern);
            if (longer ? !take_pattern(parts, longer, day_of_year)
                       : !take_directive(parts, *pattern, day_of_year))
                return false;
        }
    }
    return true;
}

bool dk_moment_read_pattern(const char *text, size_t length, const char *pattern, DkMoment *moment)
{
    char folded[LONGEST_MOMENT];
    Parts parts = {.at = folded, .civil = {.month = 1, .day = 1}};
    int day_of_year = 0;
    if (!dk_spelling_fold(text, length, folded, sizeof folded) ||
        !take_pattern(&parts, pattern, &day_of_year))
        return false;
    /* A pattern for the date alone also serves the file's timestamps. */
    if (*parts.at && (parts.moment.has_time || !take_time(&parts)))
        return false;
    if (day_of_year > 0) {
        int year = parts.civil.year;
        parts.civil = dk_civil_from_days(dk_civil_to_days((DkCivil){year, 1, 1}) + day_of_year - 1);
        if (parts.civil.year != year)
            return false;
    }
    return finish(&parts, moment);
}

bool dk_pattern_check(const char *pattern, GError **error)
{
    bool has_year = false;
    bool has_month = false;
    for (const char *at = strchr(pattern, '%'); at; at = strchr(at + 1, '%')) {
        at += at[1] == '-' ? 2 : 1;
        if (!*at || !strchr("YymdejbBhaAHIMSfpzZFDTR%", *at))
            return dk_usage(error, "\"%s\" has the unknown directive %%%.1s", pattern, at);
        has_year |= strchr("YyFD", *at) != NULL;
        has_month |= strchr("mjbBhFD", *at) != NULL;
    }
    return (has_year && has_month) ||
           dk_usage(error, "\"%s\" lacks a year or a month; write it like %%d/%%m/%%Y", pattern);
}

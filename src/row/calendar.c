#include "row/calendar.h"

#include "row/value.h"

const char *const dk_month_names[12] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
const char *const dk_weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                         "Friday", "Saturday", "Sunday"};

/* The arithmetic counts years from March, so that the leap day comes last. */
enum {
    DAYS_IN_400_YEARS = 146097,
    DAYS_IN_4_YEARS = 1461,
    DAYS_IN_5_MONTHS = 153,
    MARCH_OF_YEAR_0 = -719468,
};

static int month_length(int year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] +
           (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

bool dk_civil_is_valid(DkCivil civil)
{
    return civil.year >= 1 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12 &&
           civil.day >= 1 && civil.day <= month_length(civil.year, civil.month);
}

static inline int64_t days_of(unsigned year, unsigned month, unsigned day)
{
    static const unsigned days_from_march[] = {0,   306, 337, 0,   31,  61, 92,
                                               122, 153, 184, 214, 245, 275};
    year -= month <= 2;
    unsigned century = year / 100;
    return MARCH_OF_YEAR_0 +
           (int64_t)(year * DAYS_IN_4_YEARS / 4 - century + century / 4 + days_from_march[month] +
                     day) -
           1;
}

int64_t dk_civil_to_days(DkCivil civil)
{
    return days_of((unsigned)civil.year, (unsigned)civil.month, (unsigned)civil.day);
}

DkCivil dk_civil_from_days(int64_t days)
{
    uint32_t quarter_days = (uint32_t)(days - MARCH_OF_YEAR_0) * 4 + 3;
    uint32_t century = quarter_days / DAYS_IN_400_YEARS;
    uint32_t in_century = quarter_days % DAYS_IN_400_YEARS | 3;
    uint32_t day_of_year = in_century % DAYS_IN_4_YEARS / 4;
    uint32_t month = (5 * day_of_year + 2) / DAYS_IN_5_MONTHS;
    return (DkCivil){(int)(century * 100 + in_century / DAYS_IN_4_YEARS + (month >= 10)),
                     (int)((month + 2) % 12 + 1),
                     (int)(day_of_year - (DAYS_IN_5_MONTHS * month + 2) / 5 + 1)};
}

DkCivil dk_civil_add_months(DkCivil civil, int months)
{
    int count = civil.year * 12 + civil.month - 1 + months;
    int year = count / 12;
    int month = count % 12 + 1;
    return (DkCivil){year, month, MIN(civil.day, month_length(year, month))};
}

int dk_weekday(int64_t days)
{
    return (int)(((days + 3) % 7 + 7) % 7);
}

static char *put_pair(char *out, int number, char after)
{
    out[0] = (char)('0' + number / 10);
    out[1] = (char)('0' + number % 10);
    out[2] = after;
    return out + 3;
}

static size_t format_endless(int64_t time, char *out)
{
    return g_strlcpy(out, time < 0 ? "-infinity" : "infinity", DK_TIMESTAMP_SIZE);
}

size_t dk_date_format(int64_t days, char *out)
{
    if (days == DK_ENDLESS_FUTURE || days == DK_ENDLESS_PAST)
        return format_endless(days, out);
    DkCivil civil = dk_civil_from_days(days);
    put_pair(out, civil.year / 100, 0);
    put_pair(put_pair(put_pair(out + 2, civil.year % 100, '-'), civil.month, '-'), civil.day, ' ');
    return 10;
}

size_t dk_timestamp_format(int64_t microseconds, char *out)
{
    if (microseconds == DK_ENDLESS_FUTURE || microseconds == DK_ENDLESS_PAST)
        return format_endless(microseconds, out);
    int64_t days = dk_floor_divide(microseconds, DK_DAY);
    int second = (int)((microseconds - days * DK_DAY) / DK_SECOND);
    int fraction = (int)((microseconds - days * DK_DAY) % DK_SECOND);
    dk_date_format(days, out);
    put_pair(put_pair(put_pair(out + 11, second / 3600, ':'), second / 60 % 60, ':'), second % 60,
             '.');
    if (fraction == 0)
        return 19;
    put_pair(out + 20, fraction / 10000, 0);
    put_pair(out + 22, fraction / 100 % 100, 0);
    put_pair(out + 24, fraction % 100, 0);
    return 26;
}

/* Checks eight characters against `pattern`, in which 0 is any digit. Byte i of the result is the
 * number that the characters i and i + 1 make. */
static inline bool read_pairs(const char *text, const char pattern[8], uint64_t *pairs)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word;
    uint64_t zeros;
    memcpy(&word, text, sizeof word);
    memcpy(&zeros, pattern, sizeof zeros);
    uint64_t digits = GUINT64_FROM_LE(word ^ zeros);
    uint64_t is_mark =
        GUINT64_FROM_LE((((zeros ^ ones * '0') + ones * 0x7F) & ones * 0x80) >> 7) * 0xFF;
    *pairs = digits * 10 + (digits >> 8);
    return !(((digits + ones * 0x76) | digits) & ones * 0x80) && !(digits & is_mark);
}

bool dk_timestamp_read_plain(const char *text, size_t length, int64_t *microseconds)
{
    uint64_t head;
    uint64_t tail;
    uint64_t clock = 0;
    if ((length != DK_DATE_LENGTH && length != 19) || !read_pairs(text, "0000-00-", &head) ||
        !read_pairs(text + 2, "00-00-00", &tail) ||
        (length == 19 &&
         ((text[10] != ' ' && text[10] != 'T') || !read_pairs(text + 11, "00:00:00", &clock))))
        return false;
    unsigned year = (uint8_t)head * 100U + (uint8_t)tail;
    unsigned month = (uint8_t)(tail >> 24);
    unsigned day = (uint8_t)(tail >> 48);
    unsigned hour = (uint8_t)clock;
    unsigned minute = (uint8_t)(clock >> 24);
    unsigned second = (uint8_t)(clock >> 48);
    if (year == 0 || month - 1 >= 12 || hour > 23 || minute > 59 || second > 59 ||
        (day - 1 >= 28 && !dk_civil_is_valid((DkCivil){(int)year, (int)month, (int)day})))
        return false;
    *microseconds =
        days_of(year, month, day) * DK_DAY + (hour * 3600 + minute * 60 + second) * DK_SECOND;
    return true;
}

static int64_t offset_at(DkZone *zone, int64_t instant)
{
    return zone ? dk_zone_offset(zone, dk_floor_divide(instant, DK_SECOND)) * DK_SECOND : 0;
}

int64_t dk_zone_from_utc(DkZone *zone, int64_t instant)
{
    return instant + offset_at(zone, instant);
}

bool dk_zone_to_utc(DkZone *zone, int64_t local, int64_t *instant)
{
    /* The offset of the day before comes first: in a repeated hour it gives the first pass. */
    for (int64_t shift = -DK_DAY; shift <= DK_DAY; shift += DK_DAY) {
        *instant = local - offset_at(zone, local + shift);
        if (dk_zone_from_utc(zone, *instant) == local)
            return true;
    }
    return false;
}

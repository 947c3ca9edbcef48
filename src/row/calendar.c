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

int dk_month_length(int year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] +
           (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

bool dk_civil_is_valid(DkCivil civil)
{
    return civil.year >= 1 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12 &&
           civil.day >= 1 && civil.day <= dk_month_length(civil.year, civil.month);
}

int64_t dk_civil_to_days(DkCivil civil)
{
    int year = civil.year - (civil.month <= 2);
    int month = (civil.month + 9) % 12;
    return MARCH_OF_YEAR_0 + year * 365 + year / 4 - year / 100 + year / 400 +
           (DAYS_IN_5_MONTHS * month + 2) / 5 + civil.day - 1;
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
    return (DkCivil){year, month, MIN(civil.day, dk_month_length(year, month))};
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

static int64_t offset_at(GTimeZone *zone, int64_t instant)
{
    if (!zone)
        return 0;
    int interval =
        g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, dk_floor_divide(instant, DK_SECOND));
    return g_time_zone_get_offset(zone, interval) * DK_SECOND;
}

int64_t dk_zone_from_utc(GTimeZone *zone, int64_t instant)
{
    return instant + offset_at(zone, instant);
}

bool dk_zone_to_utc(GTimeZone *zone, int64_t local, int64_t *instant)
{
    /* The offset of the day before comes first: in a repeated hour it gives the first pass. */
    for (int64_t shift = -DK_DAY; shift <= DK_DAY; shift += DK_DAY) {
        *instant = local - offset_at(zone, local + shift);
        if (dk_zone_from_utc(zone, *instant) == local)
            return true;
    }
    return false;
}

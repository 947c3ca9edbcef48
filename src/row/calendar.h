/* The proleptic Gregorian calendar, for the years 1 to 9999. Days count from 1970-01-01. */
#pragma once

#include "base/platform_zone.h"

#define DK_SECOND INT64_C(1000000)
#define DK_DAY (86400 * DK_SECOND)

enum {
    DK_FIRST_DAY = -719162, /* 0001-01-01 */
    DK_LAST_DAY = 2932896,  /* 9999-12-31 */
    DK_DATE_LENGTH = 10,
    DK_TIMESTAMP_SIZE = 32, /* room for any formatted date or timestamp */
};

typedef struct {
    int year;
    int month;
    int day;
} DkCivil;

/* In English: January first, and Monday first. */
extern const char *const dk_month_names[12];
extern const char *const dk_weekday_names[7];

bool dk_civil_is_valid(DkCivil civil);
int64_t dk_civil_to_days(DkCivil civil);
DkCivil dk_civil_from_days(int64_t days);

/* A day that the month lacks becomes its last. */
DkCivil dk_civil_add_months(DkCivil civil, int months);

/* Such as 20260331. */
static inline int64_t dk_day_id(DkCivil civil)
{
    return civil.year * 10000 + civil.month * 100 + civil.day;
}

/* Monday is 0. */
int dk_weekday(int64_t days);

static inline int64_t dk_floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

/* These write YYYY-MM-DD and YYYY-MM-DD HH:MM:SS[.ffffff], and return the length. */
size_t dk_date_format(int64_t days, char *out);
size_t dk_timestamp_format(int64_t microseconds, char *out);

/* Reads those two forms, without a fraction. They are what machines write, so this is quick. */
bool dk_timestamp_read_plain(const char *text, size_t length, int64_t *microseconds);

/* What the clocks of `zone` show at a UTC instant. NULL is UTC. */
int64_t dk_zone_from_utc(DkZone *zone, int64_t instant);

/* The instant at which they first show `local`. False for a time that they skip. */
bool dk_zone_to_utc(DkZone *zone, int64_t local, int64_t *instant);

/* The rows of a date dimension and of its roll-ups. */
#pragma once

#include "steps/calendar/columns.h"
#include "steps/calendar/names.h"
#include "steps/calendar/workdays.h"

/* All that a day's values depend on. The range of the table is no part of it. */
typedef struct {
    DkCalendarRules rules;
    DkDateNames names;
    DkWorkdays workdays;
    int64_t today;
} DkCalendar;

void dk_calendar_clear(DkCalendar *calendar);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkCalendar, dk_calendar_clear)

/* Among days, the row whose key is 0. */
#define DK_UNKNOWN_DAY INT64_MIN

/* One day's value in one column. */
DkValue dk_calendar_value(const DkCalendar *calendar, const DkOffer *column, int64_t day,
                          DkArena *arena);

/* A source with one row for each of `days`, which are int64_t, and with the `chosen` of
 * dk_date_columns. All three must outlast it, and the caller adds its columns. */
DkSource *dk_days_source(const DkCalendar *calendar, const DkIndexes *chosen, const DkBuffer *days);

/* From the options of `date` to its calendar. */
#pragma once

#include "steps/calendar/days.h"

extern const DkOptionGroup dk_week_options;
extern const DkOptionGroup dk_fiscal_options;
extern const DkOptionGroup dk_holiday_options;

/* Fails where they do not go together, or the holidays do not cover `first` to `last`. */
bool dk_calendar_check(const DkOptions *options, int64_t first, int64_t last, GError **error);

/* Makes the calendar, which starts zeroed, ready for the days from `first` to `last`. */
bool dk_calendar_open(DkCalendar *calendar, DkStep *step, int64_t first, int64_t last,
                      GError **error);

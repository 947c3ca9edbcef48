/* A table with a row for each week, month or other span of a date dimension's days. */
#pragma once

#include "steps/calendar/days.h"

/* The key, and the columns that are the same all through a span. Relative ones come only where the
 * date dimension has them, in `of_days`. */
void dk_rollup_choose(const DkOptions *options, const DkCalendarRules *rules, DkGrain grain,
                      const DkIndexes *of_days, DkIndexes *chosen);

/* One of `days`, which are int64_t and in order, for each span that has any. */
void dk_rollup_pick_days(const DkCalendarRules *rules, DkGrain grain, const DkBuffer *days,
                         DkBuffer *picked);

/* Deletes the rows that other rules left among and beside those of `picked`, such as a week 53
 * that no longer exists. Keys far from them are the user's stand-ins, and stay. */
bool dk_rollup_prune(DkTarget *target, const DkCalendarRules *rules, DkGrain grain,
                     const DkBuffer *picked, GError **error);

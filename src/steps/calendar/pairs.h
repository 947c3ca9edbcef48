/* The rows of a transformation table: each day, paired with a run of days up to itself. */
#pragma once

#include "row/source.h"

/* The rows of a calendar in day order, with the day first. */
typedef struct {
    DkValue *const *rows;
    size_t count;
} DkCalendarRows;

/* These give, for each day, the first that it is paired with; or the next day, for none. */

/* The first of its period, which is in the column `period`. */
size_t *dk_starts_of_periods(const DkCalendarRows *calendar, size_t period);

/* The first of the `length` days that end with it. It counts rows without `by_date`, and
 * where the keys are no dates. */
size_t *dk_starts_of_windows(const DkCalendarRows *calendar, int64_t length, bool by_date);

/* Takes over `starts`. The rows must outlast the source, whose two columns the caller adds. */
DkSource *dk_pairs_source(const char *name, const DkCalendarRows *calendar, size_t *starts,
                          int64_t *pair_count);

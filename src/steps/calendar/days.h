/* The rows of a date dimension. */
#pragma once

#include "row/source.h"

typedef struct {
    int week_start; /* Monday is 0 */
} DkCalendarRules;

/* A source with one row for each of `days`, which are int64_t, and which it takes over. */
DkSource *dk_days_source(const DkCalendarRules *rules, DkBuffer *days);

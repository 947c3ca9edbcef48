/* The weeks, months, quarters and years of a calendar. Each grain's spans tile time. */
#pragma once

#include "row/calendar.h"

typedef enum {
    DK_GRAIN_DAY,
    DK_GRAIN_WEEK,
    DK_GRAIN_MONTH,
    DK_GRAIN_QUARTER,
    DK_GRAIN_HALF,
    DK_GRAIN_YEAR,
    DK_GRAIN_FISCAL_WEEK,
    DK_GRAIN_FISCAL_PERIOD,
    DK_GRAIN_FISCAL_QUARTER,
    DK_GRAIN_FISCAL_YEAR,
    DK_GRAINS,
} DkGrain;

/* As they are in the names of columns, and then NULL. */
extern const char *const dk_grain_names[DK_GRAINS + 1];

typedef enum {
    DK_FISCAL_MONTHS,
    DK_FISCAL_445,
    DK_FISCAL_454,
    DK_FISCAL_544,
    DK_FISCAL_13X4,
} DkFiscalPattern;

enum {
    DK_CYCLE_YEARS = 400 /* after which dates fall on the same weekdays again */
};

/* Weekdays count from Monday as 0. */
typedef struct {
    int week_start;
    bool us_weeks;     /* week 1 has 1 January, and not the year's first four days */
    bool splits_weeks; /* at New Year */
    int end_month;     /* of the fiscal year */
    bool named_by_start;
    DkFiscalPattern pattern;
    int end_day;       /* this and the next three are for years of whole weeks */
    bool ends_nearest; /* to the end of the month, and not last in it */
    int extra_week;    /* the period that takes a 53rd week */
    int long_quarter;  /* the one with four periods, in 13x4 */
    /* From dk_rules_complete: how many calendar and fiscal years of a cycle start in mid-week. */
    int cut_weeks[2][DK_CYCLE_YEARS + 1];
} DkCalendarRules;

void dk_rules_complete(DkCalendarRules *rules);

typedef struct {
    int64_t first;
    int64_t last;
    int year;      /* that it belongs to, as the calendar names it */
    int number;    /* in that year */
    int64_t index; /* one more than that of the span before */
} DkSpan;

DkSpan dk_span_of(const DkCalendarRules *rules, DkGrain grain, int64_t day);

/* Such as 202614 for a week, or 20261 for a quarter. */
int64_t dk_span_id(DkGrain grain, const DkSpan *span);

/* Finds the span with the same number a year earlier. False where that year lacks it. */
bool dk_span_last_year(const DkCalendarRules *rules, DkGrain grain, const DkSpan *span,
                       DkSpan *earlier);

/* Whether each span of `inner` lies within one of `outer`. */
bool dk_grain_is_within(const DkCalendarRules *rules, DkGrain inner, DkGrain outer);

/* The ISO 8601 week, whatever the rules. */
DkSpan dk_iso_week(int64_t day);

#include "steps/calendar/spans.h"

const char *const dk_grain_names[DK_GRAINS + 1] = {
    "day",         "week",          "month",          "quarter",     "half", "year",
    "fiscal_week", "fiscal_period", "fiscal_quarter", "fiscal_year", NULL};

enum {
    EPOCH_YEAR = 1970,
    CYCLE_DAYS = 146097,
};

/* These two go a cycle forward, since the neighbours of the year 1 are needed too. Months count
 * from January of the year 0. */
static int month_of(int64_t day)
{
    DkCivil civil = dk_civil_from_days(day + CYCLE_DAYS);
    return (civil.year - DK_CYCLE_YEARS) * 12 + civil.month - 1;
}

static int64_t month_start(int month)
{
    month += DK_CYCLE_YEARS * 12;
    return dk_civil_to_days((DkCivil){month / 12, month % 12 + 1, 1}) - CYCLE_DAYS;
}

static int year_of(int64_t day)
{
    return (int)dk_floor_divide(month_of(day), 12);
}

/* The latest `weekday` that is not after `day`. */
static int64_t back_to(int weekday, int64_t day)
{
    return day - (dk_weekday(day) - weekday + 7) % 7;
}

/* A span of `length` months, in years that end with `end_month` and are named by their end. */
static DkSpan months_span(int64_t day, int length, int end_month)
{
    int shift = 12 - end_month;
    int month = month_of(day) + shift;
    int year = (int)dk_floor_divide(month, 12);
    int place = (month - year * 12) / length;
    int first = year * 12 + place * length - shift;
    return (DkSpan){month_start(first), month_start(first + length) - 1, year, place + 1,
                    (year - EPOCH_YEAR) * (12 / length) + place};
}

void dk_rules_complete(DkCalendarRules *rules)
{
    for (int fiscal = 0; fiscal < 2; fiscal++) {
        int *cuts = rules->cut_weeks[fiscal];
        cuts[0] = 0;
        for (int i = 1; i <= DK_CYCLE_YEARS; i++) {
            int month = (EPOCH_YEAR + i) * 12 - (fiscal ? 12 - rules->end_month : 0);
            cuts[i] = cuts[i - 1] + (dk_weekday(month_start(month)) != rules->week_start);
        }
    }
}

/* A week belongs to the year of its day number `decisive`, from 0. */
static DkSpan whole_week(int week_start, int decisive, int64_t day)
{
    int64_t first = back_to(week_start, day);
    int year = year_of(first + decisive);
    return (DkSpan){first, first + 6, year,
                    (int)(first + decisive - month_start(year * 12)) / 7 + 1,
                    (first - back_to(week_start, 0)) / 7};
}

DkSpan dk_iso_week(int64_t day)
{
    return whole_week(0, 3, day);
}

/* A week that stops at the ends of its year. */
static DkSpan cut_week(const DkCalendarRules *rules, bool fiscal, int64_t day)
{
    DkSpan year = months_span(day, 12, fiscal ? rules->end_month : 12);
    DkSpan week = whole_week(rules->week_start, 0, day);
    int64_t opening = back_to(rules->week_start, year.first);
    bool has_week_zero = !fiscal && !rules->us_weeks && year.first - opening > 3;
    int64_t cycles = dk_floor_divide(year.index, DK_CYCLE_YEARS);
    const int *cuts = rules->cut_weeks[fiscal];
    return (DkSpan){MAX(week.first, year.first), MIN(week.last, year.last), year.year,
                    (int)(week.first - opening) / 7 + !has_week_zero,
                    week.index + cycles * cuts[DK_CYCLE_YEARS] +
                        cuts[year.index - cycles * DK_CYCLE_YEARS]};
}

/* The last day of the 52- or 53-week year whose nominal last month is in `year`. */
static int64_t year_end(const DkCalendarRules *rules, int year)
{
    int64_t month_end = month_start(year * 12 + rules->end_month) - 1;
    return back_to(rules->end_day, month_end + (rules->ends_nearest ? 3 : 0));
}

static DkSpan weeks_year(const DkCalendarRules *rules, int64_t day)
{
    int year = year_of(day) - 1;
    while (year_end(rules, year) < day)
        year++;
    return (DkSpan){year_end(rules, year - 1) + 1, year_end(rules, year), year, 1,
                    year - EPOCH_YEAR};
}

static int period_days(const DkCalendarRules *rules, const DkSpan *year, int period)
{
    static const int long_place[] = {
        [DK_FISCAL_445] = 2, [DK_FISCAL_454] = 1, [DK_FISCAL_544] = 0, [DK_FISCAL_13X4] = -1};
    bool has_53_weeks = year->last - year->first >= 52 * 7;
    return 7 * (4 + ((period - 1) % 3 == long_place[rules->pattern]) +
                (has_53_weeks && period == rules->extra_week));
}

/* A period or a quarter of a year of whole weeks. */
static DkSpan weeks_part(const DkCalendarRules *rules, bool is_quarter, const DkSpan *year,
                         int64_t day)
{
    bool has_13 = rules->pattern == DK_FISCAL_13X4;
    DkSpan part = {.last = year->first - 1, .year = year->year};
    for (int period = 1; part.last < day;) {
        part.first = part.last + 1;
        part.number++;
        int periods = is_quarter ? 3 + (has_13 && part.number == rules->long_quarter) : 1;
        for (; periods > 0; periods--)
            part.last += period_days(rules, year, period++);
    }
    part.index = year->index * (is_quarter ? 4 : 12 + has_13) + part.number - 1;
    return part;
}

/* With its year named by its end. */
static DkSpan fiscal_span(const DkCalendarRules *rules, DkGrain grain, int64_t day)
{
    if (rules->pattern == DK_FISCAL_MONTHS) {
        static const int months[DK_GRAINS] = {[DK_GRAIN_FISCAL_PERIOD] = 1,
                                              [DK_GRAIN_FISCAL_QUARTER] = 3,
                                              [DK_GRAIN_FISCAL_YEAR] = 12};
        return months[grain] ? months_span(day, months[grain], rules->end_month)
                             : cut_week(rules, true, day);
    }
    DkSpan year = weeks_year(rules, day);
    if (grain == DK_GRAIN_FISCAL_YEAR)
        return year;
    if (grain != DK_GRAIN_FISCAL_WEEK)
        return weeks_part(rules, grain == DK_GRAIN_FISCAL_QUARTER, &year, day);
    DkSpan week = whole_week((rules->end_day + 1) % 7, 0, day);
    week.year = year.year;
    week.number = (int)(day - year.first) / 7 + 1;
    return week;
}

DkSpan dk_span_of(const DkCalendarRules *rules, DkGrain grain, int64_t day)
{
    static const int months[DK_GRAINS] = {
        [DK_GRAIN_MONTH] = 1, [DK_GRAIN_QUARTER] = 3, [DK_GRAIN_HALF] = 6, [DK_GRAIN_YEAR] = 12};
    if (grain == DK_GRAIN_DAY)
        return (DkSpan){day, day, .index = day};
    if (grain == DK_GRAIN_WEEK) {
        return rules->splits_weeks ? cut_week(rules, false, day)
                                   : whole_week(rules->week_start, rules->us_weeks ? 6 : 3, day);
    }
    if (months[grain])
        return months_span(day, months[grain], 12);
    DkSpan span = fiscal_span(rules, grain, day);
    span.year -= rules->named_by_start && rules->end_month != 12;
    return span;
}

int64_t dk_span_id(DkGrain grain, const DkSpan *span)
{
    switch (grain) {
    case DK_GRAIN_YEAR:
    case DK_GRAIN_FISCAL_YEAR:
        return span->year;
    case DK_GRAIN_QUARTER:
    case DK_GRAIN_HALF:
    case DK_GRAIN_FISCAL_QUARTER:
        return span->year * 10 + span->number;
    default:
        return span->year * 100 + span->number;
    }
}

bool dk_span_last_year(const DkCalendarRules *rules, DkGrain grain, const DkSpan *span,
                       DkSpan *earlier)
{
    int64_t wanted = dk_span_id(grain, &(DkSpan){.year = span->year - 1, .number = span->number});
    *earlier = dk_span_of(rules, grain, span->first - 52 * 7);
    while (dk_span_id(grain, earlier) < wanted)
        *earlier = dk_span_of(rules, grain, earlier->last + 1);
    while (dk_span_id(grain, earlier) > wanted)
        *earlier = dk_span_of(rules, grain, earlier->first - 1);
    return dk_span_id(grain, earlier) == wanted;
}

bool dk_grain_is_within(const DkCalendarRules *rules, DkGrain inner, DkGrain outer)
{
    if (inner == outer || inner == DK_GRAIN_DAY)
        return true;
    if (inner == DK_GRAIN_WEEK)
        return rules->splits_weeks && outer == DK_GRAIN_YEAR;
    bool by_months = rules->pattern == DK_FISCAL_MONTHS;
    if (inner == DK_GRAIN_FISCAL_WEEK && by_months)
        return outer == DK_GRAIN_FISCAL_YEAR;
    if (inner == DK_GRAIN_MONTH && outer > DK_GRAIN_FISCAL_WEEK)
        return by_months;
    return inner < outer && (inner > DK_GRAIN_YEAR || outer <= DK_GRAIN_YEAR);
}

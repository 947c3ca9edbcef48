#include "steps/calendar/spans.h"
#include "../../unit.h"

enum {
    CALENDARS = 300,
    YEARS = 12, /* enough for two 53rd weeks */
};

/* Check records each assertion that passes, which is too slow for these loops. */
#define EXPECT(condition) ((condition) ? (void)0 : ck_abort_msg("not so: %s", #condition))

static void random_rules(GRand *random, DkCalendarRules *rules)
{
    *rules = (DkCalendarRules){.week_start = g_rand_int_range(random, 0, 7)};
    rules->us_weeks = g_rand_boolean(random);
    rules->splits_weeks = g_rand_boolean(random);
    rules->end_month = g_rand_int_range(random, 1, 13);
    rules->named_by_start = g_rand_boolean(random);
    rules->pattern = (DkFiscalPattern)g_rand_int_range(random, 0, DK_FISCAL_13X4 + 1);
    rules->end_day = g_rand_int_range(random, 0, 7);
    rules->ends_nearest = g_rand_boolean(random);
    rules->extra_week = g_rand_int_range(random, 1, rules->pattern == DK_FISCAL_13X4 ? 14 : 13);
    rules->long_quarter = g_rand_int_range(random, 1, 5);
    dk_rules_complete(rules);
}

/* At both ends of time, across the start of a cycle, or anywhere. */
static int64_t random_start(GRand *random)
{
    const int years[] = {1, 1964, 2364, 9999 - YEARS + 1, g_rand_int_range(random, 1, 9980)};
    return dk_civil_to_days((DkCivil){years[g_rand_int_range(random, 0, 5)], 1, 1});
}

static void for_random_calendars(void (*test)(const DkCalendarRules *, DkGrain, const DkSpan *))
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int i = 0; i < CALENDARS; i++) {
        DkCalendarRules rules;
        random_rules(random, &rules);
        int64_t start = random_start(random);
        for (DkGrain grain = DK_GRAIN_WEEK; grain < DK_GRAINS; grain++) {
            for (int64_t day = start; day < start + YEARS * 365;) {
                DkSpan span = dk_span_of(&rules, grain, day);
                EXPECT(span.first <= day && day <= span.last);
                test(&rules, grain, &span);
                day = span.last + 1;
            }
        }
    }
}

static bool is_same(const DkSpan *one, const DkSpan *other)
{
    return one->first == other->first && one->last == other->last && one->year == other->year &&
           one->number == other->number && one->index == other->index;
}

static void check_tiling(const DkCalendarRules *rules, DkGrain grain, const DkSpan *span)
{
    for (int64_t day = span->first; day <= span->last; day++) {
        DkSpan own = dk_span_of(rules, grain, day);
        EXPECT(is_same(&own, span));
    }
    DkSpan next = dk_span_of(rules, grain, span->last + 1);
    EXPECT(next.first == span->last + 1);
    EXPECT(next.index == span->index + 1);
    EXPECT(dk_span_id(grain, &next) > dk_span_id(grain, span));
    bool may_be_zero = grain == DK_GRAIN_WEEK && rules->splits_weeks && !rules->us_weeks;
    EXPECT(next.year == span->year ? next.number == span->number + 1
                                   : next.year == span->year + 1 &&
                                         (next.number == 1 || (may_be_zero && !next.number)));
}

START_TEST(spans_tile_time)
{
    for_random_calendars(check_tiling);
}
END_TEST

static void check_nesting(const DkCalendarRules *rules, DkGrain grain, const DkSpan *span)
{
    for (DkGrain outer = 0; outer < DK_GRAINS; outer++) {
        EXPECT(!dk_grain_is_within(rules, grain, outer) ||
               dk_span_of(rules, outer, span->first).last >= span->last);
    }
    if (grain > DK_GRAIN_YEAR)
        EXPECT(span->year == dk_span_of(rules, DK_GRAIN_FISCAL_YEAR, span->first).year);
}

START_TEST(spans_nest_as_promised)
{
    for_random_calendars(check_nesting);
}
END_TEST

static void check_weeks_year(const DkCalendarRules *rules, const DkSpan *year)
{
    int64_t length = year->last - year->first + 1;
    EXPECT(length == 364 || length == 371);
    EXPECT(dk_weekday(year->last) == rules->end_day);
    DkSpan month = dk_span_of(rules, DK_GRAIN_MONTH, year->last - 10);
    EXPECT(month.number == rules->end_month);
    EXPECT(rules->ends_nearest ? ABS(month.last - year->last) <= 3
                               : year->last <= month.last && year->last + 7 > month.last);
}

static void check_lengths(const DkCalendarRules *rules, DkGrain grain, const DkSpan *span)
{
    static const char *const weeks[] = {"", "445445445445", "454454454454", "544544544544",
                                        "4444444444444"};
    int64_t length = span->last - span->first + 1;
    if (grain == DK_GRAIN_WEEK && !rules->splits_weeks)
        EXPECT(length == 7 && dk_weekday(span->first) == rules->week_start);
    if (grain <= DK_GRAIN_YEAR || rules->pattern == DK_FISCAL_MONTHS)
        return;
    DkSpan year = dk_span_of(rules, DK_GRAIN_FISCAL_YEAR, span->first);
    DkSpan last_period = dk_span_of(rules, DK_GRAIN_FISCAL_PERIOD, span->last);
    bool has_extra = year.last - year.first > 364 && span->number == rules->extra_week;
    bool is_past_long = rules->pattern == DK_FISCAL_13X4 && span->number >= rules->long_quarter;
    if (grain == DK_GRAIN_FISCAL_YEAR)
        check_weeks_year(rules, span);
    else if (grain == DK_GRAIN_FISCAL_QUARTER)
        EXPECT(last_period.number == span->number * 3 + is_past_long);
    else if (grain == DK_GRAIN_FISCAL_PERIOD)
        EXPECT(length == 7 * (weeks[rules->pattern][span->number - 1] - '0' + has_extra));
    else
        EXPECT(length == 7);
}

START_TEST(spans_have_their_lengths)
{
    for_random_calendars(check_lengths);
}
END_TEST

static void check_last_year(const DkCalendarRules *rules, DkGrain grain, const DkSpan *span)
{
    DkSpan earlier;
    if (dk_span_last_year(rules, grain, span, &earlier))
        EXPECT(earlier.year == span->year - 1 && earlier.number == span->number);
    else
        EXPECT(span->number > 52 || span->number == 0);
}

START_TEST(only_odd_weeks_lack_a_last_year)
{
    for_random_calendars(check_last_year);
}
END_TEST

UNIT_GROUP("spans", spans_tile_time, spans_nest_as_promised, spans_have_their_lengths,
           only_odd_weeks_lack_a_last_year)

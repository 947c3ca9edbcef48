#include "steps/calendar/columns.h"

/* clang-format off */

/* What every grain has beside its key. */
#define SPAN(name, group, grain, noun)                                                             \
    {#name "_label", group, DK_TEXT, DK_SPAN_LABEL, grain, "the " noun ", for people"},            \
    {#name "_index", group, DK_INTEGER, DK_SPAN_INDEX, grain,                                      \
     "a running number, one more for each " noun},                                                 \
    {#name "_start_date", group, DK_DATE, DK_SPAN_START, grain, "the first day of the " noun},     \
    {#name "_end_date", group, DK_DATE, DK_SPAN_END, grain, "the last day of the " noun},          \
    {"days_in_" #name, group, DK_INTEGER, DK_SPAN_LENGTH, grain, "the length of the " noun},       \
    {"is_last_day_of_" #name, group, DK_BOOLEAN, DK_DAY_ENDS_SPAN, grain,                          \
     "whether the day is the last of the " noun}

#define DAY_OF(name, group, grain, noun)                                                           \
    {"day_of_" #name, group, DK_INTEGER, DK_DAY_PLACE, grain,                                      \
     "the day's place in the " noun ", from 1"}

#define EARLIER(name, group, grain, noun, note)                                                    \
    {"prev_" #name "_id", group, DK_INTEGER, DK_SPAN_PREVIOUS, grain, "the " noun " before"},      \
    {"ly_" #name "_id", group, DK_INTEGER, DK_SPAN_LAST_YEAR, grain,                               \
     "the same " noun " of last year" note}

#define BUSINESS(name, grain, noun)                                                                \
    {"business_day_of_" #name, "business", DK_INTEGER, DK_DAY_BUSINESS_PLACE, grain,               \
     "the business days of the " noun " up to and with this day"},                                 \
    {"business_days_in_" #name, "business", DK_INTEGER, DK_SPAN_BUSINESS_DAYS, grain,              \
     "all the business days of the " noun}

#define RELATIVE(name, flag, grain, noun)                                                          \
    {#name "_offset", DK_RELATIVE_GROUP, DK_INTEGER, DK_SPAN_OFFSET, grain,                        \
     "0 in today's " noun ", -1 in the one before"},                                               \
    {"is_" flag, DK_RELATIVE_GROUP, DK_BOOLEAN, DK_DAY_IS_TO_DATE, grain,                          \
     "whether the day is in today's " noun ", and not after today"}

const DkOffer dk_date_columns[] = {
    {"day_id", "day", DK_INTEGER, DK_DAY_ID, DK_GRAIN_DAY, "the day's key"},
    {"day_date", "day", DK_DATE, DK_SPAN_START, DK_GRAIN_DAY, "the date"},
    {"day_label", "day", DK_TEXT, DK_SPAN_LABEL, DK_GRAIN_DAY, "the date, for people"},
    {"day_name", "day", DK_TEXT, DK_SPAN_NAME, DK_GRAIN_DAY, "the weekday's name"},
    {"day_short_name", "day", DK_TEXT, DK_SPAN_SHORT_NAME, DK_GRAIN_DAY, "its abbreviation"},
    {"day_index", "day", DK_INTEGER, DK_SPAN_INDEX, DK_GRAIN_DAY, "the days since 1 January 1970"},
    {"is_weekend", "day", DK_BOOLEAN, DK_DAY_IS_WEEKEND, DK_GRAIN_DAY,
     "whether the day is in the weekend, even if it is worked"},
    {"prev_day_id", "day", DK_INTEGER, DK_DAY_SPAN_EARLIER, DK_GRAIN_DAY, "the day before"},
    {"next_day_id", "day", DK_INTEGER, DK_DAY_NEXT, DK_GRAIN_DAY, "the day after"},
    {"lw_day_id", "day", DK_INTEGER, DK_DAY_SPAN_EARLIER, DK_GRAIN_WEEK, "seven days earlier"},
    {"lm_day_id", "day", DK_INTEGER, DK_DAY_SPAN_EARLIER, DK_GRAIN_MONTH,
     "a month earlier; a day that the month lacks becomes its last"},
    {"lq_day_id", "day", DK_INTEGER, DK_DAY_SPAN_EARLIER, DK_GRAIN_QUARTER,
     "three months earlier, likewise"},
    {"ly_day_id", "day", DK_INTEGER, DK_DAY_SPAN_EARLIER, DK_GRAIN_YEAR,
     "a year earlier, likewise"},
    {"ly_364_day_id", "day", DK_INTEGER, DK_DAY_364_EARLIER, DK_GRAIN_DAY,
     "364 days earlier, which is the same weekday"},

    {"week_id", "week", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_WEEK, "the week's year and number"},
    {"week_year", "week", DK_INTEGER, DK_SPAN_YEAR, DK_GRAIN_WEEK,
     "the year that the week belongs to"},
    {"week_of_year", "week", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_WEEK,
     "the week's number in that year"},
    {"day_of_week", "week", DK_INTEGER, DK_DAY_WEEKDAY, DK_GRAIN_DAY,
     "the weekday, with the week's first as 1"},
    SPAN(week, "week", DK_GRAIN_WEEK, "week"),
    EARLIER(week, "week", DK_GRAIN_WEEK, "week", "; NULL where that year lacks it"),

    {"iso_year", "iso", DK_INTEGER, DK_DAY_ISO_YEAR, DK_GRAIN_DAY, "the year of the ISO 8601 week"},
    {"iso_week", "iso", DK_INTEGER, DK_DAY_ISO_WEEK, DK_GRAIN_DAY, "the ISO 8601 week"},
    {"iso_day_of_week", "iso", DK_INTEGER, DK_DAY_ISO_WEEKDAY, DK_GRAIN_DAY,
     "the weekday, with Monday as 1"},

    {"month_id", "month", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_MONTH, "the year and the month"},
    {"month_name", "month", DK_TEXT, DK_SPAN_NAME, DK_GRAIN_MONTH, "the month's name"},
    {"month_short_name", "month", DK_TEXT, DK_SPAN_SHORT_NAME, DK_GRAIN_MONTH, "its abbreviation"},
    {"month_of_year", "month", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_MONTH, "1 to 12"},
    {"month_of_quarter", "month", DK_INTEGER, DK_SPAN_PLACE_IN_QUARTER, DK_GRAIN_MONTH, "1 to 3"},
    DAY_OF(month, "month", DK_GRAIN_MONTH, "month"),
    {"weekday_of_month", "month", DK_INTEGER, DK_DAY_WEEK_PLACE, DK_GRAIN_MONTH,
     "2 on the month's second Tuesday, and so on"},
    SPAN(month, "month", DK_GRAIN_MONTH, "month"),
    EARLIER(month, "month", DK_GRAIN_MONTH, "month", ""),
    {"lq_month_id", "month", DK_INTEGER, DK_SPAN_LAST_QUARTER, DK_GRAIN_MONTH,
     "the month three months earlier"},

    {"quarter_id", "quarter", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_QUARTER, "the year and the quarter"},
    {"quarter_of_year", "quarter", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_QUARTER, "1 to 4"},
    DAY_OF(quarter, "quarter", DK_GRAIN_QUARTER, "quarter"),
    SPAN(quarter, "quarter", DK_GRAIN_QUARTER, "quarter"),
    EARLIER(quarter, "quarter", DK_GRAIN_QUARTER, "quarter", ""),

    {"half_id", "half", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_HALF, "the year and its half"},
    {"half_of_year", "half", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_HALF, "1 or 2"},
    DAY_OF(half, "half", DK_GRAIN_HALF, "half-year"),
    SPAN(half, "half", DK_GRAIN_HALF, "half-year"),
    EARLIER(half, "half", DK_GRAIN_HALF, "half-year", ""),

    {"year_id", "year", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_YEAR, "the year"},
    DAY_OF(year, "year", DK_GRAIN_YEAR, "year"),
    SPAN(year, "year", DK_GRAIN_YEAR, "year"),
    {"prev_year_id", "year", DK_INTEGER, DK_SPAN_PREVIOUS, DK_GRAIN_YEAR, "the year before"},

    {"fiscal_year", "fiscal", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_FISCAL_YEAR, "the fiscal year"},
    DAY_OF(fiscal_year, "fiscal", DK_GRAIN_FISCAL_YEAR, "fiscal year"),
    SPAN(fiscal_year, "fiscal", DK_GRAIN_FISCAL_YEAR, "fiscal year"),
    {"prev_fiscal_year", "fiscal", DK_INTEGER, DK_SPAN_PREVIOUS, DK_GRAIN_FISCAL_YEAR,
     "the fiscal year before"},

    {"fiscal_quarter_id", "fiscal", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_FISCAL_QUARTER,
     "the fiscal year and quarter"},
    {"fiscal_quarter", "fiscal", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_FISCAL_QUARTER, "1 to 4"},
    DAY_OF(fiscal_quarter, "fiscal", DK_GRAIN_FISCAL_QUARTER, "fiscal quarter"),
    SPAN(fiscal_quarter, "fiscal", DK_GRAIN_FISCAL_QUARTER, "fiscal quarter"),
    EARLIER(fiscal_quarter, "fiscal", DK_GRAIN_FISCAL_QUARTER, "fiscal quarter", ""),

    {"fiscal_period_id", "fiscal", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_FISCAL_PERIOD,
     "the fiscal year and period"},
    {"fiscal_period", "fiscal", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_FISCAL_PERIOD,
     "1 to 12, or to 13"},
    DAY_OF(fiscal_period, "fiscal", DK_GRAIN_FISCAL_PERIOD, "fiscal period"),
    SPAN(fiscal_period, "fiscal", DK_GRAIN_FISCAL_PERIOD, "fiscal period"),
    EARLIER(fiscal_period, "fiscal", DK_GRAIN_FISCAL_PERIOD, "fiscal period", ""),

    {"fiscal_week_id", "fiscal", DK_INTEGER, DK_SPAN_ID, DK_GRAIN_FISCAL_WEEK,
     "the fiscal year and week"},
    {"fiscal_week", "fiscal", DK_INTEGER, DK_SPAN_NUMBER, DK_GRAIN_FISCAL_WEEK,
     "the week's number in the fiscal year, from 1"},
    DAY_OF(fiscal_week, "fiscal", DK_GRAIN_FISCAL_WEEK, "fiscal week"),
    SPAN(fiscal_week, "fiscal", DK_GRAIN_FISCAL_WEEK, "fiscal week"),
    EARLIER(fiscal_week, "fiscal", DK_GRAIN_FISCAL_WEEK, "fiscal week",
            "; NULL where that year lacks it"),
    {"ly_fiscal_day_id", "fiscal", DK_INTEGER, DK_DAY_FISCAL_YEAR_EARLIER, DK_GRAIN_FISCAL_WEEK,
     "the same weekday of that week; NULL where last year lacks it"},

    {"is_holiday", "business", DK_BOOLEAN, DK_DAY_IS_HOLIDAY, DK_GRAIN_DAY,
     "whether the day is a holiday, or observed in place of one"},
    {"holiday_name", "business", DK_TEXT, DK_DAY_HOLIDAY, DK_GRAIN_DAY,
     "the holiday's name; several are joined by semicolons"},
    {"is_business_day", "business", DK_BOOLEAN, DK_DAY_IS_BUSINESS, DK_GRAIN_DAY,
     "whether the day is neither weekend nor holiday, or is worked anyway"},
    {"business_day_index", "business", DK_INTEGER, DK_DAY_BUSINESS_INDEX, DK_GRAIN_DAY,
     "a running number, one more on each business day"},
    {"prev_business_day_id", "business", DK_INTEGER, DK_DAY_PREVIOUS_BUSINESS, DK_GRAIN_DAY,
     "the last business day before this day"},
    {"next_business_day_id", "business", DK_INTEGER, DK_DAY_NEXT_BUSINESS, DK_GRAIN_DAY,
     "the first business day after it"},
    {"is_last_business_day", "business", DK_BOOLEAN, DK_DAY_ENDS_BUSINESS, DK_GRAIN_MONTH,
     "whether the day is the last business day of its month"},
    BUSINESS(week, DK_GRAIN_WEEK, "week"),
    BUSINESS(month, DK_GRAIN_MONTH, "month"),
    BUSINESS(quarter, DK_GRAIN_QUARTER, "quarter"),
    BUSINESS(year, DK_GRAIN_YEAR, "year"),
    BUSINESS(fiscal_period, DK_GRAIN_FISCAL_PERIOD, "fiscal period"),
    BUSINESS(fiscal_year, DK_GRAIN_FISCAL_YEAR, "fiscal year"),

    {"day_offset", DK_RELATIVE_GROUP, DK_INTEGER, DK_SPAN_OFFSET, DK_GRAIN_DAY,
     "0 today, -1 yesterday"},
    {"is_today", DK_RELATIVE_GROUP, DK_BOOLEAN, DK_DAY_IS_TO_DATE, DK_GRAIN_DAY,
     "whether the day is today"},
    {"is_past", DK_RELATIVE_GROUP, DK_BOOLEAN, DK_DAY_IS_PAST, DK_GRAIN_DAY,
     "whether the day is before today"},
    RELATIVE(week, "wtd", DK_GRAIN_WEEK, "week"),
    RELATIVE(month, "mtd", DK_GRAIN_MONTH, "month"),
    RELATIVE(quarter, "qtd", DK_GRAIN_QUARTER, "quarter"),
    RELATIVE(year, "ytd", DK_GRAIN_YEAR, "year"),
    RELATIVE(fiscal_week, "fwtd", DK_GRAIN_FISCAL_WEEK, "fiscal week"),
    RELATIVE(fiscal_period, "fptd", DK_GRAIN_FISCAL_PERIOD, "fiscal period"),
    RELATIVE(fiscal_quarter, "fqtd", DK_GRAIN_FISCAL_QUARTER, "fiscal quarter"),
    RELATIVE(fiscal_year, "fytd", DK_GRAIN_FISCAL_YEAR, "fiscal year"),
    {0},
};

/* clang-format on */

int dk_date_key_column(DkGrain grain)
{
    for (int i = 0; dk_date_columns[i].name; i++) {
        if (dk_date_columns[i].measure == DK_SPAN_ID && dk_date_columns[i].grain == (int)grain)
            return i;
    }
    return 0;
}

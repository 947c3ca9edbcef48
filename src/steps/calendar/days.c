#include "steps/calendar/days.h"

#include "db/dialect.h"
#include "row/calendar.h"

typedef struct {
    DkSource source;
    DkCalendarRules rules;
    DkBuffer days;
} Days;

typedef enum {
    DAY_ID,
    DAY_DATE,
    WEEK_ID,
    MONTH_ID,
    QUARTER_ID,
    YEAR_ID,
    DAY_NAME,
    MONTH_NAME,
    DAY_OF_WEEK,
    DAY_OF_MONTH,
    DAY_OF_YEAR,
    MONTH_OF_YEAR,
    QUARTER_OF_YEAR,
    WEEK_START_DATE,
    ISO_YEAR,
    ISO_WEEK,
    IS_WEEKEND,
    PREV_DAY_ID,
    LW_DAY_ID,
    LM_DAY_ID,
    LQ_DAY_ID,
    LY_DAY_ID,
    COLUMN_COUNT,
} Column;

static const struct {
    const char *name;
    DkKind kind;
} columns[COLUMN_COUNT] = {
    [DAY_ID] = {"day_id", DK_INTEGER},
    [DAY_DATE] = {"day_date", DK_DATE},
    [WEEK_ID] = {"week_id", DK_INTEGER},
    [MONTH_ID] = {"month_id", DK_INTEGER},
    [QUARTER_ID] = {"quarter_id", DK_INTEGER},
    [YEAR_ID] = {"year_id", DK_INTEGER},
    [DAY_NAME] = {"day_name", DK_TEXT},
    [MONTH_NAME] = {"month_name", DK_TEXT},
    [DAY_OF_WEEK] = {"day_of_week", DK_INTEGER},
    [DAY_OF_MONTH] = {"day_of_month", DK_INTEGER},
    [DAY_OF_YEAR] = {"day_of_year", DK_INTEGER},
    [MONTH_OF_YEAR] = {"month_of_year", DK_INTEGER},
    [QUARTER_OF_YEAR] = {"quarter_of_year", DK_INTEGER},
    [WEEK_START_DATE] = {"week_start_date", DK_DATE},
    [ISO_YEAR] = {"iso_year", DK_INTEGER},
    [ISO_WEEK] = {"iso_week", DK_INTEGER},
    [IS_WEEKEND] = {"is_weekend", DK_BOOLEAN},
    [PREV_DAY_ID] = {"prev_day_id", DK_INTEGER},
    [LW_DAY_ID] = {"lw_day_id", DK_INTEGER},
    [LM_DAY_ID] = {"lm_day_id", DK_INTEGER},
    [LQ_DAY_ID] = {"lq_day_id", DK_INTEGER},
    [LY_DAY_ID] = {"ly_day_id", DK_INTEGER},
};

static int64_t day_of_year(int64_t day, int year)
{
    return day - dk_civil_to_days((DkCivil){year, 1, 1}) + 1;
}

/* A week belongs to the year of its fourth day, which for weeks from Monday is ISO 8601. */
static int64_t week_id(int64_t first_day)
{
    int year = dk_civil_from_days(first_day + 3).year;
    return year * INT64_C(100) + (day_of_year(first_day + 3, year) + 6) / 7;
}

static void fill_row(const DkCalendarRules *rules, int64_t day, DkValue *row)
{
    DkCivil civil = dk_civil_from_days(day);
    int weekday = dk_weekday(day);
    int into_week = (weekday - rules->week_start + 7) % 7;
    int quarter = (civil.month + 2) / 3;
    int64_t iso_week = week_id(day - weekday);
    int64_t numbers[COLUMN_COUNT] = {
        [DAY_ID] = dk_day_id(civil),
        [DAY_DATE] = day,
        [WEEK_ID] = week_id(day - into_week),
        [MONTH_ID] = civil.year * 100 + civil.month,
        [QUARTER_ID] = civil.year * 10 + quarter,
        [YEAR_ID] = civil.year,
        [DAY_OF_WEEK] = into_week + 1,
        [DAY_OF_MONTH] = civil.day,
        [DAY_OF_YEAR] = day_of_year(day, civil.year),
        [MONTH_OF_YEAR] = civil.month,
        [QUARTER_OF_YEAR] = quarter,
        [WEEK_START_DATE] = day - into_week,
        [ISO_YEAR] = iso_week / 100,
        [ISO_WEEK] = iso_week % 100,
        [IS_WEEKEND] = weekday >= 5,
        [PREV_DAY_ID] = dk_day_id(dk_civil_from_days(day - 1)),
        [LW_DAY_ID] = dk_day_id(dk_civil_from_days(day - 7)),
        [LM_DAY_ID] = dk_day_id(dk_civil_add_months(civil, -1)),
        [LQ_DAY_ID] = dk_day_id(dk_civil_add_months(civil, -3)),
        [LY_DAY_ID] = dk_day_id(dk_civil_add_months(civil, -12)),
    };
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        row[i] = dk_whole(columns[i].kind, numbers[i]);
    row[DAY_NAME] = dk_string(dk_weekday_names[weekday]);
    row[MONTH_NAME] = dk_string(dk_month_names[civil.month - 1]);
}

static bool fill(DkSource *source, DkBatch *batch, GError **error G_GNUC_UNUSED)
{
    const Days *days = (Days *)source;
    for (size_t i = (size_t)source->position;
         i < dk_buffer_count(&days->days, int64_t) && !dk_batch_is_full(batch); i++) {
        fill_row(&days->rules, dk_buffer_items(&days->days, int64_t)[i],
                 dk_batch_add(batch, (DkRowOrigin){.line = (int64_t)i + 1}));
    }
    return true;
}

static void free_days(DkSource *source)
{
    dk_buffer_clear(&((Days *)source)->days);
}

DkSource *dk_days_source(const DkCalendarRules *rules, DkBuffer *day_numbers)
{
    static const DkSourceMethods methods = {.fill = fill, .free = free_days};
    Days *days = g_new(Days, 1);
    *days = (Days){{&methods, g_strdup("the calendar"), .unique_keys = true, .from_database = true,
                    .size = (int64_t)day_numbers->length * COLUMN_COUNT},
                   *rules,
                   *day_numbers};
    *day_numbers = (DkBuffer){0};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        dk_schema_add(&days->source.schema, columns[i].name,
                      columns[i].kind == DK_INTEGER ? dk_type_integer(32)
                                                    : (DkType){.kind = columns[i].kind});
    }
    return &days->source;
}

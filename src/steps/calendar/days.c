#include "steps/calendar/days.h"

/* A day, with the spans that hold it. */
typedef struct {
    const DkCalendar *calendar;
    DkArena *arena;
    int64_t day;
    DkCivil civil;
    int weekday;
    DkSpan iso_week;
    DkSpan spans[DK_GRAINS];
    bool is_new[DK_GRAINS]; /* not the span of the day before in the source */
    DkSpan earlier_week;    /* last year's fiscal week */
    bool has_earlier_week;
} Cursor;

static void move_to(Cursor *cursor, int64_t day, bool afresh)
{
    const DkCalendarRules *rules = &cursor->calendar->rules;
    cursor->day = day;
    cursor->civil = dk_civil_from_days(CLAMP(day, DK_FIRST_DAY, DK_LAST_DAY));
    cursor->weekday = dk_weekday(day);
    if (afresh || day < cursor->iso_week.first || day > cursor->iso_week.last)
        cursor->iso_week = dk_iso_week(day);
    for (DkGrain grain = 0; grain < DK_GRAINS; grain++) {
        DkSpan *span = &cursor->spans[grain];
        cursor->is_new[grain] = afresh || day < span->first || day > span->last;
        if (cursor->is_new[grain])
            *span = dk_span_of(rules, grain, day);
    }
    if (cursor->is_new[DK_GRAIN_FISCAL_WEEK]) {
        cursor->has_earlier_week =
            dk_span_last_year(rules, DK_GRAIN_FISCAL_WEEK, &cursor->spans[DK_GRAIN_FISCAL_WEEK],
                              &cursor->earlier_week);
    }
}

static DkValue flag(bool is_true)
{
    return dk_whole(DK_BOOLEAN, is_true);
}

static DkValue date_of(int64_t day)
{
    return day < DK_FIRST_DAY || day > DK_LAST_DAY ? dk_null() : dk_whole(DK_DATE, day);
}

static DkValue id_of(int64_t day)
{
    return date_of(day).kind ? dk_integer(dk_day_id(dk_civil_from_days(day))) : dk_null();
}

static DkValue label_of(const Cursor *cursor, DkGrain grain)
{
    static const char *const letters[DK_GRAINS] = {
        [DK_GRAIN_WEEK] = "W",          [DK_GRAIN_QUARTER] = "Q",
        [DK_GRAIN_HALF] = "H",          [DK_GRAIN_FISCAL_WEEK] = "W",
        [DK_GRAIN_FISCAL_PERIOD] = "P", [DK_GRAIN_FISCAL_QUARTER] = "Q"};
    const DkDateNames *names = &cursor->calendar->names;
    const DkSpan *span = &cursor->spans[grain];
    if (grain == DK_GRAIN_DAY || grain == DK_GRAIN_MONTH) {
        return dk_date_label(grain == DK_GRAIN_DAY ? names->day_format : names->month_format,
                             span->first, cursor->arena);
    }
    const char *letter = letters[grain];
    char text[32];
    int length =
        g_snprintf(text, sizeof text, "%s%d", grain > DK_GRAIN_YEAR ? "FY" : "", span->year);
    if (letter) {
        length += g_snprintf(text + length, sizeof text - (size_t)length, "-%s%0*d", letter,
                             strchr("WP", *letter) ? 2 : 1, span->number);
    }
    return dk_bytes(DK_TEXT, dk_arena_copy(cursor->arena, text, (size_t)length), (size_t)length);
}

static DkValue business_days(const DkWorkdays *workdays, int64_t first, int64_t last)
{
    return dk_workdays_cover(workdays, first, last)
               ? dk_integer(dk_workdays_count(workdays, first, last))
               : dk_null();
}

static DkValue span_value(const Cursor *cursor, DkDateMeasure measure, DkGrain grain)
{
    const DkCalendar *calendar = cursor->calendar;
    const DkSpan *span = &cursor->spans[grain];
    bool is_short = measure == DK_SPAN_SHORT_NAME;
    DkSpan other;
    switch (measure) {
    case DK_SPAN_ID:
        return dk_integer(dk_span_id(grain, span));
    case DK_SPAN_LABEL:
        return label_of(cursor, grain);
    case DK_SPAN_NAME:
    case DK_SPAN_SHORT_NAME:
        return grain == DK_GRAIN_DAY ? calendar->names.days[is_short][cursor->weekday]
                                     : calendar->names.months[is_short][span->number - 1];
    case DK_SPAN_YEAR:
        return dk_integer(span->year);
    case DK_SPAN_NUMBER:
        return dk_integer(span->number);
    case DK_SPAN_PLACE_IN_QUARTER:
        return dk_integer((span->number - 1) % 3 + 1);
    case DK_SPAN_INDEX:
        return dk_integer(span->index);
    case DK_SPAN_START:
        return date_of(span->first);
    case DK_SPAN_END:
        return date_of(span->last);
    case DK_SPAN_LENGTH:
        return dk_integer(span->last - span->first + 1);
    case DK_SPAN_PREVIOUS:
        other = dk_span_of(&calendar->rules, grain, span->first - 1);
        return dk_integer(dk_span_id(grain, &other));
    case DK_SPAN_LAST_QUARTER:
        return dk_integer(dk_day_id(dk_civil_add_months(cursor->civil, -3)) / 100);
    case DK_SPAN_LAST_YEAR:
        return dk_span_last_year(&calendar->rules, grain, span, &other)
                   ? dk_integer(dk_span_id(grain, &other))
                   : dk_null();
    case DK_SPAN_BUSINESS_DAYS:
        return business_days(&calendar->workdays, span->first, span->last);
    default:
        return dk_integer(span->index - dk_span_of(&calendar->rules, grain, calendar->today).index);
    }
}

static DkValue span_earlier(const Cursor *cursor, DkGrain grain)
{
    static const int months[DK_GRAINS] = {
        [DK_GRAIN_MONTH] = 1, [DK_GRAIN_QUARTER] = 3, [DK_GRAIN_YEAR] = 12};
    return months[grain] ? dk_integer(dk_day_id(dk_civil_add_months(cursor->civil, -months[grain])))
                         : id_of(cursor->day - (grain == DK_GRAIN_WEEK ? 7 : 1));
}

static DkValue fiscal_year_earlier(const Cursor *cursor)
{
    const DkSpan *week = &cursor->earlier_week;
    int64_t day = week->first + (cursor->day - week->first) % 7;
    return cursor->has_earlier_week && day <= week->last ? id_of(day) : dk_null();
}

static DkValue day_value(const Cursor *cursor, DkDateMeasure measure, DkGrain grain)
{
    const DkCalendar *calendar = cursor->calendar;
    const DkSpan *span = &cursor->spans[grain];
    int64_t day = cursor->day;
    switch (measure) {
    case DK_DAY_ID:
        return dk_integer(dk_day_id(cursor->civil));
    case DK_DAY_PLACE:
        return dk_integer(day - span->first + 1);
    case DK_DAY_WEEK_PLACE:
        return dk_integer((day - span->first) / 7 + 1);
    case DK_DAY_ENDS_SPAN:
        return flag(day == span->last);
    case DK_DAY_WEEKDAY:
        return dk_integer((cursor->weekday - calendar->rules.week_start + 7) % 7 + 1);
    case DK_DAY_ISO_WEEKDAY:
        return dk_integer(cursor->weekday + 1);
    case DK_DAY_ISO_WEEK:
        return dk_integer(cursor->iso_week.number);
    case DK_DAY_ISO_YEAR:
        return dk_integer(cursor->iso_week.year);
    case DK_DAY_NEXT:
        return id_of(day + 1);
    case DK_DAY_SPAN_EARLIER:
        return span_earlier(cursor, grain);
    case DK_DAY_364_EARLIER:
        return id_of(day - 364);
    case DK_DAY_FISCAL_YEAR_EARLIER:
        return fiscal_year_earlier(cursor);
    case DK_DAY_IS_WEEKEND:
        return flag(dk_workday(&calendar->workdays, day)->is_weekend);
    case DK_DAY_IS_PAST:
        return flag(day < calendar->today);
    default:
        return flag(day <= calendar->today && calendar->today <= span->last);
    }
}

static DkValue business_value(const Cursor *cursor, DkDateMeasure measure, DkGrain grain)
{
    const DkWorkdays *workdays = &cursor->calendar->workdays;
    const DkSpan *span = &cursor->spans[grain];
    int64_t day = cursor->day;
    const DkWorkday *workday = dk_workday(workdays, day);
    if (!dk_workdays_cover(workdays, day, day))
        return dk_null();
    switch (measure) {
    case DK_DAY_IS_HOLIDAY:
        return flag(workday->holiday != NULL);
    case DK_DAY_HOLIDAY:
        return dk_string(workday->holiday && *workday->holiday ? workday->holiday : NULL);
    case DK_DAY_IS_BUSINESS:
        return flag(dk_workday_is_business(workday));
    case DK_DAY_BUSINESS_INDEX:
        return dk_integer(dk_workdays_count(workdays, 0, day));
    case DK_DAY_BUSINESS_PLACE:
        return business_days(workdays, span->first, day);
    case DK_DAY_ENDS_BUSINESS:
        return flag(dk_workday_is_business(workday) &&
                    dk_workdays_count(workdays, day, span->last) == 1);
    default:
        return dk_workdays_step(workdays, measure == DK_DAY_NEXT_BUSINESS ? 1 : -1, &day)
                   ? id_of(day)
                   : dk_null();
    }
}

static DkValue value_of(const Cursor *cursor, const DkOffer *column)
{
    DkDateMeasure measure = (DkDateMeasure)column->measure;
    DkGrain grain = (DkGrain)column->grain;
    if (dk_date_column_is_of_span(column))
        return span_value(cursor, measure, grain);
    return measure < DK_DAY_IS_HOLIDAY ? day_value(cursor, measure, grain)
                                       : business_value(cursor, measure, grain);
}

DkValue dk_calendar_value(const DkCalendar *calendar, const DkOffer *column, int64_t day,
                          DkArena *arena)
{
    Cursor cursor = {calendar, .arena = arena};
    move_to(&cursor, day, true);
    return value_of(&cursor, column);
}

void dk_calendar_clear(DkCalendar *calendar)
{
    dk_date_names_clear(&calendar->names);
    dk_workdays_clear(&calendar->workdays);
}

typedef struct {
    DkSource source;
    const DkCalendar *calendar;
    const DkIndexes *chosen;
    const DkBuffer *days;
} Days;

/* Most values are those of the row `before`, if there is one. */
static void fill_row(const Cursor *cursor, const DkIndexes *chosen, const DkValue *before,
                     DkValue *row)
{
    for (size_t i = 0; i < chosen->count; i++) {
        const DkOffer *column = &dk_date_columns[chosen->items[i]];
        bool repeats =
            before && dk_date_column_is_of_span(column) && !cursor->is_new[column->grain];
        row[i] = repeats ? before[i] : value_of(cursor, column);
    }
}

static bool fill(DkSource *source, DkBatch *batch, GError **error G_GNUC_UNUSED)
{
    const Days *days = (Days *)source;
    const DkIndexes *chosen = days->chosen;
    Cursor cursor = {days->calendar, .arena = &batch->arena};
    bool follows_day = false;
    for (size_t i = (size_t)source->position;
         i < dk_buffer_count(days->days, int64_t) && !dk_batch_is_full(batch); i++) {
        int64_t day = dk_buffer_items(days->days, int64_t)[i];
        DkValue *row = dk_batch_add(batch, (DkRowOrigin){.line = (int64_t)i + 1});
        if (day == DK_UNKNOWN_DAY) {
            for (size_t k = 0; k < chosen->count; k++)
                row[k] = k ? dk_offer_unknown(&dk_date_columns[chosen->items[k]]) : dk_integer(0);
        } else {
            move_to(&cursor, day, !follows_day);
            fill_row(&cursor, chosen, follows_day ? row - batch->width : NULL, row);
        }
        follows_day = day != DK_UNKNOWN_DAY;
    }
    return true;
}

DkSource *dk_days_source(const DkCalendar *calendar, const DkIndexes *chosen, const DkBuffer *days)
{
    static const DkSourceMethods methods = {.fill = fill};
    Days *source = g_new(Days, 1);
    *source = (Days){{&methods, g_strdup("the calendar"), .unique_keys = true,
                      .from_database = true, .size = (int64_t)(days->length * chosen->count)},
                     calendar,
                     chosen,
                     days};
    return &source->source;
}

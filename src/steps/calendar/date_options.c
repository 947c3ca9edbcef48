#include "steps/calendar/date_options.h"

#include "base/log.h"
#include "config/values.h"
#include "engine/survey.h"
#include "format/decode.h"
#include "steps/calendar/holiday_file.h"

#define WEEKDAYS "monday|tuesday|wednesday|thursday|friday|saturday|sunday"

enum {
    SUNDAY = 6,
    WHOLE_WEEK = 0x7F,
    YEARS = 10000,
};

/* The index of the English name that starts with `text`, of three letters or more; or -1. */
static int find_name(const char *text, const char *const *names, int count)
{
    for (int i = 0; strlen(text) >= 3 && i < count; i++) {
        if (g_ascii_strncasecmp(text, names[i], strlen(text)) == 0)
            return i;
    }
    return -1;
}

/* From 1, or 0. */
static int read_month(const char *text)
{
    gint64 month = 0;
    return g_ascii_string_to_signed(text, 10, 1, 12, &month, NULL)
               ? (int)month
               : find_name(text, dk_month_names, 12) + 1;
}

static bool check_month(const char *text, GError **error)
{
    return read_month(text) || dk_usage(error, "\"%s\" is not a month from 1 to 12", text);
}

static bool check_weekend_day(const char *text, GError **error)
{
    return find_name(text, dk_weekday_names, 7) >= 0 || g_ascii_strcasecmp(text, "none") == 0 ||
           dk_usage(error, "\"%s\" is neither a weekday, such as friday, nor none", text);
}

const DkOptionGroup dk_week_options = {
    "Weeks and names",
    (const DkOption[]){
        {"week-start", DK_OPTION_TEXT, WEEKDAYS,
         .help = "the first day of the week (default: monday, or sunday with US numbering)"},
        {"week-numbering", DK_OPTION_TEXT, "iso|us",
         "week 1 is the first with four days in the year, or the one with 1 January",
         .fallback = "iso"},
        {"split-weeks", DK_OPTION_FLAG, .help = "end a week at New Year"},
        {"locale", DK_OPTION_TEXT, "LOCALE", "the language of names, such as de or pt-BR", "en",
         .check = dk_check_locale},
        {0},
    }};

const DkOptionGroup dk_fiscal_options = {
    "Fiscal year",
    (const DkOption[]){
        {"fiscal-end-month", DK_OPTION_TEXT, "MONTH", "its last month", "12", .check = check_month},
        {"fiscal-name", DK_OPTION_TEXT, "end|start",
         "name it by the calendar year of its last month, or of its first", .fallback = "end"},
        {"fiscal-weeks", DK_OPTION_TEXT, "445|454|544|13x4",
         .help = "a year of 52 or 53 whole weeks, with so many in each period"},
        {"fiscal-end-day", DK_OPTION_TEXT, WEEKDAYS,
         .help = "the weekday on which such a year ends (default: the last of the week)"},
        {"fiscal-end-rule", DK_OPTION_TEXT, "last|nearest",
         "the last such day in the month, or the nearest to its end", .fallback = "last"},
        {"fiscal-extra-week", DK_OPTION_TEXT, "PERIOD",
         "the period that takes a 53rd week (default: the last)", .check = dk_check_positive},
        {"fiscal-long-quarter", DK_OPTION_TEXT, "1|2|3|4", "in 13x4, the quarter with four periods",
         .fallback = "4"},
        {0},
    }};

const DkOptionGroup dk_holiday_options = {
    "Business days",
    (const DkOption[]){
        {"holidays", DK_OPTION_LIST, "CODES,FILES",
         .help = "ISO 3166 codes such as US or DE-BY, and CSV files with date, name and action"},
        {"weekend", DK_OPTION_LIST, "DAYS",
         "such as friday,saturday, or none (default: the country's, or else saturday,sunday)",
         .check = check_weekend_day},
        {"encoding", DK_OPTION_TEXT, "NAME", "the files' character set (default: UTF-8)",
         .check = dk_check_encoding},
        {"date-format", DK_OPTION_TEXT, "PATTERN", "how they write dates, such as %d/%m/%Y",
         .check = dk_check_date_format},
        {0},
    }};

static int period_count(const DkOptions *options)
{
    return dk_option_is(options, "fiscal-weeks", "13x4") ? 13 : 12;
}

static void read_rules(const DkOptions *options, DkCalendarRules *rules)
{
    *rules = (DkCalendarRules){
        .week_start = dk_option_choice(options, "week-start"),
        .us_weeks = dk_option_is(options, "week-numbering", "us"),
        .splits_weeks = dk_option_given(options, "split-weeks"),
        .end_month = read_month(dk_option_text(options, "fiscal-end-month")),
        .named_by_start = dk_option_is(options, "fiscal-name", "start"),
        .end_day = dk_option_choice(options, "fiscal-end-day"),
        .ends_nearest = dk_option_is(options, "fiscal-end-rule", "nearest"),
        .extra_week = (int)dk_read_integer(dk_option_text(options, "fiscal-extra-week")),
        .long_quarter = dk_option_choice(options, "fiscal-long-quarter") + 1,
    };
    if (rules->us_weeks && !dk_option_given(options, "week-start"))
        rules->week_start = SUNDAY;
    if (dk_option_given(options, "fiscal-weeks"))
        rules->pattern = DK_FISCAL_445 + dk_option_choice(options, "fiscal-weeks");
    if (!dk_option_given(options, "fiscal-end-day"))
        rules->end_day = (rules->week_start + 6) % 7;
    if (rules->extra_week == 0)
        rules->extra_week = period_count(options);
    dk_rules_complete(rules);
}

/* A bit for each weekday, or -1 without the option. */
static int read_weekend(const DkOptions *options)
{
    const char *const *names = dk_option_list(options, "weekend");
    int weekend = names ? 0 : -1;
    for (; names && *names; names++) {
        int weekday = find_name(*names, dk_weekday_names, 7);
        weekend |= weekday < 0 ? 0 : 1 << weekday;
    }
    return weekend;
}

static bool check_fiscal(const DkOptions *options, GError **error)
{
    static const char *const of_weeks[] = {"fiscal-end-day", "fiscal-end-rule",
                                           "fiscal-extra-week"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_weeks); i++) {
        if (dk_option_given(options, of_weeks[i]) && !dk_option_given(options, "fiscal-weeks"))
            return dk_options_refuse(options, of_weeks[i], error,
                                     "--%s needs --fiscal-weeks, such as 445", of_weeks[i]);
    }
    if (dk_option_given(options, "fiscal-long-quarter") && period_count(options) != 13)
        return dk_options_refuse(options, "fiscal-long-quarter", error,
                                 "--fiscal-long-quarter needs --fiscal-weeks 13x4");
    return dk_read_integer(dk_option_text(options, "fiscal-extra-week")) <= period_count(options) ||
           dk_options_refuse(options, "fiscal-extra-week", error,
                             "--fiscal-extra-week takes a period from 1 to %d",
                             period_count(options));
}

static int year_of(int64_t day)
{
    return dk_civil_from_days(day).year;
}

static bool check_region(const char *code, int64_t first, int64_t last, GError **error)
{
    g_auto(DkRegion) region = {0};
    if (!dk_region_read(&region, code, "en", error))
        return false;
    return (first >= region.first && last <= region.last) ||
           dk_usage(error,
                    "the holidays of %s are known for %d to %d only; keep --first and --last "
                    "within those years, or give a file of your own",
                    code, year_of(region.first), year_of(region.last));
}

bool dk_calendar_check(const DkOptions *options, int64_t first, int64_t last, GError **error)
{
    for (const char *const *item = dk_option_list(options, "holidays"); item && *item; item++) {
        /* It might hold a password, which the record of the run would keep. */
        if (dk_url_is_connection(*item) || strstr(*item, "://"))
            return dk_options_refuse(options, "holidays", error,
                                     "--holidays takes codes and files, and no URL or connection");
        if (dk_region_is_code(*item) && !check_region(*item, first, last, error)) {
            dk_fail_within(error, "--holidays: ");
            return dk_options_locate(options, "holidays", error);
        }
    }
    if (read_weekend(options) == WHOLE_WEEK)
        return dk_options_refuse(options, "weekend", error, "--weekend leaves no day to work");
    return check_fiscal(options, error);
}

static bool add_regions(DkCalendar *calendar, const char *const *items, GError **error)
{
    for (; items && *items; items++) {
        g_auto(DkRegion) region = {0};
        if (!dk_region_is_code(*items))
            continue;
        if (!dk_region_read(&region, *items, calendar->names.language, error))
            return false;
        dk_workdays_add_region(&calendar->workdays, &region);
    }
    return true;
}

static void warn_of_bare_years(const bool *listed, int first_year, int last_year)
{
    int count = 0;
    int earliest = 0;
    for (int year = last_year; year >= first_year; year--) {
        count += !listed[year];
        earliest = listed[year] ? earliest : year;
    }
    if (count > 0) {
        dk_log(DK_LOG_WARNING, "--holidays lists no day in %d of the calendar's years, first in %d",
               count, earliest);
    }
}

/* Files come after the regions, which they amend. */
static bool add_files(DkCalendar *calendar, DkStep *step, int64_t first, int64_t last,
                      GError **error)
{
    const char *const *items = dk_option_list(step->options, "holidays");
    g_autofree bool *listed = g_new0(bool, YEARS);
    for (const char *const *item = items; item && *item; item++) {
        if (!dk_region_is_code(*item) &&
            !dk_holiday_file_apply(step, *item, &calendar->workdays, listed, error))
            return false;
    }
    if (items && !calendar->workdays.has_region)
        warn_of_bare_years(listed, year_of(first), year_of(last));
    return true;
}

static int64_t read_today(const DkStep *step)
{
    const char *given = dk_option_text(step->options, "today");
    DkValue now = dk_whole(DK_INSTANT, step->run->started);
    if (given || step->run->at)
        now = dk_string(given ? given : step->run->at);
    DkConverter converter = dk_step_converter(step, &(DkType){.kind = DK_TIMESTAMP});
    dk_convert(&converter, &now, NULL);
    return dk_floor_divide(now.integer, DK_DAY);
}

bool dk_calendar_open(DkCalendar *calendar, DkStep *step, int64_t first, int64_t last,
                      GError **error)
{
    const DkOptions *options = step->options;
    DkWorkdays *workdays = &calendar->workdays;
    read_rules(options, &calendar->rules);
    calendar->today = read_today(step);
    dk_workdays_start(workdays, first, last, read_weekend(options));
    if (!dk_date_names_open(&calendar->names, dk_option_text(options, "locale"), error) ||
        !add_regions(calendar, dk_option_list(options, "holidays"), error) ||
        !add_files(calendar, step, first, last, error))
        return false;
    dk_workdays_finish(workdays);
    if (!dk_workdays_cover(workdays, first, last)) {
        dk_log(DK_LOG_WARNING,
               "the table has days outside %d to %d, whose holidays are not known; their "
               "business columns are NULL",
               year_of(workdays->first_known), year_of(workdays->last_known));
    }
    return true;
}

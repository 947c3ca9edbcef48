#include "steps/calendar/periods.h"

#include "base/text.h"
#include "config/values.h"
#include "engine/transaction.h"
#include "steps/calendar/generated.h"
#include "steps/calendar/pairs.h"
#include "steps/loader.h"
#include "steps/tool.h"

#include <stdlib.h>

enum {
    CALENDAR_GRAINS = 4, /* the rest are fiscal */
    GRAIN_COUNT = 8,
    MOST_PAIRS = 200 * 1000 * 1000, /* three thousand years of year-to-date */
};

static const struct {
    const char *option;
    const char *column;
} grains[GRAIN_COUNT] = {{"ytd", "year_id"},           {"qtd", "quarter_id"},
                         {"mtd", "month_id"},          {"wtd", "week_id"},
                         {"fytd", "fiscal_year"},      {"fqtd", "fiscal_quarter_id"},
                         {"fptd", "fiscal_period_id"}, {"fwtd", "fiscal_week_id"}};

static bool check_unit(const char *text, GError **error)
{
    return g_regex_match_simple("^\\w+$", text, 0, 0) ||
           dk_usage(error, "\"%s\" is not a word such as month", text);
}

static const DkOptionGroup own_options = {
    "Periods",
    (const DkOption[]){
        {"calendar", DK_OPTION_TEXT, "TABLE",
         "any date dimension; the tables go in its schema (default: dim_date, or dim_UNIT)",
         .check = dk_check_table},
        {"day", DK_OPTION_TEXT, "COLUMN",
         .help = "its key, which also names the tables' columns (default: day_id, or UNIT_id)"},
        {"unit", DK_OPTION_TEXT, "UNIT",
         "what a row of the calendar is, which ends the tables' names: month gives ytd_month",
         "day", .check = check_unit},
        {"ytd", DK_OPTION_TEXT, "COLUMN",
         .help = "fill ytd_day, with this column as the year (default: all four tables, from "
                 "year_id, quarter_id, month_id and week_id)"},
        {"qtd", DK_OPTION_TEXT, "COLUMN", .help = "fill qtd_day, with this column as the quarter"},
        {"mtd", DK_OPTION_TEXT, "COLUMN", .help = "fill mtd_day, with this column as the month"},
        {"wtd", DK_OPTION_TEXT, "COLUMN", .help = "fill wtd_day, with this column as the week"},
        {"fiscal", DK_OPTION_FLAG,
         .help = "fill the next four tables, from dimkit's own fiscal columns"},
        {"fytd", DK_OPTION_TEXT, "COLUMN", .help = "fill fytd_day, with this as the fiscal year"},
        {"fqtd", DK_OPTION_TEXT, "COLUMN",
         .help = "fill fqtd_day, with this as the fiscal quarter"},
        {"fptd", DK_OPTION_TEXT, "COLUMN", .help = "fill fptd_day, with this as the fiscal period"},
        {"fwtd", DK_OPTION_TEXT, "COLUMN", .help = "fill fwtd_day, with this as the fiscal week"},
        {"rolling", DK_OPTION_LIST, "N", "fill rolling_N_day, with the N days that end on each day",
         .check = dk_check_positive},
        {0},
    }};

/* One table to fill. */
typedef struct {
    char *name;         /* such as ytd or rolling_7 */
    const char *option; /* that asked for it */
    size_t period;      /* in the calendar's rows */
    int64_t window;     /* or else its length */
    DkTarget *target;
} Transformation;

typedef struct {
    DkStep *step;
    char *label;
    DkSchema select; /* the day, then each chosen grain's period */
    DkBuffer tables; /* Transformation */
    DkBuffer rows;   /* DkValue * */
    DkArena arena;
} Calendar;

static bool is_by_day(const DkOptions *options)
{
    return dk_option_is(options, "unit", "day");
}

static bool select_column(Calendar *calendar, const DkTable *table, const char *name,
                          const char *option, GError **error)
{
    int index = dk_schema_require(&table->columns, name, option, table->label, error);
    return index >= 0 && dk_schema_add_copy(&calendar->select, &table->columns.columns[index]);
}

/* The column of a grain's periods, or NULL where its table is not wanted. */
static const char *period_column(const Calendar *calendar, const DkTable *table, size_t grain)
{
    const DkOptions *options = calendar->step->options;
    bool is_fiscal = dk_option_given(options, "fiscal");
    bool any_given = is_fiscal || dk_option_given(options, "rolling");
    for (size_t i = 0; i < GRAIN_COUNT; i++)
        any_given |= dk_option_given(options, grains[i].option);
    if (dk_option_given(options, grains[grain].option))
        return dk_option_text(options, grains[grain].option);
    if (grain < CALENDAR_GRAINS ? any_given : !is_fiscal)
        return NULL;
    if (is_by_day(options))
        return grains[grain].column;
    /* A roll-up has only the periods that are longer than its own. */
    int index = dk_schema_find(&table->columns, grains[grain].column);
    bool is_longer = index >= 0 && !g_str_equal(table->columns.columns[index].name,
                                                calendar->select.columns[0].name);
    return is_longer ? grains[grain].column : NULL;
}

static void add_window(Calendar *calendar, int64_t length)
{
    for (size_t i = 0; i < dk_buffer_count(&calendar->tables, Transformation); i++) {
        if (dk_buffer_items(&calendar->tables, Transformation)[i].window == length)
            return;
    }
    *dk_buffer_push(&calendar->tables, Transformation) =
        (Transformation){g_strdup_printf("rolling_%d", (int)length), "rolling", .window = length};
}

static bool choose_tables(Calendar *calendar, const DkTable *table, GError **error)
{
    const DkOptions *options = calendar->step->options;
    const char *day = dk_option_text(options, "day");
    g_autofree char *key = g_strconcat(dk_option_text(options, "unit"), "_id", NULL);
    if (!select_column(calendar, table, day ? day : key, "day", error))
        return false;
    for (size_t i = 0; i < GRAIN_COUNT; i++) {
        const char *option = grains[i].option;
        const char *column = period_column(calendar, table, i);
        if (!column)
            continue;
        *dk_buffer_push(&calendar->tables, Transformation) =
            (Transformation){g_strdup(option), option, .period = calendar->select.count};
        if (!select_column(calendar, table, column, option, error))
            return false;
    }
    for (const char *const *length = dk_option_list(options, "rolling"); length && *length;
         length++)
        add_window(calendar, dk_read_integer(*length));
    return calendar->tables.length > 0 ||
           dk_fail(error,
                   "%s has none of the usual period columns; name one, as in --ytd COLUMN, "
                   "or use --fiscal",
                   table->label);
}

static bool keep_day(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    Calendar *calendar = context;
    if (row->kind != DK_NULL)
        *dk_buffer_push(&calendar->rows, DkValue *) = dk_row_copy(row, width, &calendar->arena);
    return true;
}

static int compare_days(const void *one, const void *other)
{
    return dk_value_compare(*(DkValue *const *)one, *(DkValue *const *)other);
}

/* Text sorts in day order only where it starts with the year. */
static bool sorts_by_day(const DkValue *day)
{
    DkMoment moment;
    return day->kind != DK_TEXT ||
           (day->length >= 4 && g_ascii_isdigit(day->text[1]) && g_ascii_isdigit(day->text[2])) ||
           !(dk_moment_read(day->text, day->length, DK_ORDER_DAY_FIRST, &moment) ||
             dk_moment_read(day->text, day->length, DK_ORDER_MONTH_FIRST, &moment));
}

static bool read_calendar(Calendar *calendar, GError **error)
{
    DkDb *db = calendar->step->db;
    g_autoptr(DkTable) table = dk_table_require(db, calendar->label, error);
    if (!table || !choose_tables(calendar, table, error))
        return false;
    if (calendar->step->run->mode == DK_RUN_CHECK)
        return true;
    if (!dk_db_scan(db,
                    &(DkScan){table, &calendar->select, .on_row = keep_day, .context = calendar},
                    error))
        return false;
    DkValue **rows = dk_buffer_items(&calendar->rows, DkValue *);
    size_t count = dk_buffer_count(&calendar->rows, DkValue *);
    if (count == 0)
        return dk_fail(error, "%s has no days; fill it first, with dimkit date", calendar->label);
    qsort(rows, count, sizeof(DkValue *), compare_days);
    for (size_t i = 0; i < count; i++) {
        bool repeats = i > 0 && dk_value_equal(rows[i], rows[i - 1]);
        if (repeats || !sorts_by_day(rows[i])) {
            g_autofree char *day = dk_value_quote(rows[i]);
            return dk_fail(error, "the day %s of %s %s; name another column with --day", day,
                           calendar->label,
                           repeats ? "is there twice" : "is text that does not sort by time");
        }
    }
    return true;
}

static bool bind_table(Calendar *calendar, Transformation *table, GError **error)
{
    DkStep *step = calendar->step;
    const DkColumn *day = &calendar->select.columns[0];
    g_autofree char *name =
        g_strconcat(table->name, "_", dk_option_text(step->options, "unit"), NULL);
    g_autofree char *label = dk_label_beside(calendar->label, name);
    g_autofree char *other = g_strdup_printf("%s_%s", table->name, day->name);
    DkCalendarRows rows = {dk_buffer_items(&calendar->rows, DkValue *),
                           dk_buffer_count(&calendar->rows, DkValue *)};
    size_t *starts = table->window
                         ? dk_starts_of_windows(&rows, table->window, is_by_day(step->options))
                         : dk_starts_of_periods(&rows, table->period);
    int64_t pair_count;
    g_autoptr(DkSource) pairs = dk_pairs_source(calendar->label, &rows, starts, &pair_count);
    if (pair_count > MOST_PAIRS) {
        return dk_fail(error, "%s would have %s rows, more than the limit of %s; check --%s", label,
                       dk_count_text(pair_count).text, dk_count_text(MOST_PAIRS).text,
                       table->option);
    }
    dk_schema_add(&pairs->schema, day->name, day->type);
    dk_schema_add(&pairs->schema, other, day->type);
    DkTarget *target = table->target = dk_target_open(step, label, error);
    if (!target || !dk_target_set_source(target, step->options, g_steal_pointer(&pairs), error))
        return false;
    target->feed->row_count = pair_count;
    dk_generated_record(step, label);
    return dk_target_set_key(target, (const char *const[]){day->name, other, NULL}, error) &&
           dk_loader_bind(target, error);
}

char *dk_periods_calendar(const DkOptions *options)
{
    if (dk_option_given(options, "calendar"))
        return g_strdup(dk_option_text(options, "calendar"));
    return g_strconcat("dim_", is_by_day(options) ? "date" : dk_option_text(options, "unit"), NULL);
}

static bool fill(void *context, GError **error)
{
    DkStep *step = context;
    Calendar calendar = {step, .label = dk_periods_calendar(step->options)};
    bool done = read_calendar(&calendar, error);
    Transformation *tables = dk_buffer_items(&calendar.tables, Transformation);
    size_t count = dk_buffer_count(&calendar.tables, Transformation);
    for (size_t i = 0; done && i < count; i++)
        done = bind_table(&calendar, &tables[i], error);
    /* Only now, since on some databases creating a table commits the rows before it. */
    for (size_t i = 0; i < count; i++) {
        g_autoptr(DkTarget) target = tables[i].target;
        done = done && dk_loader_run(target, DK_LOAD_SYNC, true, error);
        g_free(tables[i].name);
    }
    g_free(calendar.label);
    dk_schema_clear(&calendar.select);
    dk_buffer_clear(&calendar.tables);
    dk_buffer_clear(&calendar.rows);
    dk_arena_clear(&calendar.arena);
    return done;
}

static bool run(DkStep *step, GError **error)
{
    return dk_transaction_run(step, fill, step, error);
}

const DkTool dk_periods_tool = {
    .name = "periods",
    .summary = "build year-to-date, month-to-date, rolling and similar tables",
    .example = "--calendar dim_date",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, NULL},
    .run = run,
};

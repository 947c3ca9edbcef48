#include "base/text.h"
#include "config/values.h"
#include "engine/transaction.h"
#include "steps/calendar/pairs.h"
#include "steps/loader.h"
#include "steps/tool.h"

#include <stdlib.h>

enum {
    GRAIN_COUNT = 4,
    MOST_PAIRS = 200 * 1000 * 1000, /* three thousand years of year-to-date */
};

static const char *const grains[GRAIN_COUNT][2] = {
    {"ytd", "year_id"}, {"qtd", "quarter_id"}, {"mtd", "month_id"}, {"wtd", "week_id"}};

static const DkOptionGroup own_options = {
    "Periods",
    (const DkOption[]){
        {"calendar", DK_OPTION_TEXT, "TABLE", "any date dimension; the tables go in its schema",
         "dim_date", .check = dk_check_table},
        {"day", DK_OPTION_TEXT, "COLUMN", "its day, which also names the tables' columns",
         .fallback = "day_id"},
        {"ytd", DK_OPTION_TEXT, "COLUMN",
         .help = "fill ytd_day, with this column as the year (default: all four tables, from "
                 "year_id, quarter_id, month_id and week_id)"},
        {"qtd", DK_OPTION_TEXT, "COLUMN", .help = "fill qtd_day, with this column as the quarter"},
        {"mtd", DK_OPTION_TEXT, "COLUMN", .help = "fill mtd_day, with this column as the month"},
        {"wtd", DK_OPTION_TEXT, "COLUMN", .help = "fill wtd_day, with this column as the week"},
        {0},
    }};

typedef struct {
    DkStep *step;
    const char *label;
    DkSchema select;                /* the day, then each chosen grain's period */
    const char *names[GRAIN_COUNT]; /* of those grains */
    DkBuffer rows;                  /* DkValue * */
    DkArena arena;
    DkTarget *targets[GRAIN_COUNT];
} Calendar;

static bool choose_columns(Calendar *calendar, const DkTable *table, GError **error)
{
    const DkOptions *options = calendar->step->options;
    bool any_given = false;
    for (size_t i = 0; i < GRAIN_COUNT; i++)
        any_given |= dk_option_given(options, grains[i][0]);
    int index = dk_schema_require(&table->columns, dk_option_text(options, "day"), "day",
                                  table->label, error);
    for (size_t i = 0; index >= 0; i++) {
        dk_schema_add_copy(&calendar->select, &table->columns.columns[index]);
        while (i < GRAIN_COUNT && any_given && !dk_option_given(options, grains[i][0]))
            i++;
        if (i == GRAIN_COUNT)
            return true;
        calendar->names[calendar->select.count - 1] = grains[i][0];
        index = dk_schema_require(&table->columns,
                                  any_given ? dk_option_text(options, grains[i][0]) : grains[i][1],
                                  grains[i][0], table->label, error);
    }
    return false;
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
    if (!table || !choose_columns(calendar, table, error))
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

static bool bind_table(Calendar *calendar, size_t grain, GError **error)
{
    DkStep *step = calendar->step;
    const DkColumn *day = &calendar->select.columns[0];
    const char *name = calendar->names[grain];
    const char *dot = strchr(calendar->label, '.');
    g_autofree char *label = g_strdup_printf(
        "%.*s%s_day", dot ? (int)(dot + 1 - calendar->label) : 0, calendar->label, name);
    g_autofree char *other = g_strdup_printf("%s_%s", name, day->name);
    int64_t pair_count;
    g_autoptr(DkSource) pairs =
        dk_pairs_source(calendar->label, dk_buffer_items(&calendar->rows, DkValue *),
                        dk_buffer_count(&calendar->rows, DkValue *), grain + 1, &pair_count);
    if (pair_count > MOST_PAIRS) {
        return dk_fail(error,
                       "%s would have %s rows, more than the limit of %s; check the column in --%s",
                       label, dk_count_text(pair_count).text, dk_count_text(MOST_PAIRS).text, name);
    }
    dk_schema_add(&pairs->schema, day->name, day->type);
    dk_schema_add(&pairs->schema, other, day->type);
    DkTarget *target = calendar->targets[grain] = dk_target_open(step, label, error);
    if (!target || !dk_target_set_source(target, step->options, g_steal_pointer(&pairs), error))
        return false;
    target->feed->row_count = pair_count;
    g_autofree char *before = step->table_name;
    step->table_name = before ? g_strconcat(before, ",", label, NULL) : g_strdup(label);
    return dk_target_set_key(target, (const char *const[]){day->name, other, NULL}, error) &&
           dk_loader_bind(target, error);
}

static bool fill(void *context, GError **error)
{
    DkStep *step = context;
    Calendar calendar = {step, .label = dk_option_text(step->options, "calendar")};
    bool done = read_calendar(&calendar, error);
    for (size_t grain = 0; done && grain + 1 < calendar.select.count; grain++)
        done = bind_table(&calendar, grain, error);
    /* Only now, since on some databases creating a table commits the rows before it. */
    for (size_t grain = 0; grain < GRAIN_COUNT; grain++) {
        g_autoptr(DkTarget) target = calendar.targets[grain];
        done = done && (!target || dk_loader_run(target, DK_LOAD_SYNC, true, error));
    }
    dk_schema_clear(&calendar.select);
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
    .summary = "build year-, quarter-, month- and week-to-date tables",
    .example = "--calendar dim_date",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, NULL},
    .run = run,
};

#include "config/values.h"
#include "engine/transaction.h"
#include "steps/calendar/date_options.h"
#include "steps/calendar/remembered.h"
#include "steps/calendar/rollup.h"
#include "steps/loader.h"
#include "steps/tool.h"

#include <stdlib.h>

enum {
    FIRST_YEAR = 2 /* the year before must exist too */
};

/* The grain of LEVEL[=TABLE], or DK_GRAIN_DAY for none. */
static DkGrain read_rollup(const char *item, const char **table)
{
    g_autofree char *level = g_strdelimit(dk_pair_split(item, table), "-", '_');
    DkGrain grain = DK_GRAINS - 1;
    while (grain > DK_GRAIN_DAY && g_ascii_strcasecmp(level, dk_grain_names[grain]) != 0)
        grain--;
    return grain;
}

static bool check_rollup(const char *item, GError **error)
{
    const char *table;
    if (read_rollup(item, &table) == DK_GRAIN_DAY) {
        g_autofree char *levels = g_strjoinv(", ", (char **)dk_grain_names + 1);
        return dk_usage(error, "\"%s\" is not one of %s", item, levels);
    }
    if (table && !*table)
        return dk_usage(error, "\"%s\" names no table", item);
    return !table || dk_check_table(table, error);
}

static const DkOptionGroup own_options = {
    "Calendar",
    (const DkOption[]){
        {"first", DK_OPTION_TEXT, "DATE", "the first day", .check = dk_check_date,
         .required = true},
        {"last", DK_OPTION_TEXT, "DATE", "the last day", .check = dk_check_date, .required = true},
        {"table", DK_OPTION_TEXT, "TABLE", "the date dimension", "dim_date",
         .check = dk_check_table},
        {"rollups", DK_OPTION_LIST, "LEVEL[=TABLE]",
         "also fill dim_LEVEL, with a row for each week, month, quarter, half, year, fiscal_week, "
         "fiscal_period, fiscal_quarter or fiscal_year",
         .check = check_rollup},
        {"relative", DK_OPTION_FLAG, .help = "add the columns that are relative to today"},
        {"today", DK_OPTION_TEXT, "DATE",
         "for those (default: the day of the run, in --target-timezone)", .check = dk_check_date},
        {0},
    }};

typedef struct {
    DkGrain grain;
    char *label;
    DkTarget *target;
    DkIndexes chosen;
    DkBuffer days; /* int64_t, in order: one for each row */
} Table;

/* The date dimension comes first. Returns how many there are. */
static size_t list_tables(const DkOptions *options, Table tables[DK_GRAINS])
{
    size_t count = 1;
    tables[0].label = g_strdup(dk_option_text(options, "table"));
    for (const char *const *item = dk_option_list(options, "rollups");
         item && *item && count < DK_GRAINS; item++) {
        const char *label;
        Table *table = &tables[count++];
        table->grain = read_rollup(*item, &label);
        g_autofree char *name = g_strconcat("dim_", dk_grain_names[table->grain], NULL);
        table->label = label && strchr(label, '.')
                           ? g_strdup(label)
                           : dk_label_beside(tables[0].label, label ? label : name);
    }
    return count;
}

static void clear_tables(Table tables[DK_GRAINS])
{
    for (Table *table = tables; table < tables + DK_GRAINS; table++) {
        dk_target_free(table->target);
        g_free(table->label);
        dk_indexes_clear(&table->chosen);
        dk_buffer_clear(&table->days);
    }
}

static bool check_tables_differ(const DkOptions *options, GError **error)
{
    Table tables[DK_GRAINS] = {0};
    const char *const *rollups = dk_option_list(options, "rollups");
    size_t count = list_tables(options, tables);
    bool differ = !rollups || !rollups[count - 1];
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i; k++)
            differ &= tables[i].grain != tables[k].grain &&
                      g_ascii_strcasecmp(tables[i].label, tables[k].label) != 0;
    }
    clear_tables(tables);
    return differ ||
           dk_options_refuse(options, "rollups", error, "--rollups names a level or a table twice");
}

static int64_t day_option(const DkOptions *options, const char *name)
{
    return dk_read_date(dk_option_text(options, name));
}

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    int64_t first = day_option(options, "first");
    int64_t last = day_option(options, "last");
    if (dk_civil_from_days(first).year < FIRST_YEAR)
        return dk_options_refuse(options, "first", error, "--first must be in the year %d or later",
                                 FIRST_YEAR);
    if (last < first)
        return dk_options_refuse(options, "last", error, "--last is before --first");
    return dk_calendar_check(options, first, last, error) &&
           dk_offers_check(options, dk_date_columns, error) && check_tables_differ(options, error);
}

typedef struct {
    int64_t first;
    int64_t last;
    DkBuffer *days;
} Range;

static bool add_stored_day(void *context, DkValue *row, size_t width G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED)
{
    static const DkConverter to_date = {.type.kind = DK_DATE};
    Range *range = context;
    /* A row such as 0, 10101 or 99991231 is the user's own stand-in for no day. */
    if (row->kind == DK_INTEGER && dk_convert(&to_date, row, NULL) == DK_FITS &&
        row->integer < DK_LAST_DAY && dk_civil_from_days(row->integer).year >= FIRST_YEAR &&
        (row->integer < range->first || row->integer > range->last))
        *dk_buffer_push(range->days, int64_t) = row->integer;
    return true;
}

/* The days that dimkit's own table has already must follow the same rules as the new ones. */
static bool list_days(Table *table, GError **error)
{
    const DkTarget *target = table->target;
    const DkOptions *options = target->step->options;
    Range range = {day_option(options, "first"), day_option(options, "last"), &table->days};
    for (int64_t day = range.first; day <= range.last; day++)
        *dk_buffer_push(range.days, int64_t) = day;
    g_autofree char *key = dk_offer_name(options, dk_date_columns->name);
    int column = dk_schema_find(&target->table->columns, key);
    if (column < 0 || !dk_state_get(target->state, "created", NULL))
        return true;
    DkSchema select = {&target->table->columns.columns[column], 1};
    if (!dk_db_scan(target->step->db,
                    &(DkScan){target->table, &select, .on_row = add_stored_day, .context = &range},
                    error))
        return false;
    qsort(table->days.data, dk_buffer_count(&table->days, int64_t), sizeof(int64_t),
          dk_compare_int64);
    return true;
}

static bool has_fiscal_options(const DkOptions *options)
{
    for (const DkOption *option = dk_fiscal_options.options; option->name; option++) {
        if (dk_option_given(options, option->name))
            return true;
    }
    return false;
}

static bool claims(const DkOptions *options, const char *group, bool is_first_run)
{
    if (g_str_equal(group, "fiscal"))
        return has_fiscal_options(options);
    if (g_str_equal(group, "business"))
        return dk_option_given(options, "holidays");
    return is_first_run || g_str_equal(group, DK_RELATIVE_GROUP);
}

static bool bind_table(Table *table, const DkCalendar *calendar, const DkOptions *no_options,
                       GError **error)
{
    if (dk_option_given(table->target->step->options, "unknown-row"))
        *dk_buffer_push(&table->days, int64_t) = DK_UNKNOWN_DAY;
    return dk_generated_fit(table->target, dk_date_columns, &table->chosen, claims, error) &&
           dk_generated_bind(table->target, dk_date_columns, &table->chosen,
                             dk_days_source(calendar, &table->chosen, &table->days), no_options,
                             error);
}

static bool is_own(const Table *table)
{
    return dk_state_get(table->target->state, "created", NULL) != NULL;
}

/* Longer spans are written first and pruned last, for the foreign keys that users add. */
static bool load_tables(Table *tables, size_t count, const DkCalendarRules *rules, GError **error)
{
    Table *by_grain[DK_GRAINS] = {0};
    for (size_t i = 0; i < count; i++)
        by_grain[tables[i].grain] = &tables[i];
    for (int grain = DK_GRAINS - 1; grain >= 0; grain--) {
        if (by_grain[grain] && !dk_loader_run(by_grain[grain]->target, DK_LOAD_UPSERT, true, error))
            return false;
    }
    /* Only of its own table does dimkit know every day. */
    bool knows_days = is_own(tables) && !tables->target->created;
    for (DkGrain grain = DK_GRAIN_WEEK; knows_days && grain < DK_GRAINS; grain++) {
        const Table *rollup = by_grain[grain];
        if (rollup && is_own(rollup) &&
            !dk_rollup_prune(rollup->target, rules, grain, &rollup->days, error))
            return false;
    }
    return true;
}

static const char *const rule_names[] = {"week-start",
                                         "week-numbering",
                                         "split-weeks",
                                         "locale",
                                         "fiscal-end-month",
                                         "fiscal-name",
                                         "fiscal-weeks",
                                         "fiscal-end-day",
                                         "fiscal-end-rule",
                                         "fiscal-extra-week",
                                         "fiscal-long-quarter",
                                         "holidays",
                                         "weekend",
                                         NULL};

static bool fill_tables(DkStep *step, Table *tables, DkCalendar *calendar,
                        const DkOptions *no_options, GError **error)
{
    size_t count = list_tables(step->options, tables);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            dk_generated_record(step, tables[i].label);
        tables[i].target = dk_target_open(step, tables[i].label, error);
        if (!tables[i].target)
            return false;
    }
    if (!dk_remembered_options_check(tables->target, rule_names, error) ||
        !list_days(tables, error))
        return false;
    const int64_t *days = dk_buffer_items(&tables->days, int64_t);
    if (!dk_calendar_open(calendar, step, days[0],
                          days[dk_buffer_count(&tables->days, int64_t) - 1], error))
        return false;
    dk_offers_choose(step->options, dk_date_columns, &tables->chosen);
    for (Table *rollup = tables + 1; rollup < tables + count; rollup++) {
        dk_rollup_choose(step->options, &calendar->rules, rollup->grain, &tables->chosen,
                         &rollup->chosen);
        dk_rollup_pick_days(&calendar->rules, rollup->grain, &tables->days, &rollup->days);
    }
    for (size_t i = 0; i < count; i++) {
        if (!bind_table(&tables[i], calendar, no_options, error))
            return false;
    }
    /* Only now, since on some databases creating a table commits the rows before it. */
    return load_tables(tables, count, &calendar->rules, error) &&
           dk_remembered_options_store(tables->target, rule_names, error);
}

static bool fill(void *context, GError **error)
{
    Table tables[DK_GRAINS] = {0};
    g_auto(DkCalendar) calendar = {0};
    g_autoptr(DkOptions) no_options = dk_options_new((const DkOptionGroup *const[]){NULL}, NULL, 0);
    bool done = fill_tables(context, tables, &calendar, no_options, error);
    clear_tables(tables);
    return done;
}

static bool run(DkStep *step, GError **error)
{
    return dk_transaction_run(step, fill, step, error);
}

const DkTool dk_date_tool = {
    .name = "date",
    .summary = "build a date dimension",
    .example = "--first 2020-01-01 --last 2035-12-31 --holidays US --fiscal-end-month 6",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_week_options, &dk_fiscal_options,
                                             &dk_holiday_options, &dk_generated_options,
                                             &dk_target_options, NULL},
    .validate = validate,
    .run = run,
};

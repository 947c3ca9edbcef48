#include "config/values.h"
#include "engine/transaction.h"
#include "steps/calendar/days.h"
#include "steps/loader.h"
#include "steps/tool.h"

enum {
    FIRST_YEAR = 2 /* the year before must exist too */
};

static const DkOptionGroup own_options = {
    "Calendar",
    (const DkOption[]){
        {"first", DK_OPTION_TEXT, "DATE", "the first day", .check = dk_check_date,
         .required = true},
        {"last", DK_OPTION_TEXT, "DATE", "the last day", .check = dk_check_date, .required = true},
        {"table", DK_OPTION_TEXT, "TABLE", "the date dimension", "dim_date",
         .check = dk_check_table},
        {"week-start", DK_OPTION_TEXT, "monday|tuesday|wednesday|thursday|friday|saturday|sunday",
         "the first day of the week", .fallback = "monday"},
        {0},
    }};

typedef struct {
    int64_t first;
    int64_t last;
    DkBuffer days;
} Range;

static Range range_of(const DkOptions *options)
{
    return (Range){dk_read_date(dk_option_text(options, "first")),
                   dk_read_date(dk_option_text(options, "last")),
                   {0}};
}

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    Range range = range_of(options);
    if (dk_civil_from_days(range.first).year < FIRST_YEAR)
        return dk_options_refuse(options, "first", error, "--first must be in the year %d or later",
                                 FIRST_YEAR);
    return range.first <= range.last ||
           dk_options_refuse(options, "last", error, "--last is before --first");
}

static bool add_stored_day(void *context, DkValue *row, size_t width G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED)
{
    static const DkConverter to_date = {.type.kind = DK_DATE};
    Range *range = context;
    /* A row such as 0 or 99991231 is the user's own stand-in for no day. */
    if (row->kind == DK_INTEGER && dk_convert(&to_date, row, NULL) == DK_FITS &&
        row->integer < DK_LAST_DAY && (row->integer < range->first || row->integer > range->last))
        *dk_buffer_push(&range->days, int64_t) = row->integer;
    return true;
}

/* The days that the table has already must follow the same rules as the new ones. */
static bool add_stored_days(const DkTarget *target, Range *range, GError **error)
{
    const DkTable *table = target->table;
    int column = dk_schema_find(&table->columns, "day_id");
    if (column < 0) {
        return dk_fail(error,
                       "%s has no column day_id, so it is not a date dimension that dimkit "
                       "can fill; choose another --table",
                       table->label);
    }
    if (!dk_state_get(target->state, "created", NULL))
        return true;
    DkSchema select = {&table->columns.columns[column], 1};
    return dk_db_scan(target->step->db,
                      &(DkScan){table, &select, .on_row = add_stored_day, .context = range}, error);
}

static bool fill(void *context, GError **error)
{
    DkStep *step = context;
    static const char *const key[] = {"day_id", NULL};
    g_autoptr(DkTarget) target = dk_target_open(step, step->table_name, error);
    if (!target)
        return false;
    Range range = range_of(step->options);
    for (int64_t day = range.first; day <= range.last; day++)
        *dk_buffer_push(&range.days, int64_t) = day;
    bool listed = !target->table->exists || add_stored_days(target, &range, error);
    DkCalendarRules rules = {dk_option_choice(step->options, "week-start")};
    g_autoptr(DkSource) days = dk_days_source(&rules, &range.days);
    /* dimkit's own table gains the columns of later releases. A user's gets those that it has. */
    target->new_columns =
        dk_state_get(target->state, "created", NULL) ? DK_NEW_COLUMNS_ADD : DK_NEW_COLUMNS_IGNORE;
    return listed && dk_target_set_source(target, step->options, g_steal_pointer(&days), error) &&
           dk_target_set_key(target, key, error) && dk_loader_bind(target, error) &&
           dk_loader_run(target, DK_LOAD_UPSERT, true, error);
}

static bool run(DkStep *step, GError **error)
{
    return dk_transaction_run(step, fill, step, error);
}

const DkTool dk_date_tool = {
    .name = "date",
    .summary = "build a date dimension",
    .example = "--first 2020-01-01 --last 2035-12-31",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, NULL},
    .validate = validate,
    .run = run,
};

#include "config/values.h"
#include "engine/file_step.h"
#include "engine/origin.h"
#include "engine/transaction.h"
#include "steps/delta/difference.h"
#include "steps/delta/ends.h"
#include "steps/loader.h"
#include "steps/sets/in_database.h"
#include "steps/tool.h"

static const DkOptionGroup own_options = {
    "Comparing",
    (const DkOption[]){
        {"old", DK_OPTION_PLACE, "FILE|CONNECTION", "how things were", .required = true},
        {"old-table", DK_OPTION_TEXT, "TABLE", "the table there", .check = dk_check_table},
        {"old-query", DK_OPTION_TEXT, "SQL", .help = "or the query"},
        {"old-encoding", DK_OPTION_TEXT, "NAME", "where only this file has it",
         .check = dk_check_encoding, .of_part = true},
        {"new", DK_OPTION_PLACE, "FILE|CONNECTION", "how they are", .required = true},
        {"new-table", DK_OPTION_TEXT, "TABLE", "the table there", .check = dk_check_table},
        {"new-query", DK_OPTION_TEXT, "SQL", .help = "or the query"},
        {"new-encoding", DK_OPTION_TEXT, "NAME", "where only this file has it",
         .check = dk_check_encoding, .of_part = true},
        {"key", DK_OPTION_LIST, "COLUMNS", "what identifies a row", .required = true},
        {"flags", DK_OPTION_LIST, "NEW,CHANGED,DELETED", .help = "other words for I, U and D"},
        {"identical", DK_OPTION_TEXT, "WORD", .help = "keep the equal rows too, with this flag"},
        {"old-values", DK_OPTION_FLAG,
         .help = "add changed_columns, and old_COLUMN for each value that changed"},
        {"summary", DK_OPTION_FLAG, .help = "say how often each column changed, with an example"},
        {"output", DK_OPTION_PATH, "FILE",
         .help = "CSV or .xlsx; {date} in the name makes an archive (default: standard output)"},
        {"table", DK_OPTION_TEXT, "TABLE", "a table in the target, emptied on each run",
         .check = dk_check_table},
        {0},
    }};

static bool validate(const DkOptions *options, const DkConfiguration *configuration, GError **error)
{
    if (dk_option_is(options, "old", "-") && dk_option_is(options, "new", "-"))
        return dk_options_refuse(options, "new", error, "only one side can be standard input");
    if (dk_option_given(options, "target") && !dk_option_given(options, "table"))
        return dk_options_refuse(options, "target", error, "--target needs a --table to write to");
    return dk_origin_check(options, configuration, &dk_delta_sides[0], error) &&
           dk_origin_check(options, configuration, &dk_delta_sides[1], error) &&
           dk_in_database_validate(options, error);
}

static bool needs_target(const DkOptions *options)
{
    return dk_option_given(options, "table");
}

static bool load_rows(DkTarget *target, void *context G_GNUC_UNUSED, GError **error)
{
    return dk_loader_run(target, DK_LOAD_FULL, true, error);
}

static bool compare(void *context, GError **error)
{
    g_auto(DkDelta) delta = {.step = context};
    g_autoptr(DkSource) rows = NULL;
    return dk_delta_open_target(&delta, error) && dk_delta_open_sides(&delta, error) &&
           dk_delta_open_output(&delta, error) &&
           dk_difference_write(delta.feeds[0], delta.feeds[1], &delta.csv,
                               delta.target ? &rows : NULL, error) &&
           (!delta.target ||
            dk_delta_fill_table(&delta, g_steal_pointer(&rows), load_rows, NULL, error)) &&
           dk_step_commit_output(delta.step, &delta.csv, error);
}

static bool run(DkStep *step, GError **error)
{
    if (dk_in_database_is_chosen(step))
        return dk_in_database_run(step, dk_sets_delta, error);
    return step->table_name ? dk_transaction_run(step, compare, step, error)
                            : dk_step_run_without_target(step, compare, step, error);
}

const DkTool dk_delta_tool = {
    .name = "delta",
    .summary = "find the inserted, updated and deleted rows between two sources",
    .example = "--old yesterday.csv --new today.csv --key id --output 'changes_{date}.csv'",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, &dk_key_options,
                                             &dk_column_options, &dk_reject_options,
                                             &dk_in_database_options, &dk_reading_options,
                                             &dk_side_options, &dk_output_options, NULL},
    .validate = validate,
    .needs_target = needs_target,
    .run = run,
};

#include "steps/tool.h"

#include "config/values.h"
#include "engine/expressions.h"
#include "engine/file_step.h"
#include "engine/origin.h"
#include "steps/lookup/enrich.h"
#include "steps/lookup/lookup.h"
#include "steps/scd/layout.h"
#include "steps/sets/in_database.h"

static const DkOptionGroup result_options = {
    "Result",
    (const DkOption[]){
        {"output", DK_OPTION_PATH, "FILE", .help = "CSV or .xlsx (default: standard output)"},
        {"table", DK_OPTION_TEXT, "TABLE", "or a table in the target", .check = dk_check_table},
        {"mode", DK_OPTION_TEXT, "full|append|upsert|sync",
         .help = "how to load it, as for dimkit load"},
        {"key", DK_OPTION_LIST, "COLUMNS", .help = "what identifies a row there"},
        {"date-key", DK_OPTION_LIST, "FIELD[=NAME]",
         .help = "add a date's day_id, such as 20260331"},
        {0},
    }};

static bool validate(const DkOptions *options, const DkConfiguration *configuration, GError **error)
{
    bool has_table = dk_option_given(options, "table");
    if (has_table && dk_option_given(options, "output"))
        return dk_options_refuse(options, "output", error, "give either --output or --table");
    if (has_table != dk_option_given(options, "mode"))
        return dk_options_refuse(options, NULL, error, "--table and --mode go together");
    return dk_lookup_validate(options, options, configuration, error) &&
           dk_in_database_validate(options, error) &&
           (!has_table || dk_load_tool.validate(options, configuration, error));
}

static bool needs_target(const DkOptions *options)
{
    return dk_option_given(options, "table") || !dk_option_given(options, "in");
}

static bool write_file(void *context, GError **error)
{
    DkStep *step = context;
    DkSource *source = dk_origin_open(step, step->options, &dk_source_origin, error);
    g_autoptr(DkFeed) feed = source ? dk_feed_new(step, step->options, source, error) : NULL;
    g_auto(DkCsvWriter) csv = {0};
    if (!feed)
        return false;
    step->source_name = g_strdup(source->name);
    return dk_expressions_apply(feed, error) && dk_step_open_output(step, &csv, error) &&
           dk_enrich(feed, &csv, error) && dk_step_commit_output(step, &csv, error);
}

static bool run(DkStep *step, GError **error)
{
    if (!step->table_name && dk_in_database_is_chosen(step))
        return dk_in_database_run(step, dk_sets_lookup, error);
    return step->table_name ? dk_load_tool.run(step, error)
                            : dk_step_run_without_target(step, write_file, step, error);
}

const DkTool dk_lookup_tool = {
    .name = "lookup",
    .summary = "append values from a file, table, dimension or query to each row",
    .example = "--source sales.csv --in-table dim_customer --on customer_id --as-of sold_at",
    .groups =
        (const DkOptionGroup *const[]){&dk_source_options, &dk_lookup_options, &result_options,
                                       &dk_target_options, &dk_key_options, &dk_deletion_options,
                                       &dk_column_options, &dk_reject_options, &dk_layout_options,
                                       &dk_in_database_options, &dk_reading_options, &dk_in_options,
                                       &dk_output_options, NULL},
    .validate = validate,
    .needs_target = needs_target,
    .run = run,
};

#include "config/values.h"
#include "engine/expressions.h"
#include "engine/file_step.h"
#include "engine/origin.h"
#include "engine/transaction.h"
#include "steps/delta/difference.h"
#include "steps/loader.h"
#include "steps/tool.h"

static const DkOriginOptions sides[2] = {{"old", "old-table", "old-query"},
                                         {"new", "new-table", "new-query"}};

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
         .help = "CSV; {date} in the name makes an archive (default: standard output)"},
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
    return dk_origin_check(options, configuration, &sides[0], error) &&
           dk_origin_check(options, configuration, &sides[1], error);
}

static bool needs_target(const DkOptions *options)
{
    return dk_option_given(options, "table");
}

typedef struct {
    DkStep *step;
    DkOptions *options[2];
    DkFeed *feeds[2];
    DkCsvWriter csv;
} Delta;

static bool open_side(Delta *delta, size_t side, GError **error)
{
    DkStep *step = delta->step;
    delta->options[side] = dk_options_of_part(step->options, sides[side].place, true);
    DkSource *source = dk_origin_open(step, delta->options[side], &sides[side], error);
    DkFeed *feed = delta->feeds[side] =
        source ? dk_feed_new(step, delta->options[side], source, error) : NULL;
    if (feed)
        feed->is_auxiliary = side == 0;
    return feed && dk_expressions_apply(feed, error);
}

/* The step's counts stay those of the difference. */
static bool fill_table(DkTarget *target, DkSource *rows, GError **error)
{
    DkStep *step = target->step;
    int64_t counts[DK_COUNTS];
    memcpy(counts, step->counts, sizeof counts);
    g_autoptr(DkOptions) plain = dk_options_of_part(step->options, "table", false);
    target->new_columns =
        dk_state_get(target->state, "created", NULL) ? DK_NEW_COLUMNS_ADD : DK_NEW_COLUMNS_STOP;
    bool done = dk_target_set_source(target, plain, rows, error) && dk_loader_bind(target, error) &&
                dk_loader_run(target, DK_LOAD_FULL, true, error);
    counts[DK_COUNT_REJECTED] = step->counts[DK_COUNT_REJECTED];
    memcpy(step->counts, counts, sizeof counts);
    return done;
}

static bool compare(void *context, GError **error)
{
    Delta *delta = context;
    DkStep *step = delta->step;
    const char *path = dk_option_text(step->options, "output");
    g_autoptr(DkTarget) target =
        step->table_name ? dk_target_open(step, step->table_name, error) : NULL;
    if ((step->table_name && !target) || !open_side(delta, 0, error) || !open_side(delta, 1, error))
        return false;
    step->source_name = g_strdup(delta->feeds[1]->source->name);
    if ((path || !target) && !dk_step_open_output(step, &delta->csv, error))
        return false;
    if (target && target->table->exists &&
        dk_schema_find(&target->table->columns, "change_type") < 0)
        return dk_fail(error,
                       "%s has no column change_type, so it is not a table of changes that may be "
                       "emptied; choose another --table",
                       step->table_name);
    g_autoptr(DkSource) rows = NULL;
    return dk_difference_write(delta->feeds[0], delta->feeds[1], &delta->csv, target ? &rows : NULL,
                               error) &&
           (!target || fill_table(target, g_steal_pointer(&rows), error)) &&
           dk_step_commit_output(step, &delta->csv, error);
}

static bool run(DkStep *step, GError **error)
{
    Delta delta = {.step = step};
    bool done = step->table_name ? dk_transaction_run(step, compare, &delta, error)
                                 : dk_step_run_without_target(step, compare, &delta, error);
    for (size_t side = 0; side < 2; side++) {
        dk_feed_free(delta.feeds[side]);
        dk_options_free(delta.options[side]);
    }
    dk_csv_writer_clear(&delta.csv);
    return done;
}

const DkTool dk_delta_tool = {
    .name = "delta",
    .summary = "find the inserted, updated and deleted rows between two sources",
    .example = "--old yesterday.csv --new today.csv --key id --output 'changes_{date}.csv'",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, &dk_key_options,
                                             &dk_column_options, &dk_reject_options,
                                             &dk_reading_options, NULL},
    .validate = validate,
    .needs_target = needs_target,
    .run = run,
};

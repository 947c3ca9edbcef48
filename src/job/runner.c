#include "job/runner.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"

#include <inttypes.h>

typedef struct {
    DkRun *run;
    int step_number;
    int64_t totals[DK_COUNTS];
    GString *steps_json;
    GPtrArray *promised_tables; /* that earlier steps would have made */
    GPtrArray *promised_files;
    bool follows_sql; /* so anything may have been made */
    bool failed;
} Runner;

static double seconds_since(int64_t start)
{
    return (double)(g_get_real_time() - start) / DK_SECOND;
}

static void append_json_counts(GString *json, const int64_t *counts)
{
    for (size_t i = 0; i < DK_COUNTS; i++)
        g_string_append_printf(json, "\"%s\": %" PRId64 ", ", dk_count_names[i], counts[i]);
}

static void summarize(const DkStep *step)
{
    const char *label = step->run->mode == DK_RUN_DRY ? " (dry run)" : "";
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < DK_COUNTS; i++) {
        if (step->counts[i] > 0) {
            g_string_append_printf(line, "%s%s %s", line->len ? ", " : "",
                                   dk_count_text(step->counts[i]).text, dk_count_names[i]);
        }
    }
    dk_log(DK_LOG_SUMMARY, "%s%s: %s (%.2f s)", step->name, label,
           line->len ? line->str : "done, no rows", seconds_since(step->started));
    int64_t rejected = step->counts[DK_COUNT_REJECTED];
    if (rejected > 0 && dk_step_writes(step) && step->error_table && step->table_name) {
        dk_log(DK_LOG_WARNING, "%s: %s rejected row%s in %s, with run_id %s", step->name,
               dk_count_text(rejected).text, rejected == 1 ? " is" : "s are",
               step->error_table->label, step->run->id);
    }
}

static void report(Runner *runner, const DkStep *step, const GError *failure)
{
    const char *status = dk_step_status(step, failure);
    g_autoptr(GString) counts = g_string_new(NULL);
    for (size_t i = 0; i < DK_COUNTS; i++) {
        runner->totals[i] += step->counts[i];
        if (i <= DK_COUNT_DELETED || step->counts[i] > 0)
            g_string_append_printf(counts, " %s=%" PRId64, dk_count_names[i], step->counts[i]);
    }
    dk_log(DK_LOG_TRACE, "end step %s: status=%s time=%.3fs%s", step->name, status,
           seconds_since(step->started), counts->str);
    GString *json = runner->steps_json;
    g_string_append(json, json->len ? ", {" : "{");
    append_json_counts(json, step->counts);
    g_string_append(json, "\"name\": ");
    dk_text_append_json(json, step->name, strlen(step->name));
    g_string_append_printf(json, ", \"status\": \"%s\"}", status);
}

/* Where nothing is written, a step cannot see what the steps before it would have made. */
static bool is_excused(const Runner *runner, const GError *failure)
{
    if (runner->run->mode == DK_RUN_WRITE || failure->code != DK_ERROR_MISSING)
        return false;
    bool is_file = strstr(failure->message, "cannot open ") != NULL;
    const GPtrArray *promised = is_file ? runner->promised_files : runner->promised_tables;
    for (size_t i = 0; i < promised->len; i++) {
        g_autofree char *name = g_regex_escape_string(promised->pdata[i], -1);
        g_autofree char *pattern = g_strdup_printf(
            "(?:open|table:?|relation|Table) [\"'`]?(?:\\w+\\.)?%s(?![\\w.])", name);
        if (g_regex_match_simple(pattern, failure->message, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return true;
    }
    return runner->follows_sql && !is_file;
}

static void note_promises(Runner *runner, const DkStep *step)
{
    g_auto(GStrv) names = g_strsplit(step->table_name ? step->table_name : "", ",", -1);
    for (char **name = names; *name; name++)
        g_ptr_array_add(runner->promised_tables, g_strdup(*name));
    if (dk_option_given(step->options, "output"))
        g_ptr_array_add(runner->promised_files, g_strdup(dk_option_text(step->options, "output")));
    for (size_t i = 0; i < step->options->nested->len; i++) {
        const DkOptions *lookup = step->options->nested->pdata[i];
        if (dk_option_is(lookup, "miss", "insert"))
            g_ptr_array_add(runner->promised_tables, g_strdup(dk_option_text(lookup, "in-table")));
    }
    runner->follows_sql |= g_str_equal(step->tool, dk_sql_tool.name);
}

static void run_step(Runner *runner, const DkJobItem *item)
{
    DkRun *run = runner->run;
    g_auto(DkStep)
        step = {run, item->tool->name, item->name, runner->step_number, .options = item->options};
    dk_step_start(&step);
    dk_log(DK_LOG_TRACE, "start step %s: tool=%s", step.name, step.tool);
    g_autoptr(GError) failure = NULL;
    bool done = dk_keep_going(&failure) && item->tool->run(&step, &failure);
    dk_progress_end();
    if (!done && is_excused(runner, failure)) {
        dk_log(DK_LOG_NOTE, "%s: not checked, as it needs what an earlier step makes", step.name);
        g_clear_error(&failure);
    } else if (!done) {
        dk_options_locate(item->options, NULL, &failure);
        dk_log(DK_LOG_ERROR, "%s%s%s", run->job ? step.name : "", run->job ? ": " : "",
               failure->message);
        runner->failed = true;
    } else if (run->mode == DK_RUN_CHECK) {
        dk_log(DK_LOG_NOTE, "%s: ok", step.name);
    } else if (!item->tool->only_shows && !dk_option_given(step.options, "explain") &&
               !item->tool->sums_up_itself &&
               (run->job || item->tool != &dk_sql_tool || step.counts[DK_COUNT_READ] == 0)) {
        summarize(&step);
    }
    note_promises(runner, &step);
    report(runner, &step, failure);
}

static bool has_work(const DkJobItem *item)
{
    for (size_t i = 0; i < item->items->len; i++) {
        if (has_work(item->items->pdata[i]))
            return true;
    }
    return item->tool && !item->skipped;
}

static const char *status_of(const Runner *runner, int64_t rejected_before)
{
    if (runner->failed)
        return dk_interrupted() ? "interrupted" : "failed";
    return runner->totals[DK_COUNT_REJECTED] > rejected_before ? "rejects" : "done";
}

static void run_item(Runner *runner, const DkJobItem *item)
{
    bool is_wanted = has_work(item);
    runner->step_number += item->tool != NULL;
    if (item->tool && is_wanted)
        run_step(runner, item);
    else if (item->tool)
        dk_log(DK_LOG_TRACE, "skip step %s", item->name);
    if (item->tool)
        return;
    int64_t started = g_get_real_time();
    int64_t rejected_before = runner->totals[DK_COUNT_REJECTED];
    static const char *const modes[] = {"", " mode=dry-run", " mode=check"};
    if (is_wanted)
        dk_log(DK_LOG_TRACE, "start job %s: file=%s%s", item->name, item->path,
               modes[runner->run->mode]);
    for (size_t i = 0;
         i < item->items->len && (!runner->failed || runner->run->mode == DK_RUN_CHECK); i++)
        run_item(runner, item->items->pdata[i]);
    if (is_wanted) {
        dk_log(DK_LOG_TRACE, "end job %s: status=%s time=%.3fs", item->name,
               status_of(runner, rejected_before), seconds_since(started));
    }
}

DkExit dk_runner_run(DkRun *run, const DkJobItem *job, GString *json)
{
    g_autoptr(GString) steps_json = g_string_new(NULL);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    Runner runner = {run, .steps_json = steps_json, .promised_tables = tables,
                     .promised_files = files};
    run_item(&runner, job);
    g_string_append_c(json, '{');
    append_json_counts(json, runner.totals);
    g_string_append_printf(json, "\"status\": \"%s\", \"run_id\": \"%s\"", status_of(&runner, 0),
                           run->id);
    if (run->job)
        g_string_append_printf(json, ", \"steps\": [%s]", steps_json->str);
    g_string_append(json, "}\n");
    if (runner.failed)
        return DK_EXIT_FAILED;
    return runner.totals[DK_COUNT_REJECTED] > 0 ? DK_EXIT_REJECTS : DK_EXIT_DONE;
}

bool dk_runner_check_connections(DkRun *run)
{
    const GPtrArray *connections = run->configuration->connections;
    bool all_work = true;
    for (size_t i = 0; i < connections->len; i++) {
        const char *name = ((DkNamedConnection *)connections->pdata[i])->name;
        if (dk_reference_is_remote(run->configuration, name))
            continue; /* the steps that read from it try it */
        g_autoptr(GError) failure = NULL;
        const DkDb *db =
            dk_reference_check(run->configuration, name, &failure)
                ? dk_connections_get(run->connections, name, NULL, DK_ACCESS_PREVIEW, &failure)
                : NULL;
        if (db)
            dk_log(DK_LOG_NOTE, "connection %s: ok (%s)", name, db->label);
        else
            dk_log(DK_LOG_ERROR, "%s", failure->message);
        all_work &= db != NULL;
    }
    return all_work;
}

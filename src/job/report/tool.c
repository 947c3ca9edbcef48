#include "steps/tool.h"

#include "base/file.h"
#include "base/log.h"
#include "base/output.h"
#include "base/resource.h"
#include "base/text.h"
#include "config/values.h"
#include "job/report/page.h"
#include "job/review.h"

static const DkOptionGroup own_options = {
    "Report", (const DkOption[]){
                  {"output", DK_OPTION_PATH, "FILE", "the page; - is standard output",
                   .fallback = "report.html"},
                  {"last", DK_OPTION_TEXT, "N", "how many runs", "30", .check = dk_check_positive},
                  {"title", DK_OPTION_TEXT, "TEXT", .help = "(default: the warehouse's name)"},
                  {"brief", DK_OPTION_FLAG,
                   .help = "leave out growth and health, for which each dimension is read whole"},
                  {"error-table", DK_OPTION_TEXT, "TABLE", "where the rejected rows are",
                   "dimkit_errors", .check = dk_check_table},
                  {0},
              }};

static bool loads_a_table(const DkPastStep *step)
{
    return *step->table && !dk_past_has(step, "_replays") && !g_str_equal(step->tool, "errors") &&
           !g_str_equal(step->tool, "verify");
}

static int compare_tables(const void *one, const void *other)
{
    return g_ascii_strcasecmp((*(DkPastStep *const *)one)->table,
                              (*(DkPastStep *const *)other)->table);
}

/* A table that has been dropped since is left out. */
static bool find_latest_loads(DkReport *report, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = report->past->len; i-- > 0;) {
        DkPastStep *step = report->past->pdata[i];
        if (!loads_a_table(step) || !dk_past_committed(step) ||
            !g_hash_table_add(seen, g_ascii_strdown(step->table, -1)))
            continue;
        g_autofree char *first = g_strndup(step->table, strcspn(step->table, ","));
        g_autoptr(DkTable) table = dk_table_describe(report->step->db, first, error);
        if (!table)
            return false;
        if (table->exists)
            g_ptr_array_add(report->latest, step);
    }
    g_ptr_array_sort(report->latest, compare_tables);
    return true;
}

static void write_head(const DkReport *report)
{
    const DkStep *step = report->step;
    const char *title = dk_option_text(step->options, "title");
    title = title ? title : step->db->label;
    dk_html(report->html,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>%s - dimkit report</title>\n<style>\n",
            title);
    g_string_append(report->html, dk_resource("templates/report/style.css"));
    dk_html(report->html,
            "</style></head><body>\n<h1>%s</h1><p class=\"faint\">dimkit report of %s. Times are "
            "in %s.</p>\n",
            title, dk_time_label(step->target_zone, step->started).text,
            dk_option_text(step->options, "target-timezone"));
}

static void write_tile(GString *html, const char *section, const char *name, const char *class,
                       const char *value, const char *note)
{
    dk_html(html,
            "<a class=\"card\" href=\"#%s\"><span class=\"faint\">%s</span><b class=\"%s\">%s</b>"
            "<span class=\"faint\">%s</span></a>",
            section, name, class, value, note);
}

static void write_tiles(const DkReport *report)
{
    GString *html = report->html;
    const GArray *runs = report->runs;
    int64_t failed = 0;
    int64_t open = 0;
    int64_t resolved = 0;
    for (size_t i = 0; i < runs->len; i++)
        failed += g_str_equal(dk_status_class(g_array_index(runs, DkPastRun, i).status), "failed");
    for (size_t i = 0; i < report->causes->len; i++) {
        open += ((DkErrorCause *)report->causes->pdata[i])->open;
        resolved += ((DkErrorCause *)report->causes->pdata[i])->resolved;
    }
    const DkPastRun *last = runs->len ? &g_array_index(runs, DkPastRun, runs->len - 1) : NULL;
    g_autofree char *of_runs = g_strdup_printf("of the last %u", runs->len);
    g_autofree char *others = g_strdup_printf("%s resolved", dk_count_text(resolved).text);
    g_autofree char *of_dimensions =
        g_strdup_printf("of %s", dk_count_text(report->dimensions).text);
    dk_html(html, "<div class=\"tiles\">");
    write_tile(html, "runs", "Last run", last ? dk_status_class(last->status) : "",
               last ? last->status : "none",
               last ? dk_time_label(report->step->target_zone, last->started).text : "");
    write_tile(html, "runs", "Failed runs", failed ? "bad" : "good", dk_count_text(failed).text,
               of_runs);
    write_tile(html, "errors", "Open rejected rows", open ? "warn" : "good",
               dk_count_text(open).text, others);
    if (report->dimensions > 0 && !dk_option_given(report->step->options, "brief"))
        write_tile(html, "dimensions", "Dimensions with faults",
                   report->faulty_dimensions ? "bad" : "good",
                   dk_count_text(report->faulty_dimensions).text, of_dimensions);
    dk_html(html, "</div>\n");
}

/* The steps that have not succeeded since they last failed. */
static void write_alerts(const DkReport *report)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t run = report->runs->len; run-- > 0;) {
        const GPtrArray *steps = g_array_index(report->runs, DkPastRun, run).steps;
        for (size_t i = steps->len; i-- > 0;) {
            const DkPastStep *step = steps->pdata[i];
            if (g_hash_table_add(seen, (char *)step->step) && !dk_past_committed(step))
                dk_html(report->html,
                        "<div class=\"card alert\"><b class=\"bad\">%s: %s</b> "
                        "<span class=\"faint\">%s</span><p>%s</p></div>\n",
                        step->step, step->status,
                        dk_time_label(report->step->target_zone, step->ended).text, step->message);
        }
    }
}

static void write_causes(const DkReport *report)
{
    const int bar_width = 90;
    GString *html = report->html;
    const GPtrArray *causes = report->causes;
    dk_html(html, "<h2 id=\"errors\">Rejected rows</h2>");
    if (causes->len == 0) {
        dk_html(html, "<p class=\"card faint\">None.</p>\n");
        return;
    }
    int64_t most = MAX(((DkErrorCause *)causes->pdata[0])->open, 1);
    dk_html(html, "<div class=\"card\">");
    dk_html_table(html, (const char *const[]){"step", "column", "cause", "#open", "", "#resolved",
                                              "latest", "example", NULL});
    for (size_t i = 0; i < causes->len; i++) {
        const DkErrorCause *cause = causes->pdata[i];
        const DkErrorRow *row = cause->latest;
        dk_html(html, "<tr><td class=\"prose\">%s</td><td>%s</td><td><code>%s</code></td>",
                row->step, row->column, row->code);
        dk_html_count_cell(html, cause->open);
        dk_html(html,
                "<td><svg class=\"share rejected\" width=\"%d\" height=\"10\">"
                "<rect width=\"%d\" height=\"10\"/></svg></td>",
                bar_width, (int)((cause->open * bar_width + most - 1) / most));
        dk_html_count_cell(html, cause->resolved);
        dk_html(html, "<td>%s</td><td class=\"prose\">%s</td></tr>\n",
                dk_time_label(report->step->target_zone, row->logged_at).text, row->message);
    }
    dk_html(html,
            "</table><p class=\"faint\"><code>dimkit errors</code> lists, exports and replays "
            "them.</p></div>\n");
}

static bool write_page(DkReport *report, GError **error)
{
    g_autoptr(GString) dimensions = g_string_new(NULL);
    dk_report_gather_runs(report, dk_read_integer(dk_option_text(report->step->options, "last")));
    if (!find_latest_loads(report, error) || !dk_report_dimensions(report, dimensions, error))
        return false;
    write_head(report);
    write_tiles(report);
    write_alerts(report);
    dk_report_runs(report);
    write_causes(report);
    if (dimensions->len > 0)
        g_string_append_printf(
            report->html, "<h2 id=\"dimensions\">Dimensions</h2><div class=\"pair\">%s</div>\n",
            dimensions->str);
    if (!dk_report_diagram(report, error))
        return false;
    dk_html(report->html, "</body></html>\n");
    return true;
}

static bool save(const DkStep *step, const GString *html, GError **error)
{
    const char *given = dk_option_text(step->options, "output");
    g_autofree char *path = dk_option_given(step->options, "output")
                                ? g_strdup(given)
                                : dk_path_resolve(step->options->folder, given);
    g_autofree char *page = g_utf8_make_valid(html->str, (gssize)html->len);
    g_autoptr(DkOutput) output = dk_output_open(path, error);
    if (!output || !dk_output_write(output, page, strlen(page), error) ||
        !dk_output_commit(output, error))
        return false;
    if (!g_str_equal(path, "-"))
        dk_log(DK_LOG_NOTE, "%s: wrote %s", step->name, path);
    return true;
}

static bool report_on(DkStep *step, GError **error)
{
    g_auto(DkErrorSelection) errors = {0};
    g_autoptr(GPtrArray) past = dk_past_read(step->db, error);
    g_autoptr(GPtrArray) causes = past && dk_error_selection_open(&errors, step, "all", error)
                                      ? dk_error_causes(&errors, error)
                                      : NULL;
    if (!causes)
        return false;
    g_autoptr(GString) html = g_string_new(NULL);
    g_autoptr(GPtrArray) latest = g_ptr_array_new();
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    DkReport report = {step, html, past, .latest = latest, .causes = causes, .keys = keys};
    bool done = write_page(&report, error) && (!dk_step_writes(step) || save(step, html, error));
    g_array_unref(report.runs);
    return done;
}

static bool run(DkStep *step, GError **error)
{
    return dk_review_run(step, report_on, error);
}

const DkTool dk_report_tool = {
    .name = "report",
    .summary = "write an HTML page of runs, rejected rows, dimensions and tables",
    .example = "--output 'reports/{date}.html' --last 60",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, NULL},
    .run = run,
    .sums_up_itself = true,
};

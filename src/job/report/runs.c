/* The report's runs: how long they took, what they changed, and their steps. */
#include "job/report/page.h"

#include "base/text.h"

static const DkCount changes[] = {DK_COUNT_INSERTED, DK_COUNT_VERSIONED, DK_COUNT_UPDATED,
                                  DK_COUNT_DELETED, DK_COUNT_REJECTED};

static void clear_run(void *run)
{
    g_ptr_array_unref(((DkPastRun *)run)->steps);
}

static void add_step(DkPastRun *run, DkPastStep *step)
{
    g_ptr_array_add(run->steps, step);
    run->started = MIN(run->started, step->started);
    run->ended = MAX(run->ended, step->ended);
    if (!dk_past_committed(step) || g_str_equal(run->status, "done"))
        run->status = step->status;
    for (size_t i = 0; i < DK_COUNTS; i++)
        run->counts[i] += step->counts[i];
}

static int compare_ids(const void *one, const void *other)
{
    return strcmp((*(DkPastStep *const *)one)->run_id, (*(DkPastStep *const *)other)->run_id);
}

void dk_report_gather_runs(DkReport *report, int64_t most)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_ptr_array_extend(steps, report->past, NULL, NULL);
    g_ptr_array_sort(steps, compare_ids);
    GArray *runs = report->runs = g_array_new(FALSE, FALSE, sizeof(DkPastRun));
    g_array_set_clear_func(runs, clear_run);
    for (size_t i = 0; i < steps->len; i++) {
        if (i == 0 || compare_ids(&steps->pdata[i - 1], &steps->pdata[i]) != 0) {
            DkPastRun run = {g_ptr_array_new(), INT64_MAX, .status = "done"};
            g_array_append_val(runs, run);
        }
        add_step(&g_array_index(runs, DkPastRun, runs->len - 1), steps->pdata[i]);
    }
    if (runs->len > most)
        g_array_remove_range(runs, 0, runs->len - (guint)most);
}

static int64_t height_of(const DkPastRun *run, bool of_durations)
{
    int64_t sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        sum += run->counts[changes[i]];
    return of_durations ? run->ended - run->started : sum;
}

static int middle_of(const DkReport *report, size_t index)
{
    return DK_CHART_LEFT + (int)(DK_CHART_WIDTH * ((double)index + 0.5) / report->runs->len);
}

/* Returns its top. However little there is, some of it shows. */
static int draw_bar(const DkReport *report, size_t index, int bottom, int height, const char *class,
                    const char *amount)
{
    const DkPastRun *run = &g_array_index(report->runs, DkPastRun, index);
    int count = (int)report->runs->len;
    int width = CLAMP(DK_CHART_WIDTH * 3 / 4 / count, 1, 36);
    height = MAX(height, 2);
    dk_html(report->html,
            "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">"
            "<title>%s: %s, %s</title></rect>",
            class, middle_of(report, index) - width / 2, bottom - height, width, height,
            dk_time_label(report->step->target_zone, run->started).text, amount, class);
    return bottom - height;
}

/* The highest, unless that is a first load or the like, beside which no other bar would show. */
static int64_t usual_height(const DkPastRun *runs, size_t count, bool of_durations)
{
    int64_t highest = 0;
    int64_t second = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t height = height_of(&runs[i], of_durations);
        second = MAX(second, MIN(height, highest));
        highest = MAX(highest, height);
    }
    return count > 2 && second > 0 && highest / 8 > second ? second + second / 4 : highest;
}

static void draw_chart(const DkReport *report, const char *title, bool of_durations)
{
    const DkPastRun *runs = &g_array_index(report->runs, DkPastRun, 0);
    size_t count = report->runs->len;
    DkZone *zone = report->step->target_zone;
    int64_t highest = usual_height(runs, count, of_durations);
    dk_html(report->html, "<div class=\"card\"><h3>%s</h3>", title);
    int64_t top = dk_chart_open(report->html, title, highest, of_durations,
                                dk_time_label(zone, runs[0].started).text,
                                count > 1 ? dk_time_label(zone, runs[count - 1].started).text : "");
    const int base = dk_chart_y(0, top);
    for (size_t i = 0; i < count; i++) {
        int64_t duration = height_of(&runs[i], true);
        int64_t height = height_of(&runs[i], of_durations);
        int64_t scale = MAX(top, height);
        int y = base;
        if (height > top)
            dk_html(report->html, "<text x=\"%d\" y=\"11\" text-anchor=\"middle\">▲ %s</text>",
                    CLAMP(middle_of(report, i), DK_CHART_LEFT + 30, DK_CHART_WIDTH + 24),
                    of_durations ? dk_duration_label(height).text : dk_count_text(height).text);
        if (of_durations)
            draw_bar(report, i, y, base - dk_chart_y(duration, scale),
                     dk_status_class(runs[i].status), dk_duration_label(duration).text);
        for (size_t part = 0; !of_durations && part < G_N_ELEMENTS(changes); part++) {
            int64_t rows = runs[i].counts[changes[part]];
            if (rows > 0)
                y = draw_bar(report, i, y, base - dk_chart_y(rows, scale),
                             dk_count_names[changes[part]], dk_count_text(rows).text);
        }
    }
    const char *names[G_N_ELEMENTS(changes) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        names[i] = dk_count_names[changes[i]];
    dk_chart_close(report->html,
                   of_durations ? (const char *const[]){"done", "rejects", "failed", NULL} : names);
    dk_html(report->html, "</div>");
}

static void list_steps(GString *html, const DkPastRun *run)
{
    dk_html_table(html, (const char *const[]){"step", "status", "#time", "#read", "#inserted",
                                              "#versioned", "#updated", "#unchanged", "#duplicates",
                                              "#rejected", "#deleted", NULL});
    for (size_t i = 0; i < run->steps->len; i++) {
        const DkPastStep *step = run->steps->pdata[i];
        dk_html(html,
                "<tr><td class=\"prose\">%s</td><td><b class=\"%s\">%s</b></td>"
                "<td class=\"number\">%s</td>",
                step->step, dk_status_class(step->status), step->status,
                dk_duration_label(step->ended - step->started).text);
        for (size_t count = 0; count <= DK_COUNT_DELETED; count++)
            dk_html_count_cell(html, step->counts[count]);
        if (*step->message)
            dk_html(html, "</tr><tr><td class=\"prose message\" colspan=\"11\">%s</td>",
                    step->message);
        dk_html(html, "</tr>\n");
    }
    dk_html(html, "</table>");
}

static void list_run(const DkReport *report, const DkPastRun *run, bool is_open)
{
    GString *html = report->html;
    const DkPastStep *first = run->steps->pdata[0];
    dk_html(html, "<details%s><summary><span>%s</span><b class=\"%s\">%s</b><span>%s</span>",
            is_open ? " open" : "", dk_time_label(report->step->target_zone, run->started).text,
            dk_status_class(run->status), run->status, *first->job ? first->job : first->step);
    dk_html(html, "<span class=\"faint\">%s", dk_duration_label(run->ended - run->started).text);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        if (run->counts[changes[i]] > 0)
            dk_html(html, ", %s %s", dk_count_text(run->counts[changes[i]]).text,
                    dk_count_names[changes[i]]);
    }
    dk_html(html, "</span></summary><p class=\"faint\">Run <code>%s</code></p>", first->run_id);
    list_steps(html, run);
    dk_html(html, "</details>\n");
}

void dk_report_runs(const DkReport *report)
{
    const size_t shown = 7;
    GString *html = report->html;
    size_t count = report->runs->len;
    dk_html(html, "<h2 id=\"runs\">Runs</h2>");
    if (count == 0) {
        dk_html(html, "<p class=\"card faint\">No run is on record.</p>");
        return;
    }
    dk_html(html, "<div class=\"pair\">");
    draw_chart(report, "Time taken", true);
    draw_chart(report, "Rows changed or rejected", false);
    dk_html(html, "</div><div class=\"card\">");
    for (size_t age = 0; age < count; age++) {
        if (age == shown)
            dk_html(html, "<details><summary><span class=\"faint\">%zu earlier</span></summary>",
                    count - shown);
        list_run(report, &g_array_index(report->runs, DkPastRun, count - 1 - age), age == 0);
    }
    g_string_append(html, count > shown ? "</details></div>\n" : "</div>\n");
}

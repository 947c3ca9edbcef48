#include "job/report/page.h"

#include "base/text.h"

#include <inttypes.h>

void dk_html(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, markup);
}

void dk_html_table(GString *html, const char *const *headings)
{
    dk_html(html, "<table><tr>");
    for (; *headings; headings++) {
        if (**headings == '#')
            dk_html(html, "<th class=\"number\">%s</th>", *headings + 1);
        else
            dk_html(html, "<th>%s</th>", *headings);
    }
    dk_html(html, "</tr>\n");
}

void dk_html_count_cell(GString *html, int64_t count)
{
    dk_html(html, "<td class=\"number%s\">%s</td>", count ? "" : " faint",
            count ? dk_count_text(count).text : "·");
}

const char *dk_status_class(const char *status)
{
    if (g_str_equal(status, "done"))
        return "done";
    return g_str_equal(status, "rejects") ? "rejects" : "failed";
}

DkLabel dk_time_label(DkZone *zone, int64_t time)
{
    DkLabel label;
    dk_timestamp_format(dk_zone_from_utc(zone, time), label.text);
    label.text[strlen("2026-03-31 02:15")] = '\0';
    return label;
}

DkLabel dk_duration_label(int64_t microseconds)
{
    DkLabel label;
    int64_t milliseconds = MAX(microseconds, 0) / 1000;
    int64_t seconds = milliseconds / 1000;
    if (seconds == 0)
        g_snprintf(label.text, sizeof label.text, "%" PRId64 " ms", milliseconds);
    else if (seconds < 120)
        g_snprintf(label.text, sizeof label.text, "%" PRId64 ".%" PRId64 " s", seconds,
                   milliseconds % 1000 / 100);
    else
        g_snprintf(label.text, sizeof label.text, "%" PRId64 " min", (seconds + 30) / 60);
    return label;
}

static DkLabel count_label(int64_t count)
{
    static const char *const units[] = {"", "k", "M", "G"};
    DkLabel label;
    size_t unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(units) && count >= 1000 && count % 1000 == 0; unit++)
        count /= 1000;
    g_snprintf(label.text, sizeof label.text, "%s%s", dk_count_text(count).text, units[unit]);
    return label;
}

/* A round number of `unit`, whose half is round too. */
static int64_t round_up(int64_t value, int64_t unit)
{
    static const int steps[] = {2, 4, 6, 8, 10};
    for (; unit < INT64_MAX / 100; unit *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            if (steps[i] * unit >= value)
                return steps[i] * unit;
        }
    }
    return value;
}

int64_t dk_chart_open(GString *html, const char *title, int64_t highest, bool of_durations,
                      const char *first_label, const char *last_label)
{
    const int right = DK_CHART_LEFT + DK_CHART_WIDTH;
    const int bottom = DK_CHART_TOP + DK_CHART_HEIGHT;
    int64_t time_unit = highest > 100 * DK_SECOND ? 60 * DK_SECOND : 1000;
    int64_t top = round_up(highest, of_durations ? time_unit : 1);
    dk_html(html, "<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">",
            right + 4, bottom + 22, title);
    for (int half = 0; half <= 2; half++) {
        int64_t value = top / 2 * half;
        int y = dk_chart_y(value, top);
        dk_html(html,
                "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>",
                DK_CHART_LEFT, right, y, y, DK_CHART_LEFT - 6, y + 4,
                (of_durations && value ? dk_duration_label(value) : count_label(value)).text);
    }
    dk_html(
        html,
        "<text x=\"%d\" y=\"%d\">%s</text><text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>",
        DK_CHART_LEFT, bottom + 16, first_label, right, bottom + 16, last_label);
    return top;
}

void dk_chart_close(GString *html, const char *const *legend)
{
    dk_html(html, "</svg><div class=\"legend\">");
    for (; *legend; legend++)
        dk_html(html, "<span class=\"%s\">%s</span> ", *legend, *legend);
    dk_html(html, "</div>\n");
}

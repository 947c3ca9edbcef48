/* The report: what it is made from, and the pieces that its sections write. */
#pragma once

#include "job/errors/rows.h"

/* The steps of one run. */
typedef struct {
    GPtrArray *steps; /* DkPastStep */
    int64_t started;
    int64_t ended;
    const char *status; /* the worst of its steps' */
    int64_t counts[DK_COUNTS];
} DkPastRun;

typedef struct {
    DkStep *step;
    GString *html;
    GPtrArray *past;
    GArray *runs;      /* DkPastRun: the latest, oldest first */
    GPtrArray *latest; /* DkPastStep: the last to work on each table, by name */
    GPtrArray *causes; /* DkErrorCause */
    GHashTable *keys;  /* each dimension's name, by its surrogate key's folded name */
    int64_t dimensions;
    int64_t faulty_dimensions;
} DkReport;

/* Appends markup. Every argument is escaped, so it stays text. */
void dk_html(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Opens a table. A heading that starts with # is that of numbers. */
void dk_html_table(GString *html, const char *const *headings);
void dk_html_count_cell(GString *html, int64_t count);

/* One of the style sheet's classes, whatever the record holds. */
const char *dk_status_class(const char *status);

typedef struct {
    char text[40];
} DkLabel;

/* To the minute, on the clock of `zone`. */
DkLabel dk_time_label(DkZone *zone, int64_t time);
DkLabel dk_duration_label(int64_t microseconds);

enum {
    DK_CHART_LEFT = 62,
    DK_CHART_WIDTH = 450,
    DK_CHART_TOP = 16,
    DK_CHART_HEIGHT = 130,
};

/* Opens a chart with its axes, and returns the value at its top. */
int64_t dk_chart_open(GString *html, const char *title, int64_t highest, bool of_durations,
                      const char *first_label, const char *last_label);

static inline int dk_chart_y(int64_t value, int64_t top)
{
    return DK_CHART_TOP + DK_CHART_HEIGHT - (int)((double)value / (double)top * DK_CHART_HEIGHT);
}

/* Closes it, with a legend whose words are classes of the style sheet. */
void dk_chart_close(GString *html, const char *const *legend);

void dk_report_gather_runs(DkReport *report, int64_t most);
void dk_report_runs(const DkReport *report);
bool dk_report_dimensions(DkReport *report, GString *html, GError **error);
bool dk_report_diagram(const DkReport *report, GError **error);

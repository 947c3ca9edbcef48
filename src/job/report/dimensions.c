/* The report's dimensions: their size, growth and health. */
#include "job/report/page.h"

#include "base/text.h"
#include "steps/scd/audit.h"
#include "steps/scd/inferred.h"
#include "steps/scd/layout.h"
#include "steps/scd/reader.h"
#include "steps/tool.h"

enum {
    SAMPLES = 150,
    SHOWN_FAULTS = 5,
};

typedef struct {
    DkDimensionReader reader;
    DkValue **rows;
    size_t count;
    int64_t members;
    int64_t current;
    int64_t placeholders;
    int64_t faults;
    GString *examples; /* markup */
} Survey;

static void note_fault(Survey *survey, const char *member, const char *fault, const char *detail)
{
    if (survey->faults++ < SHOWN_FAULTS)
        dk_html(survey->examples, "<p><b class=\"bad\">%s</b> <code>%s</code> %s</p>", fault,
                member, detail);
}

/* The audit mends the rows in memory, so it comes last. */
static void audit(Survey *survey)
{
    const DkHistoryRules *rules = &survey->reader.rules;
    g_autoptr(GArray) findings = dk_findings_new();
    g_auto(DkBuffer) versions = {0};
    for (size_t first = 0, count; first < survey->count; first += count) {
        DkValue **rows = survey->rows + first;
        count = dk_reader_member_size(&survey->reader, rows, survey->count - first);
        versions.length = 0;
        for (size_t i = 0; i < count; i++)
            *dk_buffer_push(&versions, DkVersion) = (DkVersion){.row = rows[i]};
        survey->members++;
        survey->current += dk_version_is_open(rules, rows[count - 1]) &&
                           !dk_version_is_marked(rules, rows[count - 1]);
        dk_audit_member(rules, dk_buffer_items(&versions, DkVersion), count, findings);
        g_autofree char *member = findings->len ? dk_reader_name(&survey->reader, *rows) : NULL;
        for (size_t i = 0; i < findings->len; i++) {
            const DkFinding *finding = &g_array_index(findings, DkFinding, i);
            note_fault(survey, member, finding->fault, finding->detail);
        }
        g_array_set_size(findings, 0);
    }
}

/* False for a time that only stands for "always" or "never". */
static bool real_time(const DkHistoryRules *rules, int64_t stored, int64_t *time)
{
    if (stored == DK_ENDLESS_PAST || stored == DK_ENDLESS_FUTURE)
        return false;
    *time = rules->keeps_dates ? stored * DK_DAY : stored;
    return *time > 0 && *time / DK_DAY <= DK_LAST_DAY &&
           (rules->first_valid_from.kind == DK_NULL || stored != rules->first_valid_from.integer);
}

static void draw_line(GString *html, const char *class, const int64_t *changes, int64_t top)
{
    int64_t level = changes[0];
    dk_html(html, "<path class=\"%s\" d=\"M%d %d", class, DK_CHART_LEFT, dk_chart_y(level, top));
    for (int i = 1; i < SAMPLES; i++) {
        level += changes[i];
        if (changes[i] != 0)
            dk_html(html, "H%dV%d", DK_CHART_LEFT + DK_CHART_WIDTH * i / SAMPLES,
                    dk_chart_y(MAX(level, 0), top));
    }
    dk_html(html, "H%d\"/>", DK_CHART_LEFT + DK_CHART_WIDTH);
}

static void draw_growth(GString *html, const Survey *survey, int64_t now)
{
    const DkHistoryRules *rules = &survey->reader.rules;
    int64_t first = now;
    int64_t last = now;
    int64_t time;
    for (size_t i = 0; i < survey->count; i++) {
        if (real_time(rules, dk_version_start(rules, survey->rows[i]), &time)) {
            first = MIN(first, time);
            last = MAX(last, time);
        }
    }
    int64_t span = (last - first) / SAMPLES + 1;
    int64_t versions[SAMPLES] = {0};
    int64_t members[SAMPLES] = {0};
    for (size_t i = 0; i < survey->count; i++) {
        const DkValue *row = survey->rows[i];
        int64_t start =
            real_time(rules, dk_version_start(rules, row), &time) ? (time - first) / span : 0;
        versions[start]++;
        if (dk_version_is_marked(rules, row))
            continue;
        members[start]++;
        if (real_time(rules, dk_version_end(rules, row), &time) && time <= last)
            members[MAX((time - first) / span, start)]--;
    }
    DkLabel labels[] = {dk_time_label(NULL, first), dk_time_label(NULL, last)};
    if (last - first > 7 * DK_DAY)
        labels[0].text[DK_DATE_LENGTH] = labels[1].text[DK_DATE_LENGTH] = '\0';
    int64_t top = dk_chart_open(html, "Growth", (int64_t)survey->count, false, labels[0].text,
                                labels[1].text);
    draw_line(html, "members", members, top);
    draw_line(html, "versions", versions, top);
    dk_chart_close(html, (const char *const[]){"members", "versions", NULL});
}

static void write_card(GString *html, const char *name, const Survey *survey, const GString *chart)
{
    const struct {
        const char *name;
        int64_t count;
    } figures[] = {{"members", survey->current},
                   {"versions", (int64_t)survey->count},
                   {"deleted", survey->members - survey->current},
                   {"placeholders", survey->placeholders}};
    dk_html(html, "<div class=\"card\"><h3>%s</h3><dl>", name);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        dk_html(html, "<div><dt>%s</dt><dd>%s</dd></div>", figures[i].name,
                dk_count_text(figures[i].count).text);
    dk_html(html, "<div><dt>faults</dt><dd><b class=\"%s\">%s</b></dd></div></dl>",
            survey->faults ? "bad" : "good",
            survey->faults ? dk_count_text(survey->faults).text : "none");
    g_string_append(g_string_append(html, chart->str), survey->examples->str);
    if (survey->faults > 0)
        dk_html(html, "<p class=\"faint\"><code>dimkit verify</code> lists them all, and can mend "
                      "most.</p>");
    dk_html(html, "</div>\n");
}

static bool count_placeholders(DkDb *db, Survey *survey, GError **error)
{
    g_autoptr(DkState) state = dk_state_read(db, survey->reader.table, error);
    DkInferred inferred = {0};
    if (state)
        dk_inferred_read(&inferred, state);
    survey->placeholders = (int64_t)dk_buffer_count(&inferred.keys, int64_t);
    dk_inferred_clear(&inferred);
    return state != NULL;
}

static bool describe(DkReport *report, const DkStep *scd, Survey *survey, GString *html,
                     GError **error)
{
    DkDimensionReader *reader = &survey->reader;
    if (!dk_reader_read(reader, scd->db, NULL, false, error) ||
        !count_placeholders(scd->db, survey, error))
        return false;
    survey->rows = dk_buffer_items(&reader->rows, DkValue *);
    survey->count = dk_buffer_count(&reader->rows, DkValue *);
    g_autoptr(GString) chart = g_string_new(NULL);
    draw_growth(chart, survey, dk_zone_from_utc(scd->target_zone, report->step->started));
    audit(survey);
    if (reader->rules.surrogate >= 0 && !reader->has_unknown &&
        !dk_option_given(scd->options, "no-unknown"))
        note_fault(survey, "", "missing unknown member", "");
    report->faulty_dimensions += survey->faults > 0;
    write_card(html, scd->table_name, survey, chart);
    return true;
}

/* A table that was altered since its last load is something to report, not to fail on. */
static bool still_fits(const DkStep *scd, DkTable *table, GError **error)
{
    for (const char *const *key = dk_option_list(scd->options, "key"); *key; key++) {
        if (dk_schema_require(&table->columns, *key, "key", table->label, error) < 0)
            return false;
    }
    g_auto(DkArena) arena = {0};
    return dk_layout_discover(scd, scd->options, table, &(DkHistoryRules){0}, &arena, error);
}

/* It is read with the key and the layout that its last load had. */
static bool add_dimension(DkReport *report, const DkPastStep *load, GString *html, GError **error)
{
    DkDb *db = report->step->db;
    g_autoptr(DkTable) table = dk_table_describe(db, load->table, error);
    if (!table || !table->exists)
        return table != NULL;
    g_autoptr(DkOptions) options = dk_options_new(dk_tool_find("scd")->groups, NULL, 0);
    if (!dk_definition_restore(load->definition, NULL, options, error))
        return false;
    g_auto(DkStep) scd = {report->step->run, .options = options, .db = db};
    dk_step_start(&scd);
    report->dimensions++;
    g_autoptr(GError) misfit = NULL;
    if (!still_fits(&scd, table, &misfit)) {
        dk_html(html,
                "<div class=\"card\"><h3>%s</h3><p><b class=\"bad\">unreadable</b> %s</p></div>",
                load->table, misfit->message);
        report->faulty_dimensions++;
        return true;
    }
    g_autoptr(GString) examples = g_string_new(NULL);
    Survey survey = {.examples = examples};
    DkDimensionReader *reader = &survey.reader;
    bool done = dk_reader_open(reader, &scd, g_steal_pointer(&table),
                               dk_option_list(options, "key"), error) &&
                (dk_option_given(report->step->options, "brief") ||
                 describe(report, &scd, &survey, html, error));
    if (done && reader->rules.surrogate >= 0)
        g_hash_table_insert(
            report->keys,
            dk_name_fold(reader->table->columns.columns[reader->rules.surrogate].name),
            (char *)load->table);
    dk_reader_clear(reader);
    return done;
}

bool dk_report_dimensions(DkReport *report, GString *html, GError **error)
{
    for (size_t i = 0; i < report->latest->len; i++) {
        const DkPastStep *load = report->latest->pdata[i];
        if (g_str_equal(load->tool, "scd") && dk_json_text(load->definition, "key", 0) &&
            !add_dimension(report, load, html, error))
            return dk_fail_within(error, "%s: ", load->table);
    }
    return true;
}

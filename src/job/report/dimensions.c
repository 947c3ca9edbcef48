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
    int64_t first_time; /* of the chart */
    int64_t last_time;
    int64_t added_versions[SAMPLES];
    int64_t added_members[SAMPLES];
    GArray *findings;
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

/* False for a time that only stands for "always" or "never". */
static bool real_time(const DkHistoryRules *rules, int64_t stored, int64_t *time)
{
    if (stored == DK_ENDLESS_PAST || stored == DK_ENDLESS_FUTURE)
        return false;
    *time = rules->keeps_dates ? stored * DK_DAY : stored;
    return *time > 0 && *time / DK_DAY <= DK_LAST_DAY &&
           (rules->first_valid_from.kind == DK_NULL || stored != rules->first_valid_from.integer);
}

static bool widen_times(void *context, DkVersion *versions, size_t count,
                        DkArena *arena G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Survey *survey = context;
    const DkHistoryRules *rules = &survey->reader.rules;
    int64_t time;
    for (size_t i = 0; i < count; i++) {
        if (real_time(rules, dk_version_start(rules, versions[i].row), &time)) {
            survey->first_time = MIN(survey->first_time, time);
            survey->last_time = MAX(survey->last_time, time);
        }
    }
    return true;
}

static void count_growth(Survey *survey, const DkValue *row)
{
    const DkHistoryRules *rules = &survey->reader.rules;
    int64_t first = survey->first_time;
    int64_t span = (survey->last_time - first) / SAMPLES + 1;
    int64_t time;
    int64_t start =
        real_time(rules, dk_version_start(rules, row), &time) ? (time - first) / span : 0;
    survey->added_versions[start]++;
    if (dk_version_is_marked(rules, row))
        return;
    survey->added_members[start]++;
    if (real_time(rules, dk_version_end(rules, row), &time) && time <= survey->last_time)
        survey->added_members[MAX((time - first) / span, start)]--;
}

/* The audit mends the rows in memory, so it comes last. */
static bool survey_member(void *context, DkVersion *versions, size_t count,
                          DkArena *arena G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Survey *survey = context;
    const DkHistoryRules *rules = &survey->reader.rules;
    GArray *findings = survey->findings;
    for (size_t i = 0; i < count; i++)
        count_growth(survey, versions[i].row);
    survey->members++;
    survey->current += dk_version_is_open(rules, versions[count - 1].row) &&
                       !dk_version_is_marked(rules, versions[count - 1].row);
    dk_audit_member(rules, versions, count, findings);
    g_autofree char *member = findings->len ? dk_reader_name(&survey->reader, versions->row) : NULL;
    for (size_t i = 0; i < findings->len; i++) {
        const DkFinding *finding = &g_array_index(findings, DkFinding, i);
        note_fault(survey, member, finding->fault, finding->detail);
    }
    g_array_set_size(findings, 0);
    return true;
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

static void draw_growth(GString *html, const Survey *survey)
{
    int64_t first = survey->first_time;
    int64_t last = survey->last_time;
    DkLabel labels[] = {dk_time_label(NULL, first), dk_time_label(NULL, last)};
    if (last - first > 7 * DK_DAY)
        labels[0].text[DK_DATE_LENGTH] = labels[1].text[DK_DATE_LENGTH] = '\0';
    int64_t top = dk_chart_open(html, "Growth", survey->reader.row_count, false, labels[0].text,
                                labels[1].text);
    draw_line(html, "members", survey->added_members, top);
    draw_line(html, "versions", survey->added_versions, top);
    dk_chart_close(html, (const char *const[]){"members", "versions", NULL});
}

static void write_card(GString *html, const char *name, const Survey *survey)
{
    const struct {
        const char *name;
        int64_t count;
    } figures[] = {{"members", survey->current},
                   {"versions", survey->reader.row_count},
                   {"deleted", survey->members - survey->current},
                   {"placeholders", survey->placeholders}};
    dk_html(html, "<div class=\"card\"><h3>%s</h3><dl>", name);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        dk_html(html, "<div><dt>%s</dt><dd>%s</dd></div>", figures[i].name,
                dk_count_text(figures[i].count).text);
    dk_html(html, "<div><dt>faults</dt><dd><b class=\"%s\">%s</b></dd></div></dl>",
            survey->faults ? "bad" : "good",
            survey->faults ? dk_count_text(survey->faults).text : "none");
    draw_growth(html, survey);
    g_string_append(html, survey->examples->str);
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
    survey->first_time = survey->last_time =
        dk_zone_from_utc(scd->target_zone, report->step->started);
    if (!dk_reader_read(reader, scd, NULL, false, error) ||
        !count_placeholders(scd->db, survey, error) ||
        !dk_reader_walk(reader, widen_times, survey, error) ||
        !dk_reader_walk(reader, survey_member, survey, error))
        return false;
    if (reader->rules.surrogate >= 0 && !reader->has_unknown &&
        !dk_option_given(scd->options, "no-unknown"))
        note_fault(survey, "", "missing unknown member", "");
    report->faulty_dimensions += survey->faults > 0;
    write_card(html, scd->table_name, survey);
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
    g_autoptr(GArray) findings = dk_findings_new();
    Survey survey = {.findings = findings, .examples = examples};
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

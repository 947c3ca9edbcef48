#include "steps/tool.h"

#include "base/output.h"
#include "base/text.h"
#include "config/values.h"
#include "engine/expressions.h"
#include "engine/origin.h"
#include "format/grid.h"
#include "steps/preview/job_step.h"

static const DkOptionGroup own_options = {
    "Preview",
    (const DkOption[]){
        {"rows", DK_OPTION_TEXT, "N", "how many to show", "10", .check = dk_check_positive},
        {"step", DK_OPTION_FLAG, .help = "print only the job step"},
        {0},
    }};

static bool print(const char *text, GError **error)
{
    g_autoptr(DkOutput) output = dk_output_open("-", error);
    return output && dk_output_write(output, text, strlen(text), error);
}

static bool print_heading(const DkFindings *findings, GError **error)
{
    const DkSource *source = findings->feed->source;
    g_autoptr(GString) line = g_string_new(source->name);
    g_string_append_printf(line, ": %s row%s", dk_count_text(findings->count).text,
                           dk_plural(findings->count));
    if (findings->bad_count > 0)
        g_string_append_printf(line, ", %s to be rejected",
                               dk_count_text(findings->bad_count).text);
    if (source->form)
        g_string_append_printf(line, "; %s", source->form);
    g_autoptr(GString) safe = g_string_new(NULL);
    dk_text_append_printable(safe, line->str, line->len);
    return print(g_string_append(safe, "\n\n")->str, error);
}

static const char *written_as(const DkField *field, const DkColumnFindings *column)
{
    if (column->open_kind)
        return "unclear";
    if (field->patterns && dk_kind_is_time(field->type.kind))
        return field->patterns[0];
    return field->spelling.decimal_comma ? "decimal comma" : column->pattern;
}

static bool print_columns(const DkFindings *findings, GError **error)
{
    static const char *const headings[] = {"column", "type", "empty", "written as", NULL};
    g_auto(DkSchema) schema = {0};
    dk_schema_add_names(&schema, headings);
    g_autoptr(DkGrid) grid = dk_grid_new(&schema, error);
    for (size_t i = 0; grid && i < findings->feed->field_count; i++) {
        const DkField *field = &findings->feed->fields[i];
        const DkColumnFindings *column = &findings->by_field[i];
        if (field->slot < 0)
            continue;
        DkValue row[] = {dk_string(field->name),
                         dk_string(dk_kind_name(column->open_kind ? column->open_kind
                                                                  : field->destination.kind)),
                         dk_integer(column->nulls), dk_string(written_as(field, column))};
        if (!dk_grid_row(grid, row, error))
            return false;
    }
    return grid && dk_grid_finish(grid, error) && print("\n", error);
}

static bool print_rows(const DkFindings *findings, GError **error)
{
    g_autoptr(DkGrid) grid = dk_grid_new(&findings->columns, error);
    for (size_t i = 0; grid && i < dk_buffer_count(&findings->rows, DkValue);
         i += findings->columns.count) {
        if (!dk_grid_row(grid, dk_buffer_items(&findings->rows, DkValue) + i, error))
            return false;
    }
    return grid && dk_grid_finish(grid, error) && print("\n", error);
}

static bool run(DkStep *step, GError **error)
{
    const DkOptions *options = step->options;
    DkSource *source = dk_origin_open(step, options, &dk_source_origin, error);
    g_autoptr(DkFeed) feed = source ? dk_feed_new(step, options, source, error) : NULL;
    if (!feed)
        return false;
    g_autofree char *form = g_steal_pointer(&source->form);
    if (!dk_expressions_apply(feed, error) || !dk_feed_check_names(feed, NULL, error))
        return false;
    feed->source->form = g_steal_pointer(&form); /* an expression replaces the source */
    g_auto(DkFindings)
        findings = {feed, .wanted = (size_t)dk_read_integer(dk_option_text(options, "rows"))};
    if (!dk_findings_gather(&findings, error))
        return false;
    step->counts[DK_COUNT_READ] += findings.count;
    g_autoptr(GString) yaml = g_string_new(NULL);
    dk_preview_append_step(yaml, &findings);
    return step->run->prints_json ||
           ((dk_option_given(options, "step") ||
             (print_heading(&findings, error) && print_columns(&findings, error) &&
              print_rows(&findings, error))) &&
            print(yaml->str, error));
}

const DkTool dk_preview_tool = {
    .name = "preview",
    .summary = "show a source's first rows and types, and a job step that loads it",
    .example = "customers.xlsx --sheet Europe",
    .groups =
        (const DkOptionGroup *const[]){&own_options, &dk_source_options, &dk_reading_options, NULL},
    .needs_target = dk_needs_no_target,
    .run = run,
    .only_shows = true,
    .takes_source = true,
};

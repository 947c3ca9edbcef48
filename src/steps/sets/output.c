/* The steps whose result may be a file: delta, and lookup. Only that result leaves the database. */
#include "engine/file_step.h"
#include "engine/intake.h"
#include "row/store.h"
#include "steps/delta/columns.h"
#include "steps/delta/ends.h"
#include "steps/sets/in_database.h"
#include "steps/sets/load.h"
#include "steps/sets/lookups.h"

typedef struct {
    DkCsvWriter *csv;
    const DkSchema *columns;
    DkArena arena;
} Copy;

static bool copy_row(void *context, DkValue *row, size_t width, GError **error)
{
    Copy *copy = context;
    dk_arena_reset(&copy->arena);
    for (size_t i = 0; i < width; i++)
        dk_convert_stored(&copy->columns->columns[i].type, &row[i], &copy->arena);
    return dk_csv_writer_row(copy->csv, row, width, error);
}

static bool write_file(DkSets *sets, DkCsvWriter *csv, const DkSchema *columns, const char *select,
                       GError **error)
{
    if (!csv->output && !sets->explains)
        return true;
    Copy copy = {csv, .columns = columns};
    bool done = (!csv->output || dk_csv_writer_header(csv, columns, error)) &&
                dk_sets_query(sets, "fetch the result",
                              &(DkQuery){select, .on_row = copy_row, .context = &copy}, error);
    dk_arena_clear(&copy.arena);
    return done;
}

static void list_old_values(const DkSetWork *work, const DkDeltaColumns *columns, GString *list)
{
    DkSets *sets = work->rows->sets;
    GString *names = dk_sets_list(sets);
    GString *values = dk_sets_list(sets);
    for (size_t i = 0; i < columns->compared.count; i++) {
        int slot = columns->compared.items[i];
        const DkColumn *column = &columns->schema.columns[slot];
        const char *changed = dk_sets_format(
            sets, "dk_verdict = 'changed' AND dk_spared = 0 AND %s",
            dk_sets_differs(sets, &column->type, dk_sets_format(sets, "dk_o%d", slot),
                            work->rows->values[slot].value));
        g_string_append_printf(names, "CASE WHEN %s THEN %s END, ", changed,
                               dk_sets_literal(sets, dk_string(column->name)));
        g_string_append_printf(values, ",\n  CASE WHEN %s THEN dk_o%d END", changed, slot);
    }
    g_string_append_printf(list, ",\n  nullif(concat_ws(',', %sCAST(NULL AS varchar)), '')%s",
                           names->str, values->str);
}

/* Deleted rows come first, as from the row engine, so that a feed of changes frees its keys. */
static const char *changes_sql(const DkSetWork *work, const DkDeltaColumns *columns,
                               bool is_ordered)
{
    DkSets *sets = work->rows->sets;
    const DkOptions *options = sets->step->options;
    const char *const *flags = dk_change_flags(options);
    const char *identical = dk_option_text(options, "identical");
    GString *list = dk_sets_list(sets);
    for (size_t i = 0; i < columns->schema.count; i++) {
        g_string_append_printf(list,
                               ",\n  CASE WHEN dk_verdict = 'missing' THEN dk_o%zu ELSE %s END", i,
                               work->rows->values[i].value);
    }
    if (dk_option_given(options, "old-values"))
        list_old_values(work, columns, list);
    return dk_sets_section(
        sets, "changes", "new", dk_sets_literal(sets, dk_string(flags[DK_FLAG_NEW])), "changed",
        dk_sets_literal(sets, dk_string(flags[DK_FLAG_CHANGED])), "missing",
        dk_sets_literal(sets, dk_string(flags[DK_FLAG_DELETED])), "equal",
        dk_sets_literal(sets, dk_string(identical)), "columns", list->str, "work", work->table,
        "verdicts",
        dk_sets_format(sets, "'new', 'changed'%s%s", work->removes_missing ? ", 'missing'" : "",
                       identical ? ", 'equal'" : ""),
        "order",
        is_ordered ? dk_sets_format(sets, "ORDER BY dk_verdict <> 'missing', dk_line, %s",
                                    dk_sets_key_list(sets, "", columns->key.count))
                   : "",
        NULL);
}

typedef struct {
    DkSets *sets;
    const char *select;
} Changes;

static bool load_changes(DkTarget *target, void *context, GError **error)
{
    const Changes *changes = context;
    g_auto(DkSetRows) rows = {0};
    dk_set_rows_start(&rows, changes->sets, target->feed, changes->select);
    return dk_set_loader_run(&(DkSetWork){.rows = &rows}, target, DK_LOAD_FULL, true, error);
}

static bool open_sides(DkDelta *delta, DkSets *sets, DkSetRows *sides, GError **error)
{
    const char *selects[2];
    for (size_t side = 0; side < 2; side++) {
        selects[side] = dk_sets_select(sets, sets->step->options, &dk_delta_sides[side], error);
        if (!selects[side])
            return false;
    }
    g_auto(DkColumnsOnly) only = {0};
    dk_columns_only_start(&only, sets->step);
    if (!dk_delta_open_sides(delta, error))
        return false;
    for (size_t side = 0; side < 2; side++)
        dk_set_rows_start(&sides[side], sets, delta->feeds[side], selects[side]);
    return true;
}

static bool write_difference(DkDelta *delta, DkSetRows *sides, const DkDeltaColumns *columns,
                             GError **error)
{
    DkSets *sets = sides->sets;
    DkStep *step = sets->step;
    g_autoptr(DkSource) result =
        dk_store_new(delta->feeds[1]->source->name, dk_run_store_memory(step->run));
    DkSetWork work = {&sides[1],
                      &columns->key,
                      &columns->compared,
                      &columns->compared,
                      .old = &sides[0],
                      .finds_missing = true,
                      .keeps_equal = dk_option_given(step->options, "identical")};
    if (!dk_delta_columns_lay_out(columns, step->options, &result->schema, error) ||
        !dk_set_rows_convert(&sides[0], error) || !dk_set_rows_convert(&sides[1], error) ||
        !dk_set_work_find(&work, error))
        return false;
    step->counts[DK_COUNT_INSERTED] = work.tally[DK_SET_NEW];
    step->counts[DK_COUNT_UPDATED] = work.tally[DK_SET_CHANGED];
    step->counts[DK_COUNT_DELETED] = work.removes_missing ? work.tally[DK_SET_MISSING] : 0;
    bool has_file = !delta->target || dk_option_given(step->options, "output");
    return (!has_file || write_file(sets, &delta->csv, &result->schema,
                                    changes_sql(&work, columns, true), error)) &&
           (!delta->target ||
            dk_delta_fill_table(delta, g_steal_pointer(&result), load_changes,
                                &(Changes){sets, changes_sql(&work, columns, false)}, error));
}

bool dk_sets_delta(DkSets *sets, GError **error)
{
    g_auto(DkDelta) delta = {.step = sets->step};
    DkSetRows sides[2] = {{0}};
    DkDeltaColumns columns = {0};
    bool done = dk_delta_open_target(&delta, error) && open_sides(&delta, sets, sides, error) &&
                dk_delta_open_output(&delta, error) &&
                dk_delta_columns_bind(delta.feeds[0], delta.feeds[1], &columns, error) &&
                write_difference(&delta, sides, &columns, error) &&
                dk_step_commit_output(sets->step, &delta.csv, error);
    dk_set_rows_clear(&sides[0]);
    dk_set_rows_clear(&sides[1]);
    dk_delta_columns_clear(&columns);
    return done;
}

static DkFeed *open_feed(DkStep *step, GError **error)
{
    g_auto(DkColumnsOnly) only = {0};
    dk_columns_only_start(&only, step);
    DkSource *source = dk_origin_open(step, step->options, &dk_source_origin, error);
    if (source)
        step->source_name = g_strdup(source->name);
    return source ? dk_feed_new(step, step->options, source, error) : NULL;
}

bool dk_sets_lookup(DkSets *sets, GError **error)
{
    DkStep *step = sets->step;
    const char *select = dk_sets_select(sets, step->options, &dk_source_origin, error);
    g_autoptr(DkFeed) feed = select ? open_feed(step, error) : NULL;
    g_auto(DkSetRows) rows = {0};
    g_auto(DkEnrichment) enrichment = {0};
    g_auto(DkCsvWriter) csv = {0};
    g_auto(DkSchema) header = {0};
    if (!feed)
        return false;
    dk_set_rows_start(&rows, sets, feed, select);
    if (!dk_set_lookups_add(&rows, &enrichment, error) || !dk_feed_check_names(feed, NULL, error))
        return false;
    for (DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        DkType type = dk_type_for_output(&field->type);
        if (!dk_field_is_kept(field))
            continue;
        dk_feed_bind(feed, field, (int)header.count, &type);
        dk_schema_add(&header, field->name, type);
    }
    DkSetWork work = {&rows, &(DkIndexes){0}, .misses = enrichment.misses};
    if (!dk_set_rows_convert(&rows, error) || !dk_step_open_output(step, &csv, error) ||
        !dk_set_work_find(&work, error) || !dk_set_lookups_conclude(&rows, &enrichment, error))
        return false;
    GString *values = dk_sets_list(sets);
    for (size_t i = 0; i < header.count; i++)
        dk_list_add(values, ", ", "%s", rows.values[i].value);
    return write_file(
               sets, &csv, &header,
               dk_sets_section(sets, "good_rows", "values", values->str, "work", work.table, NULL),
               error) &&
           dk_step_commit_output(step, &csv, error);
}

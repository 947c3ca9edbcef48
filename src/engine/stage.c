#include "engine/stage.h"

#include "engine/survey.h"
#include "row/store.h"

typedef struct {
    DkStage *stage;
    DkSource *store;
    DkCsvWriter *csv;
    bool writes_cells; /* the columns are the first cells, and none needs converting */
} Runner;

DkField *dk_stage_add_field(DkStage *stage, const char *name, const DkType *type)
{
    size_t cell = stage->feed->source->schema.count + stage->added.count;
    dk_schema_add(&stage->added, name, type->kind ? *type : (DkType){.kind = DK_TEXT});
    return dk_feed_add_field(stage->feed, name, cell, type);
}

DkValue *dk_stage_copy_row(DkBatch *to, const DkBatch *from, size_t row)
{
    DkValue *cells = dk_batch_add(to, *dk_batch_origin(from, row));
    const DkValue *given = dk_batch_row(from, row);
    for (size_t i = 0; i < to->width; i++)
        cells[i] = i < from->width ? given[i] : dk_null();
    return cells;
}

void dk_stage_copy_rows(DkBatch *to, const DkBatch *from)
{
    const size_t given = from->width;
    const size_t added = to->width - given;
    const DkValue *cell = dk_batch_row(from, 0);
    DkValue *copy = dk_buffer_extend(&to->cells, from->rows * to->width * sizeof *copy);
    memset(copy, 0, from->rows * to->width * sizeof *copy);
    for (size_t left = from->rows; left > 0; left--, copy += added) {
        for (const DkValue *end = cell + given; cell < end;)
            *copy++ = *cell++;
    }
    dk_buffer_append(&to->origins, from->origins.data, from->origins.length);
    to->rows += from->rows;
}

void dk_stage_refuse(const DkFeed *feed, DkBatch *batch, size_t row, const DkReason *reason)
{
    DkRowOrigin *origin = dk_batch_origin(batch, row);
    origin->flaw = DK_FLAW_REFUSED;
    origin->field_count = (uint32_t)feed->original_width;
    origin->surplus = dk_reason_pack(reason, &batch->arena);
}

bool dk_stage_view(const DkFeed *feed, size_t view, DkBatch *batch, size_t row, DkValue *value)
{
    const DkField *field = &feed->fields[view];
    *value = dk_batch_row(batch, row)[field->cell];
    DkMisfit misfit = dk_field_convert(field, value, &batch->arena);
    if (G_LIKELY(!misfit))
        return true;
    batch->needs_survey |= misfit == DK_UNSETTLED;
    if (batch->needs_survey) {
        dk_batch_origin(batch, row)->flaw = DK_FLAW_FIELD_COUNT;
        return false;
    }
    g_autofree char *name = dk_name_normalize(field->name);
    g_autofree char *message = dk_misfit_message(misfit, &field->destination, value);
    dk_stage_refuse(feed, batch, row, &(DkReason){"type", name, message});
    return false;
}

static void format_rows(const Runner *runner, DkParcel *parcel)
{
    const DkFeed *feed = runner->stage->feed;
    DkValue *typed = dk_arena_alloc(&parcel->arena, feed->row_width * sizeof *typed);
    parcel->results.length = parcel->faults.length = 0;
    for (size_t row = 0; row < parcel->output.rows; row++) {
        DkFault fault;
        const DkValue *cells = dk_batch_row(&parcel->output, row);
        if (runner->writes_cells && !dk_batch_origin(&parcel->output, row)->flaw)
            dk_csv_writer_prepare(runner->csv, &parcel->results, cells, feed->row_width);
        else if (dk_feed_convert(feed, &parcel->output, row, false, typed, &parcel->arena, &fault))
            dk_csv_writer_prepare(runner->csv, &parcel->results, typed, feed->row_width);
        else
            *dk_buffer_push(&parcel->faults, DkFault) = fault;
    }
}

static bool transform(const Runner *runner, DkParcel *parcel, GError **error)
{
    DkStage *stage = runner->stage;
    dk_batch_reset(&parcel->output, parcel->batch.width + stage->added.count, 0);
    parcel->dropped = 0;
    if (!stage->apply(stage->context, parcel, error))
        return false;
    if (runner->csv)
        format_rows(runner, parcel);
    return true;
}

static void work(const void *runner, DkParcel *parcel)
{
    transform(runner, parcel, &parcel->error);
}

static bool take(void *context, DkParcel *parcel, GError **error)
{
    const Runner *runner = context;
    const DkFeed *feed = runner->stage->feed;
    int64_t *counts = feed->step->counts;
    if (!runner->stage->is_parallel && !transform(runner, parcel, error))
        return false;
    if (runner->stage->tally)
        runner->stage->tally(runner->stage->context, parcel);
    /* The rows that go on are counted by the step that takes them. */
    if (!feed->is_auxiliary) {
        counts[DK_COUNT_READ] += runner->csv ? (int64_t)parcel->batch.rows : parcel->dropped;
        counts[DK_COUNT_FILTERED] += parcel->dropped;
    }
    if (runner->csv) {
        return dk_reject_faults(feed, &parcel->output, &parcel->faults, error) &&
               (!runner->csv->output ||
                dk_csv_writer_records(runner->csv, &parcel->results, error));
    }
    for (size_t row = 0; row < parcel->output.rows; row++) {
        if (!dk_store_add(runner->store, dk_batch_row(&parcel->output, row),
                          dk_batch_origin(&parcel->output, row), error))
            return false;
    }
    return true;
}

static bool run(Runner *runner, GError **error)
{
    DkFeed *feed = runner->stage->feed;
    const DkRun *step_run = feed->step->run;
    DkPass pass = {feed->source,
                   step_run->threads,
                   .activity = "reading",
                   .total_rows = feed->row_count,
                   .work = runner->stage->is_parallel ? work : NULL,
                   .take = take,
                   .context = runner};
    if (step_run->mode == DK_RUN_CHECK)
        return true;
    /* Only work without effects can be done again after a late survey. */
    return pass.work ? dk_survey_pass(feed, pass, error)
                     : dk_survey(feed, pass.threads, error) && dk_pass_run(&pass, error);
}

bool dk_stage_run(DkStage *stage, GError **error)
{
    g_autoptr(DkSource) store = dk_feed_new_store(stage->feed);
    for (size_t i = 0; i < stage->added.count; i++)
        dk_schema_add_copy(&store->schema, &stage->added.columns[i]);
    if (!run(&(Runner){stage, .store = store}, error))
        return false;
    dk_feed_replace_source(stage->feed, g_steal_pointer(&store));
    return true;
}

bool dk_stage_write(DkStage *stage, DkCsvWriter *csv, GError **error)
{
    DkFeed *feed = stage->feed;
    g_auto(DkSchema) header = {0};
    bool writes_cells = !csv->workbook; /* where a column must not mix numbers and text */
    for (DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (!dk_field_is_kept(field))
            continue;
        DkType type = dk_type_for_output(&field->type);
        field->settled |= field->cell >= feed->source->schema.count;
        writes_cells &= field->cell == header.count && !field->declared &&
                        field->type.kind != DK_INSTANT &&
                        (field->type.kind != DK_TIMESTAMP || !feed->step->source_zone);
        dk_feed_bind(feed, field, (int)header.count, &type);
        dk_schema_add(&header, field->name, type);
    }
    return (!csv->output || dk_csv_writer_header(csv, &header, error)) &&
           run(&(Runner){stage, .csv = csv, .writes_cells = writes_cells}, error);
}

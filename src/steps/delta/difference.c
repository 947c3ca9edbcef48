#include "steps/delta/difference.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/intake.h"
#include "engine/locators.h"
#include "engine/side.h"
#include "row/store.h"
#include "steps/delta/columns.h"

enum {
    SIZE_WORTH_A_THREAD = 256 * 1024
};

typedef struct {
    int64_t count;
    char *example;
} ColumnChanges;

typedef struct {
    DkStep *step;
    DkFeed *old;
    DkFeed *new;
    DkDeltaColumns columns;
    DkMatcher *matcher;
    DkSchema output;
    DkValue *row; /* of the output */
    DkCsvWriter *csv;
    DkSource *store;
    bool needs_old_rows;
    DkLocators old_rows; /* those that changed */
    DkBuffer handles;    /* int64_t pairs: each one's position, and its handle */
    ColumnChanges *changes;
    GString *changed_names;
    DkValue flags[DK_VERDICTS];
    /* Of the pass under way. */
    const DkFeed *feed;
    DkSelection selection;
} Difference;

/* At once, since only one thread at a time can split a source into rows. */
static bool read_sides(DkSide *old, DkSide *new, GError **error)
{
    if (old->threads == 1 || old->feed->source->size <= SIZE_WORTH_A_THREAD)
        return dk_side_read(old, error) && dk_side_read(new, error);
    g_autoptr(GError) new_error = NULL;
    old->threads /= 2;
    new->threads -= old->threads;
    new->earlier = old;
    dk_side_start(old);
    dk_side_read(new, &new_error);
    return dk_side_await(old, error) && (!new_error || dk_fail_with(error, &new_error));
}

static bool match(Difference *difference, bool *trusts_missing, GError **error)
{
    DkStep *step = difference->step;
    DkMatcher *matcher = difference->matcher;
    const DkDeltaColumns *columns = &difference->columns;
    g_auto(DkSide) old = {difference->old,       matcher,
                          &columns->key,         &columns->compared,
                          dk_fingerprint_seed(), step->run->threads,
                          .is_stored = true};
    g_auto(DkSide) new = {difference->new,    matcher,  &columns->key,
                          &columns->compared, old.seed, .threads = old.threads};
    if (!read_sides(&old, &new, error))
        return false;
    step->other_rows = old.rows;
    matcher->stored_verdicts = g_malloc0((size_t)old.rows + 1);
    if (!dk_matcher_resolve(matcher, new.rows,
                            (DkDuplicates)dk_option_choice(step->options, "duplicates"), true,
                            error))
        return false;
    *trusts_missing = dk_side_trusts_missing(matcher, new.has_untied_row, step->name);
    step->counts[DK_COUNT_INSERTED] = matcher->tally[DK_VERDICT_NEW];
    step->counts[DK_COUNT_UPDATED] = matcher->tally[DK_VERDICT_CHANGED];
    step->counts[DK_COUNT_UNCHANGED] = matcher->tally[DK_VERDICT_EQUAL];
    step->counts[DK_COUNT_DUPLICATES] = matcher->tally[DK_VERDICT_DUPLICATE];
    step->counts[DK_COUNT_DELETED] = *trusts_missing ? matcher->missing_count : 0;
    return dk_side_reject_conflicts(difference->old, matcher->stored_verdicts, error) &&
           dk_side_reject_conflicts(difference->new, matcher->verdicts, error) &&
           dk_rejects_check(step, step->counts[DK_COUNT_REJECTED],
                            step->counts[DK_COUNT_READ] + old.rows, error);
}

static bool emit(Difference *difference, DkVerdict verdict, const DkValue *values,
                 const DkRowOrigin *origin, GError **error)
{
    DkValue *row = difference->row;
    size_t width = difference->output.count;
    size_t own = difference->columns.schema.count;
    row[0] = difference->flags[verdict];
    memcpy(row + 1, values, own * sizeof *row);
    bool done =
        (!difference->csv->output || dk_csv_writer_row(difference->csv, row, width, error)) &&
        (!difference->store ||
         dk_store_add(difference->store, row, &(DkRowOrigin){.line = origin->line}, error));
    memset(row + 1 + own, 0, (width - 1 - own) * sizeof *row);
    return done;
}

/* The old row of the new one at `position`; or NULL where it was rejected. */
static bool find_old_row(Difference *difference, int64_t position, DkValue **old, DkArena *arena,
                         GError **error)
{
    const DkLink *link;
    size_t count;
    *old = NULL;
    if (!dk_links_next(&difference->matcher->changes, position, &link, &count, error))
        return false;
    size_t kept = dk_buffer_count(&difference->handles, int64_t) / 2;
    const int64_t *pair = count && kept ? bsearch(&link->locator, difference->handles.data, kept,
                                                  2 * sizeof *pair, dk_compare_int64)
                                        : NULL;
    if (!pair)
        return true;
    *old = dk_arena_alloc(arena, difference->old_rows.width * sizeof **old);
    return dk_locators_get(&difference->old_rows, pair[1], *old, arena, error);
}

static void note_changes(Difference *difference, const DkValue *old, const DkValue *new)
{
    const DkDeltaColumns *columns = &difference->columns;
    DkValue *extra = difference->row + 1 + columns->schema.count;
    bool shows_old = difference->output.count > 1 + columns->schema.count;
    g_string_truncate(difference->changed_names, 0);
    for (size_t i = 0; i < columns->compared.count; i++) {
        int slot = columns->compared.items[i];
        if (dk_value_equal(&old[slot], &new[slot]))
            continue;
        g_string_append_printf(difference->changed_names, "%s%s",
                               difference->changed_names->len ? "," : "",
                               columns->schema.columns[slot].name);
        if (shows_old)
            extra[1 + i] = old[slot];
        if (difference->changes[i].count++ == 0) {
            g_autofree char *before = dk_value_quote(&old[slot]);
            g_autofree char *after = dk_value_quote(&new[slot]);
            difference->changes[i].example = g_strdup_printf("%s to %s", before, after);
        }
    }
    if (shows_old)
        extra[0] = dk_string(difference->changed_names->str);
}

static bool take_row(Difference *difference, DkVerdict verdict, const DkValue *values,
                     const DkRowOrigin *origin, DkArena *arena, GError **error)
{
    if (verdict == DK_VERDICT_CHANGED && difference->feed == difference->old) {
        int64_t *pair = dk_buffer_extend(&difference->handles, 2 * sizeof *pair);
        pair[0] = origin->position;
        return dk_locators_keep(&difference->old_rows, values, &pair[1], error);
    }
    DkValue *old = NULL;
    if (verdict == DK_VERDICT_CHANGED && difference->needs_old_rows &&
        !find_old_row(difference, origin->position, &old, arena, error))
        return false;
    if (old)
        note_changes(difference, old, values);
    return emit(difference, verdict, values, origin, error);
}

static bool take_batch(void *context, DkParcel *parcel, GError **error)
{
    Difference *difference = context;
    const DkFeed *feed = difference->feed;
    DkValue *typed = dk_arena_alloc(&parcel->arena, feed->row_width * sizeof *typed);
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        const DkRowOrigin *origin = dk_batch_origin(&parcel->batch, row);
        DkFault fault;
        if (dk_feed_convert_row(feed, &parcel->batch, row, typed, &parcel->arena, &fault) &&
            !take_row(difference, difference->selection.marks[origin->position], typed, origin,
                      &parcel->arena, error))
            return false;
    }
    return true;
}

/* Rows that go only to a file, and need nothing of the other side, are spelled on any thread. */
static void spell_batch(const void *context, DkParcel *parcel)
{
    const Difference *difference = context;
    size_t width = difference->output.count;
    DkValue *line = dk_arena_alloc(&parcel->arena, width * sizeof *line);
    DkTypedRows rows = {difference->feed, &parcel->batch, &parcel->arena, .keeps = false};
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkValue *typed;
        DkFault fault;
        if (!dk_typed_rows_next(&rows, &typed, &fault))
            continue;
        line[0] = difference->flags[difference->selection
                                        .marks[dk_batch_origin(&parcel->batch, row)->position]];
        memcpy(line + 1, typed, (width - 1) * sizeof *line);
        dk_csv_writer_prepare(difference->csv, &parcel->results, line, width);
    }
}

static bool take_spelled(void *context, DkParcel *parcel, GError **error)
{
    return dk_csv_writer_records(((Difference *)context)->csv, &parcel->results, error);
}

static bool write_side(Difference *difference, const DkFeed *feed, const uint8_t *verdicts,
                       unsigned wanted, GError **error)
{
    difference->feed = feed;
    difference->selection = (DkSelection){verdicts, feed->row_count, wanted};
    DkPass pass = {feed->source,          difference->step->run->threads,
                   .activity = "writing", .take = take_batch,
                   .context = difference, .selection = &difference->selection};
    if (difference->csv->output && !difference->store && !difference->needs_old_rows) {
        pass.work = spell_batch;
        pass.take = take_spelled;
    }
    return dk_pass_run(&pass, error);
}

static bool lay_out(Difference *difference, GError **error)
{
    const DkDeltaColumns *columns = &difference->columns;
    const DkOptions *options = difference->step->options;
    DkSchema *output = &difference->output;
    if (!dk_delta_columns_lay_out(columns, options, output, error))
        return false;
    for (size_t i = 0; difference->store && i < output->count; i++)
        dk_schema_add_copy(&difference->store->schema, &output->columns[i]);
    difference->flags[DK_VERDICT_EQUAL] = dk_string(dk_option_text(options, "identical"));
    for (int verdict = DK_VERDICT_NEW; verdict < DK_VERDICTS; verdict++)
        difference->flags[verdict] = dk_string(dk_change_flags(options)[verdict - DK_VERDICT_NEW]);
    difference->row = g_new0(DkValue, output->count);
    difference->changes = g_new0(ColumnChanges, columns->compared.count + 1);
    difference->old_rows.width = columns->schema.count;
    difference->old_rows.spool.memory_limit = difference->step->run->memory / 8;
    return true;
}

static void summarize(const Difference *difference)
{
    const DkDeltaColumns *columns = &difference->columns;
    for (size_t i = 0; i < columns->compared.count; i++) {
        const ColumnChanges *changes = &difference->changes[i];
        if (changes->count > 0) {
            dk_log(DK_LOG_NOTE, "%s: changed in %s row%s, such as from %s",
                   columns->schema.columns[columns->compared.items[i]].name,
                   dk_count_text(changes->count).text, dk_plural(changes->count), changes->example);
        }
    }
}

static bool run(Difference *difference, GError **error)
{
    const DkStep *step = difference->step;
    const DkMatcher *matcher = difference->matcher;
    bool trusts_missing;
    if (!dk_delta_columns_bind(difference->old, difference->new, &difference->columns, error) ||
        !lay_out(difference, error))
        return false;
    if (step->run->mode == DK_RUN_CHECK)
        return true;
    if (!match(difference, &trusts_missing, error))
        return false;
    unsigned from_old = (trusts_missing ? 1U << DK_VERDICT_REMOVED : 0) |
                        (difference->needs_old_rows ? 1U << DK_VERDICT_CHANGED : 0);
    unsigned from_new = 1U << DK_VERDICT_NEW | 1U << DK_VERDICT_CHANGED |
                        (dk_option_given(step->options, "identical") ? 1U << DK_VERDICT_EQUAL : 0);
    if ((difference->csv->output &&
         !dk_csv_writer_header(difference->csv, &difference->output, error)) ||
        !write_side(difference, difference->old, matcher->stored_verdicts, from_old, error) ||
        !write_side(difference, difference->new, matcher->verdicts, from_new, error))
        return false;
    if (dk_option_given(step->options, "summary"))
        summarize(difference);
    return true;
}

bool dk_difference_write(DkFeed *old, DkFeed *new, DkCsvWriter *csv, DkSource **rows,
                         GError **error)
{
    DkStep *step = new->step;
    g_autoptr(DkMatcher) matcher = dk_matcher_new(step->run->memory, step->run->threads);
    g_autoptr(GString) changed_names = g_string_new(NULL);
    Difference difference = {step,
                             old,
                             new,
                             .matcher = matcher,
                             .csv = csv,
                             .changed_names = changed_names,
                             .needs_old_rows = dk_option_given(step->options, "old-values") ||
                                               dk_option_given(step->options, "summary")};
    if (rows)
        *rows = difference.store = dk_store_new(new->source->name, dk_run_store_memory(step->run));
    bool done = run(&difference, error);
    for (size_t i = 0; difference.changes && i < difference.columns.compared.count; i++)
        g_free(difference.changes[i].example);
    g_free(difference.changes);
    g_free(difference.row);
    dk_schema_clear(&difference.output);
    dk_delta_columns_clear(&difference.columns);
    dk_locators_clear(&difference.old_rows);
    dk_buffer_clear(&difference.handles);
    return done;
}

#include "engine/sources/arrivals.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/rejects.h"
#include "engine/sources/files.h"
#include "engine/sources/receipts.h"
#include "engine/survey.h"

struct DkArrival {
    DkStep *step;
    DkDbWork work;
    void *context;
    char *pattern;
    DkReading reading;
    DkReceipts *receipts;
    DkSchema types;
    GArray *inputs;   /* of the file in hand */
    GArray *together; /* DkFoundFile, for a target that takes just one change in a step; or NULL */
    int64_t loaded;
};

static void clear_arrival(DkArrival *arrival)
{
    arrival->step->arrival = NULL;
    g_free(arrival->pattern);
    g_clear_pointer(&arrival->receipts, dk_receipts_free);
    dk_schema_clear(&arrival->types);
    g_clear_pointer(&arrival->inputs, g_array_unref);
    g_clear_pointer(&arrival->together, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkArrival, clear_arrival)

/* Whether the step takes what its source lacks to be gone. */
static bool reads_a_snapshot(const DkOptions *options)
{
    return dk_option_is(options, "mode", "full") || dk_option_is(options, "mode", "sync") ||
           (dk_option_choice(options, "deletes") > 0 && !dk_option_given(options, "effective"));
}

static bool fills_a_table(const DkOptions *options)
{
    return dk_option_given(options, "source") && dk_option_given(options, "table") &&
           dk_options_find(options, "expect-file");
}

static bool names_files(const DkOptions *options, const DkConfiguration *configuration)
{
    const char *place = dk_option_text(options, "source");
    return place && !g_str_equal(place, "-") && !dk_reference_is_connection(configuration, place);
}

static bool keeps_a_ledger(const DkOptions *options, const DkConfiguration *configuration)
{
    if (!fills_a_table(options) || !names_files(options, configuration) ||
        dk_option_given(options, "backfill") || dk_option_is(options, "files", "all"))
        return false;
    g_autofree char *path = dk_path_resolve(options->folder, dk_option_text(options, "source"));
    return dk_option_given(options, "files") || dk_path_is_pattern(path);
}

bool dk_arrivals_check(const DkOptions *options, const DkConfiguration *configuration,
                       GError **error)
{
    bool has_ledger = keeps_a_ledger(options, configuration);
    if (!has_ledger && dk_option_is(options, "files", "new"))
        return dk_options_refuse(options, "files", error,
                                 "--files new needs files as the --source, and a --table that "
                                 "remembers them");
    if (!has_ledger || dk_option_is(options, "files", "latest") ||
        !(reads_a_snapshot(options) || dk_option_given(options, "watermark")))
        return true;
    return dk_options_refuse(options, "source", error,
                             "this step %s; say --files latest if each file is complete, or "
                             "--files all if the files are parts of one whole",
                             reads_a_snapshot(options)
                                 ? "removes the rows that its source lacks"
                                 : "has a --watermark, which would leave out rows of new files");
}

DkSource *dk_arrival_open(const DkStep *step, GError **error)
{
    const DkArrival *arrival = step->arrival;
    g_auto(DkUnion) whole = dk_union_of(step, step->options, step->source_name);
    bool done = arrival->together
                    ? dk_union_add_files(&whole, arrival->together, &arrival->reading, error)
                    : dk_union_add_inputs(&whole, arrival->inputs, &arrival->reading, error);
    return done ? dk_union_finish(&whole) : NULL;
}

/* Any trouble here comes up again when its file is loaded. */
static void infer_types(DkArrival *arrival, const GArray *files)
{
    DkStep *step = arrival->step;
    g_auto(DkUnion) whole = dk_union_of(step, step->options, step->source_name);
    whole.allows_new_columns = whole.allows_missing_columns = true;
    if (!dk_union_add_files(&whole, files, &arrival->reading, NULL))
        return;
    g_autoptr(DkFeed) feed = dk_feed_new(step, step->options, dk_union_finish(&whole), NULL);
    for (size_t i = 0; feed && i < feed->field_count; i++)
        feed->fields[i].in_use = true;
    if (!feed || !dk_survey(feed, step->run->threads, NULL))
        return;
    for (size_t i = 0; i < feed->field_count; i++)
        dk_schema_add(&arrival->types, feed->fields[i].name, feed->fields[i].type);
}

void dk_arrival_set_types(const DkStep *step, DkFeed *feed)
{
    for (size_t i = 0; step->arrival && i < feed->field_count; i++) {
        DkField *field = &feed->fields[i];
        int index = dk_schema_find(&step->arrival->types, field->name);
        if (index >= 0 && !field->type.kind && !field->destination.kind) {
            field->type = step->arrival->types.columns[index].type;
            dk_feed_bind(feed, field, -1, &field->type);
        }
    }
}

/* An empty list of JSON has no columns to load by. That matters only where rows would go. */
static bool run_work(DkStep *step, DkDbWork work, void *context, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (work(context, &cause))
        return true;
    if (cause->code != DK_ERROR_NO_ROWS || !fills_a_table(step->options) ||
        reads_a_snapshot(step->options))
        return dk_fail_with(error, &cause);
    dk_log(DK_LOG_NOTE, "%s: the source has no rows", step->name);
    return true;
}

/* The limit on rejects holds for each file, so that good ones do not carry a wrong one in. */
static bool load(DkArrival *arrival, const char *name, int64_t *rows, GError **error)
{
    DkStep *step = arrival->step;
    int64_t before[DK_COUNTS];
    memcpy(before, step->counts, sizeof before);
    memset(step->counts, 0, sizeof step->counts);
    g_autoptr(GError) cause = NULL;
    bool done = run_work(step, arrival->work, arrival->context, &cause) &&
                dk_rejects_check(step, step->counts[DK_COUNT_REJECTED], step->counts[DK_COUNT_READ],
                                 &cause);
    *rows = step->counts[DK_COUNT_READ];
    for (size_t i = 0; i < DK_COUNTS; i++)
        step->counts[i] += before[i];
    if (done)
        dk_log(DK_LOG_TRACE, "%s: file=%s read=%" G_GINT64_FORMAT, step->name, name, *rows);
    else if (!strstr(cause->message, name))
        g_prefix_error(&cause, "%s: ", name);
    return done || dk_fail_with(error, &cause);
}

/* Without a key, the rows of a file that was loaded half-written would come twice. */
static bool check_not_grown(const DkArrival *arrival, const DkFoundFile *file, int64_t size,
                            GError **error)
{
    const DkReceipt *last = dk_receipt_for_path(arrival->receipts, file);
    if (!last || last->rows == 0 || last->content_size >= size)
        return true;
    g_autofree char *start = dk_inputs_checksum(arrival->inputs, last->content_size, error);
    return start && (!g_str_equal(start, last->checksum) ||
                     dk_fail(error,
                             "%s has grown since it was loaded; keep only the new rows in it, or "
                             "give a --key so that none comes twice",
                             file->path));
}

/* The earlier file that makes this one needless, or NULL. Where loading again does no harm, the
 * latest file counts, and so does one that has gone back to what it held before. */
static const DkReceipt *twin_of(const DkArrival *arrival, const DkFoundFile *file,
                                const char *checksum, bool can_repeat)
{
    const DkReceipt *last = dk_receipt_for_path(arrival->receipts, file);
    if (can_repeat && (dk_option_is(arrival->step->options, "files", "latest") ||
                       (last && !g_str_equal(last->checksum, checksum))))
        return NULL;
    return dk_receipt_for_content(arrival->receipts, checksum);
}

static void pass_over(const DkFoundFile *file, const DkReceipt *twin)
{
    g_autofree char *name = g_path_get_basename(file->path);
    g_autofree char *twin_name = g_path_get_basename(twin->path);
    /* It is no news that a file has been moved or compressed. */
    dk_log(g_str_has_prefix(name, twin_name) && !g_file_test(twin->path, G_FILE_TEST_EXISTS)
               ? DK_LOG_TRACE
               : DK_LOG_WARNING,
           "%s is left out: the same content has been loaded from %s", file->path, twin->path);
}

static bool take_file(DkArrival *arrival, const DkFoundFile *file, GError **error)
{
    const DkOptions *options = arrival->step->options;
    bool can_repeat = dk_option_given(options, "key") || reads_a_snapshot(options);
    g_clear_pointer(&arrival->inputs, g_array_unref);
    arrival->inputs = dk_file_inputs(file->path, &arrival->reading, error);
    int64_t size = arrival->inputs ? dk_inputs_size(arrival->inputs) : 0;
    g_autofree char *checksum =
        arrival->inputs ? dk_inputs_checksum(arrival->inputs, size, error) : NULL;
    if (!checksum)
        return false;
    const DkReceipt *twin = twin_of(arrival, file, checksum, can_repeat);
    if (!twin && !can_repeat && !check_not_grown(arrival, file, size, error))
        return false;
    DkReceipt *receipt = dk_receipts_add(arrival->receipts, file, checksum, size);
    if (twin) {
        if (twin != receipt && twin->rows != 0)
            pass_over(file, twin);
        receipt->rows = twin->rows;
        arrival->loaded += twin != receipt && twin->rows == 0; /* another day without rows */
        return true;
    }
    arrival->loaded++;
    if (arrival->together) {
        g_array_append_vals(arrival->together, file, 1);
        receipt->rows = -1;
        return true;
    }
    return load(arrival, file->path, &receipt->rows, error) &&
           (dk_found_file_is_unchanged(file) ||
            dk_fail(error, "%s changed while it was being read; run again once it is complete",
                    file->path));
}

/* Leaves the files that are new to the ledger, have content, and are complete. */
static GArray *list_new_files(const DkArrival *arrival, GError **error)
{
    const DkStep *step = arrival->step;
    g_autoptr(GArray) all = dk_files_list(step->options, arrival->pattern, error);
    g_autoptr(GArray) files = dk_found_files_new();
    if (!all)
        return NULL;
    guint superseded = dk_files_superseded(step->options, all);
    for (guint i = superseded; i < all->len; i++) {
        DkFoundFile *file = &g_array_index(all, DkFoundFile, i);
        if (file->facts.size == 0) {
            dk_log(DK_LOG_NOTE, "%s is empty so far, and is left out", file->path);
        } else if (!dk_receipts_have_seen(arrival->receipts, file)) {
            g_array_append_vals(files, file, 1);
            file->path = NULL;
        }
    }
    if (!dk_files_keep_settled(step, files, error))
        return NULL;
    /* So that an older snapshot does not become the latest when the newer is moved away. */
    for (guint i = 0; files->len > 0 && i < superseded; i++) {
        const DkFoundFile *file = &g_array_index(all, DkFoundFile, i);
        if (!dk_receipts_have_seen(arrival->receipts, file))
            dk_receipts_add(arrival->receipts, file, "superseded", 0);
    }
    if (step->run->mode == DK_RUN_CHECK)
        g_array_set_size(files, MIN(files->len, 1));
    return g_steal_pointer(&files);
}

static bool conclude(const DkArrival *arrival, const DkTable *table, GError **error)
{
    const DkStep *step = arrival->step;
    if (step->run->mode == DK_RUN_CHECK)
        return true;
    if (arrival->loaded > 1 && dk_options_find(step->options, "backfill") &&
        !dk_option_given(step->options, "effective"))
        dk_log(DK_LOG_WARNING,
               "%s: the files take effect at one time, so only a member's last values make a "
               "version; --backfill gives each file the date in its name",
               step->name);
    if (arrival->loaded > 0) {
        dk_log(DK_LOG_NOTE, "%s: %s new file%s%s", step->name, dk_count_text(arrival->loaded).text,
               dk_plural(arrival->loaded),
               arrival->loaded > 1 && !dk_step_writes(step)
                   ? "; a dry run compares each with the table as it is now"
                   : "");
        return true;
    }
    if (!table->exists)
        return dk_fail_as(error, DK_ERROR_MISSING,
                          "cannot open %s: no file has come to create %s from", step->source_name,
                          table->label);
    if (dk_option_given(step->options, "expect-file"))
        return dk_fail(error, "no new file matches %s, and --expect-file asks for one",
                       step->source_name);
    dk_log(DK_LOG_NOTE, "%s: no new file matches %s, so %s stays as it is", step->name,
           step->source_name, table->label);
    return true;
}

bool dk_arrivals_run(DkStep *step, DkDbWork work, void *context, GError **error)
{
    const DkOptions *options = step->options;
    if (step->replay || !keeps_a_ledger(options, step->run->configuration))
        return run_work(step, work, context, error);
    g_auto(DkArrival) arrival = {
        step, work, context, dk_path_resolve(options->folder, dk_option_text(options, "source")),
        .reading = dk_reading_of(step, options)};
    g_free(step->source_name);
    step->source_name = g_utf8_make_valid(arrival.pattern, -1);
    /* The ledger is read under the table's lock, so that two runs never take one file. */
    g_autoptr(DkTarget) target = dk_arrivals_check(options, step->run->configuration, error)
                                     ? dk_target_open(step, step->table_name, error)
                                     : NULL;
    if (!target)
        return false;
    arrival.receipts = dk_receipts_read(target->state);
    g_autoptr(GArray) files = list_new_files(&arrival, error);
    if (!files)
        return false;
    if (step->db->driver->deferral)
        arrival.together = g_array_new(FALSE, FALSE, sizeof(DkFoundFile));
    else if ((!target->table->exists || step->created_table) && files->len > 1)
        infer_types(&arrival, files);
    step->arrival = &arrival;
    for (guint i = 0; i < files->len; i++) {
        if (!take_file(&arrival, &g_array_index(files, DkFoundFile, i), error))
            return false;
        dk_progress("loading files", step->counts[DK_COUNT_READ], 0);
    }
    int64_t rows;
    if (arrival.together && arrival.together->len > 0 &&
        !load(&arrival, step->source_name, &rows, error))
        return false;
    return conclude(&arrival, target->table, error) &&
           (!dk_step_writes(step) || dk_receipts_write(arrival.receipts, target->state, error));
}

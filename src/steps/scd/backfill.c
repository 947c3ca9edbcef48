#include "steps/scd/backfill.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/rejects.h"
#include "engine/sources/files.h"
#include "engine/state.h"
#include "engine/transaction.h"
#include "row/store.h"

typedef struct {
    char *time; /* as text, which sorts */
    const DkFoundFile *file;
} Snapshot;

static void clear_snapshot(void *item)
{
    g_free(((Snapshot *)item)->time);
}

static int compare_snapshots(const void *one, const void *other)
{
    return strcmp(((const Snapshot *)one)->time, ((const Snapshot *)other)->time);
}

/* From a name with 2026-03-31 or 20260331 in it, and perhaps a time of day after that; or NULL. */
static char *time_in(const char *name)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("(?<!\\d)(\\d{4})[-_.]?(\\d\\d)[-_.]?(\\d\\d)(?:[-_ "
                    "T]?(\\d\\d)[-_.:]?(\\d\\d)(?:[-_.:]?(\\d\\d))?)?(?!\\d)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, name, 0, &match))
        return NULL;
    int numbers[6];
    for (int i = 0; i < 6; i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        numbers[i] = digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
    }
    g_autoptr(GDateTime) time =
        g_date_time_new_utc(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]);
    return time ? g_date_time_format(time, "%F %T") : NULL;
}

static bool list_snapshots(const char *folder, const GArray *files, GArray *snapshots,
                           GError **error)
{
    for (guint i = 0; i < files->len; i++) {
        const DkFoundFile *file = &g_array_index(files, DkFoundFile, i);
        g_autofree char *name = g_path_get_basename(file->path);
        Snapshot snapshot = {time_in(name), file};
        if (snapshot.time)
            g_array_append_val(snapshots, snapshot);
        else
            dk_log(DK_LOG_WARNING, "%s has no date such as 2026-03-31 in its name, and is left out",
                   name);
    }
    g_array_sort(snapshots, compare_snapshots);
    const Snapshot *list = (void *)snapshots->data;
    for (size_t i = 1; i < snapshots->len; i++) {
        if (compare_snapshots(&list[i - 1], &list[i]) == 0)
            return dk_fail(error, "%s and %s are both snapshots of %s; keep one",
                           list[i - 1].file->path, list[i].file->path, list[i].time);
    }
    return snapshots->len > 0 || dk_fail(error, "%s has no file with a date in its name", folder);
}

static bool read_progress(DkStep *step, char **loaded_to, GError **error)
{
    DkDb *db = dk_step_connect(step, "target", DK_ACCESS_CREATE, error);
    g_autoptr(DkTable) table = db ? dk_table_describe(db, step->table_name, error) : NULL;
    g_autoptr(DkState) state = table ? dk_state_read(db, table, error) : NULL;
    *loaded_to =
        state && table->exists ? g_strdup(dk_state_get(state, "backfilled_to", NULL)) : NULL;
    return state != NULL;
}

/* Leaves the snapshots that the table has not had, up to any that is still being written. */
static bool keep_due(DkStep *step, GArray *snapshots, GError **error)
{
    g_autofree char *loaded_to = NULL;
    if (!read_progress(step, &loaded_to, error))
        return false;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(DkFoundFile));
    for (guint i = 0; i < snapshots->len; i++) {
        const Snapshot *snapshot = &g_array_index(snapshots, Snapshot, i);
        if (g_strcmp0(snapshot->time, loaded_to) > 0)
            g_array_append_vals(files, snapshot->file, 1);
    }
    g_array_remove_range(snapshots, 0, snapshots->len - files->len);
    if (!dk_files_keep_settled(step, files, error))
        return false;
    g_array_set_size(snapshots, files->len);
    return true;
}

static bool keep_rejects(void *records, DkParcel *parcel, GError **error)
{
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        if (!dk_store_add(records, dk_batch_row(&parcel->batch, row), &(DkRowOrigin){0}, error))
            return false;
    }
    return true;
}

static bool load_snapshot(DkStep *step, const Snapshot *snapshot, DkDbWork load, GError **error)
{
    g_autoptr(DkOptions) options = dk_options_of_part(step->options, "backfill", true);
    g_autofree char *path = options->folder ? g_canonicalize_filename(snapshot->file->path, NULL)
                                            : g_strdup(snapshot->file->path);
    dk_options_replace(options, "source", path);
    dk_options_replace(options, "at", snapshot->time);
    g_hash_table_remove(options->settings, "error-file"); /* which is for all of them */
    /* Under its own name, so that --resume does not take one snapshot for the whole step. */
    g_autofree char *name = g_strdup_printf("%s at %s", step->name, snapshot->time);
    g_auto(DkStep) part = {step->run, step->tool, name, step->number, .options = options};
    dk_step_start(&part);
    bool done = dk_transaction_run(&part, load, &part, error) ||
                dk_fail_within(error, "the snapshot %s: ", snapshot->file->path);
    for (size_t i = 0; i < DK_COUNTS; i++)
        step->counts[i] += part.counts[i];
    DkPass pass = {dk_rejects_records(part.rejects), 1, .activity = "writing rejects",
                   .take = keep_rejects, .context = dk_rejects_records(step->rejects)};
    return dk_pass_run(&pass, done ? error : NULL) && done;
}

static bool load_snapshots(DkStep *step, GArray *snapshots, DkDbWork load, GError **error)
{
    guint all = snapshots->len;
    if (!keep_due(step, snapshots, error))
        return false;
    for (guint i = 0; i < snapshots->len; i++) {
        if (!load_snapshot(step, &g_array_index(snapshots, Snapshot, i), load, error))
            return false;
        if (!dk_step_writes(step)) {
            dk_log(DK_LOG_NOTE, "%s: only the first snapshot can be tried without writing",
                   step->name);
            return true;
        }
    }
    dk_log(DK_LOG_NOTE, "%s: loaded %s snapshot%s of %u", step->name,
           dk_count_text(snapshots->len).text, dk_plural(snapshots->len), all);
    return true;
}

bool dk_backfill(DkStep *step, DkDbWork load, GError **error)
{
    g_autofree char *folder =
        dk_path_resolve(step->options->folder, dk_option_text(step->options, "source"));
    if (!dk_path_is_pattern(folder))
        return dk_fail(error, "--backfill needs a folder or a pattern as its source, not %s",
                       folder);
    g_autoptr(GArray) files = dk_files_find(folder, error);
    g_autoptr(GArray) snapshots = g_array_new(FALSE, FALSE, sizeof(Snapshot));
    g_array_set_clear_func(snapshots, clear_snapshot);
    if (!files || !list_snapshots(folder, files, snapshots, error))
        return false;
    bool done = load_snapshots(step, snapshots, load, error);
    if (!dk_step_writes(step))
        return done;
    const char *path = dk_option_text(step->options, "error-file");
    dk_interrupt_hold();
    done = (!path || dk_rejects_write_file(step->rejects, path, done ? error : NULL)) && done;
    dk_interrupt_release();
    if (done && step->run->job) {
        g_auto(DkStep)
            whole = {step->run, step->tool, step->name, step->number, .options = step->options};
        dk_step_start(&whole);
        dk_transaction_record(&whole, NULL);
    }
    return done;
}

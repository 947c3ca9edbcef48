#include "steps/scd/backfill.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/state.h"
#include "engine/transaction.h"

typedef struct {
    char *time; /* as text, which sorts */
    char *name;
} Snapshot;

static void clear_snapshot(void *item)
{
    g_free(((Snapshot *)item)->time);
    g_free(((Snapshot *)item)->name);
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

static bool list_snapshots(const char *folder, GArray *snapshots, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &cause);
    if (!entries)
        return dk_fail(error, "--backfill needs a folder as its source: %s", cause->message);
    for (const char *name; (name = g_dir_read_name(entries));) {
        Snapshot snapshot = {*name == '.' ? NULL : time_in(name), NULL};
        if (snapshot.time) {
            snapshot.name = g_strdup(name);
            g_array_append_val(snapshots, snapshot);
        } else if (*name != '.') {
            dk_log(DK_LOG_WARNING, "%s has no date such as 2026-03-31 in its name, and is left out",
                   name);
        }
    }
    g_array_sort(snapshots, compare_snapshots);
    const Snapshot *list = (void *)snapshots->data;
    for (size_t i = 1; i < snapshots->len; i++) {
        if (compare_snapshots(&list[i - 1], &list[i]) == 0)
            return dk_fail(error, "%s and %s are both snapshots of %s; keep one", list[i - 1].name,
                           list[i].name, list[i].time);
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

static bool load_snapshot(DkStep *step, const Snapshot *snapshot, DkDbWork load, GError **error)
{
    g_autoptr(DkOptions) options = dk_options_of_part(step->options, "backfill", true);
    g_autofree char *path =
        g_build_filename(dk_option_text(options, "source"), snapshot->name, NULL);
    dk_options_replace(options, "source", path);
    dk_options_replace(options, "at", snapshot->time);
    /* Under its own name, so that --resume does not take one snapshot for the whole step. */
    g_autofree char *name = g_strdup_printf("%s at %s", step->name, snapshot->time);
    g_auto(DkStep) part = {step->run, step->tool, name, step->number, .options = options};
    dk_step_start(&part);
    bool done = dk_transaction_run(&part, load, &part, error) ||
                dk_fail_within(error, "the snapshot %s: ", snapshot->name);
    for (size_t i = 0; i < DK_COUNTS; i++)
        step->counts[i] += part.counts[i];
    return done;
}

bool dk_backfill(DkStep *step, DkDbWork load, GError **error)
{
    g_autofree char *folder =
        dk_path_resolve(step->options->folder, dk_option_text(step->options, "source"));
    g_autoptr(GArray) snapshots = g_array_new(FALSE, FALSE, sizeof(Snapshot));
    g_array_set_clear_func(snapshots, clear_snapshot);
    g_autofree char *loaded_to = NULL;
    if (!list_snapshots(folder, snapshots, error) || !read_progress(step, &loaded_to, error))
        return false;
    int64_t loaded = 0;
    for (const Snapshot *snapshot = (void *)snapshots->data;
         snapshot < (Snapshot *)(void *)snapshots->data + snapshots->len; snapshot++) {
        if (g_strcmp0(snapshot->time, loaded_to) <= 0)
            continue;
        if (!load_snapshot(step, snapshot, load, error))
            return false;
        loaded++;
        if (!dk_step_writes(step)) {
            dk_log(DK_LOG_NOTE, "%s: only the first snapshot can be tried without writing",
                   step->name);
            return true;
        }
    }
    dk_log(DK_LOG_NOTE, "%s: loaded %s snapshot%s of %u", step->name, dk_count_text(loaded).text,
           dk_plural(loaded), snapshots->len);
    if (step->run->job && dk_step_writes(step)) {
        g_auto(DkStep)
            whole = {step->run, step->tool, step->name, step->number, .options = step->options};
        dk_step_start(&whole);
        dk_transaction_record(&whole, NULL);
    }
    return true;
}

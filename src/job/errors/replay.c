#include "job/errors/replay.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/replay.h"
#include "job/errors/source.h"
#include "job/errors/standing.h"
#include "job/errors/step_options.h"
#include "steps/tool.h"

typedef struct {
    DkStep *step;
    DkErrorSelection *selection;
    const DkSheet *sheet; /* or NULL */
    bool overwrites;
    GPtrArray *past;
    GPtrArray *lots;
    GHashTable *lots_by_origin;
    int64_t resolved_before;
    int64_t loaded;
    int64_t superseded;
} Replayer;

/* The open rows of one run of a step. Those that shared a key are a lot of their own: once one of
 * them is in, the next must not replace it. */
typedef struct {
    DkReplay replay;
    Replayer *replayer;
    GPtrArray *sample; /* DkErrorRow: one, which stands for the rest */
    GPtrArray *rows;   /* all, while it is the lot's turn */
    bool shares_key;
    int64_t count;
    const DkPastStep *origin; /* or NULL */
    DkOptions *options;       /* of its step, while that runs */
    int64_t *lines;
} Lot;

static void free_lot(void *item)
{
    Lot *lot = item;
    g_ptr_array_unref(lot->sample);
    g_ptr_array_unref(lot->rows);
    g_free(lot->lines);
    g_free(lot);
}

static bool note_row(void *context, DkErrorRow *row, GError **error G_GNUC_UNUSED)
{
    Replayer *replayer = context;
    DkCorrection *correction =
        replayer->sheet ? g_hash_table_lookup(replayer->sheet->corrections, row->id) : NULL;
    if (replayer->sheet && !correction)
        return true;
    if (correction)
        correction->is_found = true;
    replayer->resolved_before += row->is_resolved;
    if (row->is_resolved)
        return true;
    g_autofree char *origin = dk_error_row_origin(row);
    g_autofree char *key = g_strdup_printf("%d %s", dk_error_row_shares_key(row), origin);
    Lot *lot = g_hash_table_lookup(replayer->lots_by_origin, key);
    if (!lot) {
        lot = g_new(Lot, 1);
        *lot = (Lot){.replayer = replayer,
                     dk_error_list_new(),
                     dk_error_list_new(),
                     dk_error_row_shares_key(row),
                     .origin = dk_standing_origin(replayer->past, row)};
        g_ptr_array_add(lot->sample, dk_error_row_keep(row));
        g_ptr_array_add(replayer->lots, lot);
        g_hash_table_insert(replayer->lots_by_origin, g_steal_pointer(&key), lot);
    }
    lot->count++;
    return true;
}

static bool check_corrections(const Replayer *replayer, GError **error)
{
    GHashTableIter corrections;
    void *id;
    void *item;
    for (g_hash_table_iter_init(&corrections, replayer->sheet->corrections);
         g_hash_table_iter_next(&corrections, &id, &item);) {
        const DkCorrection *correction = item;
        if (!correction->is_found)
            return dk_fail(error,
                           "%s:%" G_GINT64_FORMAT ": %s has no such row as \"%s\"; if it was "
                           "purged, take it out of the file",
                           replayer->sheet->name, correction->line,
                           replayer->selection->table->label, (char *)id);
    }
    return true;
}

/* Members go before the facts that look for them, and a table's newest rows first. Where each
 * overwrites the one before, they go last. */
static int compare_lots(const void *first, const void *second, void *context)
{
    const Replayer *replayer = context;
    const Lot *lots[] = {*(Lot *const *)first, *(Lot *const *)second};
    int64_t ranks[2][4] = {{0}};
    for (size_t i = 0; i < 2 && lots[i]->origin; i++) {
        const DkPastStep *origin = lots[i]->origin;
        bool looks_up = dk_past_has(origin, "lookups") || g_str_equal(origin->tool, "lookup");
        ranks[i][0] = replayer->overwrites ? origin->ended : looks_up;
        ranks[i][1] = origin->number;
        ranks[i][2] = -origin->ended;
        ranks[i][3] = !lots[i]->shares_key;
    }
    int order = (lots[0]->origin != NULL) - (lots[1]->origin != NULL);
    for (size_t i = 0; order == 0 && i < G_N_ELEMENTS(ranks[0]); i++)
        order = dk_compare_int64(&ranks[0][i], &ranks[1][i]);
    /* The files of one run, which are loaded in the order of their names. */
    int by_name = strcmp(((DkErrorRow *)lots[0]->sample->pdata[0])->source,
                         ((DkErrorRow *)lots[1]->sample->pdata[0])->source);
    by_name = replayer->overwrites ? by_name : -by_name;
    return order ? order : by_name;
}

static bool keep_row(void *context, DkErrorRow *row, GError **error G_GNUC_UNUSED)
{
    Lot *lot = context;
    const DkSheet *sheet = lot->replayer->sheet;
    if (dk_error_row_shares_key(row) == lot->shares_key &&
        (!sheet || g_hash_table_contains(sheet->corrections, row->id)))
        g_ptr_array_add(lot->rows, dk_error_row_keep(row));
    return true;
}

static bool read_rows(Lot *lot, GError **error)
{
    g_ptr_array_set_size(lot->rows, 0);
    return dk_error_rows_read(lot->replayer->selection, lot->sample->pdata[0], keep_row, lot,
                              error);
}

static bool may_load(const Replayer *replayer, DkStanding standing)
{
    return standing <= (replayer->overwrites ? DK_STANDING_UNCERTAIN : DK_STANDING_OVERTAKEN);
}

/* Only now, with the table locked, is it certain which rows are open and which runs came after. */
static DkSource *open_lot(DkReplay *replay, const DkTarget *target, GError **error)
{
    Lot *lot = (Lot *)replay;
    const Replayer *replayer = lot->replayer;
    /* The step has connected again if the server closed the connection meanwhile. */
    DkDb *db = replayer->step->db = replayer->selection->db = target->step->db;
    g_autoptr(GPtrArray) past = dk_past_read_since(db, lot->origin->ended, error);
    const DkPastStep *origin = past ? dk_standing_origin(past, lot->sample->pdata[0]) : NULL;
    DkJudgement judgement = {.standing = DK_STANDING_BLOCKED};
    if (!past ||
        (origin &&
         !dk_standing_judge(db, past, origin, lot->sample->pdata[0], &judgement, error)) ||
        !read_rows(lot, error))
        return NULL;
    if (!target->table->exists)
        dk_fail(error, "%s is gone; run its step again", target->table->label);
    else if (!may_load(replayer, judgement.standing))
        dk_fail(error, "another run came between; try again");
    if (*error)
        return NULL;
    replay->spares_stored = judgement.standing > DK_STANDING_LATEST && !replayer->overwrites;
    lot->lines = g_renew(int64_t, lot->lines, lot->rows->len);
    return dk_rejected_rows_open(&(DkRejectedRows){lot->origin, replayer->step->options,
                                                   lot->options, replayer->sheet,
                                                   lot->sample->pdata[0], lot->rows, lot->lines},
                                 target, error);
}

static bool conclude_lot(DkReplay *replay, const DkStep *step, bool *has_resolved, GError **error)
{
    Lot *lot = (Lot *)replay;
    g_autoptr(GPtrArray) resolved = g_ptr_array_new();
    for (size_t i = 0; i < lot->rows->len; i++) {
        if (!dk_rejects_include(step->rejects, lot->lines[i]))
            g_ptr_array_add(resolved, lot->rows->pdata[i]);
    }
    *has_resolved = resolved->len > 0;
    g_autofree char *by = g_strconcat("replayed by ", step->run->id, NULL);
    return dk_error_rows_resolve(lot->replayer->selection, resolved, by, error);
}

static bool run_step(Lot *lot, DkOptions *options, GError **error)
{
    Replayer *replayer = lot->replayer;
    const DkPastStep *origin = lot->origin;
    DkRun run = *replayer->step->run;
    /* A snapshot's rows take effect when its others did. */
    run.started = replayer->overwrites ? run.started : dk_past_run_started(origin);
    run.at = *origin->run_at && !replayer->overwrites ? origin->run_at : NULL;
    if (replayer->overwrites)
        g_hash_table_remove(options->settings, "at");
    g_autofree char *name = g_strconcat("replay of ", origin->step, NULL);
    lot->replay = (DkReplay){origin->run_id, origin->step, false, open_lot, conclude_lot};
    g_auto(DkStep) step = {&run, origin->tool, name, replayer->step->number, .options = options};
    dk_step_start(&step);
    step.replay = &lot->replay;
    lot->options = options;
    if (!dk_tool_find(origin->tool)->run(&step, error))
        return false;
    replayer->resolved_before += lot->count - MIN(lot->rows->len, lot->count);
    for (size_t i = 0; i < DK_COUNTS; i++)
        replayer->step->counts[i] += step.counts[i];
    for (size_t i = 0; i < lot->rows->len; i++)
        replayer->loaded += !dk_rejects_include(step.rejects, lot->lines[i]);
    return true;
}

static bool supersede(Lot *lot, const char *run_id, GError **error)
{
    Replayer *replayer = lot->replayer;
    DkDb *db = replayer->selection->db;
    g_autofree char *by = g_strconcat("superseded by ", run_id, NULL);
    bool done = !dk_step_writes(replayer->step) ||
                (dk_db_begin(db, error) && read_rows(lot, error) &&
                 dk_error_rows_resolve(replayer->selection, lot->rows, by, error) &&
                 dk_db_commit(db, error));
    dk_db_rollback(db);
    if (done) {
        replayer->superseded += lot->count;
        replayer->step->counts[DK_COUNT_READ] += lot->count;
        replayer->step->counts[DK_COUNT_FILTERED] += lot->count;
    }
    return done;
}

static void leave_open(const Lot *lot, const char *subject, const char *why)
{
    int64_t *counts = lot->replayer->step->counts;
    counts[DK_COUNT_READ] += lot->count;
    counts[DK_COUNT_REJECTED] += lot->count;
    dk_log(DK_LOG_WARNING, "%s: not replayed: %s", subject, why);
}

static bool replay_lot(Lot *lot, GError **error)
{
    Replayer *replayer = lot->replayer;
    const DkErrorRow *first = lot->sample->pdata[0];
    g_autofree char *subject =
        g_strdup_printf("%s row%s of %s, from run %s", dk_count_text(lot->count).text,
                        dk_plural(lot->count), first->step, first->run_id);
    DkJudgement judgement = {DK_STANDING_BLOCKED,
                             .why = "dimkit_runs no longer has their step; export and load them"};
    if (lot->origin && !dk_standing_judge(replayer->selection->db, replayer->past, lot->origin,
                                          first, &judgement, error))
        return false;
    g_autofree char *why = g_strconcat(
        judgement.why ? judgement.why : "", judgement.run_id ? " in run " : "",
        judgement.run_id ? judgement.run_id : "",
        judgement.standing == DK_STANDING_UNCERTAIN ? "; --overwrite loads them all the same" : "",
        NULL);
    if (judgement.standing == DK_STANDING_SUPERSEDED) {
        dk_log(replayer->sheet ? DK_LOG_WARNING : DK_LOG_TRACE, "%s: out of date, as %s", subject,
               why);
        return supersede(lot, judgement.run_id, error);
    }
    g_autoptr(GError) lack = NULL;
    g_autoptr(DkOptions) options = lot->origin && may_load(replayer, judgement.standing)
                                       ? dk_replay_options(replayer->step, lot->origin, &lack)
                                       : NULL;
    if (!options)
        leave_open(lot, subject, lack ? lack->message : why);
    return !options || run_step(lot, options, error) || dk_fail_within(error, "%s: ", subject);
}

static void summarize(const Replayer *replayer)
{
    const DkStep *step = replayer->step;
    g_autoptr(GString) line = g_string_new(NULL);
    const struct {
        int64_t count;
        const char *name;
    } parts[] = {{replayer->superseded, "out of date"},
                 {replayer->resolved_before, "resolved before"},
                 {step->counts[DK_COUNT_REJECTED], "still open"}};
    for (DkCount count = DK_COUNT_INSERTED; count <= DK_COUNT_DELETED; count++) {
        if (step->counts[count] > 0 && count != DK_COUNT_REJECTED)
            g_string_append_printf(line, "%s%s %s", line->len ? ", " : " (",
                                   dk_count_text(step->counts[count]).text, dk_count_names[count]);
    }
    g_string_append(line, line->len ? ")" : "");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].count > 0)
            g_string_append_printf(line, ", %s %s", dk_count_text(parts[i].count).text,
                                   parts[i].name);
    }
    dk_log(step->counts[DK_COUNT_REJECTED] ? DK_LOG_WARNING : DK_LOG_NOTE, "%s%s: %s replayed%s",
           step->name, dk_step_writes(step) ? "" : " (dry run)",
           dk_count_text(replayer->loaded).text, line->str);
}

/* One step's failure is no reason to leave the rows of another. */
static bool replay_lots(Replayer *replayer, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_ptr_array_sort_with_data(replayer->lots, compare_lots, replayer);
    for (size_t i = 0; i < replayer->lots->len; i++) {
        Lot *lot = replayer->lots->pdata[i];
        g_autoptr(GError) cause = NULL;
        bool done = replay_lot(lot, &cause);
        g_ptr_array_set_size(lot->rows, 0);
        if (done)
            continue;
        if (failure)
            dk_log(DK_LOG_ERROR, "%s", failure->message);
        g_clear_error(&failure);
        failure = g_steal_pointer(&cause);
        DkDb *db = replayer->selection->db;
        if (failure->code == DK_ERROR_INTERRUPTED || !db->driver->is_connected(db))
            break;
    }
    summarize(replayer);
    return !failure || dk_fail_with(error, &failure);
}

bool dk_errors_replay(DkStep *step, DkErrorSelection *selection, GError **error)
{
    const char *path = dk_option_text(step->options, "corrected");
    g_auto(DkSheet) sheet = {0};
    if (step->db->dialect == &dk_trino_dialect)
        return dk_fail(error, "Trino cannot load rows and mark them in one transaction; load the "
                              "corrected rows as a source, and --dismiss the rejected ones");
    if (path && !dk_sheet_read(&sheet, step, path, error))
        return false;
    g_autoptr(GPtrArray) past = dk_past_read(step->db, error);
    g_autoptr(GPtrArray) lots = g_ptr_array_new_with_free_func(free_lot);
    g_autoptr(GHashTable) by_origin = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Replayer replayer = {
        step, selection, path ? &sheet : NULL,       dk_option_given(step->options, "overwrite"),
        past, lots,      .lots_by_origin = by_origin};
    return past && dk_error_rows_read(selection, NULL, note_row, &replayer, error) &&
           (!path || check_corrections(&replayer, error)) && replay_lots(&replayer, error);
}

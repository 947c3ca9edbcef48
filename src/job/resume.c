#include "job/resume.h"

#include "base/log.h"
#include "base/platform.h"
#include "engine/ledger.h"

enum {
    RUN_ID,
    RESUMES,
    STEP,
    STATUS,
    RUN_AT
};

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

char *dk_resume_key(const char *job_path, const DkConfiguration *configuration,
                    const DkOptions *options)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(2, g_free, TRUE);
    g_ptr_array_add(parts, dk_platform_real_path(job_path));
    if (configuration->path)
        g_ptr_array_add(parts, dk_platform_real_path(configuration->path));
    for (const char *const *pair = dk_option_list(options, "set"); pair && *pair; pair++)
        g_ptr_array_add(parts, g_strdup(*pair));
    for (const char *const *name = dk_option_list(options, "only"); name && *name; name++)
        g_ptr_array_add(parts, g_strdup(*name));
    g_ptr_array_sort(parts, compare_texts);
    g_autofree char *all = g_strjoinv("\n", (char **)parts->pdata);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    return g_strndup(digest, 16);
}

static bool read_records(DkDb *db, const char *job_key, GPtrArray *records, GError **error)
{
    static const char *const names[] = {"run_id", "resumes", "step", "status", "run_at"};
    g_autoptr(DkTable) table = dk_table_describe(db, "dimkit_runs", error);
    if (!table || !table->exists)
        return table != NULL;
    g_autoptr(GString) sql = g_string_new("SELECT ");
    g_auto(DkIndexes) columns = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        dk_indexes_add(&columns, MAX(dk_schema_find(&table->columns, names[i]), 0));
    dk_sql_columns(sql, &table->columns, &columns);
    g_autofree char *where = dk_ledger_equals(db, table, "job_key", job_key);
    g_string_append_printf(sql, " FROM %s WHERE %s", table->sql, where);
    GPtrArray *rows = dk_db_rows(db, sql->str, error);
    if (rows)
        g_ptr_array_extend_and_steal(records, rows);
    return rows != NULL;
}

/* Each step is recorded in its own target. */
static bool gather_records(DkRun *run, const GPtrArray *steps, GPtrArray *records, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < steps->len; i++) {
        const DkOptions *options = ((DkJobItem *)steps->pdata[i])->options;
        const char *target = dk_option_text(options, "target");
        if (!dk_reference_check(run->configuration, target, NULL))
            continue;
        DkDb *db = dk_connections_get(
            run->connections, target, options->folder,
            run->mode == DK_RUN_WRITE ? DK_ACCESS_CREATE : DK_ACCESS_PREVIEW, error);
        if (!db || (g_hash_table_add(seen, db->identity) &&
                    !read_records(db, run->job_key, records, error)))
            return false;
    }
    return true;
}

static const char *first_run_of(char *const *record)
{
    return *record[RESUMES] ? record[RESUMES] : record[RUN_ID];
}

static int compare_records(const void *one, const void *other)
{
    return strcmp((*(char **const *)one)[RUN_ID], (*(char **const *)other)[RUN_ID]);
}

static bool is_success(char *const *record)
{
    return g_str_equal(record[STATUS], "done") || g_str_equal(record[STATUS], "rejects");
}

static bool has_failure(const GPtrArray *records, const char *run_id)
{
    for (guint i = 0; i < records->len; i++) {
        char **record = dk_rows_at(records, i);
        if (g_str_equal(record[RUN_ID], run_id) && !is_success(record))
            return true;
    }
    return false;
}

/* Takes one record of the step's success off the list, since names may repeat. */
static bool take_success(GPtrArray *records, const char *run_id, const char *step)
{
    for (guint i = 0; i < records->len; i++) {
        char **record = dk_rows_at(records, i);
        if (g_str_equal(first_run_of(record), run_id) && g_str_equal(record[STEP], step) &&
            is_success(record)) {
            g_ptr_array_remove_index_fast(records, i);
            return true;
        }
    }
    return false;
}

bool dk_resume(DkRun *run, DkJobItem *job, DkResumption *resumption, GError **error)
{
    g_autoptr(GPtrArray) steps = dk_job_steps(job);
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    if (!gather_records(run, steps, records, error))
        return dk_fail_within(error, "cannot tell where to resume: ");
    g_ptr_array_sort(records, compare_records);
    char **latest = records->len ? dk_rows_at(records, records->len - 1) : NULL;
    g_autofree char *run_id = g_strdup(latest ? first_run_of(latest) : "");
    g_autofree char *at = latest && *latest[RUN_AT] ? g_strdup(latest[RUN_AT]) : NULL;
    bool has_failed = latest && has_failure(records, latest[RUN_ID]);
    g_autoptr(GPtrArray) committed = g_ptr_array_new();
    const DkJobItem *next = NULL;
    bool reached_end = false;
    /* The job may have gained steps since, so those that committed need not be its first. */
    for (size_t i = 0; i < steps->len; i++) {
        DkJobItem *step = steps->pdata[i];
        if (step->skipped)
            continue;
        reached_end = take_success(records, run_id, step->name);
        if (reached_end)
            g_ptr_array_add(committed, step);
        else if (!next)
            next = step;
    }
    if (!latest || !next || (reached_end && !has_failed)) {
        dk_log(DK_LOG_NOTE,
               "no unfinished run of this job is on record, so it starts from its first step");
        return true;
    }
    for (size_t i = 0; i < committed->len; i++)
        ((DkJobItem *)committed->pdata[i])->skipped = true;
    dk_log(DK_LOG_NOTE, "resuming run %s at step %s", run_id, next->name);
    *resumption = (DkResumption){g_steal_pointer(&run_id), g_steal_pointer(&at)};
    return true;
}

void dk_resumption_clear(DkResumption *resumption)
{
    g_clear_pointer(&resumption->run_id, g_free);
    g_clear_pointer(&resumption->at, g_free);
}

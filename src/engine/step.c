#include "engine/step.h"

#include "base/file.h"
#include "config/values.h"
#include "engine/rejects.h"

const char *const dk_count_names[DK_COUNTS] = {"read",      "inserted",   "versioned", "updated",
                                               "unchanged", "duplicates", "rejected",  "deleted",
                                               "filtered",  "missed"};

char *dk_run_new_id(int64_t started)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(started / DK_SECOND);
    g_autofree char *second = g_date_time_format(time, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%05x%03x", second, (unsigned)(started % DK_SECOND),
                           g_random_int() & 0xFFF);
}

static DkZone *zone_option(const DkOptions *options, const char *name)
{
    return dk_option_given(options, name) ? dk_zone_new(dk_option_text(options, name)) : NULL;
}

void dk_step_start(DkStep *step)
{
    step->started = g_get_real_time();
    step->source_zone = zone_option(step->options, "timezone");
    step->target_zone = zone_option(step->options, "target-timezone");
    step->table_name = g_strdup(dk_option_text(step->options, "table"));
    step->rejects = dk_rejects_new(step);
    step->pipes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)dk_file_free);
}

void dk_step_restart(DkStep *step)
{
    memset(step->counts, 0, sizeof step->counts);
    step->other_rows = 0;
    step->has_written = step->must_restart = false;
    g_clear_pointer(&step->source_name, g_free);
    dk_rejects_free(step->rejects);
    step->rejects = dk_rejects_new(step);
}

void dk_step_clear(DkStep *step)
{
    g_clear_pointer(&step->source_zone, dk_zone_free);
    g_clear_pointer(&step->target_zone, dk_zone_free);
    g_clear_pointer(&step->run_table, dk_table_free);
    g_clear_pointer(&step->error_table, dk_table_free);
    g_clear_pointer(&step->rejects, dk_rejects_free);
    g_clear_pointer(&step->pipes, g_hash_table_unref);
    g_clear_pointer(&step->table_name, g_free);
    g_clear_pointer(&step->source_name, g_free);
}

DkDb *dk_step_reach(DkStep *step, const char *reference, DkAccess access, GError **error)
{
    const DkOptions *options = step->options;
    if (access == DK_ACCESS_CREATE && !dk_step_writes(step))
        access = DK_ACCESS_PREVIEW;
    DkDb *db =
        dk_connections_get(step->run->connections, reference, options->folder, access, error);
    const char *patience = dk_option_text(options, "lock-timeout");
    if (db)
        db->memory = step->run->memory;
    if (db && patience)
        db->lock_patience = dk_read_duration(patience);
    /* Two names for one server may differ in their settings; two for one file cannot. */
    bool is_own = db && step->db && db->dialect == &dk_sqlite_dialect &&
                  g_str_equal(db->identity, step->db->identity);
    return is_own ? step->db : db;
}

DkDb *dk_step_connect(DkStep *step, const char *option, DkAccess access, GError **error)
{
    return dk_step_reach(step, dk_option_text(step->options, option), access, error);
}

DkConverter dk_step_converter(const DkStep *step, const DkType *type)
{
    return (DkConverter){
        .type = *type, .source_zone = step->source_zone, .target_zone = step->target_zone};
}

const char *dk_step_status(const DkStep *step, const GError *failure)
{
    if (!failure)
        return step->counts[DK_COUNT_REJECTED] ? "rejects" : "done";
    if (failure->code == DK_ERROR_OUTCOME_UNKNOWN)
        return "unknown";
    return failure->code == DK_ERROR_INTERRUPTED ? "interrupted" : "failed";
}

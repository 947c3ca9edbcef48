#include "engine/guards.h"

#include "base/log.h"
#include "base/text.h"
#include "config/values.h"

bool dk_guard_empty(const DkTarget *target, int64_t good_rows, int64_t present, GError **error)
{
    if (good_rows > 0 || present == 0 || dk_option_given(target->step->options, "allow-empty"))
        return true;
    return dk_fail(error,
                   "%s has no good rows, so all %s of %s would go; if that is right, use "
                   "--allow-empty",
                   target->feed->source->name, dk_count_text(present).text, target->table->label);
}

bool dk_guard_deletes(const DkTarget *target, int64_t lost, int64_t present, GError **error)
{
    const char *limit = dk_option_text(target->step->options, "max-deletes");
    if (lost <= 0 || (limit ? !dk_limit_exceeded(limit, lost, present)
                            : lost <= 10 || !dk_limit_exceeded("20%", lost, present)))
        return true;
    return dk_fail(error,
                   "%s would lose %s of its %s current rows; if %s is complete, allow that "
                   "with --max-deletes",
                   target->table->label, dk_count_text(lost).text, dk_count_text(present).text,
                   target->feed->source->name);
}

bool dk_guard_losses(const DkTarget *target, const DkLosses *losses, GError **error)
{
    const int64_t *counts = target->step->counts;
    int64_t good = counts[DK_COUNT_READ] - counts[DK_COUNT_REJECTED] - counts[DK_COUNT_FILTERED];
    int64_t lost = (losses->removes_missing ? losses->missing : 0) + losses->removed;
    /* --allow-empty has said that everything may go. */
    if (good == 0)
        return dk_guard_empty(target, good, losses->missing, error);
    return dk_guard_deletes(target, lost - losses->gained, losses->live, error);
}

bool dk_guard_trusts_missing(int64_t missing, bool has_untied_row, const char *label)
{
    if (missing == 0 || !has_untied_row)
        return true;
    dk_log(DK_LOG_WARNING,
           "%s: nothing is deleted: %s row%s seem%s to be gone, but a rejected row has no readable "
           "key and could be one of them",
           label, dk_count_text(missing).text, dk_plural(missing), missing == 1 ? "s" : "");
    return false;
}

typedef struct {
    const DkTable *table;
    const DkCascade *cascade;
} Threat;

static bool refuse(void *context, DkValue *row G_GNUC_UNUSED, size_t width G_GNUC_UNUSED,
                   GError **error)
{
    const Threat *threat = context;
    return dk_fail(error,
                   "deleting from %s would cascade into %s; keep those rows, with --mode "
                   "upsert or a --key, or remove their dependants first",
                   threat->table->label, threat->cascade->child);
}

static bool check_cascades(const DkTarget *target, DkScan scan, GError **error)
{
    const DkTable *table = target->table;
    const char *narrowing = scan.where;
    g_auto(DkSchema) one = {0};
    dk_schema_add(&one, "", (DkType){0})->sql = g_strdup("1");
    for (size_t i = 0; i < table->cascades->len; i++) {
        Threat threat = {table, &g_array_index(table->cascades, DkCascade, i)};
        if (threat.cascade->is_self && !narrowing && !scan.match)
            continue; /* the dependants go too */
        g_autofree char *where = g_strdup_printf("%s AND (%s)", threat.cascade->condition,
                                                 narrowing ? narrowing : "1 = 1");
        scan = (DkScan){table,
                        &one,
                        where,
                        scan.match,
                        scan.wanted,
                        scan.wanted_count,
                        .on_row = refuse,
                        .context = &threat};
        if (!dk_db_scan(target->step->db, &scan, error))
            return false;
    }
    return true;
}

bool dk_guard_cascade(const DkTarget *target, DkValue *const *rows, size_t count, GError **error)
{
    const DkTable *table = target->table;
    g_auto(DkBuffer) wanted = {0};
    for (size_t i = 0; table->cascades->len > 0 && i < count; i++)
        dk_buffer_append(&wanted, rows[i] + table->columns.count,
                         table->locator.count * sizeof(DkValue));
    DkScan scan = {.match = &table->locator,
                   .wanted = dk_buffer_items(&wanted, DkValue),
                   .wanted_count = count};
    return check_cascades(target, scan, error);
}

bool dk_guard_cascade_where(const DkTarget *target, const char *where, GError **error)
{
    return check_cascades(target, (DkScan){.where = where}, error);
}

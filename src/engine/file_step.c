#include "engine/file_step.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/rejects.h"
#include "engine/transaction.h"

static const char *output_path(const DkStep *step)
{
    const char *path = dk_option_text(step->options, "output");
    return path ? path : "-";
}

bool dk_step_open_output(const DkStep *step, DkCsvWriter *csv, GError **error)
{
    bool is_shown = g_str_equal(output_path(step), "-");
    if (!dk_step_writes(step) || (is_shown && step->run->prints_json))
        return true;
    dk_csv_writer_encode(csv, dk_option_text(step->options, "output-encoding"));
    return dk_csv_writer_open(csv, output_path(step), error);
}

bool dk_step_commit_output(const DkStep *step, DkCsvWriter *csv, GError **error)
{
    return dk_rejects_check(step, step->counts[DK_COUNT_REJECTED],
                            step->counts[DK_COUNT_READ] + step->other_rows, error) &&
           (!csv->output || dk_csv_writer_commit(csv, error));
}

static bool write_rejects(DkStep *step, GError **error)
{
    int64_t count = step->counts[DK_COUNT_REJECTED];
    g_autofree char *path = g_strdup(dk_option_text(step->options, "error-file"));
    bool is_named = path != NULL;
    if (!path && !g_str_equal(output_path(step), "-") &&
        !g_str_has_prefix(output_path(step), "/dev/"))
        path = g_strconcat(output_path(step), ".errors.csv", NULL);
    /* An earlier run's rejects must not pass for this one's. */
    if (count == 0 && !is_named && !(path && g_file_test(path, G_FILE_TEST_EXISTS)))
        return true;
    if (count > 0 && path)
        dk_log(DK_LOG_WARNING, "%s: %s rejected row%s in %s", step->name, dk_count_text(count).text,
               count == 1 ? " is" : "s are", path);
    return dk_rejects_write_file(step->rejects, path, error);
}

bool dk_step_run_without_target(DkStep *step, DkDbWork work, void *context, GError **error)
{
    g_autoptr(GError) failure = NULL;
    work(context, &failure);
    if (dk_step_writes(step)) {
        dk_interrupt_hold();
        write_rejects(step, failure ? NULL : &failure);
        dk_interrupt_release();
        /* So that a job can be resumed past this step. */
        if (step->run->job && dk_reference_check(step->run->configuration,
                                                 dk_option_text(step->options, "target"), NULL))
            dk_transaction_record(step, failure);
    }
    return !failure || dk_fail_with(error, &failure);
}

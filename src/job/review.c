#include "job/review.h"

#include "engine/ledger.h"
#include "engine/transaction.h"

/* Refuses a later format, and creates nothing. */
static bool check_format(const DkStep *step, GError **error)
{
    DkRun run = *step->run;
    run.mode = DK_RUN_CHECK;
    g_auto(DkStep) reader = {&run, .options = step->options, .db = step->db};
    dk_step_start(&reader);
    return dk_ledger_prepare(&reader, error);
}

bool dk_review_run(DkStep *step, bool (*work)(DkStep *step, GError **error), GError **error)
{
    step->db = dk_step_connect(step, "target",
                               step->run->job ? DK_ACCESS_CREATE : DK_ACCESS_EXISTING, error);
    if (!step->db || !check_format(step, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (step->run->mode != DK_RUN_CHECK)
        work(step, &failure);
    dk_db_rollback(step->db);
    if (step->run->job && dk_step_writes(step)) {
        /* For --resume. Its counts are of rows that other records count already. */
        g_auto(DkStep)
            record = {step->run,     step->tool, step->name, step->number, .options = step->options,
                      .db = step->db};
        dk_step_start(&record);
        record.started = step->started;
        dk_transaction_record(&record, failure);
    }
    return !failure || dk_fail_with(error, &failure);
}

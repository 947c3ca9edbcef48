#include "engine/transaction.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "engine/ledger.h"
#include "engine/rejects.h"

static bool write_error_file(DkStep *step, GError **error)
{
    const char *path = dk_option_text(step->options, "error-file");
    return !path || dk_rejects_write_file(step->rejects, path, error);
}

static bool record_alone(DkStep *step, const GError *failure, GError **error)
{
    if (!step->db || !step->db->driver->is_connected(step->db))
        step->db = dk_step_connect(step, "target", DK_ACCESS_CREATE, error);
    if (!step->db)
        return false;
    /* A run that gave up waiting for a lock must not wait as long again. */
    step->db->lock_patience = MIN(step->db->lock_patience, 10 * DK_SECOND);
    bool done = dk_ledger_prepare(step, error) && dk_db_begin(step->db, error) &&
                dk_ledger_record(step, failure, error) && dk_db_commit(step->db, error);
    dk_db_rollback(step->db);
    return done;
}

void dk_transaction_record(DkStep *step, const GError *failure)
{
    g_autoptr(GError) trouble = NULL;
    dk_interrupt_hold();
    if (!record_alone(step, failure, &trouble))
        dk_log(DK_LOG_WARNING, "the step could not be recorded: %s", trouble->message);
    dk_interrupt_release();
}

static void forget_changes(DkStep *step)
{
    static const DkCount undone[] = {DK_COUNT_INSERTED, DK_COUNT_VERSIONED, DK_COUNT_UPDATED,
                                     DK_COUNT_DELETED};
    for (size_t i = 0; i < G_N_ELEMENTS(undone); i++)
        step->counts[undone[i]] = 0;
}

bool dk_transaction_run(DkStep *step, DkDbWork work, void *context, GError **error)
{
    step->db = dk_step_connect(step, "target", DK_ACCESS_CREATE, error);
    if (!step->db)
        return false;
    if (!dk_ledger_prepare(step, error)) {
        dk_db_rollback(step->db);
        return false;
    }
    g_autoptr(GError) failure = NULL;
    bool worked = (dk_step_writes(step) ? dk_db_begin : dk_db_begin_reading)(step->db, &failure) &&
                  work(context, &failure) &&
                  dk_rejects_check(step, step->counts[DK_COUNT_REJECTED],
                                   step->counts[DK_COUNT_READ], &failure);
    if (worked && dk_step_writes(step) && write_error_file(step, &failure) &&
        dk_ledger_record(step, NULL, &failure) && dk_db_commit(step->db, &failure))
        return true;
    dk_db_rollback(step->db);
    if (!failure)
        return true;
    if (dk_step_writes(step) && failure->code != DK_ERROR_OUTCOME_UNKNOWN) {
        g_autoptr(GError) trouble = NULL;
        forget_changes(step);
        dk_interrupt_hold();
        if (!worked && !write_error_file(step, &trouble))
            dk_log(DK_LOG_WARNING, "%s", trouble->message);
        dk_interrupt_release();
        dk_transaction_record(step, failure);
    }
    return dk_fail_with(error, &failure);
}

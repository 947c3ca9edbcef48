/* Transactions, with their savepoints, locks and work tables. */
#include "db/db.h"

#include "base/fault.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/text.h"
#include "db/script.h"

bool dk_db_await_turn(const DkDb *db, const char *what, int attempt, GError **error)
{
    const int64_t interval = 20 * G_TIME_SPAN_MILLISECOND;
    if (attempt * interval == G_TIME_SPAN_SECOND)
        dk_log(DK_LOG_NOTE, "waiting for another run that is using %s", what);
    if (attempt * interval >= db->lock_patience) {
        return dk_fail(error, "another run is still using %s; --lock-timeout sets how long to wait",
                       what);
    }
    return dk_pause(interval, error);
}

static bool begin(DkDb *db, const char *section, GError **error)
{
    return (!db->driver->before_transaction || db->driver->before_transaction(db, error)) &&
           dk_db_run(db, error, section, NULL);
}

bool dk_db_begin(DkDb *db, GError **error)
{
    return begin(db, "begin", error);
}

bool dk_db_begin_reading(DkDb *db, GError **error)
{
    return begin(db, "begin_reading", error);
}

bool dk_db_flush(DkDb *db, const DkTable *table, GError **error)
{
    return !db->driver->deferral || (dk_keep_going(error) && dk_fault_pass("a flush", error) &&
                                     db->driver->deferral->flush(db, table, error));
}

const char *dk_db_name_work_table(DkDb *db)
{
    g_autofree char *day = dk_now_text("%Y%m%d");
    if (!db->work_tables)
        db->work_tables = g_ptr_array_new_with_free_func(g_free);
    char *name = g_strdup_printf("dimkit_work_%s_%08x%08x", day, g_random_int(), g_random_int());
    g_ptr_array_add(db->work_tables, name);
    return name;
}

/* Those that a killed run left behind go too, once they are too old to be in use. */
static void drop_work_tables(DkDb *db)
{
    g_autoptr(GPtrArray) names = g_steal_pointer(&db->work_tables);
    if (!names || !db->driver->is_connected(db))
        return;
    g_autofree char *question = dk_sql_section(db->dialect, "old_work_tables", NULL);
    g_autoptr(GPtrArray) old = dk_db_rows(db, question, NULL);
    for (size_t i = 0; old && i < old->len; i++)
        g_ptr_array_add(names, dk_sql_quoted(db->dialect, dk_rows_at(old, i)[0]));
    for (size_t i = 0; i < names->len; i++)
        dk_db_run(db, NULL, "drop_work_table", "table", names->pdata[i], NULL);
}

/* A failure means a broken connection, whose locks end with it. */
static void give_up_turns(DkDb *db)
{
    drop_work_tables(db);
    if (db->holds_turn)
        dk_db_run(db, NULL, "unlock", NULL);
    db->holds_turn = false;
}

static bool end_transaction(DkDb *db, bool commits, GError **error)
{
    if (!db->driver->end_transaction)
        return dk_db_run(db, error, commits ? "commit" : "rollback", NULL);
    return (!commits || dk_fault_pass("a commit", error)) &&
           db->driver->end_transaction(db, commits, error);
}

bool dk_db_commit(DkDb *db, GError **error)
{
    if (!dk_keep_going(error))
        return false;
    /* There, the commit is the step's main work, so a signal may stop it. */
    if (db->driver->deferral && !end_transaction(db, true, error))
        return false;
    g_autoptr(GError) cause = NULL;
    dk_interrupt_hold();
    bool done = db->driver->deferral || end_transaction(db, true, &cause);
    if (done)
        give_up_turns(db);
    dk_interrupt_release();
    if (done)
        return true;
    if (db->driver->is_connected(db))
        return dk_fail(error, "the commit was refused: %s", cause->message);
    return dk_fail_as(error, DK_ERROR_OUTCOME_UNKNOWN,
                      "the connection broke during the commit, so its outcome is unknown; a "
                      "load is done if dimkit_runs lists it (%s)",
                      cause->message);
}

void dk_db_rollback(DkDb *db)
{
    dk_interrupt_hold();
    if (db->driver->in_transaction(db))
        end_transaction(db, false, NULL);
    give_up_turns(db);
    dk_interrupt_release();
}

static bool has_deferred_violations(DkDb *db)
{
    return db->driver->has_deferred_violations && db->driver->has_deferred_violations(db);
}

static bool attempt_without_savepoint(DkDbWork work, void *context, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (work(context, &cause))
        return true;
    if (!dk_error_is_about_a_row(cause))
        return dk_fail_with(error, &cause);
    return dk_fail(error, "the database refused a row, and has no savepoints to go on from: %s",
                   cause->message);
}

typedef enum {
    SET,
    RELEASE,
    UNDO,
} SavepointAction;

/* Finding refused rows takes very many of these, so their SQL is looked up once. */
static bool run_savepoint(DkDb *db, SavepointAction action, GError **error)
{
    static const char *const sections[] = {"savepoint", "release", "undo"};
    if (!db->savepoint_statements[action]) {
        g_autofree char *script = dk_sql_section(db->dialect, sections[action], NULL);
        db->savepoint_statements[action] = dk_script_split(db->dialect, script ? script : "");
    }
    return dk_db_execute_all(db, db->savepoint_statements[action], error);
}

bool dk_db_attempt(DkDb *db, DkDbWork work, void *context, GError **error)
{
    if (db->lacks_savepoints)
        return attempt_without_savepoint(work, context, error);
    bool was_broken = has_deferred_violations(db);
    if (!run_savepoint(db, SET, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (work(context, &cause) && !was_broken && has_deferred_violations(db))
        dk_fail_as(&cause, DK_ERROR_ROW_REFERENCE, "FOREIGN KEY constraint failed");
    if (!cause)
        return run_savepoint(db, RELEASE, error);
    if (!dk_error_is_about_a_row(cause))
        return dk_fail_with(error, &cause);
    if (!db->driver->in_transaction(db))
        return dk_fail(error, "the database ended the transaction: %s", cause->message);
    return run_savepoint(db, UNDO, error) && dk_fail_with(error, &cause);
}

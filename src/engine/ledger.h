/* dimkit's own tables in a warehouse. docs/storage.md has their format, which every later release
 * must open. */
#pragma once

#include "db/table.h"
#include "engine/step.h"

enum {
    DK_FORMAT_VERSION = 1
};

extern const char *const dk_state_columns[];

/* Refuses a warehouse of a later format. Where the step writes, it first creates the tables that
 * are missing, in a transaction of its own. */
bool dk_ledger_prepare(DkStep *step, GError **error);

/* Writes the step's rejected rows and its row of dimkit_runs. `failure` is NULL for success. */
bool dk_ledger_record(DkStep *step, const GError *failure, GError **error);

/* For a database that cannot commit them with the data: writes both at once, with the status
 * "unknown", so that no crash loses them. dk_ledger_record then replaces the status. */
bool dk_ledger_record_ahead(DkStep *step, GError **error);

/* Takes back the rejected rows that were written so, since the step will find them again. */
bool dk_ledger_withdraw_rejects(DkStep *step, GError **error);

/* Inserts rows whose values are in the order of `names`, leaving out what the table lacks. */
bool dk_ledger_insert(DkDb *db, const DkTable *table, const char *const *names, const DkValue *rows,
                      size_t count, GError **error);

/* `column = value`, for one of those tables. */
char *dk_ledger_equals(const DkDb *db, const DkTable *table, const char *column, const char *value);

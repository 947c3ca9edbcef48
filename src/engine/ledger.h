/* dimkit's own tables in a warehouse. docs/storage.md has their format, which every later release
 * must open. */
#pragma once

#include "db/table.h"
#include "engine/step.h"

enum {
    DK_FORMAT_VERSION = 1
};

/* Refuses a warehouse of a later format. Where the step writes, it first creates the tables that
 * are missing, in a transaction of its own. */
bool dk_ledger_prepare(DkStep *step, GError **error);

/* Writes the step's rejected rows and its row of dimkit_runs. `failure` is NULL for success. */
bool dk_ledger_record(DkStep *step, const GError *failure, GError **error);

/* Inserts rows whose values are in the order of `names`, leaving out what the table lacks. */
bool dk_ledger_insert(DkDb *db, const DkTable *table, const char *const *names, const DkValue *rows,
                      size_t count, GError **error);

/* `column = value`, for one of those tables. */
char *dk_ledger_equals(const DkDb *db, const DkTable *table, const char *column, const char *value);

/* Rejected rows. They are kept aside, so that they outlive a rollback. */
#pragma once

#include "engine/feed.h"
#include "engine/pass.h"
#include "row/reason.h"

/* The columns of a rejected row's record, of which the first ten are the contract's. */
extern const char *const dk_reject_columns[];

DkRejects *dk_rejects_new(DkStep *step);
void dk_rejects_free(DkRejects *rejects);

/* Records and counts one row of a batch. It fails once the step is far past its limit. */
bool dk_reject(const DkFeed *feed, const DkBatch *batch, size_t row, const DkReason *reason,
               GError **error);

/* The same for each DkFault in `faults`. */
bool dk_reject_faults(const DkFeed *feed, const DkBatch *batch, const DkBuffer *faults,
                      GError **error);

/* Fails for a bad row, where none may be left out. */
bool dk_fault_fail(const DkFeed *feed, const DkBatch *batch, const DkFault *fault, GError **error);

/* Whether a row that starts on this line has been rejected. */
bool dk_rejects_include(const DkRejects *rejects, int64_t line);

/* Fails where `rejected` of `total` rows are more than --max-errors allows. */
bool dk_rejects_check(const DkStep *step, int64_t rejected, int64_t total, GError **error);

/* The records, as a source that the rejects own. */
DkSource *dk_rejects_records(DkRejects *rejects);

/* How the source wrote its columns, as JSON; NULL while no row is rejected, or where
 * its files differ in that. */
const char *dk_rejects_spellings(const DkRejects *rejects);

/* Says that the step goes on to the next file of a drop folder. */
void dk_rejects_start_file(DkRejects *rejects);

/* The last such file, or an empty text where it had no rejected row; NULL for any other source. */
const char *dk_rejects_last_file(const DkRejects *rejects);

/* Puts an apostrophe before text that a spreadsheet would run as a formula. */
void dk_reject_disarm(DkValue *cell, DkArena *arena);

/* Writes the records as CSV to `path`, or to standard error where it is NULL. */
bool dk_rejects_write_file(DkRejects *rejects, const char *path, GError **error);

/* A feed whose rows stay in the database: the query for them, which lookups extend. */
#pragma once

#include "engine/origin.h"
#include "engine/rejects.h"
#include "steps/sets/values.h"

/* Values of dk_fault. */
enum {
    DK_FAULT_DROPPED = -1,
    DK_FAULT_VALUE = 1,
    DK_FAULT_OUTSIDE = 2,
    DK_FAULT_FIRST_FREE = 3,
};

/* Marks a row as dk_stage_refuse does. */
typedef void (*DkSetRefuser)(const void *context, DkBatch *batch, size_t row);

/* Start it zeroed. */
typedef struct {
    DkSets *sets;
    DkFeed *feed;
    const char *sql;
    const char *fault;   /* its column that says which rows are rejected already */
    const char *outside; /* the condition for rows that are outside --scope, or NULL */
    DkSetRefuser refuse_outside;
    const void *outside_context;
    DkBuffer refusers;
    size_t miss_columns; /* dk_m0 and so on, one for each lookup */
    int kept_cell;       /* that even rows without work keep; or -1 */
    DkSetValue *values;  /* by slot, once they are converted */
} DkSetRows;

/* Has origins opened for their columns alone, until it is cleared. */
typedef struct {
    DkStep *step;
    DkRun *run;
    DkRun checking;
} DkColumnsOnly;
void dk_columns_only_start(DkColumnsOnly *only, DkStep *step);
void dk_columns_only_clear(DkColumnsOnly *only);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkColumnsOnly, dk_columns_only_clear)

/* The SELECT of an origin, as the step's own connection can run it. */
const char *dk_sets_select(DkSets *sets, const DkOptions *options, const DkOriginOptions *names,
                           GError **error);

/* `select` has the columns of the feed's source. */
void dk_set_rows_start(DkSetRows *rows, DkSets *sets, DkFeed *feed, const char *select);
void dk_set_rows_clear(DkSetRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSetRows, dk_set_rows_clear)

static inline bool dk_set_rows_ignores(const DkSetRows *rows, size_t cell)
{
    return cell < rows->feed->original_width && rows->feed->ignored[cell];
}

/* Returns a value of dk_fault for rows that `refuser` explains. */
int dk_set_rows_add_fault(DkSetRows *rows, DkSetRefuser refuser, const void *context);

/* Fills `values`, for a bound feed. */
bool dk_set_rows_convert(DkSetRows *rows, GError **error);

/* The field that is bound to a slot, or NULL. */
const DkField *dk_set_rows_field(const DkSetRows *rows, int slot);

/* The rows with their keys, values and dk_state. Only with `tells_apart`, which takes a sort, are
 * repeated keys found. */
const char *dk_set_rows_judged(const DkSetRows *rows, const DkIndexes *key, bool tells_apart);

/* Fetches and rejects the rows of `work` that meet `where`: for `reason`, or else for their own. */
bool dk_set_rows_reject(const DkSetRows *rows, const char *work, const char *where,
                        const DkReason *reason, GError **error);

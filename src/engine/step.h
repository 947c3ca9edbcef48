/* A run is one command. A step is one tool's work in it. */
#pragma once

#include "config/connections.h"
#include "config/options.h"
#include "db/table.h"
#include "row/convert.h"

typedef enum {
    DK_COUNT_READ,
    DK_COUNT_INSERTED,
    DK_COUNT_VERSIONED,
    DK_COUNT_UPDATED,
    DK_COUNT_UNCHANGED,
    DK_COUNT_DUPLICATES,
    DK_COUNT_REJECTED,
    DK_COUNT_DELETED,
    DK_COUNT_FILTERED,
    DK_COUNT_MISSED,
    DK_COUNTS,
} DkCount;

extern const char *const dk_count_names[DK_COUNTS];

typedef enum {
    DK_RUN_WRITE,
    DK_RUN_DRY,   /* read and count, but write nothing */
    DK_RUN_CHECK, /* go only as far as the columns */
} DkRunMode;

typedef struct {
    char *id;
    int64_t started; /* microseconds, UTC */
    const char *at;  /* from `run --at`, or NULL */
    DkRunMode mode;
    const char *job;     /* the job file, or NULL for a single tool */
    const char *job_key; /* equal for runs of one job with one configuration and parameters */
    const char *resumes; /* the run that this one continues, or NULL */
    const DkConfiguration *configuration;
    DkConnections *connections;
    bool prints_json; /* so standard output is taken */
    int threads;
    size_t memory;      /* what matching may hold before it spills to disk */
    GPtrArray *designs; /* if set, gets a DkTablePlan for each table that a step creates */
} DkRun;

typedef struct DkArrival DkArrival;
typedef struct DkRejects DkRejects;
typedef struct DkReplay DkReplay;

typedef struct {
    DkRun *run;
    const char *tool;
    const char *name;
    int number; /* in the run, from 1 */
    const DkOptions *options;
    int64_t started;
    int64_t counts[DK_COUNTS];
    int64_t other_rows;  /* read beside those counted, and as open to rejection */
    DkZone *source_zone; /* NULL unless --timezone is given */
    DkZone *target_zone; /* NULL is UTC */
    DkDb *db;            /* the target, once connected */
    DkTable *run_table;  /* its ledger */
    DkTable *error_table;
    DkRejects *rejects;
    DkReplay *replay;         /* NULL unless its source is rows that were rejected */
    const DkArrival *arrival; /* while its source is one new file of a drop folder */
    bool created_table;
    GHashTable *pipes;    /* DkFile by path: the copy of each that it has read */
    bool has_written;     /* rows that its transaction holds */
    bool must_restart;    /* it has undone those, since DDL would have committed them */
    bool has_record;      /* ahead of its commit, with the status "unknown" */
    bool has_reject_rows; /* likewise */
    char *table_name;     /* these two are for the record */
    char *source_name;
} DkStep;

/* An identifier that sorts by time. */
char *dk_run_new_id(int64_t started);

/* How much of a query's result, or of the rejects, stays in memory. */
static inline size_t dk_run_store_memory(const DkRun *run)
{
    return run->memory / 32;
}

/* Completes a step whose first five members are set. */
void dk_step_start(DkStep *step);

/* Forgets what an attempt has counted and rejected, for another. */
void dk_step_restart(DkStep *step);

void dk_step_clear(DkStep *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkStep, dk_step_clear)

static inline bool dk_step_writes(const DkStep *step)
{
    return step->run->mode == DK_RUN_WRITE;
}

/* The connection that an option names. */
DkDb *dk_step_connect(DkStep *step, const char *option, DkAccess access, GError **error);

/* The connection for a name or a URL. While the step writes to that database, it is the step's own:
 * a second one could wait for ever for the first's locks. */
DkDb *dk_step_reach(DkStep *step, const char *reference, DkAccess access, GError **error);

/* A converter to `type`, with the step's time zones. */
DkConverter dk_step_converter(const DkStep *step, const DkType *type);

/* "done", "rejects", "failed", "interrupted" or "unknown", as dimkit_runs and the log have it. */
const char *dk_step_status(const DkStep *step, const GError *failure);

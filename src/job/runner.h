/* Runs a job's steps in order, and tells the console and the log what happened. */
#pragma once

#include "job/job.h"

typedef enum {
    DK_EXIT_DONE = 0,
    DK_EXIT_FAILED = 1,
    DK_EXIT_USAGE = 2,
    DK_EXIT_REJECTS = 3,
} DkExit;

/* Stops at the first step that fails; a check goes on. Appends the counts to `json`. */
DkExit dk_runner_run(DkRun *run, const DkJobItem *job, GString *json);

/* Tries every connection of the configuration, and says how each went. */
bool dk_runner_check_connections(DkRun *run);

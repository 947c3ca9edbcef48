/* --resume: go on from the step at which the job's last run stopped. */
#pragma once

#include "job/job.h"

/* Equal for runs of one job file with one configuration, parameters and choice of steps. */
char *dk_resume_key(const char *job_path, const DkConfiguration *configuration,
                    const DkOptions *options);

typedef struct {
    char *run_id; /* of the run that first failed; NULL where there is nothing to resume */
    char *at;     /* its --at, or NULL */
} DkResumption;

/* Skips the steps that dimkit_runs shows to be done. */
bool dk_resume(DkRun *run, DkJobItem *job, DkResumption *resumption, GError **error);

void dk_resumption_clear(DkResumption *resumption);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkResumption, dk_resumption_clear)

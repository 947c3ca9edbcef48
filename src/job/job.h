/* A job file, read and validated whole, sub-jobs included, before any step runs. */
#pragma once

#include "steps/tool.h"

enum {
    DK_MAX_JOB_STEPS = 10000,
    DK_MAX_JOB_DEPTH = 32,
};

/* A step, or a job that holds others. */
typedef struct {
    char *name;
    const DkTool *tool; /* NULL for a job */
    DkOptions *options;
    char *path;       /* of a job */
    GPtrArray *items; /* DkJobItem; empty for a step */
    bool skipped;     /* by --only or --resume */
} DkJobItem;

/* The values that --set gives, by name. */
GHashTable *dk_job_parameters(const DkOptions *options);

DkJobItem *dk_job_read(const char *path, const DkConfiguration *configuration,
                       GHashTable *parameters, GError **error);

/* A job of one step, which takes over `options`. */
DkJobItem *dk_job_step_new(const DkTool *tool, DkOptions *options, const char *name);

void dk_job_free(DkJobItem *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkJobItem, dk_job_free)

/* The steps in their order. The array owns none of them. */
GPtrArray *dk_job_steps(DkJobItem *job);

/* Skips every step but those with one of `names`, or in a sub-job with one. */
bool dk_job_select(DkJobItem *job, const char *const *names, GError **error);

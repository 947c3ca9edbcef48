/* The commands of the dimkit program. */
#pragma once

#include "job/runner.h"

typedef struct {
    const char *name;
    const char *operand; /* for the help, or NULL where it takes none */
    const char *summary;
    const char *example;
    const DkOptionGroup *const *groups;
    /* Sets the error for a fault that it has not reported itself. */
    DkExit (*run)(const DkOptions *options, const char *operand, GError **error);
} DkCommand;

extern const DkCommand dk_init_command;
extern const DkCommand dk_run_command;
extern const DkCommand dk_check_command;
extern const DkCommand dk_export_command;
extern const DkCommand dk_describe_command;

/* Every DkCommand, the tools among them. A tool's has no `run`, and lacks the options of a run. */
GArray *dk_commands(void);

/* The DkOptionGroup that it takes on the command line, ending with NULL. */
GPtrArray *dk_command_groups(const DkCommand *command);

/* What every tool takes on the command line, beside the options of its step. */
extern const DkOptionGroup dk_run_options;

/* Just --config and --set. */
extern const DkOptionGroup dk_configuration_options;

/* The job file that an operand names: a file, a folder, or NULL for the working folder. */
char *dk_job_path(const char *operand);

/* The configuration for that job: --config, or else the one beside it. */
DkConfiguration *dk_job_configuration(const DkOptions *options, const char *path, GError **error);

/* The job, with the values of --set and the steps of --only. */
DkJobItem *dk_job_open(const DkOptions *options, const char *path,
                       const DkConfiguration *configuration, GError **error);

/* Runs one tool as a job of one step, and takes over `options`. */
DkExit dk_run_tool(const DkTool *tool, DkOptions *options, GError **error);

/* The whole program, but for leaving it. */
DkExit dk_main(char **arguments);

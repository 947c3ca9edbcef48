/* A tool is one kind of step: its options, and what it does. */
#pragma once

#include "engine/step.h"

typedef struct {
    const char *name;
    const char *summary;
    const char *example;
    const DkOptionGroup *const *groups;
    /* Refuses options that do not go together, before anything runs. Optional. */
    bool (*validate)(const DkOptions *options, const DkConfiguration *configuration,
                     GError **error);
    /* Whether these options use --target. Without it, all do. */
    bool (*needs_target)(const DkOptions *options);
    bool (*run)(DkStep *step, GError **error);
    bool takes_source; /* as a word by itself, in place of --source */
    bool sums_up_itself;
    bool only_shows; /* so it has no counts to sum up, and is no step of a job */
} DkTool;

bool dk_needs_no_target(const DkOptions *options);

/* Ends with NULL. */
extern const DkTool *const dk_tools[];

const DkTool *dk_tool_find(const char *name);

/* Checks all that can be checked without opening anything. */
bool dk_tool_validate(const DkTool *tool, const DkOptions *options,
                      const DkConfiguration *configuration, GError **error);

extern const DkTool dk_load_tool;
extern const DkTool dk_sql_tool;

bool dk_check_type(const char *pair, GError **error);

/* Options that several tools share. */
extern const DkOptionGroup dk_source_options;
extern const DkOptionGroup dk_reading_options;
extern const DkOptionGroup dk_side_options; /* the same for --old and --new alone */
extern const DkOptionGroup dk_in_options;   /* and for --in */
extern const DkOptionGroup dk_output_options;
extern const DkOptionGroup dk_target_options;
extern const DkOptionGroup dk_column_options;
extern const DkOptionGroup dk_key_options;
extern const DkOptionGroup dk_deletion_options;
extern const DkOptionGroup dk_reject_options;

/* A table that a step created, or would have. */
#pragma once

#include "db/ddl.h"
#include "engine/step.h"

typedef struct {
    char *label;
    DkTableDesign design;
    const char *tool;
    const DkOptions *options; /* the step's */
} DkTablePlan;

/* Adds one to the run's designs, if it collects them. */
void dk_table_plan_note(const DkStep *step, const char *label, const DkTableDesign *design);
void dk_table_plan_free(DkTablePlan *plan);

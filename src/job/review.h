/* Runs a tool that looks back on a warehouse's runs, by itself or as a step of a job. */
#pragma once

#include "engine/step.h"

/* Connects to the target, and calls `work` outside any transaction. */
bool dk_review_run(DkStep *step, bool (*work)(DkStep *step, GError **error), GError **error);

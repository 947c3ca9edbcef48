/* Drop folders: a step loads the files that its table has not had, each by itself and in order. */
#pragma once

#include "engine/target.h"

/* Refuses a --source and --files that do not go with what the step does. */
bool dk_arrivals_check(const DkOptions *options, const DkConfiguration *configuration,
                       GError **error);

/* In the step's transaction: runs `work` once, or else once for each new file. */
bool dk_arrivals_run(DkStep *step, DkDbWork work, void *context, GError **error);

/* While `step->arrival` is set, this is the step's source. */
DkSource *dk_arrival_open(const DkStep *step, GError **error);

/* Gives the fields of a new table the types that suit the later files too. */
void dk_arrival_set_types(const DkStep *step, DkFeed *feed);

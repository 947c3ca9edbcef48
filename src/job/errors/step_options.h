/* The options with which a step is run again, for the rows that it rejected. */
#pragma once

#include "job/past.h"

/* They are those on record, less the ones about a whole source. What is not on record comes from
 * the step's job file, or from `replayer`, the step that asks for the replay. */
DkOptions *dk_replay_options(const DkStep *replayer, const DkPastStep *origin, GError **error);

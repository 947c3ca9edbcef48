/* steps/loader.h for rows that stay in the database. */
#pragma once

#include "steps/loader.h"
#include "steps/sets/work.h"

/* Loads a bound target from `work->rows`. Its verdicts are left in `work`. */
bool dk_set_loader_run(DkSetWork *work, DkTarget *target, DkLoadMode mode, bool derived,
                       GError **error);

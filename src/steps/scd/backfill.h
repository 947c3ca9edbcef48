/* --backfill: a folder of dated snapshots becomes a history. */
#pragma once

#include "engine/step.h"

/* Runs `load`, whose context is a step, for each snapshot that is later than the last one loaded.
 * Each has its own transaction, so a run that failed goes on where it stopped. */
bool dk_backfill(DkStep *step, DkDbWork load, GError **error);

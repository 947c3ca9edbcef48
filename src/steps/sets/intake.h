/* engine/intake.h for rows that stay in the database, with their lookups. */
#pragma once

#include "engine/watermark.h"
#include "steps/lookup/enrich.h"
#include "steps/sets/work.h"

/* Start it zeroed. */
typedef struct {
    DkSetRows rows;
    DkWatermark watermark;
    DkEnrichment enrichment;
} DkSetIntake;

/* Opens --source as the target's feed, makes its lookups and marks its key. */
bool dk_set_intake_open(DkSetIntake *intake, DkSets *sets, DkTarget *target, GError **error);

/* Checks the misses, and moves the watermark, once the work is found. */
bool dk_set_intake_conclude(DkSetIntake *intake, const DkSetWork *work, const DkTarget *target,
                            GError **error);

void dk_set_intake_clear(DkSetIntake *intake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSetIntake, dk_set_intake_clear)

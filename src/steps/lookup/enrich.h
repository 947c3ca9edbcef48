/* Gives a feed's rows all their looked-up values and date keys, in one pass. */
#pragma once

#include "engine/stage.h"

/* Checks a step's `lookups`. */
bool dk_enrichment_validate(const DkOptions *options, const DkConfiguration *configuration,
                            GError **error);

/* Makes the step's lookups: those of its `lookups`, or the one that its own options describe. With
 * `csv`, the rows are written there; without, they replace the feed's. */
bool dk_enrich(DkFeed *feed, DkCsvWriter *csv, GError **error);

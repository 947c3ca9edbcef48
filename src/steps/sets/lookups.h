/* Lookups and date keys, as joins. */
#pragma once

#include "steps/lookup/enrich.h"
#include "steps/sets/rows.h"

/* Plans the feed's lookups, adds the members that they lack, and extends the rows by their cells.
 */
bool dk_set_lookups_add(DkSetRows *rows, DkEnrichment *enrichment, GError **error);

/* Counts and checks the misses, once the work has added them to `enrichment`. */
bool dk_set_lookups_conclude(const DkSetRows *rows, DkEnrichment *enrichment, GError **error);

/* Gives a feed's rows all their looked-up values and date keys, in one pass. */
#pragma once

#include "steps/lookup/lookup.h"

/* Checks a step's `lookups`. */
bool dk_enrichment_validate(const DkOptions *options, const DkConfiguration *configuration,
                            GError **error);

/* Makes the step's lookups: those of its `lookups`, or the one that its own options describe. With
 * `csv`, the rows are written there; without, they replace the feed's. */
bool dk_enrich(DkFeed *feed, DkCsvWriter *csv, GError **error);

/* The parts of that, which --in-database shares. */

typedef struct {
    size_t view;
    size_t cell;
} DkDateKey;

typedef struct {
    DkStage stage;
    DkBuffer date_keys;
    DkLookup *lookups;
    int64_t *misses; /* of each lookup */
    size_t count;
    int64_t rows;
} DkEnrichment;

/* Says whether there is anything to add to the feed. */
bool dk_enrichment_start(DkEnrichment *enrichment, DkFeed *feed);
void dk_enrichment_clear(DkEnrichment *enrichment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkEnrichment, dk_enrichment_clear)

/* Opens and plans each lookup, and adds the fields. */
typedef bool (*DkLookupOpener)(DkLookup *lookup, GError **error);
bool dk_enrichment_plan(DkEnrichment *enrichment, DkLookupOpener open, GError **error);

/* Says in an error which lookup it is about. Is false. */
bool dk_lookup_locate(const DkLookup *lookup, GError **error);

bool dk_enrichment_check_misses(const DkEnrichment *enrichment, GError **error);

/* Remembers the members that the lookups have added. */
bool dk_enrichment_keep_members(const DkEnrichment *enrichment, GError **error);

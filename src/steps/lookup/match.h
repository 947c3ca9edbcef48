/* One lookup, applied to a batch of rows. */
#pragma once

#include "steps/lookup/lookup.h"

/* Fills in the returned cells of the parcel's output, and refuses, drops or repeats its rows.
 * Returns the number of misses, or -1. It changes the lookup only where that probes or adds. */
int64_t dk_lookup_apply(DkLookup *lookup, DkParcel *parcel, GError **error);

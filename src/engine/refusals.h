/* Rows that were refused after their batch was gone. One more pass finds them as they were read. */
#pragma once

#include "engine/rejects.h"

/* Start it zeroed. */
typedef struct {
    DkBuffer items;
    GStringChunk *texts;
} DkRefusals;

void dk_refusals_add(DkRefusals *refusals, int64_t position, const DkReason *reason);
int64_t dk_refusals_count(const DkRefusals *refusals);
int64_t dk_refusals_position(const DkRefusals *refusals, int64_t index);

/* Rejects the rows, and forgets them. */
bool dk_refusals_reject(DkRefusals *refusals, const DkFeed *feed, GError **error);
void dk_refusals_clear(DkRefusals *refusals);

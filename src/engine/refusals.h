/* Rows that were refused after their batch was gone. One more pass finds them as they were read. */
#pragma once

#include "base/spool.h"
#include "engine/rejects.h"

/* Start it zeroed, but for the spool's limit. */
typedef struct {
    DkSpool spool;
    int64_t count;
    int64_t last_position;
    DkArena arena;
    GError *error; /* from spilling one */
} DkRefusals;

void dk_refusals_add(DkRefusals *refusals, int64_t position, const DkReason *reason);

/* Rejects the rows, and tells `on_refused`, which may be NULL, of each. */
bool dk_refusals_reject(DkRefusals *refusals, const DkFeed *feed,
                        void (*on_refused)(void *context, int64_t position), void *context,
                        GError **error);
void dk_refusals_clear(DkRefusals *refusals);

/* The members that a lookup made up for early facts, and that no source row has filled in yet. */
#pragma once

#include "engine/state.h"

/* Start it zeroed. */
typedef struct {
    DkBuffer keys; /* int64_t, rising */
    DkBuffer gone; /* bool for each */
} DkInferred;

void dk_inferred_read(DkInferred *inferred, const DkState *state);

static inline bool dk_inferred_any(const DkInferred *inferred)
{
    return inferred->keys.length > 0;
}

/* `surrogate` is above all others. */
void dk_inferred_add(DkInferred *inferred, const DkValue *surrogate);

/* The key's place in `gone`, or -1. */
int64_t dk_inferred_find(const DkInferred *inferred, const DkValue *surrogate);

bool dk_inferred_remember(const DkInferred *inferred, DkState *state, GError **error);
void dk_inferred_clear(DkInferred *inferred);

/* Gives out a table's surrogate keys. None is given twice, even after its row was removed. */
#pragma once

#include "engine/state.h"

typedef struct {
    DkKind kind; /* of the column */
    int64_t first;
    int64_t next;
} DkSurrogates;

/* For a table whose turn the step has. */
bool dk_surrogates_start(DkSurrogates *surrogates, DkDb *db, const DkTable *table, int column,
                         const DkState *state, GError **error);

DkValue dk_surrogates_next(DkSurrogates *surrogates, DkArena *arena);

bool dk_surrogates_remember(const DkSurrogates *surrogates, DkState *state, GError **error);

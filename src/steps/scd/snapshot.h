/* Loads a dimension from a snapshot: what its members are at one time. */
#pragma once

#include "engine/merge.h"
#include "engine/scope.h"
#include "steps/scd/dimension.h"

bool dk_snapshot_load(DkDimension *dimension, GError **error);

/* The parts of that, which --in-database shares. Start it zeroed. */
typedef struct {
    DkDimension *dimension;
    DkValue at; /* the policy's check may move it */
    bool at_is_given;
    DkValue latest; /* the table's last change, where that is after `at`; or NULL */
    DkBuffer versions;
    DkScope scope;
    DkPolicy policy;
    char *live; /* these three are the policy's conditions */
    char *past;
    char *later;
} DkSnapshot;

bool dk_snapshot_plan(DkSnapshot *snapshot, DkDimension *dimension, GError **error);

/* Remembers the time, where the table does not show it. */
bool dk_snapshot_remember(const DkSnapshot *snapshot, GError **error);

void dk_snapshot_clear(DkSnapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSnapshot, dk_snapshot_clear)

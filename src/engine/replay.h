/* What makes a step a replay of rows that an earlier run of it rejected. Such a step takes those
 * rows for its source, removes no row for being absent, and adds none to the error table. */
#pragma once

#include "engine/rejects.h"
#include "engine/target.h"

struct DkReplay {
    const char *run_id; /* these two name the step that rejected the rows */
    const char *step;
    bool spares_stored; /* the table's rows may be the newer ones, so none is changed */
    /* Gives the rows, once the table is locked. */
    DkSource *(*open)(DkReplay *replay, const DkTarget *target, GError **error);
    /* Marks the rows that went in, in the step's transaction, and says whether there were any. */
    bool (*conclude)(DkReplay *replay, const DkStep *step, bool *has_resolved, GError **error);
};

static inline bool dk_step_spares_stored(const DkStep *step)
{
    return step->replay && step->replay->spares_stored;
}

/* Why a replay that spares stored rows refuses one that differs. */
static inline const DkReason *dk_replay_conflict(void)
{
    static const DkReason reason = {
        "duplicate_key", NULL,
        "the table has this key with other values, which may be newer; --overwrite replaces "
        "them, and --dismiss keeps them"};
    return &reason;
}

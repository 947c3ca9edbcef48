/* Loads a plain table from a feed: the work of `load`, and of every step that fills a table. */
#pragma once

#include "engine/target.h"

typedef enum {
    DK_LOAD_FULL,
    DK_LOAD_APPEND,
    DK_LOAD_UPSERT,
    DK_LOAD_SYNC,
} DkLoadMode;

/* Creates the table if it is missing, and binds the target's feed to it. */
bool dk_loader_bind(DkTarget *target, GError **error);

/* Loads a bound target. `derived` says that its rows can be made again, so that no guard on
 * deletion applies. */
bool dk_loader_run(DkTarget *target, DkLoadMode mode, bool derived, GError **error);

/* Loads a plain table from a feed: the work of `load`, and of every step that fills a table. */
#pragma once

#include "engine/merge.h"
#include "engine/scope.h"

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

/* The parts of that, which --in-database shares. */

typedef struct {
    DkTarget *target;
    DkLoadMode mode;
    DkScope scope;
    DkPolicy policy;
    bool replaces_all; /* a full load without a key */
    int64_t replaced;
    const DkShape *insert;
    const DkShape *update;
    const DkShape *delete;
} DkLoader;

extern const char dk_outside_scope[];
extern const DkReason dk_key_is_taken;

bool dk_loader_plan(DkLoader *loader, DkTarget *target, DkLoadMode mode, bool derived,
                    GError **error);
void dk_loader_clear(DkLoader *loader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkLoader, dk_loader_clear)

/* For a load that replaces all: deletes the rows in scope, and checks the loss once the new ones
 * are counted. */
bool dk_loader_delete_all(DkLoader *loader, GError **error);
bool dk_loader_guard_replacement(const DkLoader *loader, GError **error);

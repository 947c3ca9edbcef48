/* What dimkit remembers about one table between runs, in dimkit_state. Changes join the step's
 * transaction, so they commit with the data. */
#pragma once

#include "db/table.h"

typedef struct {
    char *name;
    char *scope; /* tells entries of one name apart; "-" where there is only one */
    char *value;
} DkStateEntry;

typedef struct {
    DkDb *db;
    DkTable *store;
    char *table_name;
    GArray *entries; /* DkStateEntry */
} DkState;

DkState *dk_state_read(DkDb *db, const DkTable *table, GError **error);
void dk_state_free(DkState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkState, dk_state_free)

/* The value, or NULL. A NULL `scope` is "-". */
const char *dk_state_get(const DkState *state, const char *name, const char *scope);

/* Writes nothing where the value is there already. */
bool dk_state_set(DkState *state, const char *name, const char *scope, const char *value,
                  GError **error);

/* Writes the entries from `first` on, which the caller has added. */
bool dk_state_store_from(DkState *state, guint first, GError **error);

/* Forgets the entries with this name and scope. NULL is any, and without a name, so is the scope.
 */
bool dk_state_forget(DkState *state, const char *name, const char *scope, GError **error);

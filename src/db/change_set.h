/* Edits that the database makes from rows that it already has. */
#pragma once

#include "db/db.h"

typedef struct {
    DkWriteKind kind;
    char *rows;       /* just its own, or NULL */
    GString *columns; /* of an insert */
    GString *values;  /* of an insert; or an update's assignments */
} DkAction;

/* Start it zeroed, but for `table`. Its SQL calls the table t, and the rows s. */
struct DkChangeSet {
    const DkTable *table;
    char *replaced;   /* the condition for rows that go first, or NULL; only inserts may follow */
    char *rows;       /* a query, whose column dk_edit is a place in `actions`; or NULL */
    char *join;       /* finds the rows to update or delete */
    DkBuffer actions; /* DkAction */
};

/* Adds an action, and returns its place. */
int dk_change_set_add(DkChangeSet *changes, DkWriteKind kind);

/* Gives the last action its own query, and adds that to `rows`. */
void dk_change_set_select(DkChangeSet *changes, const char *rows);

/* Has the last action give a column a value. */
void dk_change_set_put(DkChangeSet *changes, const DkColumn *column, const char *value);

/* The statements for the rows that meet `where`, which may be NULL. A dialect with a section
 * `merge` has just one. Elsewhere, `replaced` is left to dk_table_delete. */
GPtrArray *dk_change_set_sql(const DkDialect *dialect, const DkChangeSet *changes,
                             const char *where);

void dk_change_set_clear(DkChangeSet *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkChangeSet, dk_change_set_clear)

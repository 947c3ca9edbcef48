/* The table that a step writes, and the binding of a feed's fields to its columns. */
#pragma once

#include "db/ddl.h"
#include "engine/feed.h"
#include "engine/state.h"

typedef enum {
    DK_NEW_COLUMNS_STOP,
    DK_NEW_COLUMNS_ADD,
    DK_NEW_COLUMNS_IGNORE,
} DkNewColumns;

typedef struct {
    DkStep *step;
    DkTable *table;
    DkState *state;
    DkFeed *feed;
    DkIndexes key_fields; /* of the feed */
    DkIndexes key;        /* these three are columns of the table */
    DkIndexes supplied;
    DkIndexes added;
    bool created;
    DkNewColumns new_columns; /* from the options; a step may set another before binding */
} DkTarget;

/* Takes the table's turn, and reads what is known of it. */
DkTarget *dk_target_open(DkStep *step, const char *label, GError **error);
void dk_target_free(DkTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkTarget, dk_target_free)

/* Takes over `source` as the feed, read by `options`. Fields get the types of their columns. */
bool dk_target_set_source(DkTarget *target, const DkOptions *options, DkSource *source,
                          GError **error);

/* Marks the fields that `key` names. */
bool dk_target_set_key(DkTarget *target, const char *const *key, GError **error);

/* For a table that does not exist: infers the fields' types, and adds a column for each to
 * `design`. The key's columns go to `key`. */
bool dk_target_design_fields(DkTarget *target, DkTableDesign *design, DkIndexes *key,
                             GError **error);

/* For where others, such as the step's lookups, may have changed it. */
bool dk_target_reread_state(DkTarget *target, GError **error);

/* Comes before any DDL. Where that would commit the rows that the step has written, it undoes
 * them, and dk_merge then has the step start again. It may replace `state`. */
bool dk_target_prepare_ddl(DkTarget *target, GError **error);

bool dk_target_create(DkTarget *target, const DkTableDesign *design, GError **error);

/* Adds a column that is not the source's. */
bool dk_target_add_column(DkTarget *target, const char *name, const DkType *type, GError **error);

/* Says that the step fills a column, which counts as added if an unfinished attempt added it. */
void dk_target_fill_column(DkTarget *target, int column);

/* Matches the fields to the columns, with the guards on new and missing columns. */
bool dk_target_bind(DkTarget *target, GError **error);

/* All of a table's row as a scan selects it, with the `verbatim` columns, if any, unconverted. */
void dk_table_select_rows(const DkTable *table, const DkIndexes *verbatim, DkSchema *select);

/* The column called `name`, which `option` named; or -1. */
int dk_target_column(const DkTarget *target, const char *name, const char *option, GError **error);

/* Completes a new table, moves sequences past `written`, and remembers what was supplied. */
bool dk_target_finish(DkTarget *target, const DkIndexes *written, GError **error);

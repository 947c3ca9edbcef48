/* Finding, locking and describing tables. */
#pragma once

#include "db/db.h"

/* Describes the table `label`, which is NAME or SCHEMA.NAME and need not exist. */
DkTable *dk_table_describe(DkDb *db, const char *label, GError **error);

/* The same for a table that must exist. */
DkTable *dk_table_require(DkDb *db, const char *label, GError **error);

/* The label of the table `name` in the schema of the table `neighbour`. */
char *dk_label_beside(const char *neighbour, const char *name);

/* Describes a table with all that writing to it needs to know. */
DkTable *dk_table_inspect(DkDb *db, const char *label, GError **error);

/* Waits until no other run has the table, keeps it to the end of the transaction, and then
 * inspects it. */
DkTable *dk_table_lock(DkDb *db, const char *label, GError **error);

/* Takes a locked table again, after DDL whose commit may have let it go. */
bool dk_table_lock_again(DkDb *db, const DkTable *table, GError **error);

/* Reads the catalogue again, after a change. */
bool dk_table_refresh(DkDb *db, DkTable *table, GError **error);

void dk_table_free(DkTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkTable, dk_table_free)

/* Makes `columns` the locator of a table that has no row address and no primary key. */
void dk_table_locate_by(DkTable *table, const DkIndexes *columns);

/* The table's column that `column` is a copy of, with its full type; or else `column` itself. */
const DkColumn *dk_table_own_column(const DkTable *table, const DkColumn *column);

bool dk_table_count(DkDb *db, const DkTable *table, const char *where, int64_t *count,
                    GError **error);

/* Deletes the rows that meet `where`, or all where it is NULL. They may refer to each other. */
bool dk_table_delete(DkDb *db, const DkTable *table, const char *where, GError **error);

/* Whether the table has at least `rows` rows. It reads no more than that. */
bool dk_table_has_rows(DkDb *db, const DkTable *table, int64_t rows, bool *has, GError **error);

/* Whether an index starts with exactly these columns, in any order. */
bool dk_table_is_indexed(DkDb *db, const DkTable *table, const DkIndexes *columns, bool *indexed,
                         GError **error);

/* The highest value that a column holds or its sequence has given out, or 0. */
bool dk_table_highest_number(DkDb *db, const DkTable *table, const DkColumn *column,
                             int64_t *highest, GError **error);

/* Moves the sequences of `columns` past the values that they hold. */
bool dk_table_advance_sequences(DkDb *db, const DkTable *table, const DkIndexes *columns,
                                GError **error);

/* Creating and extending tables. */
#pragma once

#include "db/table.h"

typedef struct {
    DkSchema columns;
    DkIndexes primary_key;
    DkIndexes unique_index;
    DkIndexes plain_index;
    bool is_often_updated;
} DkTableDesign;

void dk_table_design_clear(DkTableDesign *design);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkTableDesign, dk_table_design_clear)

/* Describes the table as it will be, and returns its CREATE TABLE. The rest of its DDL goes to
 * `finishing_sql`. It runs nothing. */
char *dk_table_define(DkDb *db, DkTable *table, const DkTableDesign *design, GError **error);

/* Creates the table and describes it. Indexes that are quicker to build over its rows wait for
 * dk_table_finish. With `pretend`, only the description changes. */
bool dk_table_create(DkDb *db, DkTable *table, const DkTableDesign *design, bool pretend,
                     GError **error);

/* Has a new table supply one value by itself until it is finished, which is quicker than sending it
 * with every row. Where the database can, the column is added to `preset`. */
bool dk_table_preset(DkDb *db, DkTable *table, int column, const DkValue *value, DkIndexes *preset,
                     GError **error);

bool dk_table_finish(DkDb *db, DkTable *table, GError **error);

/* With `pretend`, only the description changes, and the column reads as NULL. */
bool dk_table_add_column(DkDb *db, DkTable *table, const char *name, const DkType *type,
                         bool pretend, GError **error);

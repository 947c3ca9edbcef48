/* Creating and extending tables. */
#pragma once

#include "db/table.h"

typedef struct {
    DkSchema columns;
    DkIndexes primary_key;
    DkIndexes unique_index;
    DkIndexes plain_index;
} DkTableDesign;

void dk_table_design_clear(DkTableDesign *design);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkTableDesign, dk_table_design_clear)

/* Creates the table and describes it. Indexes that are quicker to build over its rows wait for
 * dk_table_finish. With `pretend`, only the description changes. */
bool dk_table_create(DkDb *db, DkTable *table, const DkTableDesign *design, bool pretend,
                     GError **error);

bool dk_table_finish(DkDb *db, DkTable *table, GError **error);

/* With `pretend`, only the description changes, and the column reads as NULL. */
bool dk_table_add_column(DkDb *db, DkTable *table, const char *name, const DkType *type,
                         bool pretend, GError **error);

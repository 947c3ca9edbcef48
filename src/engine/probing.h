/* Asking a table for the rows of a few keys, in place of scanning it. */
#pragma once

#include "db/table.h"

/* Whether the database's own equality finds at least the rows that dimkit's does. That is not so
 * for what SQLite may have stored in another spelling. */
bool dk_probing_finds(const DkDb *db, const DkType *type);

/* Whether probing for so many keys is quicker than a scan. */
bool dk_probing_pays(DkDb *db, const DkTable *table, const DkIndexes *key, int64_t keys, bool *pays,
                     GError **error);

/* A set of locators, since under a lax collation a row can come back for two keys. */
GHashTable *dk_probing_new_set(void);
bool dk_probing_is_new(GHashTable *set, const DkValue *locator, size_t width);

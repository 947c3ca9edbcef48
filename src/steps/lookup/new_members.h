/* --miss infer and --miss insert: rows that a lookup adds to what it looks in. */
#pragma once

#include "steps/lookup/lookup.h"

/* Takes the table's turn, in the step's transaction or else in one of its own. A junk dimension
 * that is missing is created. */
bool dk_new_members_open(DkLookup *lookup, GError **error);

/* Adds a member for each of `count` keys, to the table and to the index. A key that the database
 * refuses stays without rows. */
bool dk_new_members_add(DkLookup *lookup, const DkValue *keys, size_t count, GError **error);

/* Has a lookup that only reads the same table see them too, whatever it has cached. */
void dk_new_members_share(const DkLookup *lookup, DkLookup *reader);

/* Why the database last refused one. */
const char *dk_new_members_refusal(const DkLookup *lookup);

/* Remembers the new members. */
bool dk_new_members_finish(DkLookup *lookup, GError **error);

/* Commits a transaction of its own, once every lookup has finished. */
bool dk_new_members_commit(DkLookup *lookup, GError **error);

void dk_new_members_free(DkLookup *lookup);

/* The rows of a lookup that is too large for an index: packed, by the hash of their key. What
 * passes its memory even so is in a private file. */
#pragma once

#include "steps/lookup/index.h"

typedef struct DkShelf DkShelf;

DkShelf *dk_shelf_new(size_t memory);
void dk_shelf_free(DkShelf *shelf);

/* Moves an index's rows, of which none is sealed, to the shelf. Any thread may call it. */
bool dk_shelf_take(DkShelf *shelf, DkIndex *index, GError **error);

bool dk_shelf_is_empty(const DkShelf *shelf);

/* Sorts the rows taken so far. After it, they can be fetched, and others inserted one by one. */
bool dk_shelf_seal(DkShelf *shelf, GError **error);
bool dk_shelf_insert(DkShelf *shelf, DkFingerprint key, const DkValue *row, size_t width,
                     GError **error);

/* The memory that it holds, once sealed. */
size_t dk_shelf_size(const DkShelf *shelf);
bool dk_shelf_has_file(const DkShelf *shelf);

/* Whether, once sealed, one key has so many rows that fetching it takes much memory. */
bool dk_shelf_has_large_key(const DkShelf *shelf);

/* Adds the keys' rows to an index. Any thread may call it, while none inserts. */
bool dk_shelf_fetch(DkShelf *shelf, const DkFingerprint *keys, size_t count, DkIndex *index,
                    GError **error);

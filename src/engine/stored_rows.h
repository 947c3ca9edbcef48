/* Reads a table's rows back by their locators, in bulk. */
#pragma once

#include "engine/merge.h"

/* Start it zeroed, but for the merge. */
typedef struct {
    DkMerge *merge;
    DkSchema select;
    DkIndexes locator_slots;
    DkBuffer rows; /* DkValue *: those asked for since the last read */
    DkBuffer wanted;
    DkBuffer awaited; /* an open hash table, by locator */
    size_t received;
    DkArena *arena;
} DkStoredRows;

/* Makes a row for each link, with nothing but its locator. A row that was scanned twice comes once.
 */
bool dk_stored_rows_ask(DkStoredRows *stored, const DkLink *links, size_t *count, DkValue ***rows,
                        DkArena *arena, GError **error);

/* Fills in the rows asked for, if the policy reads them. */
bool dk_stored_rows_read(DkStoredRows *stored, DkArena *arena, GError **error);

void dk_stored_rows_clear(DkStoredRows *stored);

/* Makes rows of a directory's entries: the column dn, and one for each attribute. */
#pragma once

#include "format/reading.h"
#include "format/records.h"

typedef struct {
    DkRecords *records;
    const DkReading *reading;
    GHashTable *cells_by_name; /* in lower case; plus one */
    size_t asked_for;          /* how many of the columns were named */
    int64_t count;
    /* Of the entry: */
    DkBuffer cells;
    DkArena arena;
} DkEntries;

/* `attributes` gives the first columns, and may be NULL. */
void dk_entries_start(DkEntries *entries, const char *name, const char *const *attributes,
                      const DkReading *reading);
void dk_entries_clear(DkEntries *entries);

/* Sets an attribute of the entry in hand, and may reorder `values`. */
bool dk_entries_set(DkEntries *entries, const char *attribute, DkValue *values, size_t count,
                    GError **error);
bool dk_entries_end_row(DkEntries *entries, GError **error);

DkSource *dk_entries_finish(DkEntries *entries);

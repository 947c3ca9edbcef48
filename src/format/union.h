/* Copies sources into one, matching their columns by name. */
#pragma once

#include "format/records.h"

/* Start it zeroed, but for the settings. */
typedef struct {
    const char *name;
    size_t memory;
    bool allows_new_columns;
    bool allows_missing_columns;
    bool composes;           /* text, to Unicode's normal form C */
    const char *file_column; /* to add, with the name of each row's file; or NULL */
    DkRecords *records;
    DkSource *only; /* a first source, which needs no copy while it is alone */
    char *first_name;
} DkUnion;

/* Takes over `source`, which may be NULL after an error. */
bool dk_union_add(DkUnion *whole, DkSource *source, GError **error);

/* NULL where no source was added. */
DkSource *dk_union_finish(DkUnion *whole);

void dk_union_clear(DkUnion *whole);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkUnion, dk_union_clear)

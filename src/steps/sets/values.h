/* row/convert.h in SQL, between the types for which a database gives the same result. */
#pragma once

#include "engine/feed.h"
#include "steps/sets/sets.h"

typedef struct {
    const char *value;  /* NULL in SQL where it does not fit */
    const char *misfit; /* the condition for that, or NULL where all values fit */
} DkSetValue;

/* False where that conversion is the row engine's alone. */
bool dk_sets_convert(DkSets *sets, const char *value, const DkType *from, const DkType *to,
                     DkSetValue *converted);

/* The same from a field's cell to its destination, with an error that names it. */
bool dk_sets_convert_field(DkSets *sets, const DkField *field, DkSetValue *converted,
                           GError **error);

/* A value in a type that a work table can hold. */
const char *dk_sets_storable(DkSets *sets, const DkType *type, const char *value);

/* A value in the form whose equality and order are dimkit's, whatever its collation. */
const char *dk_sets_comparable(DkSets *sets, const DkType *type, const char *value);

/* The same for equality alone, which leaves most keys as their indexes have them. */
const char *dk_sets_matchable(DkSets *sets, const DkType *type, const char *value);

/* The condition that two matchable values are one key. */
const char *dk_sets_same_key(DkSets *sets, const DkType *type, const char *one, const char *other,
                             bool nulls_match);

/* The condition that two values of a type differ. NULL equals only NULL. */
const char *dk_sets_differs(DkSets *sets, const DkType *type, const char *one, const char *other);

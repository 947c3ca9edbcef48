/* Holds row locators, of any shape, behind one integer each. */
#pragma once

#include "base/spool.h"
#include "row/value.h"

/* Start it zeroed, but for `width` and the spool's limit. */
typedef struct {
    size_t width;
    DkSpool spool;
    DkBuffer scratch;
} DkLocators;

/* Equal locators do not always get equal handles. */
bool dk_locators_keep(DkLocators *locators, const DkValue *values, int64_t *handle, GError **error);
bool dk_locators_get(DkLocators *locators, int64_t handle, DkValue *values, DkArena *arena,
                     GError **error);
void dk_locators_clear(DkLocators *locators);

/* A source that holds the rows put into it, spilling to disk. It makes a query readable again. */
#pragma once

#include "row/source.h"

/* The caller fills in the source's schema before adding rows. */
DkSource *dk_store_new(const char *name, size_t memory_limit);

bool dk_store_add(DkSource *store, const DkValue *row, const DkRowOrigin *origin, GError **error);

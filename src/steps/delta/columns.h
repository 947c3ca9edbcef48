/* Lines up the columns of a delta's two sides. */
#pragma once

#include "engine/feed.h"

/* Both sides' typed rows are laid out like the new side's columns. */
typedef struct {
    DkSchema schema;
    DkIndexes key;
    DkIndexes compared;
} DkDeltaColumns;

/* Chooses the type that each column is compared in, and binds both feeds. */
bool dk_delta_columns_bind(DkFeed *old, DkFeed *new, DkDeltaColumns *columns, GError **error);

/* The columns of the result: change_type, the new side's, and those of --old-values. */
bool dk_delta_columns_lay_out(const DkDeltaColumns *columns, const DkOptions *options,
                              DkSchema *output, GError **error);

void dk_delta_columns_clear(DkDeltaColumns *columns);

/* Rows as aligned columns, for people. */
#pragma once

#include "row/schema.h"

typedef struct DkGrid DkGrid;

/* Writes to standard output. */
DkGrid *dk_grid_new(const DkSchema *schema, GError **error);

/* The first rows set the widths; later ones are written as they come. */
bool dk_grid_row(DkGrid *grid, const DkValue *row, GError **error);

bool dk_grid_finish(DkGrid *grid, GError **error);
void dk_grid_free(DkGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkGrid, dk_grid_free)

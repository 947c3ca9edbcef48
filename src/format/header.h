/* Column names from a header row. */
#pragma once

#include "row/schema.h"

/* Adds a text column for each name. An empty name becomes column_N, and a repeated one gets a
 * number. */
void dk_header_add_columns(DkSchema *schema, const DkValue *names, size_t count);

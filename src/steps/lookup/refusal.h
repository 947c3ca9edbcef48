/* Why a lookup rejects a row. */
#pragma once

#include "steps/lookup/lookup.h"

/* Marks the row as refused, with a message of the lookup's name, `verdict` and the values that it
 * looked for. */
void dk_lookup_refuse(const DkLookup *lookup, DkBatch *rows, size_t row, const char *code,
                      const char *verdict);

/* Which of a key's rows meets a lookup's conditions. */
#pragma once

#include "steps/lookup/index.h"

/* Sorts a complete group of several rows, so that a match need not try them all. */
void dk_index_arrange(DkIndex *index, const DkGroup *group);

/* The row that meets the conditions, with `values` for them; or NULL. Where several do and nothing
 * orders them, `ambiguous` is set. */
const DkValue *dk_index_match(const DkIndex *index, const DkGroup *group, const DkValue *values,
                              bool *ambiguous);

/* The rows of a to-date table: each day, paired with every day of its period up to itself. */
#pragma once

#include "row/source.h"

/* `rows` are the calendar's in day order, with the day first and its period at `period`. They
 * must outlast the source, whose two columns the caller adds. */
DkSource *dk_pairs_source(const char *name, DkValue *const *rows, size_t count, size_t period,
                          int64_t *pair_count);

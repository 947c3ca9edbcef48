/* The difference between two feeds, as rows: the deleted ones in the old side's order, and then the
 * others in the new side's. */
#pragma once

#include "engine/feed.h"
#include "format/csv_writer.h"

/* Writes to `csv` if it is open, and to a new source in `*rows` if that is given. */
bool dk_difference_write(DkFeed *old, DkFeed *new, DkCsvWriter *csv, DkSource **rows,
                         GError **error);

/* A rejected row as it was read, in JSON. docs/errors.md has the format, which is stored. */
#pragma once

#include "engine/feed.h"

char *dk_row_data(const DkFeed *feed, const DkValue *cells, const DkRowOrigin *origin);

/* The same columns, each with what its values have settled: "point", "comma", "day-first",
 * "month-first" or nothing; in a list with its type, where an expression read it by an inferred
 * one. A few rejected rows could not settle that again. */
char *dk_row_data_spellings(const DkFeed *feed);

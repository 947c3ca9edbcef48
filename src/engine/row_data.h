/* A rejected row as it was read, in JSON. docs/errors.md has the format, which is stored. */
#pragma once

#include "engine/feed.h"

char *dk_row_data(const DkFeed *feed, const DkValue *cells, const DkRowOrigin *origin);

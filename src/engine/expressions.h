/* --derive and --filter. */
#pragma once

#include "engine/feed.h"

/* Adds the derived fields, and leaves out the rows that fail the filter. Without those options it
 * does nothing. */
bool dk_expressions_apply(DkFeed *feed, GError **error);

bool dk_check_filter(const char *text, GError **error);
bool dk_check_derivation(const char *text, GError **error);

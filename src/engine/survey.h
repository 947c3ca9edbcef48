/* Settles a feed's types and spellings from all of its values. */
#pragma once

#include "engine/feed.h"

/* Infers the type of each field that has neither a type nor a destination, and finds how dates and
 * numbers are written. It reads the source only where there is a question, and only once. */
bool dk_survey(DkFeed *feed, int threads, GError **error);

bool dk_check_date_format(const char *text, GError **error);
bool dk_check_decimal_mark(const char *text, GError **error);

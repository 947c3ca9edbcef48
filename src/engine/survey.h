/* Settles a feed's types and spellings from all of its values. */
#pragma once

#include "engine/feed.h"
#include "engine/pass.h"

/* Infers the type of each field in use that has neither a type nor a destination, and finds how
 * dates and numbers are written. It reads the source only where there is a question, and only once.
 */
bool dk_survey(DkFeed *feed, int threads, GError **error);

/* Runs a pass whose work converts the feed's rows and reports DkFault. Most files need no survey,
 * so it is made only when a bad row or a value in some other spelling turns up. The pass then goes
 * on from that batch. */
bool dk_survey_pass(DkFeed *feed, DkPass pass, GError **error);

bool dk_check_date_format(const char *text, GError **error);
bool dk_check_decimal_mark(const char *text, GError **error);

/* Values of types that only the database understands: JSON, times, intervals, arrays, enums. */
#pragma once

#include "engine/feed.h"

/* Has the target spell such values as it would store them, so that 10:00 equals 10:00:00 and a
 * keyed step changes nothing when it is run twice. It costs nothing where there are none. */
bool dk_native_values_settle(DkFeed *feed, GError **error);

/* The type to cast such a value to, so that it is rounded as its column would. It has no limit of
 * length, since a cast would cut the value where storing it is refused. */
const char *dk_native_values_cast(const DkType *type);

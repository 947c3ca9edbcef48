/* Time zones. GTimeZone is not used elsewhere, as on Windows it knows no IANA names. */
#pragma once

#include "base/error.h"

#ifdef G_OS_WIN32
typedef struct DkZone DkZone;
#else
typedef GTimeZone DkZone;
#endif

/* A time zone by its IANA name, or an offset such as +05:30. NULL where there is none such. */
DkZone *dk_zone_new(const char *name);
void dk_zone_free(DkZone *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkZone, dk_zone_free)

/* How many seconds the zone is ahead of UTC at a Unix time. */
int dk_zone_offset(DkZone *zone, int64_t seconds);

/* The holidays, weekends and working weekends of each country, subdivision and market. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    int64_t first; /* the days that the data covers */
    int64_t last;
    GHashTable *names;        /* of the holidays, by day */
    DkBuffer weekend_changes; /* int64_t, in order: from each, its weekday joins or leaves a
                                 weekend that starts as Saturday and Sunday */
    DkBuffer working_days;    /* int64_t: weekend days that are worked */
} DkRegion;

/* Whether an item of --holidays is written like a code, and not like a file. */
bool dk_region_is_code(const char *text);

/* `region` starts zeroed. Names are in its own language where that is `language`, or else English.
 */
bool dk_region_read(DkRegion *region, const char *code, const char *language, GError **error);
void dk_region_clear(DkRegion *region);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkRegion, dk_region_clear)

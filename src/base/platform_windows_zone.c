/* Windows has names and rules of its own for time zones. IANA's come from ICU's copy. */
#include "base/platform_zone.h"

#ifdef G_OS_WIN32

#include <string.h>
#include <unicode/ucal.h>

/* 3000-01-01. As in GLib, no clock changes after it. */
#define LAST_CHANGE INT64_C(32503680000)
#define YEAR_1 INT64_C(-62135596800)

typedef struct {
    int64_t start;
    int offset;
} Period;

struct DkZone {
    GArray *periods;
};

/* ICU adds Java's abbreviations, where BST is Bangladesh and AST is Alaska. */
static bool is_java_abbreviation(const char *name)
{
    static const char *const of_iana[] = {"CET", "EET", "EST", "GMT", "HST", "MET", "MST",
                                          "PRC", "ROC", "ROK", "UCT", "UTC", "WET", NULL};
    return strlen(name) == 3 && !g_strv_contains(of_iana, name);
}

static bool add_named(GArray *periods, const char *name)
{
    g_autofree UChar *id = g_utf8_to_utf16(name, -1, NULL, NULL, NULL);
    if (!id || is_java_abbreviation(name))
        return false;
    UErrorCode status = U_ZERO_ERROR;
    UChar canonical[128];
    UBool is_known = false;
    ucal_getCanonicalTimeZoneID(id, -1, canonical, G_N_ELEMENTS(canonical), &is_known, &status);
    UCalendar *calendar = is_known ? ucal_open(id, -1, "", UCAL_GREGORIAN, &status) : NULL;
    if (!calendar)
        return false;
    UDate start = YEAR_1 * 1000.0;
    do {
        ucal_setMillis(calendar, start, &status);
        int offset = ucal_get(calendar, UCAL_ZONE_OFFSET, &status) +
                     ucal_get(calendar, UCAL_DST_OFFSET, &status);
        Period period = {(int64_t)start / 1000, offset / 1000};
        g_array_append_val(periods, period);
    } while (ucal_getTimeZoneTransitionDate(calendar, UCAL_TZ_TRANSITION_NEXT, &start, &status) &&
             start < LAST_CHANGE * 1000.0);
    ucal_close(calendar);
    return U_SUCCESS(status);
}

static bool add_fixed(GArray *periods, const char *offset)
{
    g_autoptr(GTimeZone) fixed = g_time_zone_new_identifier(offset);
    if (!fixed)
        return false;
    Period period = {YEAR_1, g_time_zone_get_offset(fixed, 0)};
    g_array_append_val(periods, period);
    return true;
}

DkZone *dk_zone_new(const char *name)
{
    g_autoptr(DkZone) zone = g_new(DkZone, 1);
    zone->periods = g_array_new(FALSE, FALSE, sizeof(Period));
    bool is_fixed = *name == '+' || *name == '-' || g_str_equal(name, "Z");
    return (is_fixed ? add_fixed : add_named)(zone->periods, name) ? g_steal_pointer(&zone) : NULL;
}

void dk_zone_free(DkZone *zone)
{
    g_array_unref(zone->periods);
    g_free(zone);
}

int dk_zone_offset(DkZone *zone, int64_t seconds)
{
    const Period *periods = &g_array_index(zone->periods, Period, 0);
    size_t low = 0;
    for (size_t high = zone->periods->len; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (periods[middle].start <= seconds)
            low = middle;
        else
            high = middle;
    }
    return periods[low].offset;
}

#endif

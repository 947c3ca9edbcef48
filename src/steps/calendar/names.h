/* The names of days and months in a locale, from ICU, and always of the Gregorian calendar. */
#pragma once

#include "row/value.h"

#include <unicode/udat.h>

typedef struct {
    char language[16];
    DkValue days[2][7]; /* in full and short; Monday first */
    DkValue months[2][12];
    UDateFormat *day_format;
    UDateFormat *month_format;
    DkArena arena;
} DkDateNames;

bool dk_check_locale(const char *text, GError **error);

/* `names` starts zeroed. */
bool dk_date_names_open(DkDateNames *names, const char *locale, GError **error);
void dk_date_names_clear(DkDateNames *names);

/* The day in one of those formats, such as Mar 31, 2026 or Mar 2026. */
DkValue dk_date_label(const UDateFormat *format, int64_t day, DkArena *arena);

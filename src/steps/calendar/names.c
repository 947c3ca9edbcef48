#include "steps/calendar/names.h"

#include "row/calendar.h"

#include <unicode/udatpg.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

enum {
    LONGEST_TEXT = 128
};

static const UChar utc[] = {'U', 'T', 'C', 0};

/* Takes de, de-CH and de_CH.UTF-8 alike. */
static void identify(const char *text, char id[ULOC_FULLNAME_CAPACITY], UErrorCode *status)
{
    uloc_canonicalize(text, id, ULOC_FULLNAME_CAPACITY - 1, status);
    uloc_setKeywordValue("calendar", "gregorian", id, ULOC_FULLNAME_CAPACITY - 1, status);
}

bool dk_check_locale(const char *text, GError **error)
{
    char id[ULOC_FULLNAME_CAPACITY] = "";
    UErrorCode status = U_ZERO_ERROR;
    identify(text, id, &status);
    ures_close(ures_open(NULL, id, &status));
    return (U_SUCCESS(status) && status != U_USING_DEFAULT_WARNING && g_ascii_isalpha(*id)) ||
           dk_usage(error, "\"%s\" is not a locale that ICU knows, such as de, pt-BR or zh-Hant",
                    text);
}

static DkValue keep(const UChar *text, int32_t length, DkArena *arena, UErrorCode *status)
{
    char bytes[LONGEST_TEXT * 3];
    int32_t size = 0;
    u_strToUTF8(bytes, sizeof bytes, &size, text, length, status);
    return U_FAILURE(*status)
               ? dk_null()
               : dk_bytes(DK_TEXT, dk_arena_copy(arena, bytes, (size_t)size), (size_t)size);
}

static DkValue symbol(DkDateNames *names, UDateFormatSymbolType type, int index, UErrorCode *status)
{
    UChar text[LONGEST_TEXT];
    int32_t length = udat_getSymbols(names->day_format, type, index, text, LONGEST_TEXT, status);
    return keep(text, length, &names->arena, status);
}

static UDateFormat *open_format(const char *id, UDateTimePatternGenerator *patterns,
                                const char *skeleton, UErrorCode *status)
{
    UChar fields[LONGEST_TEXT];
    UChar pattern[LONGEST_TEXT];
    int32_t length = udatpg_getBestPattern(patterns, u_uastrcpy(fields, skeleton), -1, pattern,
                                           LONGEST_TEXT, status);
    UDateFormat *format =
        udat_open(UDAT_PATTERN, UDAT_PATTERN, id, utc, -1, pattern, length, status);
    /* ICU's own Gregorian calendar is Julian before 1582. */
    UCalendar *calendar = ucal_open(utc, -1, id, UCAL_GREGORIAN, status);
    ucal_setGregorianChange(calendar, DK_FIRST_DAY * 2 * (double)U_MILLIS_PER_DAY, status);
    if (U_SUCCESS(*status))
        udat_setCalendar(format, calendar);
    ucal_close(calendar);
    return format;
}

bool dk_date_names_open(DkDateNames *names, const char *locale, GError **error)
{
    char id[ULOC_FULLNAME_CAPACITY] = "";
    UErrorCode status = U_ZERO_ERROR;
    identify(locale, id, &status);
    uloc_getLanguage(id, names->language, sizeof names->language - 1, &status);
    UDateTimePatternGenerator *patterns = udatpg_open(id, &status);
    names->day_format = open_format(id, patterns, "yMMMd", &status);
    names->month_format = open_format(id, patterns, "yMMM", &status);
    udatpg_close(patterns);
    for (int i = 0; i < 7; i++) {
        int index = UCAL_SUNDAY + (i + 1) % 7;
        names->days[0][i] = symbol(names, UDAT_STANDALONE_WEEKDAYS, index, &status);
        names->days[1][i] = symbol(names, UDAT_STANDALONE_SHORT_WEEKDAYS, index, &status);
    }
    for (int i = 0; i < 12; i++) {
        names->months[0][i] = symbol(names, UDAT_STANDALONE_MONTHS, i, &status);
        names->months[1][i] = symbol(names, UDAT_STANDALONE_SHORT_MONTHS, i, &status);
    }
    return U_SUCCESS(status) ||
           dk_fail(error, "ICU has no names for the locale %s: %s", locale, u_errorName(status));
}

void dk_date_names_clear(DkDateNames *names)
{
    g_clear_pointer(&names->day_format, udat_close);
    g_clear_pointer(&names->month_format, udat_close);
    dk_arena_clear(&names->arena);
}

DkValue dk_date_label(const UDateFormat *format, int64_t day, DkArena *arena)
{
    UChar text[LONGEST_TEXT];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length =
        udat_format(format, (double)day * U_MILLIS_PER_DAY, text, LONGEST_TEXT, NULL, &status);
    return keep(text, length, arena, &status);
}

/* Tells users why a value does not fit. */
#include "row/convert.h"

#include <inttypes.h>

char *dk_misfit_message(DkMisfit misfit, const DkType *type, const DkValue *value)
{
    static const char *const reasons[] = {
        [DK_NOT_A_NUMBER] = "is not a number; if it means no value, name it with --null",
        [DK_LOOKS_LIKE_A_CODE] = "may be a code that an integer column would alter; if it is a "
                                 "number, declare the column with --types COLUMN=integer",
        [DK_HAS_UNIT] = "has a currency or percent sign; --types COLUMN=decimal drops the "
                        "currency, and reads 5% as 0.05",
        [DK_HAS_FRACTION] = "has a fraction, and the column holds integers",
        [DK_OUT_OF_RANGE] = "is out of the column's range",
        [DK_NOT_EXACT] = "would be altered by this SQLite column; one declared DECIMAL BLOB or "
                         "TEXT keeps it exactly",
        [DK_NOT_A_BOOLEAN] = "is not true or false",
        [DK_NOT_A_DATE] = "is not a date; if it is one, give its form with --date-format",
        [DK_SHORT_YEAR] = "has a two-digit year; give its form with --date-format, using %y",
        [DK_HAS_TIME] = "has a time of day, and the column holds dates",
        [DK_SKIPPED_TIME] = "is a time that the clocks of its time zone skipped",
        [DK_NOT_A_UUID] = "is not a UUID",
        [DK_NOT_A_WORD] = "is not a change flag; --flags names other words than I, U and D",
    };
    g_autofree char *quoted = dk_value_quote(value);
    if (misfit == DK_NOT_A_DATE &&
        g_regex_match_simple("^\"\\d{4}-\\d\\d-\\d\\d( [\\d:]{8})?\"$", quoted, 0, 0))
        return g_strdup_printf("%s is not on the calendar", quoted);
    if (misfit == DK_NOT_EXACT && type->precision && !type->has_scale) {
        return g_strdup_printf("%s does not fit decimal(%d,%d) exactly; round it, or declare the "
                               "column with the digits that it needs",
                               quoted, type->precision, type->scale);
    }
    if (misfit == DK_TOO_LONG) {
        return g_strdup_printf("%s is longer than the column's %" PRId64 " %s", quoted,
                               type->length, type->kind == DK_BINARY ? "bytes" : "characters");
    }
    return g_strdup_printf("%s %s", quoted, reasons[misfit]);
}

bool dk_convert_option(const DkConverter *converter, const char *option, const char *text,
                       DkValue *value, DkArena *arena, GError **error)
{
    *value = dk_bytes(DK_TEXT, dk_arena_copy(arena, text, strlen(text)), strlen(text));
    DkMisfit misfit = dk_convert(converter, value, arena);
    if (!misfit)
        return true;
    g_autofree char *message = dk_misfit_message(misfit, &converter->type, value);
    message[strcspn(message, ";")] = '\0'; /* the remedies are for sources */
    return dk_fail(error, "--%s: %s", option, message);
}

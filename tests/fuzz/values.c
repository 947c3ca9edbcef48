/* Spellings of numbers and dates. An input is a value, and perhaps a line with a date pattern. */
#include "fuzz.h"

#include "format/xlsx/cells.h"
#include "row/convert.h"

/* What is written for a value reads back as that value. */
static void check_conversion(const DkConverter *converter, DkValue value, DkArena *arena)
{
    if (dk_convert(converter, &value, arena) != DK_FITS || value.kind == DK_NULL)
        return;
    g_autofree char *written = dk_value_to_string(&value);
    DkValue again = dk_string(written);
    DkMisfit misfit =
        dk_convert(&(DkConverter){.type = converter->type, .declared = true}, &again, arena);
    g_assert(misfit == DK_FITS && dk_value_equal(&value, &again));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const DkKind kinds[] = {DK_INTEGER, DK_DECIMAL,   DK_FLOAT,
                                   DK_DATE,    DK_TIMESTAMP, DK_UUID};
    g_autofree char *input = g_strndup(size ? (const char *)bytes : "", size);
    if (!g_utf8_validate(input, -1, NULL))
        return 0;
    g_auto(DkArena) arena = {0};
    size_t length = strcspn(input, "\n");
    const char *patterns[] = {input + length + (input[length] != '\0'), NULL};
    g_autofree char *exact = g_memdup2(input, MAX(length, 1)); /* so that a read past it shows */
    DkValue text = dk_bytes(DK_TEXT, exact, length);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(kinds); i++) {
        DkSpelling spelling = {.decimal_comma = i % 2,
                               .day_order = i % 2 ? DK_ORDER_DAY_FIRST : DK_ORDER_MONTH_FIRST,
                               .patterns = dk_pattern_check(*patterns, NULL) ? patterns : NULL};
        check_conversion(
            &(DkConverter){.type.kind = kinds[i / 2], .spelling = spelling, .declared = true}, text,
            &arena);
    }
    if (length > 0)
        dk_xlsx_number(text, dk_cell_format_read(*patterns), size % 2, &arena);
    dk_xlsx_unescape(exact, length);
    return 0;
}

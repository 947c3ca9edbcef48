#include "row/convert.h"
#include "../unit.h"

/* A value that does not fit is expected back as it was. */
static void expect(DkType type, const char *text, DkMisfit misfit, const char *stored)
{
    g_auto(DkArena) arena = {0};
    DkValue value = dk_string(text);
    ck_assert_int_eq(dk_convert(&(DkConverter){.type = type}, &value, &arena), misfit);
    g_autofree char *got = dk_value_to_string(&value);
    ck_assert_str_eq(got, misfit == DK_FITS ? stored : text);
}

START_TEST(nothing_is_cut_to_fit)
{
    DkType tiny = {.kind = DK_INTEGER, .minimum = -128, .maximum = 127};
    expect(tiny, "128", DK_OUT_OF_RANGE, NULL);
    expect(tiny, "1.5", DK_HAS_FRACTION, NULL);
    expect(tiny, "007", DK_LOOKS_LIKE_A_CODE, NULL);
    expect((DkType){.kind = DK_TEXT, .length = 3}, "abcd", DK_TOO_LONG, NULL);
    expect((DkType){.kind = DK_DATE}, "2026-01-01 10:00", DK_HAS_TIME, NULL);
}
END_TEST

START_TEST(values_become_what_the_column_stores)
{
    DkType price = {.kind = DK_DECIMAL, .precision = 4, .has_scale = true, .scale = 2};
    expect(price, "0.125", DK_FITS, "0.13");
    expect(price, "99.9951", DK_OUT_OF_RANGE, NULL);
    expect((DkType){.kind = DK_TEXT, .length = 3}, "äöü", DK_FITS, "äöü");
    expect((DkType){.kind = DK_TIMESTAMP, .has_scale = true}, "2026-12-31 23:59:59.6", DK_FITS,
           "2027-01-01 00:00:00");
}
END_TEST

UNIT_GROUP("convert", nothing_is_cut_to_fit, values_become_what_the_column_stores)

#include "row/number.h"
#include "../unit.h"

#include <string.h>

static int compare(const char *one, const char *other)
{
    return dk_decimal_compare(one, strlen(one), other, strlen(other));
}

START_TEST(decimals_order_by_value)
{
    const char *rising[] = {"-100", "-9.5", "-0.01", "0", "0.000000000000000000001", "9.5", "100"};
    for (size_t i = 0; i < G_N_ELEMENTS(rising); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(rising); j++)
            ck_assert_int_eq(compare(rising[i], rising[j]) < 0, i < j);
    }
    ck_assert_int_eq(compare("1.50", "1.5"), 0);
}
END_TEST

START_TEST(rounding_is_half_away_from_zero)
{
    const struct {
        const char *text;
        int scale;
        const char *rounded;
    } samples[] = {{"0.125", 2, "0.13"}, {"-0.125", 2, "-0.13"}, {"99.995", 2, "100"},
                   {"-0.004", 2, "0"},   {"1250", -2, "1300"},   {"49", -2, "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        char out[DK_NUMBER_SIZE];
        size_t length =
            dk_decimal_round(samples[i].text, strlen(samples[i].text), samples[i].scale, out);
        out[dk_decimal_trimmed_length(out, length)] = '\0';
        ck_assert_str_eq(out, samples[i].rounded);
    }
}
END_TEST

START_TEST(integers_end_at_64_bits)
{
    int64_t integer = 0;
    ck_assert(dk_decimal_to_integer("-9223372036854775808", 20, &integer));
    ck_assert_int_eq(integer, INT64_MIN);
    ck_assert(!dk_decimal_to_integer("9223372036854775808", 19, &integer));
}
END_TEST

START_TEST(formatted_floats_read_back)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        double real = g_rand_double_range(dice, -1e9, 1e9) / g_rand_int_range(dice, 1, G_MAXINT);
        char out[DK_NUMBER_SIZE + 1];
        out[dk_float_format(real, out)] = '\0';
        ck_assert_msg(g_ascii_strtod(out, NULL) == real, "%s", out);
    }
}
END_TEST

UNIT_GROUP("number", decimals_order_by_value, rounding_is_half_away_from_zero,
           integers_end_at_64_bits, formatted_floats_read_back)

#include "base/text.h"
#include "../unit.h"

START_TEST(valid_length_equals_glibs)
{
    const char *good[] = {"a",      "plain text ", "\u00E9", "\u0416",    "\u0E01",
                          "\u4E2D", "\uD55C",      "\uFF11", "\U0001F600"};
    const char *bad[] = {
        "\x80", "\xC1\x80", "\xC3", "\xE0\x80\x80", "\xE4\xB8", "\xED\xA0\x80", "\xF4\x90\x80\x80",
        "\xFF", ""};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        int kinds = g_rand_int_range(dice, 1, G_N_ELEMENTS(good) + 1);
        for (int left = g_rand_int_range(dice, 0, 300); left > 0; left--) {
            const char *piece = g_rand_int(dice) % 200 ? good[g_rand_int_range(dice, 0, kinds)]
                                                       : bad[g_rand_int(dice) % G_N_ELEMENTS(bad)];
            g_string_append_len(text, piece, (gssize)MAX(strlen(piece), 1));
        }
        const char *end;
        g_utf8_validate_len(text->str, text->len, &end);
        ck_assert_uint_eq(dk_text_valid_length(text->str, text->len), (size_t)(end - text->str));
    }
}
END_TEST

UNIT_GROUP("text", valid_length_equals_glibs)

#include "row/fingerprint.h"
#include "../unit.h"

enum {
    WIDTH = 60,
    LONGEST = 100
};

/* Whatever lies after a value must not count, and any change inside a wide row must. */
START_TEST(digests_depend_on_the_values_alone)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_auto(DkIndexes) columns = {0};
    for (int i = 0; i < WIDTH; i++)
        dk_indexes_add(&columns, i);
    for (int round = 0; round < 2000; round++) {
        char texts[2][WIDTH][LONGEST];
        DkValue rows[2][WIDTH];
        memset(texts[0], 'x', sizeof *texts);
        memset(texts[1], 'y', sizeof *texts);
        for (size_t i = 0; i < WIDTH; i++) {
            size_t length = (size_t)g_rand_int_range(dice, 1, LONGEST);
            for (size_t copy = 0; copy < 2; copy++)
                rows[copy][i] = dk_bytes(DK_TEXT, memset(texts[copy][i], 'a', length), length);
        }
        uint64_t digest = dk_digest(rows[0], &columns, 7);
        ck_assert_uint_eq(dk_digest(rows[1], &columns, 7), digest);
        size_t changed = g_rand_int(dice) % (WIDTH - 1);
        if (round % 2) {
            texts[1][changed][g_rand_int(dice) % rows[1][changed].length] = 'b';
        } else {
            rows[1][changed].length--;
            texts[1][changed + 1][rows[1][changed + 1].length++] = 'a';
        }
        ck_assert_uint_ne(dk_digest(rows[1], &columns, 7), digest);
        ck_assert(!dk_fingerprint_equal(dk_fingerprint(rows[0], &columns, 7),
                                        dk_fingerprint(rows[1], &columns, 7)));
    }
}
END_TEST

UNIT_GROUP("fingerprint", digests_depend_on_the_values_alone)

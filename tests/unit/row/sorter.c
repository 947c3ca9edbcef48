#include "row/sorter.h"
#include "../unit.h"

enum {
    ROWS = 5000
};

typedef struct {
    int64_t key;
    int64_t number;
    int64_t count;
    int64_t sum;
} Seen;

static bool check_row(void *context, const DkValue *row, GError **error G_GNUC_UNUSED)
{
    Seen *seen = context;
    g_autofree char *text = g_strnfill((size_t)row[1].integer % 90, 'x');
    if (row[0].integer < seen->key ||
        (row[0].integer == seen->key && row[1].integer <= seen->number) ||
        !dk_value_is(&row[2], text))
        ck_abort_msg("the row added as %d is misplaced or damaged", (int)row[1].integer);
    *seen = (Seen){row[0].integer, row[1].integer, seen->count + 1, seen->sum + row[1].integer};
    return true;
}

/* From a run for each row, all on disk, to one run in memory. */
START_TEST(order_is_stable_in_any_memory)
{
    for (size_t memory = 1; memory < 1 << 25; memory *= 16) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(1);
        g_autoptr(DkSorter) sorter = dk_sorter_new(3, 1, memory);
        bool done = dk_sorter_read(sorter, NULL, NULL, NULL);
        for (int i = 0; i < ROWS; i++) {
            g_autofree char *text = g_strnfill((size_t)i % 90, 'x');
            DkValue row[] = {dk_integer(g_rand_int_range(dice, 0, 300)), dk_integer(i),
                             dk_string(text)};
            done &= dk_sorter_add(sorter, row, NULL);
        }
        for (int round = 0; round < 2; round++) {
            Seen seen = {.key = -1};
            ck_assert(done && dk_sorter_read(sorter, check_row, &seen, NULL));
            ck_assert_int_eq(seen.count, ROWS);
            ck_assert_int_eq(seen.sum, ROWS * (ROWS - 1) / 2);
        }
    }
}
END_TEST

UNIT_GROUP("sorter", order_is_stable_in_any_memory)

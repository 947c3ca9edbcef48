#include "base/spool.h"
#include "../unit.h"

START_TEST(any_range_reads_back_from_memory_and_disk)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_auto(DkBuffer) written = {0};
    DkSpool spool = {.memory_limit = 10000};
    char piece[9000];
    for (int round = 0; round < 300; round++) {
        size_t size = (size_t)g_rand_int_range(dice, 1, sizeof piece);
        for (size_t i = 0; i < size; i++)
            piece[i] = (char)g_rand_int(dice);
        dk_buffer_append(&written, piece, size);
        ck_assert(dk_spool_append(&spool, piece, size, NULL));
        int offset = g_rand_int_range(dice, 0, (int)(written.length - size) + 1);
        ck_assert(dk_spool_read(&spool, offset, piece, size, NULL));
        ck_assert_mem_eq(piece, written.data + offset, size);
    }
    ck_assert_ptr_nonnull(spool.file);
    dk_spool_clear(&spool);
}
END_TEST

UNIT_GROUP("spool", any_range_reads_back_from_memory_and_disk)

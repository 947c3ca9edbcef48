#include "steps/lookup/shelf.h"
#include "../../unit.h"

enum {
    ROW_COUNT = 50000
};

static bool has_large_key(size_t memory, int64_t rows_of_one_key)
{
    DkShelf *shelf = dk_shelf_new(memory);
    DkIndex index = {.width = 1};
    DkIndexes first_column = {(int[]){0}, 1};
    for (int64_t i = 0; i < ROW_COUNT; i++) {
        DkValue key = dk_integer(i < rows_of_one_key ? 0 : i);
        dk_index_add(&index, dk_fingerprint(&key, &first_column, 1), &key);
    }
    ck_assert(dk_shelf_take(shelf, &index, NULL));
    ck_assert(dk_shelf_seal(shelf, NULL));
    bool has = dk_shelf_has_large_key(shelf);
    dk_index_empty(&index);
    dk_shelf_free(shelf);
    return has;
}

START_TEST(a_key_with_many_rows_is_told_from_a_crowded_page)
{
    for (size_t memory = 1024; memory <= (size_t)16 * 1024 * 1024; memory *= 128) {
        ck_assert(!has_large_key(memory, 10));
        ck_assert(has_large_key(memory, ROW_COUNT / 10));
        ck_assert(has_large_key(memory, ROW_COUNT));
    }
}
END_TEST

UNIT_GROUP("shelf", a_key_with_many_rows_is_told_from_a_crowded_page)

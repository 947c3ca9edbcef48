#include "steps/scd/history.h"
#include "../../unit.h"

enum {
    VALUE,
    COMPANION,
    FROM,
    TO,
    WIDTH
};

/* `days` has a digit for each day from 1: the member's value, or '-' where it is gone.
 * `expected` has each version as [VALUE COMPANION FROM TO], with 0 for NULL. */
static void expect(DkRole role, const char *days, const char *expected)
{
    g_auto(DkArena) arena = {0};
    DkAttribute attribute = {.column = VALUE, .role = role, .companion = COMPANION};
    DkHistoryRules rules = {.width = WIDTH,
                            .attributes = &attribute,
                            .attribute_count = 1,
                            .surrogate = -1,
                            .valid_from = FROM,
                            .valid_to = TO,
                            .version = -1,
                            .current = -1,
                            .deleted = -1};
    DkVersion versions[10] = {0};
    size_t count = 0;
    for (int day = 0; days[day]; day++) {
        DkValue row[WIDTH] = {[VALUE] = dk_integer(days[day] - '0')};
        DkValue *incoming = days[day] == '-' ? NULL : dk_row_copy(row, WIDTH, &arena);
        dk_history_apply(&rules, versions, &count, incoming, dk_whole(DK_DATE, day + 1), &arena);
    }
    g_autoptr(GString) got = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const DkValue *row = versions[i].row;
        g_string_append_printf(got, "[%d %d %d %d]", (int)row[VALUE].integer,
                               (int)row[COMPANION].integer, (int)row[FROM].integer,
                               (int)row[TO].integer);
    }
    ck_assert_str_eq(got->str, expected);
}

START_TEST(each_role_follows_a_change)
{
    expect(DK_TYPE0, "778", "[7 0 1 0]");
    expect(DK_TYPE1, "778", "[8 0 1 0]");
    expect(DK_TYPE2, "778", "[7 0 1 3][8 0 3 0]");
    expect(DK_TYPE3, "7788", "[8 7 1 0]");
    expect(DK_TYPE6, "778", "[7 8 1 3][8 8 3 0]");
}
END_TEST

START_TEST(member_that_returns_leaves_a_gap)
{
    expect(DK_TYPE2, "7--7", "[7 0 1 2][7 0 4 0]");
    expect(DK_TYPE1, "7-8", "[8 0 1 2][8 0 3 0]");
    expect(DK_TYPE1_CURRENT, "7-8", "[7 0 1 2][8 0 3 0]");
}
END_TEST

UNIT_GROUP("history", each_role_follows_a_change, member_that_returns_leaves_a_gap)

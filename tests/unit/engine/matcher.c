#include "engine/matcher.h"
#include "../unit.h"

enum {
    KEYS = 30000,
    ROWS = 40000
};

/* Values are 1 or 2, and 0 is no row. */
typedef struct {
    uint64_t stored;
    uint64_t seen; /* the incoming values, ORed */
    size_t first_position;
} Member;

/* Few partitions, so that their blocks fill and spill. */
static DkFingerprint fingerprint(uint64_t key)
{
    return (DkFingerprint){key, key % 3};
}

static DkVerdict expected_verdict(const Member *member, size_t position)
{
    if (member->seen == (1 | 2))
        return DK_VERDICT_CONFLICT;
    if (position != member->first_position)
        return DK_VERDICT_DUPLICATE;
    if (!member->stored)
        return DK_VERDICT_NEW;
    return member->stored == member->seen ? DK_VERDICT_EQUAL : DK_VERDICT_CHANGED;
}

static void expect_missing(DkMatcher *matcher, const Member *members)
{
    const DkLink *links = NULL;
    size_t count = 0;
    for (int64_t key = 0; key < KEYS; key++) {
        if (!members[key].stored || members[key].seen)
            continue;
        ck_assert(dk_links_next(&matcher->missing, INT64_MAX, &links, &count, NULL));
        ck_assert_uint_eq(count, 1);
        ck_assert_int_eq(links->locator, key);
    }
    ck_assert(dk_links_next(&matcher->missing, INT64_MAX, &links, &count, NULL));
    ck_assert_uint_eq(count, 0);
}

static void compare_with_model(size_t memory)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(DkMatcher) matcher = dk_matcher_new(memory, 2);
    g_autofree Member *members = g_new0(Member, KEYS);
    g_auto(DkBuffer) rows = {0};
    for (uint64_t key = 0; key < KEYS; key++) {
        members[key].stored = g_rand_int(dice) % 3;
        ck_assert(!members[key].stored ||
                  dk_matcher_add_stored(&matcher->stored[key >= KEYS / 3], fingerprint(key),
                                        members[key].stored, (int64_t)key, 0, NULL));
    }
    for (size_t position = 0; position < ROWS; position++) {
        uint64_t key = g_rand_int(dice) % KEYS;
        DkIncoming row = {fingerprint(key), 1 + g_rand_int(dice) % 2, .position = position};
        if (!members[key].seen)
            members[key].first_position = position;
        members[key].seen |= row.compared;
        *dk_buffer_push(&rows, DkIncoming) = row;
    }
    ck_assert(dk_matcher_add_incoming(matcher, &rows, NULL));
    ck_assert(dk_matcher_resolve(matcher, ROWS, DK_DUPLICATES_REJECT, true, NULL));
    for (size_t position = 0; position < ROWS; position++) {
        const Member *member = &members[dk_buffer_items(&rows, DkIncoming)[position].key.low];
        ck_assert_int_eq(matcher->verdicts[position], expected_verdict(member, position));
    }
    expect_missing(matcher, members);
}

START_TEST(verdicts_in_memory)
{
    compare_with_model(1 << 30);
}
END_TEST

START_TEST(verdicts_when_spilling)
{
    compare_with_model(1024);
}
END_TEST

UNIT_GROUP("matcher", verdicts_in_memory, verdicts_when_spilling)

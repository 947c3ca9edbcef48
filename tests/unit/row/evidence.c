#include "row/evidence.h"
#include "../unit.h"

/* Each value comes in a batch of its own, as if from another thread. */
static DkKind kind_of(const char *values)
{
    g_auto(GStrv) texts = g_strsplit(values, "|", -1);
    DkEvidence evidence = {0};
    for (char **text = texts; *text; text++) {
        g_auto(DkBatch) batch = {.width = 1};
        DkEvidence later = {0};
        *dk_batch_add(&batch, (DkRowOrigin){.line = 2}) = dk_string(*text);
        dk_evidence_gather(&later, &(DkQuestion){.name = "c"}, &batch, 0);
        dk_evidence_merge(&evidence, &later);
    }
    return dk_evidence_kind(&evidence);
}

START_TEST(kind_holds_every_value)
{
    ck_assert_int_eq(kind_of("1|-2"), DK_INTEGER);
    ck_assert_int_eq(kind_of("1|2.5"), DK_DECIMAL);
    ck_assert_int_eq(kind_of("2026-01-01|31 Mar 2026"), DK_DATE);
    ck_assert_int_eq(kind_of("2026-01-01|2026-01-01 10:00"), DK_TIMESTAMP);
    ck_assert_int_eq(kind_of("true|false"), DK_BOOLEAN);
}
END_TEST

START_TEST(codes_stay_text)
{
    ck_assert_int_eq(kind_of("1|00123"), DK_TEXT);
    ck_assert_int_eq(kind_of("1|+15550100"), DK_TEXT);
    ck_assert_int_eq(kind_of("1e5|1"), DK_TEXT);
    ck_assert_int_eq(kind_of("1|2026-01-01"), DK_TEXT);
}
END_TEST

UNIT_GROUP("evidence", kind_holds_every_value, codes_stay_text)

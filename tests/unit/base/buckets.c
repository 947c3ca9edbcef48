#include "base/buckets.h"
#include "../unit.h"

START_TEST(spilled_buckets_keep_their_order)
{
    const int64_t each = 50007;
    const int64_t used = 3;
    DkBuckets *buckets = dk_buckets_new(4096);
    for (int64_t record = 0; record < each * used; record++)
        ck_assert(dk_buckets_add(buckets, (size_t)(record % used), &record, sizeof record, NULL));
    for (int64_t bucket = 0; bucket <= used; bucket++) {
        g_auto(DkBuffer) records = {0};
        ck_assert(dk_buckets_load(buckets, (size_t)bucket, &records, NULL));
        int64_t count = (int64_t)dk_buffer_count(&records, int64_t);
        ck_assert_int_eq(count, bucket < used ? each : 0);
        for (int64_t i = 0; i < count; i++)
            ck_assert_int_eq(dk_buffer_items(&records, int64_t)[i], bucket + i * used);
    }
    dk_buckets_free(buckets);
}
END_TEST

UNIT_GROUP("buckets", spilled_buckets_keep_their_order)

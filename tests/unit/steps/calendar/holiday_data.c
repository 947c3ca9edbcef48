#include "steps/calendar/holiday_data.h"
#include "../../unit.h"

#include "base/resource.h"
#include "steps/calendar/workdays.h"

static void check_region(const char *code)
{
    g_auto(DkRegion) region = {0};
    ck_assert_msg(dk_region_is_code(code) && dk_region_read(&region, code, "en", NULL), "%s", code);
    ck_assert_int_lt(region.first, region.last);
    GHashTableIter names;
    void *name;
    for (g_hash_table_iter_init(&names, region.names);
         g_hash_table_iter_next(&names, NULL, &name);) {
        if (!g_utf8_validate(name, -1, NULL) || strpbrk(name, "\t\n") ||
            g_utf8_strlen(name, -1) > DK_LONGEST_HOLIDAY_NAME)
            ck_abort_msg("%s has the name %s", code, (char *)name);
    }
}

/* scripts/holiday-data checks the days themselves. */
START_TEST(regions_can_be_read)
{
    g_auto(GStrv) entries = g_strsplit(dk_resource("data/holidays.txt"), "\n=", -1);
    size_t count = g_strv_length(entries);
    ck_assert_uint_gt(count, 800);
    for (size_t i = count - 1; i > 0; i -= MIN(i, 9)) {
        entries[i][strcspn(entries[i], "\t")] = '\0';
        check_region(entries[i]);
    }
}
END_TEST

UNIT_GROUP("holiday_data", regions_can_be_read)

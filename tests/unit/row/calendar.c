#include "row/calendar.h"
#include "../unit.h"

START_TEST(days_agree_with_glib)
{
    for (int64_t days = DK_FIRST_DAY; days <= DK_LAST_DAY; days += 97) {
        GDate date;
        g_date_clear(&date, 1);
        g_date_set_julian(&date, (guint32)(days - DK_FIRST_DAY + 1));
        DkCivil civil = {g_date_get_year(&date), (int)g_date_get_month(&date),
                         g_date_get_day(&date)};
        ck_assert_int_eq(dk_day_id(dk_civil_from_days(days)), dk_day_id(civil));
        ck_assert_int_eq(dk_civil_to_days(civil), days);
        ck_assert_int_eq(dk_weekday(days), g_date_get_weekday(&date) - G_DATE_MONDAY);
    }
}
END_TEST

START_TEST(day_that_the_month_lacks_becomes_its_last)
{
    ck_assert_int_eq(dk_day_id(dk_civil_add_months((DkCivil){2024, 3, 31}, -1)), 20240229);
    ck_assert_int_eq(dk_day_id(dk_civil_add_months((DkCivil){2024, 2, 29}, -12)), 20230228);
}
END_TEST

START_TEST(clock_changes)
{
    g_autoptr(DkZone) berlin = dk_zone_new("Europe/Berlin");
    const int64_t half_hour = 1800 * DK_SECOND;
    int64_t spring = dk_civil_to_days((DkCivil){2026, 3, 29}) * DK_DAY;
    int64_t autumn = dk_civil_to_days((DkCivil){2026, 10, 25}) * DK_DAY;
    int64_t instant = 0;
    ck_assert(!dk_zone_to_utc(berlin, spring + 5 * half_hour, &instant));
    ck_assert(dk_zone_to_utc(berlin, autumn + 5 * half_hour, &instant));
    ck_assert_int_eq(instant, autumn + half_hour);
}
END_TEST

UNIT_GROUP("calendar", days_agree_with_glib, day_that_the_month_lacks_becomes_its_last,
           clock_changes)

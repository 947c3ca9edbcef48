#include "row/spelling.h"
#include "../unit.h"

#include <string.h>

static void expect_number(const char *text, char mark, const char *expected)
{
    DkNumber number = {0};
    bool read = dk_number_read(text, strlen(text), mark, &number);
    g_autofree char *plain = read ? g_strndup(number.text, number.length) : NULL;
    ck_assert_pstr_eq(plain, expected);
}

static void expect_moment(const char *text, DkDayOrder order, const char *expected)
{
    DkMoment moment = {0};
    char out[DK_TIMESTAMP_SIZE + 1] = "";
    bool read = dk_moment_read(text, strlen(text), order, &moment);
    out[dk_timestamp_format(moment.time, out)] = '\0';
    ck_assert_pstr_eq(read ? out : NULL, expected);
}

START_TEST(numbers_as_people_write_them)
{
    expect_number("1.234,5", ',', "1234.5");
    expect_number("1 234,5", ',', "1234.5");
    expect_number("1'234.5", '.', "1234.5");
    expect_number("12,34,567", '.', "1234567");
    expect_number("１２", '.', "12");
    expect_number("(15)", '.', "-15");
    expect_number("1,23", '.', NULL);
    expect_number("1.2.3", '.', NULL);
    expect_number("-", '.', NULL);
}
END_TEST

START_TEST(dates_as_people_write_them)
{
    expect_moment("31 Mar 2026", DK_ORDER_NONE, "2026-03-31 00:00:00");
    expect_moment("2026-03-31T01:00:00+02:00", DK_ORDER_NONE, "2026-03-30 23:00:00");
    expect_moment("03/04/2026", DK_ORDER_DAY_FIRST, "2026-04-03 00:00:00");
    expect_moment("03/04/2026 12:05 AM", DK_ORDER_MONTH_FIRST, "2026-03-04 00:05:00");
    expect_moment("03/04/2026", DK_ORDER_NONE, NULL);
    expect_moment("2100-02-29", DK_ORDER_NONE, NULL);
}
END_TEST

UNIT_GROUP("spelling", numbers_as_people_write_them, dates_as_people_write_them)

"""Holidays and business days. scripts/holiday-data checks the data against its source."""

import csv

from dates import days, fresh
from harness import FAILED, USAGE, case, has, outside_data, same

DAYS_OFF = "select day_date from dim_date where is_holiday and not is_weekend"


def facts(w, *ids):
    return w.rows(
        "select is_weekend, is_holiday, is_business_day, holiday_name from dim_date"
        f" where day_id in ({', '.join(map(str, ids))}) order by day_id"
    )


@case("sqlite")
def british_bank_holidays(w):
    with open(outside_data("calendar/uk_bank_holidays.csv"), encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    for code, division in {
        "GB-ENG": "england-and-wales",
        "GB-WLS": "england-and-wales",
        "GB-SCT": "scotland",
        "GB-NIR": "northern-ireland",
    }.items():
        listed = {row["date"] for row in rows if row["division"] == division}
        years = {day[:4] for day in listed}
        fresh(w, "2012-01-01", "2028-12-31", "--holidays", code, "--columns", "day,business")
        same({day for day in w.rows(DAYS_OFF) if day[:4] in years} ^ listed, set())


@case("sqlite")
def japanese_holidays_equal_the_cabinet_list(w):
    span = ("1955-01-01", "2027-12-31", "--columns", "is_holiday,holiday_name")
    listed = ("--holidays", str(outside_data("syukujitsu.csv")))
    days(w, *span, *listed, exits=FAILED)
    has(w.stderr, "--encoding")
    days(w, *span, *listed, "--encoding", "Shift_JIS")
    official = w.rows("select day_id from dim_date where is_holiday order by 1")
    assert len(official) > 1000
    fresh(w, *span, "--holidays", "jp", "--locale", "ja")
    same(w.rows("select day_id from dim_date where is_holiday order by 1"), official)
    same(w.rows("select holiday_name from dim_date where day_id = 20260101"), ["元日"])


@case()
def names_follow_the_locale(w):
    name = "select holiday_name from dim_date where is_holiday"
    for locale, expected in (("de", "Heilige Drei Könige"), ("fr", "Epiphany")):
        days(w, "2026-01-05", "2026-01-07", "--holidays", "DE-BY", "--locale", locale)
        same(w.rows(name), [expected])


@case("sqlite")
def weekends_of_countries(w):
    # Saudi Arabia moved its weekend from Thursday and Friday in June 2013.
    days(w, "2013-06-20", "2013-07-06", "--holidays", "SA")
    weekend = "select day_id % 1000 from dim_date where is_weekend order by 1"
    same(w.rows(weekend), ["620", "621", "627", "628", "629", "705", "706"])
    days(w, "2013-06-20", "2013-07-06", "--holidays", "SA", "--weekend", "sun")
    same(w.rows(weekend), ["623", "630"])
    fresh(w, "2024-02-04", "2024-02-04", "--holidays", "CN")
    same(facts(w, 20240204), ["1|0|1|~"])


@case("sqlite")
def several_regions_and_own_days(w):
    w.file(
        "Date;Name;Action\n24.12.2026;Office closed;\n26.11.2026;;remove\n"
        "19.12.2026;;Work\n25.12.2026;Party;add\n11.11.2026;;work\n",
        "jobs/own.csv",
    )
    step = f"target: '{w.db.url}', first: 2026-11-01, last: 2026-12-31"
    job = f"steps:\n  - date: {{{step}, holidays: [own.csv, US, GB-ENG]}}\n"
    w.run("run", w.file(job, "jobs/job.yml"))
    same(
        facts(w, 20261111, 20261126, 20261219, 20261224, 20261225, 20261228),
        ["0|1|1|Veterans Day", "0|0|1|~", "1|0|1|~", "0|1|0|Office closed"]
        + ["0|1|0|Christmas Day; Party", "0|1|0|Boxing Day (observed)"],
    )


@case("sqlite")
def lists_as_people_keep_them(w):
    for content in (
        "2026-03-02\n2026-03-03\n",
        "2026-03-02,One\n2026-03-03,Two\n",
        "Datum;Feiertag\r\n2 Mar 2026;Eins\r\n3 Mar 2026;Zwei\r\n",
        "\ufeffHoliday,Date,Note\nOne,20260302,x\nTwo,20260303,\n",
    ):
        fresh(w, "2026-03-01", "2027-01-01", "--holidays", w.file(content))
        same(w.rows(DAYS_OFF), ["2026-03-02", "2026-03-03"])
        has(w.stderr, "no day", "2027")


@case("sqlite")
def wrong_lists_change_nothing(w):
    for content, *reasons in (
        ("date,name\n2026-03-02,a\n2026-02-30,b\n", ":3", "2026-02-30"),
        ("date,action\n2026-03-02,skip\n", ":2", "skip", "add, remove or work"),
        ("date,name\n03/04/2026,a\n", "--date-format"),
        ("date,name\n,a\n", ":2"),
        ("date,name,region\n2026-03-02,a,north\n", "region"),
        ("date,type\n2026-03-07,workday\n", "type", "action"),
    ):
        days(w, "2026-03-01", "2026-03-31", "--holidays", w.file(content), exits=FAILED)
        has(w.stderr, *reasons)
    assert "dim_date" not in w.tables()
    own = w.file("date\n03/04/2026\n")
    days(w, "2026-03-01", "2026-04-30", "--holidays", own, "--date-format", "%d/%m/%Y")
    same(w.rows(DAYS_OFF), ["2026-04-03"])


@case("sqlite")
def years_outside_the_data(w):
    for code, first, last, reason in (
        ("DE", "1990", "2000", "1991 to 2100"),
        ("IN", "2020", "2036", "2001 to 2035"),  # later years would lack Diwali
        ("TR", "2020", "2078", "2077"),
        ("DE-XX", "2020", "2021", "DE-BY"),
        ("UK", "2020", "2021", "GB-ENG"),
    ):
        days(w, f"{first}-01-01", f"{last}-12-31", "--holidays", code, exits=USAGE)
        has(w.stderr, reason)
    days(w, "1990-12-31", "1990-12-31")
    days(w, "1991-01-01", "1991-01-02", "--holidays", "DE")
    has(w.stderr, "outside 1991 to 2100")
    same(
        w.rows("select is_business_day, prev_business_day_id from dim_date order by day_id"),
        ["~|~", "0|~", "1|~"],
    )

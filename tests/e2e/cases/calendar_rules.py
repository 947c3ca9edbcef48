"""The values of a date dimension: weeks, fiscal years, names, and columns that follow today."""

import csv
import fnmatch
from datetime import date, timedelta

from dates import days, fresh
from harness import FAILED, USAGE, case, counts, has, outside_data, same

WEEKS = "--fiscal-end-day saturday --fiscal-weeks".split()
RETAIL = (*WEEKS, *"454 --fiscal-end-month 1 --fiscal-end-rule nearest --fiscal-name start".split())


def values(w, columns, *ids):
    wanted = ", ".join(map(str, ids))
    return w.rows(f"select {columns} from dim_date where day_id in ({wanted}) order by day_id")


@case("sqlite")
def week_numberings(w):
    # 1 January 2022 was a Saturday.
    for words, expected in {
        "": ["202152|7|5", "202152|7|6", "202152|7|7"],
        "--week-numbering us": ["202201|7|6", "202201|7|7", "202202|7|1"],
        "--week-start saturday": ["202152|7|7", "202201|7|1", "202201|7|2"],
        "--split-weeks": ["202152|5|5", "202200|2|6", "202200|2|7"],
        "--split-weeks --week-numbering us": ["202153|6|6", "202201|1|7", "202202|7|1"],
    }.items():
        fresh(w, "2021-12-31", "2022-01-02", *words.split())
        got = w.rows("select week_id, days_in_week, day_of_week from dim_date order by day_id")
        same(got, expected)


@case("sqlite")
def reported_fiscal_quarters(w):
    with open(outside_data("calendar/fiscal_quarters.csv"), encoding="utf-8") as stream:
        quarters = list(csv.DictReader(stream))
    apple = (*WEEKS, "544", "--fiscal-end-month", "september", "--fiscal-extra-week", "3")
    for company, rules in (("Apple", apple), ("Target", RETAIL)):
        fresh(w, "2005-01-01", "2027-12-31", "--columns", "fiscal", *rules)
        built = w.rows(
            "select distinct fiscal_year, fiscal_quarter, fiscal_quarter_start_date,"
            " fiscal_quarter_end_date from dim_date"
        )
        reported = [q for q in quarters if q["company"] == company]
        assert len(reported) > 20
        for quarter in reported:
            pattern = "{fiscal_year}|{quarter}|{first_day}*|{last_day}".format(**quarter)
            assert fnmatch.filter(built, pattern), quarter


@case("sqlite")
def fiscal_years_of_months(w):
    columns = "fiscal_year, fiscal_period_label, fiscal_week, days_in_fiscal_week"
    days(w, "2026-03-31", "2026-04-01", "--fiscal-end-month", "3", "--fiscal-name", "start")
    same(values(w, columns, 20260331, 20260401), ["2025|FY2025-P12|53|2", "2026|FY2026-P01|1|5"])
    fresh(w, "2026-04-01", "2026-04-01", "--fiscal-name", "start")
    same(w.rows("select fiscal_year from dim_date"), ["2026"])


@case("sqlite")
def thirteen_periods(w):
    days(w, "2026-01-01", "2026-12-01", *WEEKS, "13x4", "--fiscal-long-quarter", "2")
    same(
        w.rows("select count(distinct fiscal_period) from dim_date group by fiscal_quarter"),
        ["3", "4", "3", "3"],
    )


@case("sqlite")
def last_year_three_ways(w):
    days(w, "2024-01-01", "2024-12-31", *RETAIL)
    columns = "fiscal_week_id, ly_day_id, ly_364_day_id, ly_fiscal_day_id, ly_fiscal_week_id"
    same(
        values(w, columns, 20240203, 20240204),
        ["202353|20230203|20230204|~|~", "202401|20230204|20230205|20230129|202301"],
    )


@case("sqlite")
def names_in_other_locales(w):
    for locale, expected in {
        "de_AT.UTF-8": "Donnerstag|Jänner",
        "pl": "czwartek|styczeń",  # not stycznia, as in a date
        "ja": "木曜日|1月",
        "fa-IR": "پنجشنبه|ژانویه",
        "th-TH-u-ca-buddhist": "วันพฤหัสบดี|มกราคม",
    }.items():
        days(w, "2026-01-01", "2026-01-01", "--locale", locale)
        same(w.rows("select day_name, month_name from dim_date"), [expected])
    has(w.rows("select month_label from dim_date")[0], "2026")
    fresh(w, "1500-03-01", "1500-03-01")
    same(w.rows("select day_label, month_label from dim_date"), ["Mar 1, 1500|Mar 1500"])


@case("sqlite")
def counters_agree_with_sql(w):
    days(w, "2019-11-01", "2025-02-28", *RETAIL, "--holidays", "CN")
    for span in "week month quarter year fiscal_period fiscal_year".split():
        whole = f"partition by {span}_index"
        same(
            w.rows(
                f"""select count(*), sum(good) = count(*) from (select day_id,
                  business_day_of_{span} = sum(is_business_day) over ({whole} order by day_id)
                  and business_days_in_{span} = sum(is_business_day) over ({whole})
                  and days_in_{span} = count(*) over ({whole})
                  and day_of_{span} = row_number() over ({whole} order by day_id)
                  and is_last_day_of_{span} = (day_date = max(day_date) over ({whole}))
                  and {span}_start_date = min(day_date) over ({whole}) as good from dim_date)
                where day_id between 20210101 and 20231231"""
            ),
            ["1095|1"],
        )
    same(
        w.rows(
            """select count(*), sum(good) from (select day_id,
              business_day_index = lag(business_day_index) over o + is_business_day
              and prev_business_day_id = max(case when is_business_day then day_id end)
                over (o rows between 20 preceding and 1 preceding)
              and next_business_day_id = min(case when is_business_day then day_id end)
                over (o rows between 1 following and 20 following)
              and is_last_business_day = (is_business_day and next_business_day_id / 100 > month_id)
              as good from dim_date window o as (order by day_id))
            where day_id between 20210101 and 20231231"""
        ),
        ["1095|1095"],
    )


@case("sqlite")
def no_value_depends_on_the_range(w):
    own = w.file("date,action\n2025-12-22,add\n2026-01-02,add\n")
    rules = (*RETAIL, "--holidays", f"DE-BY,{own}", "--relative", "--today", "2026-03-01")
    for day in ("1991-01-01", "2025-12-23", "2025-12-31", "2026-01-05", "2100-12-31"):
        fresh(w, day, day, *rules)
        alone = w.rows("select * from dim_date")
        first = max(date.fromisoformat(day) - timedelta(800), date(1991, 1, 1))
        last = min(date.fromisoformat(day) + timedelta(800), date(2100, 12, 31))
        counts(days(w, str(first), str(last), *rules), updated=0, unchanged=1)
        same(w.rows(f"select * from dim_date where day_date = '{day}'"), alone)


@case("sqlite")
def ends_of_time(w):
    days(w, "0002-01-01", "0002-01-01", *RETAIL)
    days(w, "9999-12-31", "9999-12-31", *RETAIL)
    same(
        values(w, "next_day_id, week_end_date, year_end_date, ly_day_id", 20101, 99991231),
        ["20102|0002-01-06|0002-12-31|10101", "~|~|9999-12-31|99981231"],
    )


@case()
def relative_columns_follow_today(w):
    columns = "day_offset, month_offset, case when is_mtd then 1 else 0 end"
    days(w, "2026-02-28", "2026-03-02", "--relative", "--today", "2026-03-01")
    same(values(w, columns, 20260228, 20260301, 20260302), ["-1|-1|0", "0|0|1", "1|0|0"])
    days(w, "2026-03-02", "2026-03-02", "--relative", "--today", "2026-03-02")
    same(values(w, columns, 20260228, 20260301, 20260302), ["-2|-1|0", "-1|0|1", "0|0|1"])
    days(w, "2026-03-02", "2026-03-02", exits=FAILED)
    has(w.stderr, "day_offset", "stale", "--relative")


@case("sqlite")
def today_is_the_day_of_the_run(w):
    step = f"target: '{w.db.url}', first: 2026-03-01, last: 2026-03-03, relative: true"
    job = w.file(f"steps:\n  - date: {{{step}, target-timezone: Asia/Tokyo}}\n", "job.yml")
    w.run("run", job, "--at", "2026-03-01 20:00:00Z")
    same(w.rows("select day_id from dim_date where is_today"), ["20260302"])
    w.run("run", job)
    [run] = w.rows("select max(started_at) from dimkit_runs")
    [found] = w.rows("select date(day_date, -day_offset || ' days') from dim_date limit 1")
    assert abs(date.fromisoformat(found) - date.fromisoformat(run[:10])).days <= 1


@case("sqlite")
def wrong_rules_are_refused(w):
    for words, reason in {
        "--locale xx": "not a locale",
        "--fiscal-end-month 13": "1 to 12",
        "--fiscal-end-day saturday": "--fiscal-weeks",
        "--fiscal-weeks 445 --fiscal-extra-week 13": "1 to 12",
        "--fiscal-weeks 445 --fiscal-long-quarter 1": "13x4",
        "--weekend mon,tue,wed,thu,fri,sat,sun": "no day",
        "--weekend t": "weekday",
        "--columns month_nme": "month_name",
        "--ignore day_id": "key",
        "--rename month=m": "no column",
        "--holidays sqlite:a.db": "no URL",
        "--rollups decade": "fiscal_year",
        "--rollups month=dim_date": "twice",
    }.items():
        days(w, "2026-01-01", "2026-01-02", *words.split(), exits=USAGE)
        has(w.stderr, reason)
    same(w.tables(), [])

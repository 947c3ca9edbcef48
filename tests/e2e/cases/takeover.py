"""Dimensions that other tools made, backfills, and the verify and history tools."""

import hashlib
import re

from harness import END, FAILED, T1, T2, T3, T4, case, counts, has, lacks, same


def verify(w, *words, exits=(0,)):
    return w.run("verify", "--target", w.db.url, "--table", "d", "--key", "id", *words, exits=exits)


def keys_as_of(w, facts, *words):
    out = w.run(
        "lookup",
        "--source",
        w.file(f"id,at\n{facts}"),
        "--in",
        w.db.url,
        "--in-table",
        "d",
        "--on",
        "id",
        "--as-of",
        "at",
        *words,
    )
    return [line.split(",")[-1] for line in out.splitlines()[1:]]


@case()
def dbt_snapshot(w):
    w.sql(
        f"""create table d (id integer, city varchar(20), dbt_scd_id varchar(32), dbt_updated_at {w.timestamp},
      dbt_valid_from {w.timestamp}, dbt_valid_to {w.timestamp});
      insert into d values (1, 'Oslo', 'x', '{T1}', '{T1}', null), (2, 'Lima', 'y', '{T1}', '{T1}', null);"""
    )
    counts(w.scd("id,city\n1,Rome\n2,Lima\n", T3, "--style", "dbt"), versioned=1, unchanged=1)
    digest = hashlib.md5(f"1|{T3}".encode()).hexdigest()
    same(
        w.rows("select * from d where id = 1 order by dbt_valid_from"),
        [f"1|Oslo|x|{T1}|{T1}|{T3}", f"1|Rome|{digest}|{T3}|{T3}|~"],
    )
    w.scd(f"id,city,since\n1,Bern,{T2}\n", None, "--style", "dbt", "--effective", "since")
    same(
        keys_as_of(w, f"1,{T1}\n1,{T2}\n1,{T4}\n", "--style", "dbt", "--return", "city"),
        ["Oslo", "Bern", "Rome"],
    )
    same(w.rows("select count(*) from d"), ["4"])
    verify(w, "--style", "dbt")


@case()
def hand_written_with_inclusive_dates_and_letters(w):
    w.sql(
        """create table d (dim_key integer primary key, id integer, city varchar(20), start_date date, end_date date, active char(1));
      insert into d values (-1, -1, 'N/A', '1900-01-01', '2999-12-31', 'Y'), (5, 1, 'Oslo', '2026-01-01', '2999-12-31', 'Y');"""
    )
    layout = (
        "--valid-from",
        "start_date",
        "--valid-to",
        "end_date",
        "--current-column",
        "active",
        "--current-values",
        "Y,N",
        "--open-end",
        "2999-12-31",
        "--inclusive-end",
        "1d",
    )
    counts(
        w.scd("id,city\n1,Rome\n", "2026-03-01 14:30:00", *layout, "--deletes", "close"),
        versioned=1,
        deleted=0,
    )
    same(
        w.rows("select * from d order by dim_key"),
        [
            "-1|-1|N/A|1900-01-01|2999-12-31|Y",
            "5|1|Oslo|2026-01-01|2026-02-28|N",
            "6|1|Rome|2026-03-01|2999-12-31|Y",
        ],
    )
    same(keys_as_of(w, f"1,2026-02-28 23:59:59\n1,{T3}\n7,{T3}\n", *layout), ["5", "6", "-1"])
    verify(w, *layout)


@case()
def backfill_loads_each_snapshot_once(w):
    for name, city in (
        ("c_2026-03-01.csv", "Lima"),
        ("c_20260101.csv", "Oslo"),
        ("a_2026-02-01T000000.csv", "Rome"),
    ):
        w.file(f"id,city\n1,{city}\n", f"days/{name}")
    backfill = ("scd", "--source", "days", "--backfill", "--table", "d", "--key", "id")
    backfill += ("--settle", "0s")
    w.file("id,city\n1,Be", "days/c_2026-04-01.csv.part")
    counts(w.tool(*backfill), inserted=1, versioned=2)
    w.file("id,city\n1,Be\n", "days/c_2026-04-01.csv")
    counts(w.tool(*backfill[:-1], "1h"), read=0)
    has(w.stderr, "c_2026-04-01.csv may still be being written")
    w.file("id,city\n1,Bern\n", "days/c_2026-04-01.csv")
    counts(w.tool(*backfill), read=1, versioned=1)
    same(w.history("city, valid_from"), [f"Oslo|{T1}", f"Rome|{T2}", f"Lima|{T3}", f"Bern|{T4}"])
    w.file("id,city\n", "days/again_2026-04-01.csv")
    w.tool(*backfill, exits=FAILED)
    has(w.stderr, "again_2026-04-01.csv")


@case("sqlite")
def backfill_writes_every_snapshots_rejects(w):
    for day in (1, 2):
        w.file(f"id,city\n1,Oslo\n,lost{day}\n", f"days/2026-01-0{day}.csv")
    words = ("--backfill", "--settle", "0s", "--error-file", "bad.csv")
    w.tool("scd", "--source", "days", "--table", "d", "--key", "id", *words, exits=(3,))
    has(str(w.csv("bad.csv")), "lost1", "lost2")


@case("sqlite")
def backfill_takes_only_what_a_pattern_matches(w):
    for name, city in (
        ("c_2026-01-01", "Oslo"),
        ("p_2026-01-15", "Bern"),
        ("c_2026-02-01", "Rome"),
    ):
        w.file(f"id,city\n1,{city}\n", f"days/{name}.csv")
    words = ("--backfill", "--settle", "0s", "--table", "d", "--key", "id")
    counts(w.tool("scd", "--source", "days/c_*.csv", *words), inserted=1, versioned=1)
    same(w.history("city, valid_from"), [f"Oslo|{T1}", f"Rome|{T2}"])
    w.tool("scd", "--source", "days/c_2026-02-01.csv", *words, exits=FAILED)
    has(w.stderr, "a folder or a pattern")


def two_versions_each(w, members):
    for city, at in (("Oslo", T1), ("Rome", T2)):
        w.scd("id,city\n" + "".join(f"{member},{city}\n" for member in members), at)


@case()
def repair_restores_what_has_one_answer(w):
    two_versions_each(w, ("k1", "k2", "k3", "k4", "k5", "k6"))
    whole = "select * from d order by d_sk"
    before = w.rows(whole)
    verify(w)
    w.sql(
        f"""update d set valid_to = '{T3}' where id = 'k1' and version = 1;
      update d set valid_to = '{END}', is_current = true where id = 'k2' and version = 1;
      update d set is_current = false where id = 'k3';
      update d set valid_to = '2025-01-01 00:00:00' where id = 'k4' and version = 1;
      update d set version = 3 - version where id = 'k5';
      delete from d where d_sk = 0;"""
    )
    broken = w.rows(whole)
    report = verify(w, "--repair", "--dry-run", exits=FAILED)
    for key, fault in (
        ("k1", "overlap"),
        ("k2", "several current"),
        ("k3", "no current"),
        ("k4", "inverted"),
        ("k5", "version order"),
        ("d_sk=0", "missing unknown member"),
    ):
        assert re.search(f"{key} +{fault}", report), report
    lacks(report, "k6")
    same(w.rows(whole), broken)
    verify(w, "--repair")
    same(w.rows(whole), before)


@case()
def repair_leaves_what_has_none(w):
    w.sql(
        f"""create table d (d_sk integer, id integer, valid_from {w.timestamp}, valid_to {w.timestamp});
      insert into d values (0, null, '{T1}', '{END}'), (1, 1, '{T1}', '{T2}'), (2, 1, '{T1}', '{T3}'), (2, 2, '{T2}', '{T1}');
      create table facts (customer integer); insert into facts values (1), (8), (8), (null);"""
    )
    before = w.rows("select * from d order by 1, 2")
    has(
        verify(w, "--repair", "--facts", "facts=customer", exits=FAILED),
        "overlap",
        "inverted",
        "duplicate surrogate key",
        "customer=8",
        "orphan",
    )
    has(w.stderr, "4 faults")
    same(w.rows("select * from d order by 1, 2"), before)


@case()
def history_marks_changes_and_shows_any_time(w):
    two_versions_each(w, ("a", "b"))
    history = ("history", "--target", w.db.url, "--table", "d")
    timeline = w.run(*history, "--key", "id=b")
    has(timeline, "*Rome", "(current)")
    lacks(timeline, "*Oslo", " a ")
    past = w.run(*history, "--as-of", "2026-01-31", "--output", "-").splitlines()
    same([line.split(",")[1:3] for line in past], [["id", "city"], ["a", "Oslo"], ["b", "Oslo"]])
    w.run(*history, "--key", "id=z", exits=FAILED)


@case("sqlite")
def verify_and_history_agree_in_little_memory(w):
    w.sql(
        f"""create table d (d_sk integer primary key, id text, valid_from timestamp, valid_to timestamp);
        with recursive n(i) as (select 0 union all select i + 1 from n where i < 29999)
        insert into d select i, 'k' || (i * 7 % 10000), date('2026-01-03', -(i / 10000) || ' days'),
            '{END}' from n"""
    )
    little = ("--memory", "1M", "--output", "out.csv")
    counts(
        w.tool("verify", "--table", "d", "--key", "id", "--no-unknown", "--repair", *little),
        read=30000,
        updated=20000,
    )
    verify(w, "--no-unknown")
    w.run("history", "--target", w.db.url, "--table", "d", "--key", "id", *little)
    same(
        [row.split("|")[0] for row in w.csv("out.csv")[1:]],
        w.rows("select d_sk from d where d_sk > 0 order by id, valid_from"),
    )

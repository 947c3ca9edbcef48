"""Slowly changing dimensions from effective-dated rows."""

import itertools
import random

from harness import (
    END,
    FAILED,
    REJECTS,
    T1,
    T2,
    T3,
    T4,
    USAGE,
    case,
    counts,
    has,
    lacks,
    lines,
    same,
)

EFFECTIVE = ("--effective", "since")
FEED = (*EFFECTIVE, "--change-column", "op")
SPAN = "city, valid_from, valid_to"


@case()
def many_changes_in_one_run(w):
    log = f"id,city,since\n1,Lima,{T4}\n1,Oslo,{T1}\n1,Rome,{T2}\n1,Rome,{T3}\n"
    counts(w.scd(log, None, *EFFECTIVE), read=4, inserted=1, versioned=2, unchanged=1)
    same(
        w.history(f"version, {SPAN}"),
        [f"1|Oslo|{T1}|{T2}", f"2|Rome|{T2}|{T4}", f"3|Lima|{T4}|{END}"],
    )


@case()
def arrival_order_does_not_matter(w):
    log = [("Oslo", "a", T1), ("Rome", "b", T2), ("Oslo", "c", T3), ("Oslo", "d", T4)]
    orders = list(itertools.permutations(log))
    for step in range(len(log)):
        rows = [",".join((str(member), *order[step])) for member, order in enumerate(orders, 1)]
        w.scd(lines("id,city,name,since", rows), None, *EFFECTIVE, "--type1", "name")
    same(
        w.history(f"name, version, {SPAN}"),
        [f"d|1|Oslo|{T1}|{T2}", f"d|2|Rome|{T2}|{T3}", f"d|3|Oslo|{T3}|{END}"] * len(orders),
    )


@case()
def late_row_keeps_surrogate_keys_and_is_announced(w):
    w.scd(f"id,city,since\n1,Oslo,{T1}\n1,Lima,{T3}\n", None, *EFFECTIVE)
    before = w.history("d_sk, city")
    w.scd(f"id,city,since\n1,Bern,{T4}\n", None, *EFFECTIVE)
    lacks(w.stderr, "past")
    w.scd(f"id,city,since\n1,Rome,{T2}\n", None, *EFFECTIVE)
    has(w.stderr, "the past of 1 member changed", T2)
    same(w.history("d_sk, city")[:3:2], before)


@case()
def replay_and_correction(w):
    log = f"op,id,city,since\nI,1,Oslo,{T1}\nU,1,Rome,{T2}\nD,1,,{T3}\nD,1,,{T4}\n"
    counts(w.scd(log, None, *FEED), inserted=1, versioned=1, deleted=1, unchanged=1)
    before = w.history(f"d_sk, {SPAN}")
    counts(w.scd(log, None, *FEED), unchanged=4)
    same(w.history(f"d_sk, {SPAN}"), before)
    counts(w.scd(f"op,id,city,since\nU,1,Rome,{T1}\n", None, *FEED), updated=1)
    same(w.history(SPAN), [f"Rome|{T1}|{T2}", f"Rome|{T2}|{T3}"])
    w.scd(f"op,id,city,since\nD,1,,{T2}\n", None, *FEED)
    same(w.history(SPAN), [f"Rome|{T1}|{T2}", f"Rome|{T2}|{T2}"])
    w.scd(f"op,id,city,since\nU,1,Pisa,{T2}\n", None, *FEED)
    same(w.history("d_sk, city, valid_to"), [f"1|Rome|{T2}", f"2|Pisa|{T3}"])


@case()
def delete_arrives_before_its_insert(w):
    w.scd(f"op,id,city,since\nI,2,Lima,{T1}\nD,1,,{T3}\n", None, *FEED)
    w.scd(f"op,id,city,since\nI,1,Oslo,{T1}\n", None, *FEED)
    same(w.history(SPAN), [f"Oslo|{T1}|{T3}", f"Lima|{T1}|{END}"])


@case()
def offsets_are_one_timeline(w):
    w.scd(
        "id,city,since\n1,Rome,2026-10-25T02:10:00+01:00\n1,Oslo,2026-10-25T02:30:00+02:00\n",
        None,
        *EFFECTIVE,
    )
    same(w.history("city, valid_from"), ["Oslo|2026-10-25 00:30:00", "Rome|2026-10-25 01:10:00"])


def create_checked_dimension(w):
    w.sql(
        f"""create table d (d_sk bigint primary key, id integer, age integer check (age >= 0), version integer,
      valid_from {w.timestamp}, valid_to {w.timestamp}, is_current boolean)"""
    )


@case()
def bad_rows_are_rejected_one_by_one(w):
    create_checked_dimension(w)
    rows = [
        f"1,1,{T1}",
        f"1,-2,{T2}",
        f"1,3,{T3}",
        f"2,1,{T1}",
        f"2,2,{T1}",
        "3,1,",
        f"3,1,{END}",
        f"4,4,{T1}",
        f"4,4,{T1}",
    ]
    result = w.scd(lines("id,age,since", rows), None, *EFFECTIVE, exits=REJECTS)
    counts(result, read=9, inserted=2, versioned=1, duplicates=1, rejected=5)
    same(
        w.errors(), ["3|constraint", "5|duplicate_key", "6|duplicate_key", "7|constraint", "8|type"]
    )
    same(w.history("id, age, valid_to"), [f"1|1|{T3}", f"1|3|{END}", f"4|4|{END}"])


@case()
def refused_rows_leave_a_long_history_whole(w):
    create_checked_dimension(w)
    ages = [-1 if year in (0, 77, 78, 299) else year for year in range(300)]
    rows = [f"1,{age},{1700 + year}-01-01 00:00:00" for year, age in enumerate(ages)]
    result = w.scd(lines("id,age,since", rows), None, *EFFECTIVE, exits=REJECTS)
    counts(result, inserted=1, versioned=295, rejected=4)
    same(w.errors(), [f"{line}|constraint" for line in (2, 79, 80, 301)])
    kept = [age for age in ages if age >= 0]
    ends = [f"{1700 + age}-01-01 00:00:00" for age in kept[1:]] + [END]
    expected = [f"{number}|{age}|{end}" for number, (age, end) in enumerate(zip(kept, ends), 1)]
    same(w.history("version, age, valid_to"), expected)


@case()
def mass_deletion_by_a_feed_is_refused(w):
    w.scd(lines("op,id,city,since", (f"I,{i},a,{T1}" for i in range(40))), None, *FEED)
    w.scd(lines("op,id,city,since", (f"D,{i},,{T2}" for i in range(20))), None, *FEED, exits=FAILED)
    has(w.stderr, "--max-deletes")
    same(set(w.history("valid_to")), {END})


@case()
def dropped_dimension_forgets_its_log(w):
    w.scd(f"id,city,since\n1,Oslo,{T1}\n1,Oslo,{T3}\n", None, *EFFECTIVE)
    w.sql("drop table d")
    for row in (f"1,Oslo,{T1}", f"1,Rome,{T2}"):
        w.scd(lines("id,city,since", [row]), None, *EFFECTIVE)
    same(w.history("city"), ["Oslo", "Rome"])


@case()
def inferred_member_takes_the_first_row(w):
    w.scd(f"id,city,since\n1,Oslo,{T1}\n", None, *EFFECTIVE)
    w.tool(
        "lookup",
        "--source",
        w.file("id\n9\n"),
        "--in-table",
        "d",
        "--on",
        "id",
        "--miss",
        "infer",
        "--table",
        "facts",
        "--mode",
        "append",
    )
    w.scd(f"id,city,since\n9,Rome,{T3}\n9,Lima,{T2}\n", None, *EFFECTIVE)
    same(w.rows("select city, valid_from from facts join d on d.d_sk = facts.d_sk"), [f"Lima|{T2}"])
    same(w.history("city"), ["Oslo", "Lima", "Rome"])


@case("sqlite")
def options_of_snapshots_are_refused(w):
    for words in (("--at", T1), ("--deletes", "close"), ("--backfill",)):
        w.scd(f"id,since\n1,{T1}\n", None, *EFFECTIVE, *words, exits=USAGE)
        has(w.stderr, "--")
    w.scd("op,id\nI,1\n", T1, "--change-column", "op", exits=USAGE)


COLUMNS = ("first", "shared", "own", "plain", "shifted", "both")
ROLES = (
    "--type0",
    "first",
    "--type1",
    "shared",
    "--type1-current",
    "own",
    "--type3",
    "shifted",
    "--type6",
    "both",
)


def day(number):
    return f"2026-01-{number:02} 00:00:00"


def expected_history(member, events, marks, first_from):
    """The versions of a member's {time: row or None}, straight from the definition."""
    rows = [row for _, row in sorted(events.items()) if row]
    versions = []
    for time, row in sorted(events.items()):
        last = versions[-1] if versions and versions[-1]["to"] == END else None
        alive = last and not last["deleted"]
        if row and alive and all(row[c] == last["row"][c] for c in ("plain", "both")):
            last["row"] = row
        elif row or alive:
            if last:
                last["to"] = time
            if row or marks:
                start = time if versions else first_from or time
                versions.append(
                    {"row": row or last["row"], "from": start, "to": END, "deleted": not row}
                )
    earlier = [r["shifted"] for r in rows if r["shifted"] != rows[-1]["shifted"]]
    for number, version in enumerate(versions, 1):
        row = version["row"]
        values = (
            rows[0]["first"],
            rows[-1]["shared"],
            row["own"],
            row["plain"],
            rows[-1]["shifted"],
            earlier[-1] if earlier else "",
            row["both"],
            rows[-1]["both"],
        )
        flags = [int(version["to"] == END), *([int(version["deleted"])] if marks else [])]
        yield "|".join(
            map(
                str,
                (
                    member,
                    *(v or "~" for v in values),
                    number,
                    version["from"],
                    version["to"],
                    *flags,
                ),
            )
        )


def check_random_logs(w, seed, marks, first_from=None):
    chance = random.Random(seed)
    members = {
        f"m{member:03}": {
            day(time): None
            if chance.random() < 0.2
            else {c: chance.choice(["a", "a", "b,c", ""]) for c in COLUMNS}
            for time in chance.sample(range(1, 29), chance.randint(1, 8))
        }
        for member in range(150)
    }
    rows = [
        ",".join(
            ["U" if row else "D", member, *(f'"{row[c]}"' if row else "" for c in COLUMNS), time]
        )
        for member, events in members.items()
        for time, row in events.items()
    ]
    chance.shuffle(rows)
    header = ",".join(["op", "id", *COLUMNS, "since"])
    words = [*FEED, *ROLES, "--max-deletes", "100%", "--deletes", "mark" if marks else "close"]
    words += ["--first-valid-from", first_from] if first_from else []
    keys = set()
    for part in range(6):
        w.scd(lines(header, rows[part::6]), None, *words)
        now = set(w.history("d_sk, id"))
        assert keys <= now, "a surrogate key was removed, or given to another member"
        keys = now
    flags = ["is_current", *(["is_deleted"] if marks else [])]
    shown = ", ".join(
        [
            'id, "first", shared, own, plain, shifted, previous_shifted, "both", current_both, version, valid_from, valid_to'
        ]
        + [f"case when {flag} then 1 else 0 end" for flag in flags]
    )
    expected = [
        line
        for m, events in members.items()
        for line in expected_history(m, events, marks, first_from)
    ]
    for got, wanted in zip(w.history(shown), expected, strict=True):
        same(got, wanted)
    counts(w.scd(lines(header, rows), None, *words), unchanged=len(rows))
    same(w.history(shown), expected)
    w.run("verify", "--target", w.db.url, "--table", "d", "--key", "id")


@case()
def random_logs_with_closed_deletes(w):
    check_random_logs(w, 1, marks=False)


@case()
def random_logs_with_marked_deletes(w):
    check_random_logs(w, 2, marks=True)


@case("sqlite")
def random_logs_from_a_fixed_beginning(w):
    check_random_logs(w, 3, marks=True, first_from="1900-01-01 00:00:00")

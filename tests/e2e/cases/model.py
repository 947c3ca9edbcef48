"""Random runs, compared with the contract's rules written down plainly."""

import random
from collections import Counter

from harness import END, KEY, case, counts, lines, same

COUNTS = ("inserted", "versioned", "updated", "unchanged", "duplicates", "rejected", "deleted")
LENIENT = ("--max-deletes", "100%", "--allow-empty", "--max-errors", "100%")
ATTRIBUTES = ("t0", "t1", "t1c", "t2", "t3", "t6")
ROLES = (
    "--type0",
    "t0",
    "--type1",
    "t1",
    "--type1-current",
    "t1c",
    "--type3",
    "t3",
    "--type6",
    "t6",
)
STORED = (*ATTRIBUTES, "previous_t3", "current_t6", "version", "valid_from", "valid_to")


def shown(*values):
    return "|".join(str(value) or "~" for value in values)


def see(versions, row, at):
    """Apply a member's row to its versions, and name the count that it falls under."""
    if not versions:
        versions.append(
            {
                **row,
                "previous_t3": "",
                "current_t6": row["t6"],
                "version": 1,
                "valid_from": at,
                "valid_to": END,
                "gone": False,
            }
        )
        return "inserted"
    before, last = [dict(version) for version in versions], versions[-1]
    shared = {"t1": row["t1"], "t3": row["t3"], "current_t6": row["t6"]}
    if row["t3"] != last["t3"]:
        shared["previous_t3"] = last["t3"]
    for version in versions:
        version.update(shared)
    if last["valid_to"] == at:
        last["valid_to"] = END
    differs = (last["t2"], last["t6"]) != (row["t2"], row["t6"])
    if (differs or last["gone"] or last["valid_to"] != END) and last["valid_from"] != at:
        succeed(versions, at)
    versions[-1].update(t1c=row["t1c"], t2=row["t2"], t6=row["t6"], gone=False)
    return (
        "versioned"
        if len(versions) > len(before)
        else "updated"
        if versions != before
        else "unchanged"
    )


def succeed(versions, at):
    last = versions[-1]
    versions.append({**last, "version": last["version"] + 1, "valid_from": at, "valid_to": END})
    last["valid_to"] = min(last["valid_to"], at)


def miss(versions, deletes, at):
    """Apply a member's absence, and say whether that deleted it."""
    if deletes == "ignore" or versions[-1]["valid_to"] != END or versions[-1]["gone"]:
        return False
    if deletes == "close":
        versions[-1]["valid_to"] = at
    else:
        if versions[-1]["valid_from"] != at:
            succeed(versions, at)
        versions[-1]["gone"] = True
    return True


def follow_snapshots(w, deletes):
    dice = random.Random(deletes)
    truth = {key: dict.fromkeys(ATTRIBUTES, "a") for key in range(1, 61)}
    members, surrogates, day = {}, set(), 1
    for _ in range(12):
        day += dice.random() < 0.7
        at = f"2026-01-{day:02} 00:00:00"
        for row in truth.values():
            row.update(
                {
                    name: dice.choice(("a", "A", "b", ""))
                    for name in ATTRIBUTES
                    if dice.random() < 0.15
                }
            )
        present = dice.sample(sorted(truth), 45)
        expected = Counter(see(members.setdefault(key, []), truth[key], at) for key in present)
        expected["deleted"] = sum(
            miss(members[key], deletes, at) for key in members.keys() - set(present)
        )
        source = lines(
            ",".join(("id", *ATTRIBUTES)),
            (",".join((str(key), *truth[key].values())) for key in present),
        )
        counts(
            w.scd(source, at, *ROLES, "--deletes", deletes, *LENIENT),
            **{name: expected[name] for name in COUNTS},
        )
        flags = f"case when is_current then 1 else 0 end, case when {'is_deleted' if deletes == 'mark' else 'false'} then 1 else 0 end"
        got = w.rows(
            f"select id, {', '.join(STORED)}, {flags} from d where d_sk <> 0 order by id, version"
        )
        wanted = [
            shown(key, *(v[name] for name in STORED), int(v["valid_to"] == END), int(v["gone"]))
            for key in sorted(members)
            for v in members[key]
        ]
        for row, wanted_row in zip(got, wanted, strict=True):
            same(row, wanted_row)
        earlier, surrogates = surrogates, set(w.rows("select d_sk, id, version from d"))
        same(earlier - surrogates, set())


@case()
def dimension_that_ignores_deletes(w):
    follow_snapshots(w, "ignore")


@case()
def dimension_that_closes_deletes(w):
    follow_snapshots(w, "close")


@case()
def dimension_that_marks_deletes(w):
    follow_snapshots(w, "mark")


def merge(table, rows, mode, duplicates):
    """Apply (key, name, age) rows to `table`. A negative age breaks the table's own check."""
    tally, by_key = Counter(), {}
    for key, *values in rows:
        if key:
            by_key.setdefault(key, []).append(tuple(values))
        else:
            tally["rejected"] += 1
    for key, repeats in by_key.items():
        if duplicates == "reject" and len(set(repeats)) > 1:
            tally["rejected"] += len(repeats)
            continue
        values = repeats[-1 if duplicates == "last" else 0]
        tally["duplicates"] += len(repeats) - 1
        if values[1] == "-1":
            tally["rejected"] += 1
            continue
        tally[
            "inserted" if key not in table else "unchanged" if table[key] == values else "updated"
        ] += 1
        table[key] = values
    for key in table.keys() - by_key.keys() if mode == "sync" else ():
        tally["deleted"] += 1
        del table[key]
    return tally


@case()
def keyed_loads(w):
    w.sql("create table t (id integer primary key, name varchar(9), age integer check (age >= 0))")
    dice, table = random.Random(1), {}
    for _ in range(24):
        mode, duplicates = dice.choice(("upsert", "sync")), dice.choice(("reject", "first", "last"))
        keys = [*range(1, 40), *([""] if mode == "upsert" else [])]
        rows = [
            (
                dice.choice(keys),
                dice.choice(("a", "A", "")),
                dice.choice(("1", "1", "1", "2", "-1")),
            )
            for _ in range(dice.randrange(5, 60))
        ]
        expected = merge(table, rows, mode, duplicates)
        source = lines("id,name,age", (f"{key},{name},{age}" for key, name, age in rows))
        result = w.load(
            source,
            mode,
            *KEY,
            "--duplicates",
            duplicates,
            *LENIENT,
            exits=(3,) if expected["rejected"] else (0,),
        )
        counts(result, read=len(rows), **{name: expected[name] for name in COUNTS})
        same(
            w.rows("select * from t order by id"),
            [shown(key, *table[key]) for key in sorted(table)],
        )

"""The same random runs through the row engine and inside the database must give equal results."""

import json
import os
import random

from harness import case, same

ENGINES = ("postgresql", "trino")
# More seeds look harder: DIMKIT_TEST_SEEDS=50.
SEEDS = range(int(os.environ.get("DIMKIT_TEST_SEEDS", "1")))
LENIENT = ("--max-deletes", "100%", "--allow-empty", "--max-errors", "100%")
MODES = {"by_rows": "--no-in-database", "by_sets": "--in-database"}
ATTRIBUTES = ("t0", "t1", "t1c", "t2", "t3", "t6")
ROLES = ("--type0=t0", "--type1=t1", "--type1-current=t1c", "--type3=t3", "--type6=t6")


def literal(value):
    if value is None:
        return "null"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def fill(w, table, columns, rows):
    """A table whose column n numbers its rows."""
    values = ", ".join(f"({n}, {', '.join(map(literal, row))})" for n, row in enumerate(rows))
    w.sql(f"create table {table} (n integer, {columns}); insert into {table} values {values}")


def both(w, tool, table, *words):
    """Run a step both ways, on TABLE_by_rows and TABLE_by_sets; return what both counted."""
    results = []
    for mode, flag in MODES.items():
        own = [word.replace("{mode}", mode) for word in words]
        step = (tool, "--table", f"{table}_{mode}", *own, flag, "--target", w.db.url, "--json")
        result = json.loads(w.run(*step, exits=(0, 1, 3)))
        del result["run_id"]
        # A step that fails stops counting wherever it has got to.
        failure = w.stderr.splitlines()[-1].replace(mode, "")
        results.append({"failure": failure} if w.status == 1 else result)
    assert results[0] == results[1], f"{results} from {tool} {words}"
    return results[0]


def agree(w, table, columns="*", is_ordered=True):
    """Both tables hold the same rows, and the same were rejected for the same reasons."""
    line = "line, " if is_ordered and w.kind == "postgresql" else ""
    found = [
        sorted(w.rows(f"select {columns} from {table}_{mode}"))
        + sorted(
            row.replace(mode, "")
            for row in w.rows(
                f"select {line}code, column_name, message, row_data from dimkit_errors "
                f"where table_name = '{table}_{mode}'"
            )
        )
        for mode in MODES
    ]
    differences = [[row for row in found[i] if row not in found[1 - i]] for i in (0, 1)]
    assert found[0] == found[1], f"{table}: only by rows, only by sets: {differences}"
    assert found[0], f"{table} is empty"


def source(w, query):
    return "--source", w.db.url, "--query", query


def table_or_query(w, name, query, is_table):
    """A table is matched in its own way."""
    if not is_table:
        return source(w, query)
    w.sql(f"create table {name} as {query}")
    return "--source", w.db.url, "--source-table", name


def snapshots(chance, days):
    """Rows of (day, id, part, attributes): members come, change and go, with repeats and NULL keys."""
    values = ("a", "A", "it's", None)
    members = {
        key: [chance.choice(values) for _ in ATTRIBUTES]
        for key in [(id_, part) for id_ in (1, 2, 3, 4, 5, 6, None) for part in ("x", "X", "")]
    }
    for day in range(days):
        for key, attributes in chance.sample(list(members.items()), len(members)):
            for _ in range(chance.choice((0, 0, 1, 1, 3))):
                attributes[chance.randrange(len(attributes))] = chance.choice(values)
            # Even days repeat no key, so that both of the database's ways to match are taken.
            for _ in range(chance.choice((0, 1, 1, 1, 1, 1 + day % 2))):
                yield (day, *key, *attributes[:-1], chance.choice([attributes[-1]] * 9 + ["b"]))


def fill_snapshots(w, table, chance, days):
    columns = ", ".join(f"{name} varchar" for name in ("part", *ATTRIBUTES))
    fill(w, table, f"day integer, id integer, {columns}", list(snapshots(chance, days)))


def key_options(w, chance):
    duplicates = ("reject", "first", "last") if w.kind == "postgresql" else ("reject",)
    nulls = chance.choice(("reject", "match"))
    return "--key=id,part", f"--duplicates={chance.choice(duplicates)}", f"--null-keys={nulls}"


def day_of(table, day, columns=ATTRIBUTES):
    return f"select id, part, {', '.join(columns)} from {table} where day = {day} order by n"


@case(*ENGINES)
def histories(w):
    layouts = (
        (("close", "ignore"), ()),
        (("mark",), ()),
        (("close", "mark"), ("--inclusive-end=1s", "--first-valid-from=2000-01-01")),
        (("close",), ("--style=dbt",)),
    )
    days, seen = 6, set()
    if w.kind == "trino":  # where each step takes seconds
        days, layouts = 4, layouts[2:]
    for seed in SEEDS:
        for number, (deletes, layout) in enumerate(layouts):
            chance, table = random.Random(f"{seed} {number}"), f"d{seed}_{number}"
            fill_snapshots(w, f"s_{table}", chance, days)
            options = (*key_options(w, chance), *layout, *LENIENT, "--new-columns=add")
            late, month = chance.choice(ATTRIBUTES), 1
            for day in range(days):
                month += chance.random() < 0.7
                columns = [name for name in ATTRIBUTES if name != late or day > 1]
                query = day_of(f"s_{table}", day, columns)
                result = both(
                    w,
                    "scd",
                    table,
                    *table_or_query(w, f"s_{table}_{day}", query, chance.random() < 0.5),
                    *options,
                    *(role for role in ROLES if role.split("=")[1] in columns),
                    *([] if "--style=dbt" in layout else ["--surrogate-key=sk"]),
                    *(["--scope=part=x,part="] if chance.random() < 0.2 else []),
                    f"--at=2026-{month:02}-01",
                    f"--deletes={chance.choice(deletes)}",
                )
                seen |= {name for name, count in result.items() if count}
            # Keys may differ by which of two identical rows stands for both, and by the order in
            # which deletions are marked.
            columns = w.rows(
                "select column_name from information_schema.columns where column_name <> 'sk' "
                f"and table_name = '{table}_by_rows' and table_schema = current_schema"
            )
            is_ordered = "--duplicates=last" not in options
            has_same_keys = is_ordered and w.kind == "postgresql" and "mark" not in deletes
            agree(w, table, "*" if has_same_keys else ", ".join(columns), is_ordered)
            if "--style=dbt" not in layout:
                same(w.rows(f"select count(*) - count(distinct sk) from {table}_by_sets"), ["0"])
    same({"inserted", "versioned", "updated", "unchanged", "rejected", "deleted"} - seen, set())
    assert "failure" not in seen


@case(*ENGINES)
def loads(w):
    flag = "case n % 7 when 0 then 'D' when 1 then 'd' when 2 then 'X' when 3 then 'I' else 'U' end"
    for seed in SEEDS:
        chance, table = random.Random(seed), f"t{seed}"
        steps = [
            (True, "--mode=upsert"),
            (True, "--mode=sync"),
            (True, "--mode=full"),
            (True, "--mode=append"),
            (True, "--mode=upsert", "--update=t0,t1"),
            (True, "--mode=sync", "--insert-only"),
            (True, "--mode=sync", "--scope=part=x"),
            (True, "--mode=upsert", "--change-column=flag"),
            (False, "--mode=append"),
            (False, "--mode=full"),
            (False, "--mode=full", "--scope=part=x,part=X"),
        ]
        chance.shuffle(steps)
        steps = steps[:6] if w.kind == "trino" else steps
        fill_snapshots(w, f"s_{table}", chance, len(steps))
        for mode in MODES:
            # It has no key, so it can come to hold one twice. Some values are too long for it.
            w.sql(
                f"create table {table}_{mode} (id bigint, part varchar, t0 varchar not null, "
                "t1 varchar(3), t6 varchar)"
            )
        for day, (is_keyed, *options) in enumerate(steps):
            columns = ("t0", "t1", "t6", *[f"{flag} as flag"] * ("flag" in options[-1]))
            keys = key_options(w, chance) if is_keyed else ()
            query = day_of(f"s_{table}", day, columns)
            rows = table_or_query(w, f"s_{table}_{day}", query, chance.random() < 0.5)
            assert "failure" not in both(w, "load", table, *rows, *options, *keys, *LENIENT)
        agree(w, table, is_ordered=False)


@case(*ENGINES)
def deltas(w):
    for seed in SEEDS:
        chance, table = random.Random(seed), f"c{seed}"
        fill_snapshots(w, f"s_{table}", chance, 4)
        for old, new, *options in (
            (0, 2, "--old-values"),
            (1, 2, "--old-values", "--identical=same"),
            (2, 3, "--old-values", "--flags=new,changed,gone"),
        ):
            sides = (
                *("--old", w.db.url, "--old-query", day_of(f"s_{table}", old)),
                *("--new", w.db.url, "--new-query", day_of(f"s_{table}", new)),
            )
            words = (*sides, *options, *key_options(w, chance), "--max-errors=100%")
            assert both(w, "delta", table, *words, "--output={mode}.csv")["updated"] > 0
            agree(w, table)
            same(sorted(w.csv("by_sets.csv")), sorted(w.csv("by_rows.csv")))


def load_facts(w, table, query, lookups, seed):
    results = []
    for mode, flag in MODES.items():
        own = [lookup.replace("_MODE", f"{seed}_{mode}") for lookup in lookups]
        job = f"""
steps:
  - load:
      source: {w.db.url}
      target: {w.db.url}
      query: "{query}"
      table: {table}_{mode}
      mode: upsert
      key: [n]
      max-errors: 100%
      date-key: [sold]
      {flag[2:]}: true
      lookups: [{", ".join(own)}]
"""
        result = json.loads(w.run("run", w.file(job, "job.yml"), "--json", exits=(0, 3)))
        results.append({name: n for name, n in result.items() if isinstance(n, int)})
    same(results[1], results[0])
    return results[0]


@case(*ENGINES)
def lookups(w):
    lookups = (
        "{in-table: dim_MODE, surrogate-key: sk, on: [id, part], as-of: sold, return: [sk, t2], miss: infer}",
        "{in-table: dim_MODE, surrogate-key: sk, on: [id, part], as-of: sold, return: [sk=then_sk], miss: reject}",
        "{in-table: dim_MODE, surrogate-key: sk, on: [id, part], return: [sk=now_sk, t1], default: [t1=none]}",
        "{in-table: dim_MODE, surrogate-key: sk, on: [id, part], as-of: sold, order-by: t2 desc, return: [t2=best]}",
        "{in-table: dim_MODE, surrogate-key: sk, on: [id], order-by: part desc, return: [part=last_part]}",
        "{in-table: band, on: [id], return: [name=only_name], null-keys: match}",
        "{in-table: band, where: [low<=n, high>n], order-by: low, return: [name], miss: drop}",
        "{in-query: select id + 1 as next from band, on: [id=next], order-by: next, return: [next]}",
        "{in-table: junk_MODE, on: [part, odd], return: [junk_sk], surrogate-key: junk_sk, miss: insert}",
    )
    for seed in SEEDS:
        chance, table = random.Random(seed), f"f{seed}"
        fill_snapshots(w, f"s_{table}", chance, 3)
        bands = [(1, 0, 9, "a"), (2, 5, 30, "b"), (2, 35, 70, "c"), (None, 60, 99, None)]
        if seed == 0:
            fill(w, "band", "id integer, low integer, high integer, name varchar", bands)
        dimension = ("--key=id,part", "--surrogate-key=sk", "--deletes=close", *LENIENT)

        def refresh(day, month, where):
            query = f"select * from ({day_of(f's_{table}', day)}) s where {where}"
            both(w, "scd", f"dim{seed}", *source(w, query), *dimension, f"--at=2026-0{month}-01")

        refresh(0, 2, "id < 5")
        refresh(1, 4, "id < 5")
        facts = (
            "select n, id, part, n % 2 = 1 as odd, "
            "case when n % 11 > 0 then date '2026-01-01' + n * interval '3' day end as sold "
            f"from s_{table} order by n"
        )
        load_facts(w, f"early_{table}", facts, lookups[:1], seed)
        result = load_facts(w, table, facts, lookups[1:], seed)
        assert all(result[name] for name in ("inserted", "missed", "filtered", "rejected")), result
        # On Trino, surrogate keys are given out in no particular order.
        is_ordered = w.kind == "postgresql"
        named = (
            "n, t1, best, last_part, only_name, name, next, day_id, now_sk = 0, then_sk = now_sk"
        )
        agree(w, f"early_{table}", "*" if is_ordered else "n, t2, sk = 0")
        agree(w, table, "*" if is_ordered else named)
        agree(w, f"junk{seed}", "part, odd")
        # The placeholders are filled in, and none is closed.
        refresh(2, 6, "id <> 6")
        agree(w, f"dim{seed}", f"id, part, {', '.join(ATTRIBUTES)}, version, valid_from, valid_to")

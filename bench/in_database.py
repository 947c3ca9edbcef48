#!/usr/bin/env python3
"""Time an in-database refresh of a dimension beside SQL written by hand, and check that they agree.

On Trino it starts a coordinator and a worker on loopback, and the peer is one MERGE. On PostgreSQL
the peer is a table of changes and three statements, and the row engine is timed too.
"""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.dont_write_bytecode = True
sys.path[:0] = [str(ROOT / "tests/e2e"), str(ROOT / "tests/trino")]

TYPE1 = ["name", "email", "phone"]
TYPE2 = ["street", "city", "country", "segment", "credit_limit", "signup_date"]
COLUMNS = ["customer_id", *TYPE1, *TYPE2]
DAY1, DAY2 = "timestamp '2026-01-01 00:00:00.000000'", "timestamp '2026-07-01 00:00:00.000000'"
END = "timestamp '9999-12-31 00:00:00.000000'"
VERSION = "version, valid_from, valid_to, is_current"


def customers(kind: str, rows: int, day: int) -> str:
    """On day 2, 2% have a type 2 change and 1% a type 1 change, 1% are gone and 1% are new."""
    last = rows + rows // 100 * (day - 1)
    numbers = f"generate_series(1, {last}::bigint) numbers (i)"
    if kind == "trino":
        numbers = f"""(select a * 5000 + b as i from unnest(sequence(0, {last // 5000})) high (a)
            cross join unnest(sequence(1, 5000)) low (b)) numbers"""

    def text(modulus: int) -> str:
        return f"cast(i * 2654435761 % {modulus} as varchar)"

    fate = "i * 7919 % 10007" if day == 2 else "9999"
    return f"""
        select i as customer_id, 'Customer ' || {text(1000000007)} as name,
          case when {fate} between 200 and 299 then 'new.' else '' end
            || 'user' || cast(i as varchar) || '@example.com' as email,
          '+1-555-' || {text(9999991)} as phone, {text(9001)} || ' Harbour Road' as street,
          'City ' || {text(503)} as city, 'C' || {text(37)} as country,
          case when {fate} < 200 then 'premium' when i % 20 > 0 then 'segment ' || {text(3)} end
            as segment,
          cast(i * 31 % 5000000 * 0.01 as decimal(12, 2)) as credit_limit,
          date '2005-01-01' as signup_date
        from {numbers}
        where i <= {last} and (i > {rows} or {fate} not between 300 and 399)"""


def changes() -> str:
    def differ(columns: list[str]) -> str:
        return " or ".join(f"s.{c} is distinct from d.{c}" for c in columns)

    return f"""
        select coalesce(s.customer_id, d.customer_id) as id, s.*, d.version,
          s.customer_id is null as is_gone, {differ(TYPE2)} as is_versioned
        from source s
        full join (select * from dim_customer where is_current and customer_sk <> 0) d
          on s.customer_id = d.customer_id
        where {differ(TYPE1 + TYPE2)}"""


def by_hand(kind: str) -> str:
    columns = ", ".join(COLUMNS)
    values = ", ".join(f"s.{c}" for c in COLUMNS)
    ends = "t.is_current and (s.is_gone or s.is_versioned)"
    overwrite = ", ".join(f"{c} = case when s.is_gone then t.{c} else s.{c} end" for c in TYPE1)
    assignments = f"""{overwrite}, is_current = t.is_current and not ({ends}),
        valid_to = case when {ends} then {DAY2} else t.valid_to end"""
    key = "(select max(customer_sk) from dim_customer) + row_number() over ()"
    version = f"coalesce(s.version, 0) + 1, {DAY2}, {END}, true"
    if kind == "trino":
        return f"""
            merge into dim_customer t using (
              select s.*, if(half = 1, id) as match_id, {key} as sk
              from ({changes()}) s cross join unnest(array[1, 2]) halves (half)
              where if(half = 1, version is not null, is_versioned and not is_gone)) s
            on t.customer_id = s.match_id
            when matched then update set {assignments}
            when not matched then insert (customer_sk, {columns}, {VERSION})
              values (s.sk, {values}, {version})"""
    return f"""
        begin; set local work_mem = '64MB'; set local jit = off;
        create temporary table changes as {changes()}; analyze changes;
        update dim_customer t set {assignments} from changes s where t.customer_id = s.id;
        insert into dim_customer (customer_sk, {columns}, {VERSION})
          select {key}, {values}, {version} from changes s where is_versioned and not is_gone;
        commit"""


def by_dimkit(program: str, db: Any, flag: str) -> str:
    """Run the refresh, and say how much memory it took."""
    command = [
        *(program, "scd", "--source", db.url, "--source-table", "source", "--target", db.url),
        *("--table", "dim_customer", "--key", "customer_id", "--type1", ",".join(TYPE1)),
        *("--deletes", "close", "--at", "2026-07-01", "--quiet", flag),
    ]
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError("dimkit failed")
    return f"{usage.ru_maxrss / 1024:.0f} MB"


def prepare(db: Any, rows: int) -> None:
    db.execute(
        f"""create table source as {customers(db.kind, rows, 2)};
        create table dim_customer as
        select customer_id as customer_sk, c.*, 1 as version, {DAY1} as valid_from,
          {END} as valid_to, true as is_current
        from ({customers(db.kind, rows, 1)}) c;
        insert into dim_customer (customer_sk, {VERSION}) values (0, 1, {DAY1}, {END}, true)"""
    )
    if db.kind == "postgresql":
        db.execute(
            """alter table dim_customer add primary key (customer_sk);
            create unique index on dim_customer (customer_id, valid_from); vacuum analyze"""
        )


def digest(db: Any) -> Any:
    row = f"row({', '.join(COLUMNS)}, {VERSION})"
    total = f"checksum({row})" if db.kind == "trino" else f"sum(hashtext({row}::text))"
    touched = f"valid_from <> {DAY1} or valid_to <> {END} or not is_current or email like 'new.%'"
    return (
        db.query("select count(*) from dim_customer")[0][0],
        db.query(f"select count(*), {total} from dim_customer where {touched}")[0],
    )


def compare(program: str, fresh: Callable[[], Any], kind: str, repeats: int) -> None:
    """`fresh` gives a warehouse as it was before the refresh."""
    ways: dict[str, Callable[[Any], Any]] = {
        "by hand": lambda db: db.execute(by_hand(kind)) and "",
        "--in-database": functools.partial(by_dimkit, program, flag="--in-database"),
    }
    if kind == "postgresql":
        ways["row engine"] = functools.partial(by_dimkit, program, flag="--no-in-database")
    times: dict[str, list[float]] = {name: [] for name in ways}
    digests = set()
    for _ in range(repeats):
        for name, way in ways.items():
            db = fresh()
            start = time.monotonic()
            memory = way(db)
            times[name].append(time.monotonic() - start)
            print(f"{name:14} {times[name][-1]:6.1f} s  {memory or ''}", flush=True)
            digests.add(digest(db))
    if len(digests) != 1:
        raise RuntimeError(f"the histories differ: {digests}")
    for name in list(ways)[1:]:
        ratio = statistics.median(times[name]) / statistics.median(times["by hand"])
        print(f"{name}: {ratio:.2f} times the SQL written by hand, as medians")


def on_trino(db: Any, program: str, rows: int, repeats: int) -> None:
    prepare(db, rows)
    # So that dimkit's own tables are there, as they are every night but the first.
    warm = ["load", "--source", db.url, "--query", "select 1 as n", "--table", "warm"]
    subprocess.run([program, *warm, "--mode", "full", "--target", db.url, "--quiet"], check=True)
    snapshot = db.query("""select snapshot_id from "dim_customer$refs" """)[0][0]

    def fresh() -> Any:
        db.execute(f"call system.rollback_to_snapshot('{db.schema}', 'dim_customer', {snapshot})")
        return db

    compare(program, fresh, "trino", repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimkit", required=True, help="the program to time")
    parser.add_argument("--on", choices=("trino", "postgresql"), default="trino")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    # These are the tests' own, and are found through the path above.
    if options.on == "trino":
        with __import__("cluster").trino_cluster() as create:
            on_trino(create("bench"), options.dimkit, options.rows, options.repeats)
        return
    with __import__("warehouses").postgres_server() as create:
        prepare(create("day1"), options.rows)
        compare(options.dimkit, lambda: create("dw", "day1"), options.on, options.repeats)


if __name__ == "__main__":
    main()

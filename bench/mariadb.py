#!/usr/bin/env python3
"""Time an SCD refresh on MariaDB: dimkit through ODBC, beside LOAD DATA and set-based SQL.

Needs mariadb-server, odbc-mariadb, GNU time and duckdb. Exits 0 when the two histories are
equal and dimkit reaches its goal.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import data
from data import ATTRIBUTES, COLUMNS, DAY1, DAY2, TYPE1, TYPE2
from warehouses import MariaDb, Rows, call, mariadb_server

GOAL = 1.5
SERVER = ("--innodb-buffer-pool-size=2G", "--innodb-log-file-size=1G", "--local-infile=1")
END = "9999-12-31 00:00:00"
NAMES = ", ".join(COLUMNS)
EXACT = "collate utf8mb4_nopad_bin"
# Fitted to the data, since a MEMORY table gives every row the full width.
DEFINITION = """customer_id bigint not null, name varchar(20), email varchar(32),
  phone varchar(14), street varchar(32), city varchar(10), country varchar(2),
  segment varchar(10), credit_limit decimal(12, 2), signup_date date"""
# Every value of every version, but for the surrogate key, whose order is free.
HISTORY = f"""select count(*), sum(crc32(concat_ws('|',
  {NAMES.replace("credit_limit", "cast(credit_limit as decimal(12, 2))")},
  version, valid_from, valid_to, is_current))) from dim_customer where customer_sk > 0"""

Job = tuple[list[str], str]


def load_data(file: str, table: str, more: str = "") -> str:
    return f"""load data local infile '{file}' into table {table} character set utf8mb4
      fields terminated by ',' optionally enclosed by '"' escaped by '' ignore 1 lines
      ({NAMES.replace("segment", "@segment")}) set segment = nullif(@segment, ''){more};"""


def differs(columns: list[str]) -> str:
    return "not (" + " and ".join(f"s.{c} <=> d.{c}" for c in columns) + ")"


def initial_sql() -> str:
    own = f", version = 1, valid_from = '{DAY1}', valid_to = '{END}', is_current = true"
    return f"""create table dim_customer (customer_sk bigint auto_increment primary key,
      {DEFINITION}, version integer, valid_from datetime(6), valid_to datetime(6),
      is_current boolean, unique (customer_id, valid_from)) {EXACT};
    {load_data("day1.csv", "dim_customer", own)}"""


def refresh_sql() -> str:
    """MariaDB has no full join, so hash indexes in memory serve a join in each direction."""
    memory = f"engine = memory {EXACT}"
    staged = ", ".join(f"s.{c}" for c in COLUMNS)
    return f"""set max_heap_table_size = 8 << 30, tmp_table_size = 8 << 30;
    set transaction isolation level read committed;
    begin;
    create temporary table stage ({DEFINITION}, primary key (customer_id)) {memory};
    {load_data("day2.csv", "stage")}
    create temporary table changes {memory}
      select d.customer_sk as old_sk, d.customer_id, d.version,
        s.customer_id is null or {differs(TYPE2)} as closed,
        s.customer_id is not null and {differs(TYPE1)} as overwritten
      from dim_customer d left join stage s on s.customer_id = d.customer_id
      where d.is_current and (s.customer_id is null or {differs(ATTRIBUTES)});
    create temporary table present (primary key (customer_id)) {memory}
      select customer_id from dim_customer where is_current;
    update changes c straight_join stage s on s.customer_id = c.customer_id
      straight_join dim_customer d on d.customer_id = c.customer_id
      set {", ".join(f"d.{c} = s.{c}" for c in TYPE1)} where c.overwritten;
    update changes c straight_join dim_customer d on d.customer_sk = c.old_sk
      set d.valid_to = '{DAY2}', d.is_current = false where c.closed;
    insert into dim_customer ({NAMES}, version, valid_from, valid_to, is_current)
      select {staged}, c.version + 1, '{DAY2}', '{END}', true
      from changes c straight_join stage s on s.customer_id = c.customer_id where c.closed
      union all
      select {staged}, 1, '{DAY2}', '{END}', true
      from stage s left join present p on p.customer_id = s.customer_id
      where p.customer_id is null;
    commit;"""


def sql_job(db: MariaDb, day: int) -> Job:
    return [*db.client, "--local-infile=1"], initial_sql() if day == 1 else refresh_sql()


def dimkit_job(program: str, db: MariaDb, day: int) -> Job:
    words = f"""scd --source day{day}.csv --table dim_customer --key customer_id
      --type1 {",".join(TYPE1)} --deletes close --max-deletes 50%""".split()
    return [program, *words, "--target", db.url, "--at", DAY1 if day == 1 else DAY2], ""


def measure(job: Job, folder: Path) -> tuple[float, int]:
    """Seconds, and the client's peak memory in MB."""
    command, script = job
    start = time.perf_counter()
    call(["/usr/bin/time", "-f", "%M", "-o", "peak", *command], input=script, cwd=folder)
    return time.perf_counter() - start, int((folder / "peak").read_text()) // 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimkit", type=lambda p: str(Path(p).resolve()), required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=("plain", "shuffled"), default="plain")
    parser.add_argument("--churn", type=int, default=5, help="percent of members that differ")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    contenders: dict[str, Callable[[MariaDb, int], Job]] = {
        "dimkit": lambda db, day: dimkit_job(options.dimkit, db, day),
        "sql": sql_job,
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    histories: dict[str, Rows] = {}
    with tempfile.TemporaryDirectory() as scratch, mariadb_server(*SERVER) as create:
        folder = Path(scratch)
        data.generate(folder, options.rows, options.shape, options.churn, 1)
        for _ in range(options.repeat):
            for name, job in contenders.items():
                db = create("work")
                first, _ = measure(job(db, 1), folder)
                db.execute("analyze table dim_customer; flush tables dim_customer for export")
                refresh, peak = measure(job(db, 2), folder)
                print(f"{name}: first load {first:.2f} s, refresh {refresh:.2f} s, {peak} MB")
                seconds[name].append(refresh)
                histories[name] = db.query(HISTORY)
    if histories["dimkit"] != histories["sql"]:
        print(f"results differ: {histories}")
        return 1
    ratio = statistics.median(seconds["sql"]) / statistics.median(seconds["dimkit"])
    print(f"scd-refresh-mariadb {ratio:.2f}x (goal {GOAL}x)")
    return 0 if ratio >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())

"""Each workload: what dimkit and its peers run, how the results are compared, and the goal."""

import argparse
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import data
import peers
from warehouses import Postgres, Sqlite, call

Database = Sqlite | Postgres
Job = tuple[list[str], str | None]  # a command and its standard input
Plan = Callable[[Database], Job]
# What prepares the database and what is timed, for dimkit and for SQL; and a query that both answer.
Contest = tuple[tuple[Plan | None, Plan], tuple[Plan | None, Plan], str]
Cost = tuple[float, int]  # seconds, and peak megabytes
Contenders = Iterator[tuple[str, Callable[[], tuple[Cost, object]]]]

# Workload: how many times faster than the fastest peer dimkit must be.
GOALS = {
    "scd-refresh-sqlite": 3,
    "scd-refresh-postgresql": 2,
    "scd-initial-sqlite": 2,
    "scd-initial-postgresql": 1.2,
    "upsert-sqlite": 3,
    "upsert-postgresql": 2,
    "full-sqlite": 3,
    "full-postgresql": 1.2,
    "periods-sqlite": 1.5,
    "periods-postgresql": 2,
    "delta": 5,
    "lookup": 3,
}
REJECTS = 3  # dimkit's exit status
SQLITE = "/usr/bin/sqlite3"  # the same library version that dimkit links
SERVER = ("shared_buffers=2GB", "max_wal_size=16GB", "checkpoint_timeout=1h", "autovacuum=off")
CHECKSUM = (
    "count(*), sum(length(email)), sum(length(name || street || city)), count(segment), "
    "sum(cast(round(credit_limit * 100) as bigint)), max(signup_date)"
)
HISTORY = (
    f"select {CHECKSUM}, sum(version), sum(case when is_current then 1 else 0 end), "
    "count(distinct valid_to) from dim_customer where customer_sk > 0"
)


def peer_python() -> str:
    """The Python that was installed with the other peers has Polars; the first on the PATH may not."""
    beside = Path(shutil.which("duckdb") or "duckdb").with_name("python3")
    return str(beside) if beside.exists() else "python3"


class Bench:
    def __init__(
        self,
        options: argparse.Namespace,
        folder: Path,
        create_postgres: Callable[..., Postgres] | None,
    ) -> None:
        self.options, self.folder, self.create_postgres = options, folder, create_postgres
        self.key_type = data.key_type(options.shape)

    def database(self, kind: str, name: str, template: str | None = None) -> Database:
        if kind == "postgresql":
            assert self.create_postgres
            db = self.create_postgres(name, template or "template1")
            db.execute("checkpoint")
            return db
        path = self.folder / f"{name}.db"
        for old in self.folder.glob(f"{name}.db*"):
            old.unlink()
        path.touch()
        if template:
            shutil.copyfile(self.folder / f"{template}.db", path)
        return Sqlite(path)

    def dimkit(self, *words: str) -> Job:
        return [self.options.dimkit, *words], None

    def script(self, db: Database, text: str) -> Job:
        return ([SQLITE, "-bail", db.path] if isinstance(db, Sqlite) else db.psql), text

    def measure(self, job: Job) -> Cost:
        command, text = job
        peak = self.folder / "peak"
        subprocess.run(["sync"], check=True)
        start = time.perf_counter()
        timed = ["/usr/bin/time", "-qf", "%M", "-o", str(peak), *command]
        done = subprocess.run(
            timed, input=text or "", cwd=self.folder, capture_output=True, text=True
        )
        if done.returncode not in ((0, REJECTS) if command[0] == self.options.dimkit else (0,)):
            raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()[-600:]}")
        return time.perf_counter() - start, int(peak.read_text()) // 1024

    def scd(self, db: Database, day: int) -> Job:
        file, at = ("day1.csv", data.DAY1) if day == 1 else ("day2.csv", data.DAY2)
        return self.dimkit(
            "scd",
            "--source",
            file,
            "--target",
            db.url,
            "--table",
            "dim_customer",
            "--key",
            "customer_id",
            "--type1",
            ",".join(data.TYPE1),
            "--deletes",
            "close",
            "--max-deletes",
            "50%",
            "--at",
            at,
        )

    def load(self, db: Database, file: str, *mode: str) -> Job:
        return self.dimkit(
            "load", "--source", file, "--target", db.url, "--table", "customer", "--mode", *mode
        )

    def calendar(self, db: Database) -> Job:
        call(
            [
                "duckdb",
                "-c",
                """copy (select 'insert into lu_day values ' || string_agg(format('({},{},{},{},{})',
          strftime(d, '%Y%m%d'), year(d), year(d) * 10 + quarter(d), strftime(d, '%Y%m'), yearweek(d)), ',') || ';'
          from range(date '1990-01-01', date '2040-01-01', interval 1 day) t(d))
          to 'days.sql' (header false, quote '', escape '')""",
            ],
            cwd=self.folder,
        )
        return self.script(
            db,
            "create table lu_day (day_id integer primary key, year_id integer, quarter_id integer,"
            " month_id integer, week_id integer);"
            + (self.folder / "days.sql").read_text()
            + "analyze;",
        )

    def sql(self, text: str) -> Plan:
        return lambda db: self.script(db, text)

    def contest(self, job: str, kind: str) -> Contest:
        sql = self.sql
        table, initial = peers.plain_table(self.key_type), peers.scd_initial(kind, self.key_type)
        loaded = sql(table + peers.full_load(kind) + "analyze;")
        grains = [word for name, period in peers.GRAINS.items() for word in (f"--{name}", period)]
        plain = f"select {CHECKSUM} from customer"
        pairs = " union all ".join(
            f"select count(*), sum({n}_day_id) from {n}_day" for n in peers.GRAINS
        )
        plans: dict[str, Contest] = {
            "scd-initial": ((None, lambda db: self.scd(db, 1)), (None, sql(initial)), HISTORY),
            "scd-refresh": (
                (lambda db: self.scd(db, 1), lambda db: self.scd(db, 2)),
                (sql(initial), sql(peers.scd_refresh(kind, self.key_type))),
                HISTORY,
            ),
            "full": (
                (sql(table), lambda db: self.load(db, "day1.csv", "full")),
                (sql(table), sql(peers.full_load(kind))),
                plain,
            ),
            "upsert": (
                (loaded, lambda db: self.load(db, "day2.csv", "upsert", "--key", "customer_id")),
                (loaded, sql(peers.upsert(kind, self.key_type))),
                plain,
            ),
            "periods": (
                (
                    self.calendar,
                    lambda db: self.dimkit(
                        "periods",
                        "--target",
                        db.url,
                        "--calendar",
                        "lu_day",
                        "--day",
                        "day_id",
                        *grains,
                    ),
                ),
                (self.calendar, sql(peers.transformation_tables(kind))),
                pairs,
            ),
        }
        return plans[job]

    def table_contenders(self, job: str, kind: str) -> Contenders:
        ours, theirs, check = self.contest(job, kind)
        for name, (prepare, run) in (("dimkit", ours), ("sql", theirs)):
            if name == "dimkit" and not self.options.dimkit:
                continue
            base = self.database(kind, f"base_{name}")
            if prepare:
                self.measure(prepare(base))
                if kind == "postgresql":
                    base.execute("vacuum analyze")

            def attempt(name: str = name, run: Plan = run) -> tuple[Cost, object]:
                db = self.database(kind, "work", f"base_{name}")
                return self.measure(run(db)), sorted(db.query(check), key=str)

            yield name, attempt

    def file_contenders(self, job: str) -> Contenders:
        commands: dict[str, Job]
        if job == "delta":
            check = "select change_type, count(*), sum(length(email)) from 'out.csv' group by 1 order by 1"
            commands = {
                "dimkit": self.dimkit(
                    "delta",
                    "--old",
                    "day1.csv",
                    "--new",
                    "day2.csv",
                    "--key",
                    "customer_id",
                    "--output",
                    "out.csv",
                ),
                "duckdb": (["duckdb", "-bail"], peers.DUCKDB_DELTA),
                "polars": ([peer_python(), "-"], peers.POLARS_DELTA),
                "qsv": (["qsv", "diff", "day1.csv", "day2.csv", "-o", "qsv.csv"], None),
            }
        else:
            db = self.database("sqlite", "dimension")
            assert isinstance(db, Sqlite)
            self.measure(self.script(db, peers.scd_initial("sqlite", self.key_type)))
            self.measure(self.script(db, peers.scd_refresh("sqlite", self.key_type)))
            (self.folder / "dim.csv").write_text(
                call(
                    [
                        SQLITE,
                        "-csv",
                        "-header",
                        db.path,
                        "select customer_sk, customer_id, valid_from, valid_to from dim_customer",
                    ]
                )
            )
            call(["duckdb", "-c", "copy (from 'dim.csv') to 'dim.parquet'"], cwd=self.folder)
            check = "select count(*), sum(customer_sk) from 'out.csv'"
            commands = {
                "dimkit": self.dimkit(
                    "lookup",
                    "--source",
                    "sales.csv",
                    "--in",
                    db.url,
                    "--in-table",
                    "dim_customer",
                    "--on",
                    "customer_id",
                    "--as-of",
                    "sold_at",
                    "--return",
                    "customer_sk",
                    "--default",
                    "customer_sk=0",
                    "--output",
                    "out.csv",
                ),
                "duckdb": (["duckdb", "-bail"], peers.DUCKDB_LOOKUP),
                "polars": ([peer_python(), "-"], peers.POLARS_LOOKUP),
            }
        for name, command in commands.items():

            def attempt(name: str = name, command: Job = command) -> tuple[Cost, object]:
                (self.folder / "out.csv").unlink(missing_ok=True)
                cost = self.measure(
                    command
                )  # qsv's output has another layout, so it is timed but not compared
                return cost, None if name == "qsv" else call(
                    ["duckdb", "-csv", "-c", check], cwd=self.folder
                )

            if name != "dimkit" or self.options.dimkit:
                yield name, attempt

    def workload(self, name: str, goal: float) -> tuple[bool, str]:
        job, _, kind = name.rpartition("-")
        contenders = dict(self.table_contenders(job, kind) if job else self.file_contenders(name))
        costs: dict[str, list[Cost]] = {who: [] for who in contenders}
        results = {}
        for _ in range(self.options.repeat):
            for who, attempt in contenders.items():
                cost, results[who] = attempt()
                costs[who].append(cost)
        if len({str(result) for result in results.values() if result is not None}) > 1:
            raise RuntimeError(f"results differ: {results}")
        seconds = {who: statistics.median(s for s, _ in runs) for who, runs in costs.items()}
        figures = ", ".join(f"{who} {seconds[who]:.3g} s {costs[who][0][1]} MB" for who in costs)
        if not self.options.dimkit:
            return True, figures
        ratio = min(s for who, s in seconds.items() if who != "dimkit") / seconds["dimkit"]
        return ratio >= goal, f"{ratio:.2f}x (goal {goal}x): {figures}"

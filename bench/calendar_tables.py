"""Time a century of dim_date with every column on SQLite, beside SQLite storing the same rows.

The peer copies the finished table with INSERT ... SELECT, so it computes nothing: no way of
building a calendar in SQL can be quicker.
"""

import argparse
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

CENTURY = ["--first", "1950-01-01", "--last", "2049-12-31", "--holidays", "US", "--columns", "all"]
GOAL = 1.0  # seconds


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def copy(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("create table copy as select * from dim_date where 0")
        db.execute("insert into copy select * from dim_date")


def measure(dimkit: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "w.db")

        def run(*words: str) -> float:
            command = [dimkit, *words, "--quiet", "--target", f"sqlite:{path}"]
            return seconds(lambda: subprocess.run(command, check=True))

        return {
            "build": run("date", *CENTURY, "--today", "2026-03-01"),
            "same day again": run("date", *CENTURY, "--today", "2026-03-01"),
            "next day": run("date", *CENTURY, "--today", "2026-03-02"),
            "SQLite's copy": seconds(lambda: copy(path)),
            "time by second": run("time", "--step", "1s"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimkit", required=True)
    dimkit = parser.parse_args().dimkit
    runs = [measure(dimkit) for _ in range(3)]
    best = {name: min(run[name] for run in runs) for name in runs[0]}
    for name, taken in best.items():
        print(f"{name:16}{taken:6.2f} s")
    if best["build"] > GOAL:
        raise SystemExit(f"the build misses its goal of {GOAL} s")


if __name__ == "__main__":
    main()

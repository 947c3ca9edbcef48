#!/usr/bin/env python3
"""Time the turning of each format into CSV beside qsv, DuckDB and Polars, and check the results.

Needs duckdb, qsv and a python with polars on the PATH. dimkit does it as a delta against nothing.
"""

import argparse
import csv
import gzip
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import data
from warehouses import call

Command = list[str]


def duckdb(select: str, target: str = "'theirs.csv'") -> Command:
    return ["duckdb", "-bail", "-c", f"copy ({select}) to {target}"]


def polars(frame: str) -> Command:
    return ["python", "-c", f"import polars as pl; {frame}.write_csv('theirs.csv')"]


def prepare(folder: Path, rows: int) -> None:
    data.generate(folder, rows, "plain", 5, 1)
    text = (folder / "day1.csv").read_text("utf-8")
    (folder / "none.csv").write_text(text[: text.index("\n") + 1])
    (folder / "a.csv.gz").write_bytes(gzip.compress(text.encode(), 6))
    for encoding in ("cp1252", "gb18030", "utf-16"):
        (folder / f"{encoding}.csv").write_bytes(text.encode(encoding))
    table = "from read_csv('day1.csv', types={'phone': 'text'})"
    call(duckdb(table, "'a.jsonl' (format json)"), cwd=folder)
    call(duckdb(table, "'a.json' (format json, array)"), cwd=folder)
    call(["qsv", "to", "xlsx", "a.xlsx", "day1.csv"], cwd=folder)


def workloads() -> dict[str, tuple[Command, Command]]:
    """For each, dimkit's options and its peer's command."""
    found = {
        "xlsx": (["a.xlsx"], ["qsv", "excel", "a.xlsx", "--output", "theirs.csv"]),
        "json": (["a.json"], duckdb("from read_json('a.json')")),
        "jsonl": (["a.jsonl"], duckdb("from read_json('a.jsonl')")),
        "gzip": (["a.csv.gz"], duckdb("from read_csv('a.csv.gz', all_varchar=true)")),
    }
    for name in ("cp1252", "gb18030", "utf-16"):
        frame = f"pl.read_csv('{name}.csv', encoding='{name}', infer_schema=False)"
        found[name] = ([f"{name}.csv", "--new-encoding", name], polars(frame))
    return found


def measure(command: Command, folder: Path, repeats: int) -> tuple[float, float]:
    """The least wall time, and the least processor time."""
    walls, processors = [], []
    for _ in range(repeats):
        before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        call(command, cwd=folder)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        walls.append(time.monotonic() - began)
        processors.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(walls), min(processors)


def summary(path: Path) -> list[tuple[str, str, str, float, str]]:
    with open(path, encoding="utf-8", newline="") as stream:
        return [
            (r["customer_id"], r["name"], r["street"], float(r["credit_limit"]), r["signup_date"])
            for r in csv.DictReader(stream)
        ]


def compare(name: str, ours: Command, theirs: Command, folder: Path, repeats: int) -> None:
    (wall, processor), (peer_wall, peer_processor) = (
        measure(command, folder, repeats) for command in (ours, theirs)
    )
    peer = "polars" if theirs[0] == "python" else theirs[0]
    print(
        f"{name:11} {peer_wall / wall:.2f}x: dimkit {wall:.2f} s ({processor:.2f} s CPU), "
        f"{peer} {peer_wall:.2f} s ({peer_processor:.2f} s CPU)",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimkit", required=True, type=lambda p: str(Path(p).resolve()))
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not all(map(shutil.which, ("duckdb", "qsv", "python"))):
        parser.error("duckdb, qsv and python must be on the PATH")
    delta = [options.dimkit, "delta", "--key", "customer_id", "--old", "none.csv", "--output"]
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        prepare(folder, options.rows)
        for name, (words, theirs) in workloads().items():
            compare(name, [*delta, "ours.csv", "--new", *words], theirs, folder, options.repeats)
            if summary(folder / "ours.csv") != summary(folder / "theirs.csv"):
                sys.exit(f"{name}: the results differ")
        theirs = ["qsv", "to", "xlsx", "theirs.xlsx", "day1.csv"]
        ours = [*delta, "ours.xlsx", "--new", "day1.csv"]
        compare("xlsx output", ours, theirs, folder, options.repeats)
    return 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Run a delta, a first load, a refresh and a lookup under a memory bound, and again without it.

Needs duckdb on the PATH, and about 800 bytes of temporary disk space for each row.
Exits 0 when each bounded run stays within its bound and gives the same result as the other.
"""

import argparse
import hashlib
import sys
import tempfile
from pathlib import Path

import data
from warehouses import Sqlite
from workloads import HISTORY, Bench, Job


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def run_steps(bench: Bench, memory: int) -> dict[str, tuple[int, object]]:
    """Each step's peak megabytes and result."""
    db = bench.database("sqlite", "work")
    assert isinstance(db, Sqlite)
    output = ("--output", "out.csv")
    files = ("--old", "day1.csv", "--new", "day2.csv", "--key", "customer_id")
    dimension = ("--in", db.url, "--in-table", "dim_customer", "--on", "customer_id")
    steps: dict[str, Job] = {
        "delta": bench.dimkit("delta", *files, *output),
        "scd-initial": bench.scd(db, 1),
        "scd-refresh": bench.scd(db, 2),
        "lookup": bench.dimkit(
            "lookup",
            "--source",
            "sales.csv",
            *dimension,
            "--as-of",
            "sold_at",
            "--cache",
            "all",
            *output,
        ),
    }
    outcomes: dict[str, tuple[int, object]] = {}
    for name, (command, _) in steps.items():
        seconds, peak = bench.measure(([*command, "--memory", f"{memory}M"], None))
        print(f"{name:12} --memory {memory}M: {seconds:.1f} s, {peak} MB", flush=True)
        result = digest(bench.folder / "out.csv") if output[1] in command else db.query(HISTORY)
        outcomes[name] = (peak, result)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimkit", type=lambda p: str(Path(p).resolve()), required=True)
    parser.add_argument("--rows", type=int, default=30_000_000)
    parser.add_argument("--memory", type=int, default=256, help="the bound, in megabytes")
    parser.add_argument("--shape", choices=data.SHAPES, default="plain")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch), None)
        data.generate(bench.folder, options.rows, options.shape, 5, 1, sales=options.rows // 5)
        bounded, free = run_steps(bench, options.memory), run_steps(bench, 32 * 1024)
    faults = [f"{name} passed its bound" for name in free if bounded[name][0] > options.memory]
    faults += [f"{name} differs" for name in free if bounded[name][1] != free[name][1]]
    print("\n".join(faults) or "The results are the same.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

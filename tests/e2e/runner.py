"""Finds the cases, gives each an empty warehouse, and reports."""

import argparse
import contextlib
import importlib
import sys
import tempfile
import time
import traceback
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ALL, CASES, Skip, World
from warehouses import Sqlite, mariadb_server, postgres_server

FOLDER = Path(__file__).resolve().parent / "cases"
SERVERS = {
    "sqlite": contextlib.nullcontext,
    "postgresql": lambda: postgres_server("fsync=off"),
    "mariadb": lambda: mariadb_server("--innodb-flush-log-at-trx-commit=0"),
}


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("dimkit", type=lambda p: str(Path(p).resolve()), help="the program to test")
    parser.add_argument("names", nargs="*", help="only cases whose group.name starts with one")
    parser.add_argument(
        "--on", default=",".join(ALL), help="kinds of warehouse (default: %(default)s)"
    )
    parser.add_argument(
        "--server-share",
        type=int,
        default=100,
        metavar="PERCENT",
        help="how many of their cases to run on the servers",
    )
    parser.add_argument("--verbose", action="store_true", help="list each case with its time")
    options = parser.parse_intermixed_args()
    if not set(options.on.split(",")) <= set(ALL):
        parser.error(f"--on takes a list of {', '.join(ALL)}")
    return options


def say(line):
    # One write, so that the lines of two warehouses never mix.
    print(line + "\n", end="", flush=True)


def run_case(name, function, world, verbose):
    began = time.monotonic()
    try:
        function(world)
    except Skip as reason:
        say(f"SKIP {name} on {world.kind}: {reason}")
        return "skipped"
    except Exception as error:
        line = traceback.extract_tb(error.__traceback__)[1].lineno
        say(f"FAIL {name} on {world.kind}, line {line}: {type(error).__name__}: {error!s:.2000}")
        return "failed"
    if verbose:
        say(f"ok   {name} on {world.kind} ({time.monotonic() - began:.2f} s)")
    return "passed"


def run_on(kind, options):
    chosen = []
    for function, kinds in CASES:
        name = f"{function.__module__}.{function.__name__}"
        in_share = (
            kind == "sqlite" or zlib.crc32(f"{kind} {name}".encode()) % 100 < options.server_share
        )
        if kind in kinds and in_share and name.startswith(tuple(options.names or [""])):
            chosen.append((name, function))
    if not chosen:
        return Counter()
    # SQLite has the most cases, and they share nothing, so they run two at a time.
    with SERVERS[kind]() as create, ThreadPoolExecutor(1 if create else 2) as pool:

        def run_one(named):
            with tempfile.TemporaryDirectory() as folder:
                db = create("dw") if create else Sqlite(Path(folder) / "dw.db")
                return run_case(*named, World(options.dimkit, folder, db), options.verbose)

        return Counter(pool.map(run_one, chosen))


def main(description):
    options = parse_arguments(description)
    sys.path.append(str(FOLDER))
    for module in sorted(FOLDER.glob("*.py")):
        importlib.import_module(module.stem)
    with ThreadPoolExecutor() as pool:
        outcomes = sum(pool.map(lambda k: run_on(k, options), options.on.split(",")), Counter())
    print(f"{outcomes['passed']} passed, {outcomes['failed']} failed")
    return 0 if outcomes["passed"] and not outcomes["failed"] else 1

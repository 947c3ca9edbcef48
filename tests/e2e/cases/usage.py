"""The command line: wrong options, standard streams, and the terminal."""

import contextlib
import json
import os
import pty

from harness import KEY, REFUSED, REJECTS, T1, TABLE, USAGE, case, counts, has, lacks, lines, same

LOAD = "load --source in.csv --table t"
SCD = "scd --source in.csv --table d --key id"
MISTAKES = {
    "lod": "lod",
    LOAD: "--mode",
    f"{LOAD} --mode fast": "fast",
    f"{LOAD} --mode upsert": "--key",
    f"{LOAD} --mode full --tabel u": "--table",
    f"{LOAD} --mode full surplus": "surplus",
    f"{LOAD} --mode full --max-errors many": "--max-errors",
    f"{LOAD} --mode full --max-deletes -1": "--max-deletes",
    f"{LOAD} --mode full --threads 0": "--threads",
    f"{LOAD} --mode full --memory lots": "--memory",
    f"{LOAD} --mode full --types id=number": "number",
    f"{LOAD} --mode full --rename id": "--rename",
    f"{LOAD} --mode full --encoding klingon": "klingon",
    f"{LOAD} --mode full --delimiter ab": "--delimiter",
    f"{LOAD} --mode full --date-format %Q": "--date-format",
    f"{LOAD} --mode upsert --key id --update name --insert-only": "--insert-only",
    f"{SCD} --at someday": "someday",
    f"{SCD} --at 03/04/2026": "--at",
    f"{SCD} --type1 name --type0 name": "name",
    f"{SCD} --type1 id": "id",
    "date --first 2026-02-01 --last 2026-01-01": "--first",
    "date --first 2026-01-01 --last 2026-02-01 --week-start someday": "someday",
    "sql": "--query",
}


@case("sqlite")
def wrong_options_are_named_and_run_nothing(w):
    w.file("id,name\n1,a\n", "in.csv")
    for command, named in MISTAKES.items():
        w.run(*command.split(), "--target", w.db.url, exits=(0, 1, 2))
        same((command, w.status, w.tables()), (command, 2, []))
        has(w.stderr, named)


@case("sqlite")
def connection_in_place_of_a_file_is_not_shown(w):
    for command in ("run", "check", "init", "run --config", "sql --file", "generate --output"):
        w.run(*command.split(), "postgresql://etl:hunter2@127.0.0.1:1/dw", exits=USAGE)
        has(w.stderr, "connection")
        lacks(w.stderr, "hunter2")


@case("sqlite")
def misspelt_columns_are_named(w):
    for option in (
        "--ignore nmae",
        "--rename nmae=n",
        "--types nmae=text",
        "--update nmae",
        "--scope nmae=a",
        "--date-format nmae=%Y%m%d",
    ):
        w.load("id,name\n1,a\n", "sync", *KEY, *option.split(), exits=REFUSED)
        has(w.stderr, "nmae")


@case("sqlite")
def target_has_no_default_but_the_warehouse(w):
    w.file('<dimkit><connection name="crm" url="sqlite:crm.db"/></dimkit>', "config.xml")
    w.run("load", "--source", w.file("id\n1\n"), "--table", "t", "--mode", "full", exits=USAGE)
    has(w.stderr, "--target", "warehouse")
    assert not (w.folder / "crm.db").exists()


@case("sqlite")
def missing_sources_are_named_and_not_created(w):
    for source in (
        ("gone.csv",),
        ("sqlite:gone.db", "--source-table", "s"),
        (w.db.url, "--source-table", "gone"),
    ):
        w.tool("load", "--source", *source, "--table", "t", "--mode", "full", exits=REFUSED)
        has(w.stderr, "gone")
    same(list(w.folder.glob("gone*")), [])


@case("sqlite")
def target_that_is_no_database_is_left_alone(w):
    source = w.file("id\n" + "1\n" * 200)
    w.run(
        "load",
        "--source",
        source,
        "--target",
        f"sqlite:{source}",
        "--table",
        "t",
        "--mode",
        "full",
        exits=REFUSED,
    )
    same(w.csv(source), ["id"] + ["1"] * 200)


@case("sqlite")
def help_goes_to_standard_output(w):
    has(w.run("--help"), "load", "scd")
    has(w.run("--version"), "dimkit")
    for tool in ("init", "run", "check", "date", "periods", "load", "scd", "sql"):
        has(w.run(tool, "--help"), f"dimkit {tool}")
        same(w.stderr, "")


@case("sqlite")
def init_overwrites_nothing(w):
    job = w.file("mine", "project/dimkit.yml")
    w.run("init", "project", exits=REFUSED)
    same(w.csv(job), ["mine"])


@case()
def standard_input_can_be_read_twice(w):
    source = lines("id,day", [*(f"{i},01/02/2026" for i in range(60000)), "60000,13/02/2026"])
    counts(
        w.tool("scd", "--source", "-", "--table", "d", *KEY, "--at", T1, stdin=source),
        inserted=60001,
    )
    same(w.rows("select min(day), max(day) from d"), ["2026-02-01|2026-02-13"])


@case("sqlite")
def pipe_by_its_name(w):
    w.tool("load", "--source", "/dev/stdin", "--table", "t", "--mode", "full", stdin="id\n1\n2\n")
    same(w.rows(TABLE), ["1", "2"])


@case("sqlite")
def standard_output_holds_only_what_was_asked_for(w):
    load = (
        "load",
        "--source",
        w.file("id\n1\n"),
        "--target",
        w.db.url,
        "--table",
        "t",
        "--mode",
        "full",
    )
    same(w.run(*load), "")
    has(w.stderr, "1 inserted")
    result = json.loads(w.run(*load, "--json", "--quiet"))
    same(w.stderr, "")
    counts(
        result,
        read=1,
        inserted=1,
        versioned=0,
        updated=0,
        unchanged=0,
        duplicates=0,
        rejected=0,
        deleted=1,
    )


@case("sqlite")
def full_output_device_is_a_failure(w):
    w.sql("create table t (id integer)")
    with open("/dev/full", "w") as full:
        w.run(
            "sql",
            "--target",
            w.db.url,
            "--query",
            "select 1",
            "--output",
            "-",
            stdout=full,
            exits=(1,),
        )
    has(w.stderr, "space")


def on_a_terminal(w, *words, **options):
    screen, device = pty.openpty()
    process = w.start(*words, stderr=device, **options)
    os.close(device)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux ends a terminal's output
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    w.finish(process, REJECTS)
    return shown.decode()


@case("sqlite")
def colour_only_on_a_terminal(w):
    load = (
        "load",
        "--source",
        w.file("id,n\n1,1\n,2\n"),
        "--target",
        w.db.url,
        "--table",
        "t",
        "--mode",
        "upsert",
        *KEY,
    )
    has(on_a_terminal(w, *load, env={"TERM": "xterm"}), "\x1b[", "rejected")
    lacks(on_a_terminal(w, *load, env={"TERM": "xterm", "NO_COLOR": "1"}), "\x1b[")
    w.run(*load, exits=REJECTS)
    lacks(w.stderr, "\x1b")


@case("postgresql")
def progress_only_on_a_terminal(w):
    # The pause makes this long work on any machine.
    w.sql(
        """create table t (id integer, n integer, filler text);
      create function pause() returns trigger language plpgsql as $$ begin perform pg_sleep(0.5); return new; end $$;
      create trigger pause before insert on t for each row when (new.id in (1, 100000)) execute function pause()"""
    )
    source = w.file(lines("id,n,filler", [*(f"{i},1,{'x' * 99}" for i in range(200000)), "x,1,"]))
    load = ("load", "--source", source, "--target", w.db.url, "--table", "t", "--mode", "append")
    has(on_a_terminal(w, *load, env={"TERM": "xterm"}), "\x1b[K")
    with open(w.folder / "cron", "w") as cron:
        w.run(*load, stderr=cron, exits=REJECTS)
    lacks((w.folder / "cron").read_bytes().decode(), "\r", "\x1b")


@case("sqlite")
def data_cannot_steer_the_terminal(w):
    w.sql("create table t (id integer)")
    w.load('id\n1\n"\x1b[2J"\n', "append", exits=REJECTS)
    lacks(w.stderr, "\x1b")
    lacks(w.run("sql", "--target", w.db.url, "--query", "select char(27) || '[2J' as a"), "\x1b")

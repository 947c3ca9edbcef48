"""Runs that are stopped halfway, or that meet a reader or another run."""

import contextlib
import signal
import sqlite3

from harness import FAILED, KEY, NATIVE, T1, T2, case, counts, has, lines, same, wait_until

STATE = "select count(*), max(version) from d where d_sk <> 0"
ROWS = 3000


def refresh(w, city, at, rows=ROWS):
    source = w.file(lines("id,city", (f"{i},{city}" for i in range(1, rows + 1))))
    config = w.file('<dimkit><log file="run.log"/></dimkit>', "c.xml")
    words = ("--source", source, "--target", w.db.url, "--table", "d", *KEY)
    return "scd", *words, "--at", at, "--config", config


@contextlib.contextmanager
def stalled_refresh(w):
    """Yield a refresh that has written most of its rows, and that a trigger keeps from ending."""
    w.run(*refresh(w, "a", T1))
    if w.kind == "sqlite":
        w.sql(
            f"""create view endless as with recursive n(i) as (select 1 union all select i + 1 from n) select i from n;
          create trigger stall before insert on d when new.id = {ROWS} begin select count(*) from endless; end"""
        )
    else:
        w.sql(
            f"""create function stall() returns trigger language plpgsql as $$ begin perform pg_sleep(600); return new; end $$;
          create trigger stall before insert on d for each row when (new.id = {ROWS}) execute function stall()"""
        )

    def is_writing():
        if w.kind == "sqlite":
            return (w.folder / "dw.db-journal").exists()
        return w.rows("select 1 from pg_stat_activity where wait_event = 'PgSleep'")

    with w.start(*refresh(w, "b", T2)) as process:
        try:
            wait_until(is_writing, "the refresh write")
            yield process
        finally:
            process.kill()


def finish_the_refresh(w):
    same(w.rows(STATE), [f"{ROWS}|1"])
    w.sql("drop trigger stall" + ("" if w.kind == "sqlite" else " on d"))
    w.run(*refresh(w, "b", T2))
    same(w.rows(STATE), [f"{2 * ROWS}|2"])


def stop_with(w, number):
    with stalled_refresh(w) as process:
        process.send_signal(number)
        w.finish(process, FAILED)
    has(w.stderr, number.name)
    has(
        "".join(path.read_text() for path in w.folder.glob("run_*.log")),
        number.name,
        "status=interrupted",
    )
    same(w.rows("select status from dimkit_runs order by started_at"), ["done", "interrupted"])
    finish_the_refresh(w)


@case(*NATIVE)
def sigint_rolls_back_and_logs(w):
    stop_with(w, signal.SIGINT)


@case(*NATIVE)
def sigterm_rolls_back_and_logs(w):
    stop_with(w, signal.SIGTERM)


def end_the_stalled_backend(w):
    w.sql("select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'")


@case(*NATIVE)
def killed_run_leaves_the_table_as_it_was(w):
    with stalled_refresh(w) as process:
        process.kill()
        w.finish(process, (-signal.SIGKILL,))
    if w.kind == "postgresql":
        end_the_stalled_backend(w)
    finish_the_refresh(w)


@case("postgresql")
def lost_connection_is_a_failure(w):
    with stalled_refresh(w) as process:
        end_the_stalled_backend(w)
        w.finish(process, FAILED)
    finish_the_refresh(w)


@case(*NATIVE)
def readers_see_the_old_rows_and_writers_wait(w):
    with stalled_refresh(w):
        same(w.rows(STATE), [f"{ROWS}|1"])
        w.run(*refresh(w, "c", T2), "--lock-timeout", "1s", exits=FAILED)
        has(w.stderr, "--lock-timeout")


@case("postgresql")
def run_on_another_table_does_not_wait(w):
    with stalled_refresh(w):
        counts(w.load("id\n1\n", "full", "--lock-timeout", "30s"), inserted=1)


@case("sqlite")
def open_reader_keeps_its_snapshot_of_a_full_load(w):
    w.sql("pragma journal_mode = wal")
    w.load("id\n1\n", "full")
    with contextlib.closing(sqlite3.connect(w.db.path, isolation_level=None)) as reader:
        reader.execute("begin")
        reader.execute("select * from t").fetchall()
        w.load("id\n2\n", "full")
        same(reader.execute("select * from t").fetchall(), [(1,)])
    same(w.rows("select * from t") + w.rows("pragma journal_mode"), ["2", "wal"])

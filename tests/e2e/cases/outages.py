"""A server of the case's own crashes in the middle of a load, or runs out of disk."""

import contextlib
import os
from random import Random

from harness import KEY, SERVERS, T1, T2, Skip, case, has, lines, same, wait_until
from trials.scenarios import source
from trials.trial import Trial
from warehouses import mariadb_server, postgres_server

SLEEPERS = {
    "postgresql": "select 1 from pg_stat_activity where wait_event = 'PgSleep'",
    "mariadb": "select 1 from information_schema.processlist where state = 'User sleep'",
}


@contextlib.contextmanager
def own_server(w):
    if w.kind == "postgresql":
        server = postgres_server("fsync=off")
    else:
        server = mariadb_server("--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=2")
    with server as create:
        w.db = create("dw")
        w.sql = w.db.execute
        yield


def refresh(rows, length):
    def scenario(w):
        random = Random(1)
        names = (f"{i},{i},{random.randbytes(length).hex()}" for i in range(1, rows + 1))
        w.run("scd", *source(w, "id,age,name\n1,0,a\n", "d"), *KEY, "--at", T1)
        return "scd", *source(w, lines("id,age,name", names), "d"), *KEY, "--at", T2

    return scenario


def stall_at_the_last_row(w, rows):
    if w.kind == "postgresql":
        w.sql(
            f"""create function stall() returns trigger language plpgsql as $$ begin perform pg_sleep(600); return new; end $$;
          create trigger stall before insert on d for each row when (new.id = {rows}) execute function stall()"""
        )
    else:
        w.sql(
            f"create trigger stall before insert on d for each row set @x = sleep(600 * (new.id = {rows}))"
        )


def start_trial(w, scenario):
    trial = Trial(w, scenario)
    trial.reset()
    trial.snapshots.close()
    return trial


@case(*SERVERS)
def server_restarts_during_a_load(w):
    with own_server(w):
        trial = start_trial(w, refresh(500, 4))
        stall_at_the_last_row(w, 500)
        process = w.start(*trial.words)
        wait_until(lambda: w.rows(SLEEPERS[w.kind]), "the load reach its last row")
        w.db.restart(None)
        w.finish(process, (1,))
        w.sql("drop trigger stall" + (" on d" if w.kind == "postgresql" else ""))
        with contextlib.closing(trial.snapshots):
            trial.check()


@case(*SERVERS)
def server_runs_out_of_disk(w):
    if "DIMKIT_FAULTS" not in os.environ:
        raise Skip("it is slow; DIMKIT_FAULTS=all runs it")
    with own_server(w):
        trial = start_trial(w, refresh(30000, 500))
        w.sql("vacuum full d; checkpoint" if w.kind == "postgresql" else "optimize table d")
        w.db.restart(20 << 20)
        trial.run()
        same(w.status, 1)
        has(w.stderr, "too large" if w.kind == "postgresql" else "full")
        w.db.restart(None)
        with contextlib.closing(trial.snapshots):
            trial.check()

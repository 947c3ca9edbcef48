"""What only a real cluster shows: files on Iceberg tables, conflicts, crashes and signals."""

import json
import signal

from differential import source
from harness import END, FAILED, KEY, REJECTS, T1, T2, case, counts, has, lines, same, wait_until


def running(w, start):
    return w.rows(
        "select query_id from system.runtime.queries "
        f"where state not in ('FINISHED', 'FAILED') and starts_with(query, '{start}')"
    )


@case("trino")
def calendar_and_files_load(w):
    counts(w.tool("date", "--first=2026-01-01", "--last=2026-12-31"), inserted=365)
    # These rows take several statements to send, and one to commit.
    counts(w.tool("periods", "--ytd=year_id"), inserted=365 * 366 // 2)
    same(w.rows("select count(*), count(distinct day_id) from ytd_day"), ["66795|365"])
    counts(w.scd('id,v\n1,it\'s\n2,"a\n""ü"\n,x\n', T1, exits=REJECTS), inserted=2)
    counts(w.scd("id,v\n1,b\n", T2, "--deletes=close"), versioned=1, deleted=1)
    same(w.history("v, valid_to"), [f"it's|{T2}", f"b|{END}", f'a\n"ü|{T2}'])
    same(
        w.rows("select status from dimkit_runs order by started_at"),
        ["done", "done", "rejects", "done"],
    )
    for size in (6000, 6001):
        rows = [f"{n},{'x' * 80}" for n in range(size)]
        counts(w.load(lines("id,v", rows), "full"), inserted=size)
    same(w.rows("select count(*) from t"), ["6001"])
    w.sql("insert into t values (7000, 'mine'), (7000, 'other')")
    counts(w.load("id,v\n7001,mine\n", "sync", *KEY, "--scope=v=mine"), inserted=1, deleted=1)
    same(w.rows("select v from t where id >= 7000 order by id"), ["other", "mine"])
    has(w.run("errors", "--target", w.db.url), "null_key")
    w.run("verify", "--target", w.db.url, "--table=d", *KEY)
    same(w.rows("show tables like 'dimkit_work%'"), [])


@case("trino")
def folder_is_loaded_once(w):
    w.file("id,v\n1,a\n2\n", "drop/a.csv")
    step = ("load", "--source=drop", "--table=t", "--mode=append")
    counts(w.tool(*step, exits=REJECTS), inserted=1, rejected=1)
    w.file("id,v\n3,c\n", "drop/b.csv")
    counts(w.tool(*step), read=1, inserted=1)
    same(w.rows("select id from t order by id"), ["1", "3"])
    w.run("errors", "--target", w.db.url, "--table=t", "--dismiss")
    same(w.errors("resolved_at is not null"), ["t"])


@case("trino")
def two_runs_on_one_table_both_count(w):
    def start(rows):
        query = source(w, f"select * from (values {rows}) s (id, v)")
        return w.start("scd", *query, "--table=d", *KEY, "--target", w.db.url, "--json")

    w.finish(start("(1, 'a')"))
    runs = [start("(1, 'b'), (2, 'b'), (null, 'b')"), start("(1, 'c'), (3, 'c'), (null, 'c')")]
    notes = ""
    for run in runs:
        counts(json.loads(w.finish(run, REJECTS)), inserted=1, versioned=1, rejected=1)
        notes += w.stderr
    has(notes, "another writer has changed d")
    same(w.history("id, version, is_current"), ["1|1|f", "1|2|f", "1|3|t", "2|1|t", "3|1|t"])
    same(w.rows("select count(distinct d_sk) from d"), ["6"])
    same(w.errors("code"), ["null_key"] * 2)
    same(w.rows("select status from dimkit_runs order by 1"), ["done", "rejects", "rejects"])


@case("trino")
def kill_and_signal_lose_nothing(w):
    w.sql("create table t as select 1 as id")
    step = ("load", "--table=t", "--mode=full", "--target", w.db.url)
    run = w.start(*step, *source(w, "select * from (values 2, null) s (id)"), *KEY)
    wait_until(lambda: running(w, f'MERGE INTO "{w.db.schema}"."t"'), "the commit")
    run.kill()
    w.finish(run, (-signal.SIGKILL,))
    assert w.rows("select id from t") in (["1"], ["2"])
    same(w.errors("code"), ["null_key"])
    same(w.rows("select status, rows_rejected from dimkit_runs"), ["unknown|1"])
    many = "unnest(sequence(1, 9999))"
    endless = f"select max(a + b + c) as id from {many} x (a), {many} y (b), {many} z (c)"
    run = w.start(*step, *source(w, endless))
    wait_until(lambda: running(w, "CREATE TABLE dimkit_work"), "the work")
    run.terminate()
    w.finish(run, (*FAILED, 128 + signal.SIGTERM, -signal.SIGTERM))
    wait_until(lambda: not running(w, "CREATE TABLE dimkit_work"), "the cancelling")
    same(w.rows("select status from dimkit_runs order by 1"), ["interrupted", "unknown"])

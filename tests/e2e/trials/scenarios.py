"""A command for each tool. Each function prepares the warehouse, and returns the command."""

import gzip
import json
import tempfile
from pathlib import Path

from harness import KEY, T1, T2, T3, lines
from servers import SUFFIX, directory, web_server
from workbooks import workbook

BEFORE = "id,age,name\n1,1,a\n2,2,b\n3,3,c\n4,4,d\n"
AFTER = "id,age,name\n1,1,a\n2,9,b\n3,3,x\n5,5,e\n6,bad,f\n"
YEAR = ("--first", "2026-01-01", "--last", "2026-01-20")
SCENARIOS = []


def scenario(*kinds, stages=()):
    """`stages` are commands that lead to each state in which the scenario's own may stop."""

    def register(function):
        function.kinds, function.stages = kinds, stages
        SCENARIOS.append(function)
        return function

    return register


def source(w, content, table="t"):
    return "--source", w.file(content), "--table", table, "--types", "age=integer"


def dimension(w):
    w.run("scd", *source(w, BEFORE, "d"), *KEY, "--at", T1)


def rejected_rows(w):
    w.run("load", *source(w, AFTER + "7,worse,g\n"), "--mode", "append", exits=(3,))


@scenario()
def first_load(w):
    return "load", *source(w, AFTER), *KEY, "--mode", "upsert", "--error-file", "out/errors.csv"


@scenario()
def full_load(w):
    w.run("load", *source(w, BEFORE), "--mode", "full")
    return "load", *source(w, AFTER), "--mode", "full"


@scenario()
def append_from_a_query(w):
    w.run("load", *source(w, BEFORE), "--mode", "full")
    words = ("--source", "warehouse", "--query", "select id + 10 as id, age, name from t")
    return "load", *words, "--table", "t", "--mode", "append"


@scenario()
def sync_with_a_row_that_the_database_refuses(w):
    w.sql("create table t (id integer primary key, age integer check (age > 0), name varchar(9))")
    w.run("load", *source(w, BEFORE), "--mode", "full")
    return "load", *source(w, AFTER + "7,-1,g\n"), *KEY, "--mode", "sync"


@scenario()
def watermark(w):
    words = ("load", *source(w, BEFORE), *KEY, "--mode", "upsert", "--watermark", "age")
    w.run(*words)
    w.file(AFTER, words[2])
    return words


@scenario()
def drop_folder(w):
    w.file(BEFORE, "drop/1.csv")
    w.file(gzip.compress(AFTER.encode()), "drop/2.csv.gz")
    words = ("--table", "t", "--types", "age=integer", "--settle", "0")
    return "load", "--source", "drop/*", *words, *KEY, "--mode", "upsert"


@scenario("sqlite")
def workbook_source(w):
    path = w.file(workbook([["id", "name"], [1, "a"], [2, "b"]]), "in.xlsx")
    return "load", "--source", path, "--table", "t", "--mode", "full"


@scenario("sqlite")
def workbook_output(w):
    dimension(w)
    return "sql", "--query", "select * from d order by 1", "--output", "out/rows.xlsx"


@scenario("sqlite")
def json_in_another_character_set(w):
    path = w.file(json.dumps([{"id": 1, "a": {"b": 2}}]).encode("utf-16"), "in.json")
    return "load", "--source", path, "--table", "t", "--mode", "full"


@scenario("sqlite")
def pages_over_http(w):
    pages = {"/1": {"data": [{"id": 1}], "next": "/2"}, "/2": {"data": [{"id": 2}]}}
    server = w.servers.enter_context(web_server(lambda request: request.reply(pages[request.path])))
    return "load", "--source", f"{server.url}/1", "--table", "t", "--mode", "full"


@scenario("sqlite")
def ldap_directory(w):
    folder = Path(w.servers.enter_context(tempfile.TemporaryDirectory()))
    urls = w.servers.enter_context(directory(folder, ""))
    return "load", "--source", f"{urls[0]}/{SUFFIX}", "--table", "t", "--mode", "full"


@scenario("sqlite")
def preview(w):
    return "preview", w.file(AFTER)


@scenario("sqlite")
def generate(w):
    return "generate", "--rows", "20", "--output", "out/rows.csv"


@scenario()
def first_snapshot(w):
    return "scd", *source(w, AFTER, "d"), *KEY, "--at", T1


@scenario()
def snapshot(w):
    dimension(w)
    return "scd", *source(w, AFTER, "d"), *KEY, "--at", T2, "--type1", "name", "--deletes", "close"


@scenario("postgresql")
def snapshot_in_the_database(w):
    dimension(w)
    w.run("load", *source(w, AFTER + "7,7,g\n7,8,h\n"), "--mode", "full", exits=(3,))
    words = ("--source", "warehouse", "--source-table", "t", "--table", "d", "--in-database")
    return "scd", *words, *KEY, "--at", T2, "--deletes", "close"


@scenario()
def change_log(w):
    words = (*KEY, "--effective", "since")
    w.run("scd", *source(w, f"id,age,since\n1,1,{T1}\n1,1,{T3}\n", "d"), *words)
    return "scd", *source(w, f"id,age,since\n1,2,{T2}\n2,2,{T1}\n2,2,{T2}\n", "d"), *words


@scenario("sqlite")
def snapshot_that_spills(w):
    def snapshot(name):
        rows = lines("id,age,name", (f"{i},{i},{name * (i % 4) * 200}" for i in range(2000)))
        return "scd", *source(w, rows, "d"), *KEY, "--derive", "twice=age*2", "--memory", "64k"

    w.run(*snapshot("a"), "--at", T1)
    return *snapshot("b"), "--at", T2


@scenario()
def delta_to_a_table_and_a_file(w):
    words = ("--old", w.file(BEFORE), "--new", w.file(AFTER + ",1,x\n"), *KEY)
    return "delta", *words, "--table", "changes", "--output", "out/changes.csv"


@scenario()
def delta_from_a_table(w):
    w.run("load", *source(w, BEFORE), "--mode", "full")
    words = ("--old", "warehouse", "--old-table", "t", "--new", w.file(AFTER), *KEY)
    return "delta", *words, "--output", "out/changes.csv"


@scenario()
def lookup_to_standard_output(w):
    dimension(w)
    return "lookup", "--source", w.file(AFTER), "--in-table", "d", "--on", "id"


@scenario()
def facts_that_infer_members(w):
    dimension(w)
    words = ("--in-table", "d", "--on", "id", "--miss", "infer", "--mode", "upsert", *KEY)
    return "lookup", *source(w, AFTER), *words, "--first-valid-from", T1


@scenario()
def date(w):
    return "date", *YEAR, "--holidays", "US", "--rollups", "month"


@scenario()
def time(w):
    return "time", "--step", "2h"


@scenario()
def periods(w):
    w.run("date", *YEAR)
    return "periods", "--mtd", "month_id", "--wtd", "week_id"


@scenario()
def sql_script(w):
    w.run("load", *source(w, BEFORE), "--mode", "full")
    script = "update t set age = 0 where id = 1; delete from t where id = 2;"
    return "sql", "--file", w.file(script, "script.sql")


@scenario()
def sql_query(w):
    dimension(w)
    return "sql", "--query", "select * from d order by 1", "--output", "out/rows.csv"


@scenario()
def verify_and_repair(w):
    dimension(w)
    w.sql("update d set is_current = false where id = 1; delete from d where d_sk = 0")
    return "verify", "--table", "d", *KEY, "--repair"


@scenario()
def history(w):
    dimension(w)
    return "history", "--table", "d", *KEY


@scenario()
def runs(w):
    dimension(w)
    return ("runs",)


@scenario()
def state_reset(w):
    w.run("load", *source(w, BEFORE), *KEY, "--mode", "upsert", "--watermark", "age")
    return "state", "--table", "t", "--reset", "watermark,columns"


@scenario()
def errors_export(w):
    rejected_rows(w)
    return "errors", "--export", "out/fix.csv"


@scenario()
def errors_replay(w):
    rejected_rows(w)
    w.run("errors", "--export", "fix.csv")
    w.file((w.folder / "fix.csv").read_text().replace(",bad,", ",6,"), "fix.csv")
    return "errors", "--corrected", "fix.csv"


@scenario()
def errors_dismiss(w):
    rejected_rows(w)
    return "errors", "--dismiss"


@scenario()
def errors_purge(w):
    rejected_rows(w)
    return "errors", "--purge", "--state", "open"


@scenario()
def report(w):
    dimension(w)
    return "report", "--output", "out/report.html", "--title", "Without the port of a relay"


def job(w):
    w.file(BEFORE, "members.csv")
    w.file(AFTER, "facts.csv")
    return w.file(
        """steps:
  - scd: {source: members.csv, table: d, key: id}
  - load: {source: facts.csv, table: t, mode: upsert, key: id, types: age=integer,
           lookups: [{in-table: d, on: id}]}
""",
        "dimkit.yml",
    )


@scenario(stages=[("run", "--at", T1, "--only", "d")])
def resumed_job(w):
    return "run", job(w), "--at", T1, "--resume"


@scenario()
def check(w):
    return "check", job(w)


@scenario("sqlite")
def export(w):
    w.file("steps:\n  - date: {first: 2026-01-01, last: 2026-12-31}\n", "dimkit.yml")
    return "export", "--format", "ddl", "--dialect", "ansi", "--output", "out/model.sql"


@scenario("sqlite")
def init(w):
    return "init", "out"


@scenario("sqlite")
def describe(w):
    return "describe", "schema"

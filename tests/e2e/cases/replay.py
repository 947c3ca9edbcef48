"""dimkit errors: looking at rejected rows, and replaying them."""

import csv
import io
import json
import re

from harness import (
    DONE,
    END,
    FAILED,
    KEY,
    REJECTS,
    T1,
    T2,
    T3,
    TABLE,
    USAGE,
    case,
    counts,
    has,
    lacks,
    lines,
    same,
)
from workbooks import workbook

AGES = "create table t (id integer primary key, age integer)"
SINCE = ("--effective", "since")


def errors(w, *words, exits=DONE):
    return w.run("errors", "--target", w.db.url, *words, exits=exits)


def listed(w, *words):
    return list(csv.DictReader(io.StringIO(errors(w, "--list", "--output", "-", *words))))


def exported(w, *words):
    errors(w, "--export", "fix.csv", "--overwrite", *words)
    with open(w.folder / "fix.csv", encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save(w, rows, encoding="utf-8", **dialect):
    with open(w.folder / "fix.csv", "w", encoding=encoding, errors="replace", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def correct(w, changes, *words, exits=DONE):
    """Export the rows, type over each cell that `changes` has, and replay the file."""
    save(w, [{k: changes.get(v, v) for k, v in row.items()} for row in exported(w)])
    return w.tool("errors", "--corrected", "fix.csv", *words, exits=exits)


def replay(w, *words, exits=DONE):
    return w.tool("errors", "--replay", *words, exits=exits)


def states(w):
    rows = w.rows("select resolved_by from dimkit_errors order by run_id, line")
    return [row.split()[0].replace("~", "open") for row in rows]


def forget_additions(w):
    """Leave the records with only what every release has written."""
    for (text,) in w.db.query("select definition from dimkit_runs"):
        kept = {k: v for k, v in json.loads(text).items() if not re.match("_|lookups$|in$", k)}
        old, new = (t.replace("'", "''") for t in (text, json.dumps(kept)))
        w.sql(f"update dimkit_runs set definition = '{new}' where definition = '{old}'")


@case()
def summary_list_dismiss_and_purge(w):
    w.sql(AGES)
    w.load("id,age\n1,x\n2,=y\n,3\n4,4\n", "upsert", *KEY, exits=REJECTS)
    w.load("id,age\n5,z\n6,6\n", "upsert", *KEY, exits=REJECTS)
    summary = list(csv.reader(io.StringIO(errors(w, "--output", "-"))))
    same(
        [row[:5] for row in summary[1:]],
        [["t", "t", "age", "type", "3"], ["t", "t", "id", "null_key", "1"]],
    )
    same([row["line"] for row in listed(w, "--code", "type", "--table", "T")], ["2", "3", "2"])
    same([json.loads(row["row_data"])["age"] for row in listed(w, "--run", "last")], ["z"])
    errors(w, "--dismiss", "--id", listed(w, "--column", "id")[0]["id"])
    same(states(w), ["open", "open", "dismissed", "open"])
    errors(w, "--purge", exits=USAGE)
    counts(w.tool("errors", "--purge", "--state", "resolved"), deleted=1)
    w.sql(f"update dimkit_errors set logged_at = '{T1}' where line = 3")
    same(len(listed(w, "--newer-than", "1h")), 2)
    counts(w.tool("errors", "--purge", "--older-than", "1d", "--dry-run"), deleted=1)
    counts(w.tool("errors", "--purge", "--older-than", "1d"), deleted=1)
    same(w.errors("line"), ["2", "2"])


@case("sqlite")
def warehouse_without_runs_has_no_errors(w):
    w.sql(AGES)
    for action in ([], ["--list"], ["--replay"], ["--dismiss"], ["--export", "e.csv"]):
        errors(w, *action)
    same(w.tables(), ["t"])


@case()
def corrected_sync_deletes_nothing_and_is_safe_twice(w):
    w.sql(AGES)
    w.load("id,age\n1,1\n2,2\n3,3\n", "sync", *KEY)
    w.load("id,age\n1,1\n2,two\n3,3\n4,four\n5,five\n", "sync", *KEY, exits=REJECTS)
    counts(correct(w, {"two": "22", "four": "44"}, "--dry-run", exits=REJECTS), updated=1)
    same(states(w), ["open"] * 3)
    counts(
        correct(w, {"two": "22", "four": "44"}, exits=REJECTS), updated=1, inserted=1, rejected=1
    )
    same(w.rows(TABLE), ["1|1", "2|22", "3|3", "4|44"])
    same(states(w), ["replayed", "replayed", "open"])
    w.sql("update t set age = 23 where id = 2")
    counts(w.tool("errors", "--corrected", "fix.csv", exits=REJECTS), read=1, updated=0)
    counts(correct(w, {"five": "55"}), inserted=1)
    same(w.rows(TABLE), ["1|1", "2|23", "3|3", "4|44", "5|55"])


@case()
def replays_at_once_append_a_row_once(w):
    w.sql("create table t (id integer, age integer)")
    w.load("id,age\n1,n/a\n1,n/a\n2,2\n", "full", exits=REJECTS)
    words = ("errors", "--target", w.db.url, "--replay", "--null", "n/a")
    for process in [w.start(*words) for _ in range(3)]:
        w.finish(process)
    same(w.rows(TABLE), ["1|~", "1|~", "2|2"])
    same(w.rows("select status from dimkit_runs order by started_at"), ["rejects", "done"])


@case()
def later_upsert_is_never_undone(w):
    w.sql(AGES)
    w.load("id,age\n1,a\n2,b\n3,c\n4,4\n", "upsert", *KEY, exits=REJECTS)
    w.load("id,age\n1,10\n2,2\n", "upsert", *KEY)
    changes = {"a": "1", "b": "2", "c": "3"}
    counts(correct(w, changes, exits=REJECTS), inserted=1, unchanged=1, rejected=1)
    has(w.stderr, "may be newer", "--overwrite")
    same(w.rows(TABLE), ["1|10", "2|2", "3|3", "4|4"])
    counts(correct(w, changes, "--overwrite"), updated=1)


@case("sqlite")
def newest_of_several_rejected_rows_wins(w):
    for words, exits in (((), REJECTS), (("--overwrite",), DONE)):
        w.sql(f"drop table if exists t; drop table if exists dimkit_errors; {AGES}")
        w.load("id,age\n1,old\n2,2\n", "upsert", *KEY, exits=REJECTS)
        w.load("id,age\n1,new\n2,2\n", "upsert", *KEY, exits=REJECTS)
        correct(w, {"old": "1", "new": "9"}, *words, exits=exits)
        same(w.rows(TABLE), ["1|9", "2|2"])


@case("sqlite")
def later_whole_load_supersedes(w):
    for mode in (("sync", *KEY), ("full",)):
        w.sql(f"drop table if exists t; drop table if exists dimkit_errors; {AGES}")
        w.load("id,age\n1,x\n2,2\n", *mode, exits=REJECTS)
        w.load("id,age\n2,2\n", *mode, table="MAIN.T")
        correct(w, {"x": "1"}, "--overwrite")
        same((w.rows(TABLE), states(w)), (["2|2"], ["superseded"]))


@case("sqlite")
def table_that_was_made_anew_supersedes(w):
    w.load("id,age\n1,x\n2,2\n", "append", "--types", "age=integer", exits=REJECTS)
    w.sql("drop table t")
    correct(w, {"x": "1"}, exits=FAILED)
    w.load("id,age\n1,1\n2,2\n", "append")
    correct(w, {"x": "1"})
    same(w.rows(TABLE), ["1|1", "2|2"])


@case("sqlite")
def scopes_are_told_apart(w):
    w.sql("create table t (id integer, age integer)")
    w.load("id,age\n1,x\n1,1\n3,3\n", "full", "--scope", "id=1", exits=REJECTS)
    w.load("id,age\n2,2\n", "full", "--scope", "id=2")
    counts(correct(w, {"x": "5"}, exits=REJECTS), inserted=1, rejected=1)
    same(w.rows(TABLE + ", age"), ["1|1", "1|5", "2|2"])


@case("sqlite")
def row_that_a_later_feed_deleted_stays_away(w):
    w.sql(AGES)
    feed = ("upsert", *KEY, "--change-column", "op")
    w.load("op,id,age\nI,1,x\nI,2,2\n", *feed, exits=REJECTS)
    w.load("op,id,age\nD,1,\n", *feed)
    correct(w, {"x": "1"}, exits=REJECTS)
    has(w.stderr, "may have been deleted")
    same(w.rows(TABLE), ["2|2"])


@case("sqlite")
def one_of_two_duplicates_is_not_replaced_by_the_other(w):
    w.sql(AGES)
    w.load("id,age\n1,1\n1,2\n3,3\n", "upsert", *KEY, exits=REJECTS)
    counts(replay(w, exits=REJECTS), rejected=2)
    save(w, exported(w)[:1])
    w.tool("errors", "--corrected", "fix.csv")
    replay(w, exits=REJECTS)
    same((w.rows(TABLE), states(w)), (["1|1", "3|3"], ["replayed", "open"]))


@case("sqlite")
def later_line_of_the_same_file_stays(w):
    w.sql(AGES)
    w.load("id,age\n1,x\n1,2\n", "upsert", *KEY, "--duplicates", "last", exits=REJECTS)
    correct(w, {"x": "1"}, exits=REJECTS)
    same(w.rows(TABLE), ["1|2"])


@case("sqlite")
def later_file_of_a_drop_folder_stays(w):
    w.sql("create table t (id integer primary key, age integer, amount decimal, file text)")
    w.file("id;age;amount\n1;a;1\n2;b;1.000\n3;3;0,5\n", "in/1.csv")
    w.file("id;age;amount\n1;5;0.5\n3;c;1.000\n", "in/2.csv")
    words = ("--table", "t", "--mode", "upsert", *KEY, "--file-column", "file", "--settle", "0")
    w.tool("load", "--source", "in/*.csv", *words, exits=REJECTS)
    changes = {"a": "1", "b": "2", "c": "7"}
    counts(correct(w, changes, exits=REJECTS), rejected=3)
    has(w.stderr, "--decimal-mark", "may be newer")
    counts(correct(w, {**changes, "'1.000": "4"}, exits=REJECTS), inserted=1, updated=1)
    same(w.rows("select id, age, file from t order by id"), ["1|5|2.csv", "2|2|1.csv", "3|7|2.csv"])


@case("sqlite")
def night_without_a_file_supersedes_nothing(w):
    w.sql(AGES)
    w.file("id,age\n1,x\n2,2\n", "in/1.csv")
    words = ("--table", "t", "--mode", "sync", *KEY, "--files", "latest", "--settle", "0")
    w.tool("load", "--source", "in/*.csv", *words, exits=REJECTS)
    w.tool("load", "--source", "in/*.csv", *words)
    counts(correct(w, {"x": "1"}), inserted=1)


@case("sqlite")
def corrections_in_a_workbook(w):
    w.sql("create table t (id integer, code text, amount decimal)")
    w.load("id;code;amount\n1;007;x\n2;'b;0,5\n3;'c;x\n", "append", exits=REJECTS)
    errors(w, "--export", "fix.xlsx")
    rows = list(
        csv.reader(
            io.StringIO(
                w.run(
                    "delta",
                    "--old",
                    w.file("_id\n"),
                    "--new",
                    "fix.xlsx",
                    "--key",
                    "_id",
                    "--new-columns",
                    "add",
                )
            )
        )
    )
    cells = [[1.234 if cell == "x" else cell for cell in row[1:]] for row in rows]
    w.tool("errors", "--corrected", w.file(workbook(cells), "fixed.xlsx"))
    same(w.rows(TABLE), ["1|007|1.234", "2|'b|0.5", "3|'c|1.234"])


@case("sqlite")
def numbers_of_json_keep_their_point(w):
    w.sql("create table t (id integer check (id > 1), amount decimal)")
    for other in ("2", "0,5"):
        rows = [{"id": 1, "amount": 1.234}, {"id": 2, "amount": other}]
        source = w.file(json.dumps(rows), "in.json")
        w.tool("load", "--source", source, "--table", "t", "--mode", "full", exits=REJECTS)
        correct(w, {"1": "3"})
        same(w.rows(TABLE)[1], "3|1.234")


@case("sqlite")
def rows_of_a_step_that_failed_are_not_loaded(w):
    w.sql(AGES)
    w.load("id,age\n1,x\n2,2\n", "append", "--max-errors", "0", exits=FAILED)
    correct(w, {"x": "1"}, "--overwrite", exits=REJECTS)
    has(w.stderr, "rolled back")
    same(w.rows(TABLE), [])


@case("sqlite")
def watermark_and_remembered_columns_stay(w):
    w.sql("create table t (id integer primary key, age integer, seq integer, note text)")
    source = w.file("id,age,seq,pin\n1,x,1,9\n2,2,5,9\n")
    words = ("--mode", "upsert", *KEY, "--watermark", "seq", "--ignore", "pin")
    w.tool("load", "--source", source, "--table", "t", *words, exits=REJECTS)
    w.load("id,age,seq,note\n3,3,6,n\n", "upsert", *KEY)
    state = w.rows("select * from dimkit_state order by name")
    counts(correct(w, {"x": "1"}), inserted=1)
    same(w.rows("select * from dimkit_state order by name"), state)


@case()
def snapshot_row_takes_the_time_of_its_snapshot(w):
    w.scd("id,age\n1,1\n2,2\n", T1, "--deletes", "close")
    w.scd("id,age\n1,x\n2,2\n", T2, "--deletes", "close", exits=REJECTS)
    counts(correct(w, {"x": "5"}), versioned=1, deleted=0)
    same(w.history("id, age, valid_to"), [f"1|1|{T2}", f"1|5|{END}", f"2|2|{END}"])


@case("sqlite")
def snapshot_without_a_time_takes_that_of_its_run(w):
    w.scd("id,age\n1,x\n2,2\n", None, "--types", "age=integer", exits=REJECTS)
    correct(w, {"x": "1"})
    same(w.rows("select count(*), count(distinct valid_from) from d where d_sk > 0"), ["2|1"])


@case()
def overtaken_snapshot_only_adds_members(w):
    w.scd("id,age,name\n1,1,a\n", T1, "--type1", "name")
    w.scd("id,age,name\n1,x,b\n2,x,b\n3,3,b\n", T2, "--type1", "name", exits=REJECTS)
    w.scd("id,age,name\n1,1,c\n", T3, "--type1", "name")
    counts(correct(w, {"x": "2"}, exits=REJECTS), inserted=1, rejected=1)
    same(w.history("id, age, name, valid_from"), [f"1|1|c|{T1}", f"2|2|b|{T2}", f"3|3|b|{T2}"])
    w.scd("id,age,name\n1,1,c\n2,2,b\n", T3, "--type1", "name", "--deletes", "mark")
    replay(w)
    same(states(w), ["superseded", "replayed"])


@case()
def log_row_is_spliced_in_but_undoes_no_correction(w):
    first = f"id,age,since\n1,1,{T1}\n1,x,{T2}\n1,y,{T3}\n"
    w.scd(first, None, *SINCE, "--types", "age=integer", exits=REJECTS)
    w.scd(f"id,age,since\n1,1,{T3}\n", None, *SINCE)
    counts(correct(w, {"x": "2", "y": "3"}, exits=REJECTS), versioned=1, rejected=1)
    same(w.history("age, valid_from"), [f"1|{T1}", f"2|{T2}", f"1|{T3}"])


@case()
def unchanged_row_goes_in_once_its_parent_exists(w):
    w.sql(
        """create table parent (id integer primary key); insert into parent values (1);
      create table t (id integer primary key, p integer, foreign key (p) references parent (id));"""
    )
    w.load("id,p\n1,1\n2,2\n3,3\n", "append", "--error-table", "bad", exits=REJECTS)
    w.sql("insert into parent values (2)")
    counts(replay(w, "--error-table", "bad", exits=REJECTS), inserted=1, rejected=1)
    same(w.rows(TABLE), ["1|1", "2|2"])
    same(w.rows("select line from bad where resolved_at is null"), ["4"])


FACTS = """steps:
  - name: sales
    load:
      source: sales.csv
      table: t
      mode: append
      rename: {Nr: id}
      derive: {total: "price * ${FACTOR}"}
      date-key: [sold=day_id]
      lookups: [{in-table: d, on: [who=id], as-of: sold, miss: reject, max-misses: 70%}]
"""


def load_facts(w, job=FACTS):
    w.configure()
    w.file(job, "dimkit.yml")
    w.file("Nr;who;sold;price\n1;1;13.01.2026;2,5\n2;2;03.02.2026;1.250\n", "sales.csv")
    w.scd("id,city\n1,Oslo\n", T1)
    w.run("run", "--set", "FACTOR=2", exits=REJECTS)
    w.scd("id,city\n2,Rome\n", T2)


def check_facts(w):
    rows = w.db.query("select id, day_id, d_sk, total from t order by id")
    same([list(map(float, row)) for row in rows], [[1, 20260113, 1, 5], [2, 20260203, 2, 2500]])


@case()
def fact_is_read_as_its_file_was_and_finds_its_member(w):
    load_facts(w)
    (w.folder / "dimkit.yml").unlink()
    (w.folder / "sales.csv").unlink()
    counts(replay(w), inserted=1)
    check_facts(w)


@case("sqlite")
def record_without_lookups_or_spellings_asks_for_them(w):
    load_facts(w)
    forget_additions(w)
    replay(w, exits=REJECTS)
    has(w.stderr, "FACTOR", "--set")
    replay(w, "--set", "FACTOR=7", exits=REJECTS)
    has(w.stderr, "--date-format")
    replay(w, "--set", "FACTOR=7", "--date-format", "%d.%m.%Y", exits=REJECTS)
    has(w.stderr, "--decimal-mark")
    replay(w, "--set", "FACTOR=7", "--date-format", "%d.%m.%Y", "--decimal-mark", ",")
    check_facts(w)


@case("sqlite")
def query_of_a_lookup_comes_from_the_job(w):
    query = "in-query: \"select id, d_sk from d where 'hush' <> ''\", return: [d_sk]"
    load_facts(w, FACTS.replace("in-table: d", query).replace("as-of: sold, ", ""))
    lacks(str(w.rows("select definition from dimkit_runs")), "hush")
    (w.folder / "dimkit.yml").rename(w.folder / "other.yml")
    replay(w, exits=REJECTS)
    replay(w, "--job", "other.yml", "--set", "FACTOR=2")
    check_facts(w)


@case("sqlite")
def job_replays_as_one_of_its_steps(w):
    load_facts(w)
    w.file(
        "steps:\n  - errors: {replay: true}\n  - errors: {purge: true, state: resolved}\n", "j.yml"
    )
    w.run("check", "j.yml")
    w.run("run", "j.yml")
    check_facts(w)
    same(w.errors(), [])


@case("sqlite")
def lookup_tool_finds_its_file_again(w):
    words = ("--in", "in.csv", "--on", "id", "--return", "age", "--miss", "reject")
    for is_old in (False, True):
        w.sql("drop table if exists t")
        w.file("id,age\n1,1\n", "in.csv")
        source = ("--source", w.file("id\n1\n2\n"), "--table", "t", "--mode", "full")
        w.tool("lookup", *source, *words, exits=REJECTS)
        w.file("id,age\n1,1\n2,2\n", "in.csv")
        if is_old:
            forget_additions(w)
            replay(w, exits=REJECTS)
        replay(w, *words[: 2 * is_old])
        same(w.rows(TABLE), ["1|1", "2|2"])


@case("sqlite")
def rows_of_a_query_keep_their_values(w):
    w.sql(
        """create table s (id integer, amount decimal, raw blob, note text);
      insert into s values (1, 1.234, x'00ff', ''), (2, 2, null, null);
      create table t (id integer check (id > 1), amount decimal, raw blob, note text)"""
    )
    words = ("--source-table", "s", "--table", "t", "--mode", "append")
    w.tool("load", "--source", w.db.url, *words, exits=REJECTS)
    forget_additions(w)
    correct(w, {"1": "3"})
    same(w.rows("select amount, hex(raw), note from t where id = 3"), ["1.234|00FF|"])


def through_a_spreadsheet(cell):
    """What one with German settings saves of a cell that it has read from CSV."""
    if re.fullmatch(r"[-+]?\d+", cell):
        return str(int(cell)) if len(cell) < 12 else f"{int(cell):.5E}".replace(".", ",")
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return ".".join(reversed(cell.split("-")))
    if re.fullmatch(r"(?i)[=+@-].*|\d+[-/.]\d+.*|(mar|sept)\w*\d", cell):
        return "#mangled"
    return {"true": "WAHR"}.get(cell, cell.strip())


@case("sqlite")
def columns_whose_names_clash_keep_their_values(w):
    w.sql('create table t (_id text, _problem text, "a (column 2)" text, age integer)')
    w.load("_id,_problem,a (column 2),age\na,b,c,1\nd,e,f,x\n", "append", exits=REJECTS)
    w.load("_ID,_problem,a (column 2),Age\ng,h,i,3\nj,k,l,y\n", "append", exits=REJECTS)
    counts(correct(w, {"x": "2", "y": "4", "d": "D", "j": "J"}), inserted=2)
    lacks(w.stderr, "left out")
    same(w.rows("select * from t order by age"), ["a|b|c|1", "D|e|f|2", "g|h|i|3", "J|k|l|4"])


@case("sqlite")
def spaces_that_were_at_fault_can_be_taken_off(w):
    source = ("--source", w.file('sku,note\nA,a\n"A ","b "\n'), "--in", w.file("sku\nA\n"))
    step = ("--on=sku", "--miss=reject", "--table=t", "--mode=append")
    w.tool("lookup", *source, *step, exits=REJECTS)
    counts(correct(w, {"A ": "A"}), inserted=1)
    same(w.rows("select * from t order by note"), ["A|a", "A|b "])


@case("sqlite")
def expressions_see_the_types_that_their_source_had(w):
    w.sql("create table t (id integer, age integer, half real, label text, twice integer)")
    source = "id,age,a,code,n\n1,1,7.5,x,1\n2,old,7,1.50,2\n3,3,1,y,three\n"
    derived = ("--derive=half=a / 2", "--derive=label='#' || code", "--derive=twice=n * 2")
    w.load(source, "append", *derived, "--new-columns=ignore", exits=REJECTS)
    counts(correct(w, {"old": "2", "three": "3"}), inserted=2)
    same(w.rows(TABLE), ["1|1|3.75|#x|2", "2|2|3.5|#1.50|4", "3|3|0.5|#y|6"])


@case("sqlite")
def export_never_replaces_the_warehouse(w):
    w.load("id\n1\n", "full")
    errors(w, "--export", w.db.path, "--overwrite", exits=USAGE)
    same(w.rows(TABLE), ["1"])


@case("sqlite")
def untouched_cells_survive_a_spreadsheet(w):
    w.sql("create table t (id integer, note text, age integer)")
    notes = ["00123", "12345678901234567890", "=1+1", "-x", "1/2", "1.10", "MARCH1", "true"]
    notes += ["2026-03-04", "'quoted", " spaced ", "two\nlines", "Zoë 東京", "a;b", "1e5"]
    source = lines("id,note,age", [f'{i},"{note}",x' for i, note in enumerate(notes)] + ["99,,1"])
    w.load(source, "append", exits=REJECTS)
    rows = [{k: through_a_spreadsheet(v) for k, v in row.items()} for row in exported(w)]
    save(
        w,
        [{**row, "age": "7", "Remarks": "seen"} for row in reversed(rows)],
        "cp1252",
        delimiter=";",
    )
    errors(w, "--corrected", "fix.csv", exits=FAILED)
    has(w.stderr, "--encoding")
    errors(w, "--corrected", "fix.csv", "--encoding", "windows-1252")
    same([row[0] for row in w.db.query("select note from t where age = 7 order by id")], notes)


@case("sqlite")
def typed_values_are_read_only_where_they_are_certain(w):
    w.sql("create table t (id integer, born date, amount decimal)")
    typed = {
        "a": "4/13/2026",
        "b": "'04/03/2026",
        "c": "4/3/2026",
        "d": "2026-03-05",
        "e": "12.5",
        "f": "1,250",
        "g": "1.250",
        "h": "1,23457E+15",
    }
    rows = [f"{i};{cell};1.000" for i, cell in enumerate("abcd", 1)]
    rows += [f"{i};01/02/2026;{cell}" for i, cell in enumerate("efgh", 5)]
    w.load(lines("id;born;amount", [*rows, "9;31/01/2026;0,5"]), "append", exits=REJECTS)
    counts(correct(w, typed, exits=REJECTS), inserted=5, rejected=3)
    has(w.stderr, "day or the month first", "thousands mark", "long number")
    words = ("--date-format", "%m/%d/%Y", "--decimal-mark", ".")
    counts(correct(w, {**typed, "h": "8"}, *words), inserted=3)
    same(
        w.rows("select born, amount from t where id < 9 order by id"),
        [f"2026-{day}|1000" for day in ("04-13", "03-04", "04-03", "03-05")]
        + [f"2026-02-01|{amount}" for amount in (12.5, 1.25, 1.25, 8)],
    )


@case("sqlite")
def formats_that_the_step_named_still_hold(w):
    w.sql("create table t (id integer, born date, amount decimal)")
    words = ("--date-format", "%Y-%d-%m", "--decimal-mark", ",")
    w.load("id;born;amount\nx;2026-03-04;1.234\n2;2026-01-01;1\n", "append", *words, exits=REJECTS)
    forget_additions(w)
    correct(w, {"x": "1"})
    same(w.rows(TABLE)[0], "1|2026-04-03|1234")


@case("sqlite")
def malformed_and_undecodable_rows_need_a_correction(w):
    for is_old in (False, True):
        w.sql("drop table if exists t; create table t (id integer, name text, age integer)")
        w.load(b"id,name,age\n1,a\n2,b,c,2\n3,Zo\xeb\\,3\n4,d,4\n", "append", exits=REJECTS)
        if is_old:
            forget_additions(w)
        counts(replay(w, exits=REJECTS), rejected=3)
        counts(correct(w, {}, exits=REJECTS), rejected=3)
        counts(replay(w, "--encoding", "windows-1252", exits=REJECTS), inserted=1)
        save(w, [{**exported(w)[1], "name": "b,c", "age": "2", "_surplus": ""}])
        w.tool("errors", "--corrected", "fix.csv")
        correct(w, {"": "1"})
        same(w.rows(TABLE), ["1|a|1", "2|b,c|2", "3|Zoë\\|3", "4|d|4"])


@case("sqlite")
def short_row_alone_gets_the_columns_of_its_table(w):
    w.sql("create table t (id integer, age integer)")
    w.load("id,years\n1\n2,2\n", "append", "--rename", "years=age", exits=REJECTS)
    forget_additions(w)
    correct(w, {"": "1"})
    same(w.rows(TABLE), ["1|1", "2|2"])


@case("postgresql")
def rows_rejected_inside_the_database(w):
    w.sql("create table s as select * from (values (1, 1.234), (1, 2), (2, 2)) v(id, amount)")
    words = ("--source", w.db.url, "--source-table", "s", "--table", "t", "--in-database")
    w.tool("load", *words, "--mode", "sync", *KEY, exits=REJECTS)
    save(w, [row for row in exported(w) if row["amount"] == "'1.234"])
    w.tool("errors", "--corrected", "fix.csv")
    same(w.rows("select id from t where amount in (1.234, 2) order by id"), ["1", "2"])
    same(sorted(states(w)), ["open", "replayed"])


@case("sqlite")
def wrong_files_are_refused_whole(w):
    w.sql(AGES)
    w.load("id,age\n1,x\n2,x\n3,3\n", "append", exits=REJECTS)
    first, second = ({**row, "age": "1"} for row in exported(w))
    errors(w, "--export", "fix.csv", exits=FAILED)
    for other, word in (("x0", "no such row"), (first["_id"], "same _id"), ("", "no _id")):
        save(w, [first, {**second, "_id": other}])
        errors(w, "--corrected", "fix.csv", exits=FAILED)
        has(w.stderr, "fix.csv:3", word)
    same(w.rows(TABLE), ["3|3"])
    w.load("id\nx\n1\n", "append", "--types", "id=integer", table="u", exits=REJECTS)
    errors(w, "--export", "all.csv", exits=FAILED)
    has(w.stderr, "--table")

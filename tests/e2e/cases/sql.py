"""The sql tool."""

import datetime

from harness import FAILED, KEY, NATIVE, REFUSED, TABLE, case, counts, has, same


def sql(w, *words, **options):
    return w.run("sql", "--target", w.db.url, *words, **options)


@case()
def script_is_one_transaction_and_names_the_failing_line(w):
    w.sql("create table t (id integer)")
    script = w.file(
        "insert into t values (1);\n-- a comment; with a semicolon\n\ninsert into nowhere values (2);\n",
        "s.sql",
    )
    sql(w, "--file", script, exits=FAILED)
    has(w.stderr, "s.sql:4", "nowhere")
    same(w.rows(TABLE), [])
    sql(w, "--file", script, "--no-transaction", exits=FAILED)
    same(w.rows(TABLE), ["1"])


@case(*NATIVE)
def routine_bodies_keep_their_semicolons(w):
    routine = {
        "sqlite": "create trigger echo after insert on s begin insert into t values (case when new.id then 'a;b' end); end;",
        "postgresql": """create function echo() returns trigger language plpgsql as $x$ begin insert into t values ('a;b'); return null; end $x$;
          create trigger echo after insert on s execute function echo();""",
    }[w.kind]
    sql(
        w,
        "--file",
        w.file(
            f"\ufeffcreate table s (id integer);\r\ncreate table t (id text);\r\n{routine}\ninsert into s values (1)"
        ),
    )
    same(w.rows(TABLE), ["a;b"])


@case(*NATIVE)
def dry_run_keeps_nothing_even_of_a_script_that_commits(w):
    w.sql("create table t (id integer)")
    for words in (
        ("insert into t values (1)",),
        ("begin; insert into t values (1); commit",),
        ("insert into t values (1)", "--no-transaction"),
    ):
        sql(w, "--query", *words, "--dry-run", exits=(0, 1, 2))
        same((words, w.rows(TABLE)), (words, []))


@case()
def csv_output_reads_back_as_the_same_rows(w):
    w.load('id,note\n1,"a,b"\n2,"say ""x"""\n3,"two\nlines"\n4," padded "\n5,\n6,a;b|c\n', "full")
    sql(w, "--query", TABLE, "--output", "out.csv")
    counts(
        w.tool("load", "--source", "out.csv", "--table", "t", "--mode", "sync", *KEY),
        read=6,
        unchanged=6,
    )


@case()
def no_rows_still_give_a_header(w):
    w.sql("create table t (id integer, name varchar(9))")
    same(sql(w, "--query", TABLE, "--output", "-"), "id,name\n")


@case(*NATIVE)
def failed_query_leaves_the_old_output(w):
    w.sql("create table t (id bigint); insert into t values (1), (-9223372036854775808)")
    w.file("old\n", "out/o.csv")
    sql(w, "--query", "select abs(id) from t", "--output", "out/o.csv", exits=FAILED)
    same(
        [(path.name, path.read_text()) for path in (w.folder / "out").iterdir()],
        [("o.csv", "old\n")],
    )


@case("sqlite")
def dated_output_is_an_archive(w):
    w.sql("create table t (id integer)")
    for number in (1, 2):
        sql(w, "--query", f"select {number} as n", "--output", "o_{date}.csv")
    files = sorted(w.folder.glob("o_*"))
    same(sorted(w.csv(path)[1] for path in files), ["1", "2"])
    datetime.date.fromisoformat(files[0].name[2:12])


@case("sqlite")
def output_never_replaces_the_database(w):
    w.sql("create table t (id integer); insert into t values (1)")
    sql(w, "--query", TABLE, "--output", w.db.path, exits=REFUSED)
    same(w.rows(TABLE), ["1"])


@case(*NATIVE)
def source_query_cannot_write(w):
    w.sql("create table s (id integer); insert into s values (1)")
    w.run(
        "load",
        "--source",
        w.db.url,
        "--query",
        "delete from s returning id",
        "--target",
        "sqlite:other.db",
        "--table",
        "t",
        "--mode",
        "full",
        "--dry-run",
        exits=(0, 1, 2),
    )
    same(w.rows("select * from s"), ["1"])


@case("sqlite")
def no_statement_of_a_script_goes_unrun(w):
    script = """create table t (id integer, function text, begin text);
        create trigger stamp after insert on t begin update t set {} = new.function; end;
        insert into t values (1, 'a', null);"""
    sql(w, "--file", w.file(script.format("begin"), "s.sql"), exits=FAILED)
    has(w.stderr, "s.sql:2", "more than one statement")
    sql(w, "--file", w.file(script.format('"begin"'), "s.sql"))
    same(w.rows(TABLE), ["1|a|a"])

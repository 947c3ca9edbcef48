"""The limits on deleting and rejecting, drifting columns, and dry runs."""

import json

from harness import (
    END,
    FAILED,
    KEY,
    REFUSED,
    REJECTS,
    T1,
    T2,
    TABLE,
    case,
    counts,
    has,
    lines,
    same,
)

COUNT = "select count(*) from t"


def members(count, bad=0):
    return lines("id,age", (f"{i},{'x' if i < bad else 1}" for i in range(count)))


@case()
def default_delete_limit_is_over_a_fifth_and_over_ten(w):
    for mode in (("sync", *KEY), ("full",)):
        for before, allowed in ((100, 20), (30, 10)):
            w.load(members(before), "full", "--max-deletes", "100%")
            w.load(members(before - allowed - 1), *mode, exits=FAILED)
            has(w.stderr, "--max-deletes")
            same(w.rows(COUNT), [str(before)])
            w.load(members(before - allowed), *mode)


@case()
def own_delete_limit_replaces_the_default(w):
    w.load(members(100), "sync", *KEY)
    w.load(members(99), "sync", *KEY, "--max-deletes", "0", exits=FAILED)
    w.load(members(49), "sync", *KEY, "--max-deletes", "50%", exits=FAILED)
    counts(w.load(members(50), "sync", *KEY, "--max-deletes", "50%"), deleted=50)


@case()
def full_load_counts_rows_that_the_database_refuses_as_lost(w):
    w.sql("create table t (id integer, age integer check (id < 100 or age > 1))")
    w.load(members(100), "full")
    w.load(
        lines("id,age", (f"{i},1" for i in range(50, 150))),
        "full",
        "--max-errors",
        "100%",
        exits=FAILED,
    )
    same(w.rows(COUNT), ["100"])


@case()
def emptying_needs_leave(w):
    for mode in (("sync", *KEY), ("full",)):
        w.load(members(50), *mode)
        w.load(members(0), *mode, "--max-deletes", "100%", exits=FAILED)
        has(w.stderr, "--allow-empty")
        counts(w.load(members(0), *mode, "--allow-empty"), deleted=50)


@case()
def empty_source_is_fine_where_nothing_would_go(w):
    w.load(members(3), "upsert", *KEY)
    for mode in (("upsert", *KEY), ("append",)):
        counts(w.load(members(0), *mode), read=0, deleted=0)
    same(w.rows(COUNT), ["3"])


@case()
def default_error_limit_is_over_a_twentieth_and_over_twenty(w):
    w.sql("create table t (id integer, age integer)")
    for rows, allowed in ((1000, 50), (100, 20), (3, 2)):
        w.load(members(rows, bad=allowed + 1), "append", exits=FAILED)
        counts(w.load(members(rows, bad=allowed), "append", exits=REJECTS), rejected=allowed)
    same(w.rows(COUNT), [str(950 + 80 + 1)])


@case()
def failed_first_load_keeps_its_rejects(w):
    w.load("id,age\n1,1\n,2\n", "upsert", *KEY, "--max-errors", "0", exits=FAILED)
    same(w.errors(), ["3|null_key"])
    assert "t" not in w.tables() or w.kind == "mariadb" and w.rows(COUNT) == ["0"]


@case()
def rejected_rows_are_not_deletions(w):
    w.load(members(6), "sync", *KEY)
    result = w.load("id,age\n0,x\n1,2\n1,3\n2,1\n3,1\n4,1\n", "sync", *KEY, exits=REJECTS)
    counts(result, rejected=3, deleted=1)
    same(w.rows(TABLE), [f"{i}|1" for i in range(5)])


@case()
def row_of_no_known_member_suspends_deleting(w):
    w.load("age,id\n1,1\n1,2\n1,3\n", "sync", *KEY)
    counts(w.load("age,id\n1,1\n1\n", "sync", *KEY, exits=REJECTS), deleted=0)
    has(w.stderr, "delet")
    same(w.rows(COUNT), ["3"])


@case()
def scope_limits_a_full_load_and_its_guard(w):
    def day(number, rows):
        return lines("day,n", (f"2026-01-0{number},{i}" for i in range(rows)))

    w.load(day(1, 500), "append")
    w.load(day(2, 40), "append")
    w.load(day(2, 20), "full", "--scope", "day=2026-01-02", exits=FAILED)
    counts(w.load(day(2, 35), "full", "--scope", "day=2026-01-02"), deleted=40, inserted=35)
    same(w.rows("select count(*) from t group by day order by day"), ["500", "35"])


@case()
def scope_is_exact_text(w):
    w.load("id,supplier\n1,a\n2,A\n3,a\n", "sync", *KEY)
    w.load("id,supplier\n1,a\n", "sync", *KEY, "--scope", "supplier=a")
    same(w.rows(TABLE), ["1|a", "2|A"])


@case()
def scope_limits_closing(w):
    w.scd("id,supplier\n1,a\n2,a\n3,b\n", T1)
    w.scd("id,supplier\n1,a\n", T2, "--deletes", "close", "--scope", "supplier=a")
    same(w.history("id, valid_to"), [f"1|{END}", f"2|{T2}", f"3|{END}"])


@case()
def new_and_missing_columns_stop_a_load(w):
    w.load("id,name\n1,a\n", "upsert", *KEY)
    w.load("id,name,age\n1,a,5\n", "upsert", *KEY, exits=REFUSED)
    has(w.stderr, "age", "--new-columns")
    counts(w.load("id,name,age\n1,a,5\n", "upsert", *KEY, "--new-columns", "ignore"), unchanged=1)
    counts(w.load("id,name,age\n1,a,5\n", "upsert", *KEY, "--new-columns", "add"), updated=1)
    w.load("id,age\n1,6\n", "upsert", *KEY, exits=REFUSED)
    has(w.stderr, "name", "--missing-columns")
    w.load("id,age\n1,6\n", "upsert", *KEY, "--missing-columns", "keep")
    same(w.rows(TABLE), ["1|a|6"])


@case()
def dry_run_reports_what_the_real_run_does(w):
    w.sql("create table t (id integer, age integer); insert into t values (1, 1), (2, 2), (3, 3)")
    source = "id,age\n1,1\n2,9\n4,4\n4,4\n5,x\n"
    dry = w.load(source, "sync", *KEY, "--dry-run", "--error-file", "bad.csv", exits=REJECTS)
    same((w.tables(), w.rows(TABLE)), (["t"], ["1|1", "2|2", "3|3"]))
    expected = dict(read=5, inserted=1, updated=1, unchanged=1, duplicates=1, rejected=1, deleted=1)
    counts(dry, **expected)
    counts(w.load(source, "sync", *KEY, exits=REJECTS), **expected)


@case()
def dry_run_creates_no_table(w):
    counts(w.load(members(3), "full", "--dry-run"), inserted=3)
    counts(w.scd(members(3), T1, "--dry-run"), inserted=3)
    counts(
        w.tool("date", "--first", "2026-01-01", "--last", "2026-01-31", "--dry-run"), inserted=31
    )
    same(w.tables(), [])


@case("sqlite")
def dry_run_creates_no_database_file(w):
    w.load(members(3), "full", "--dry-run")
    same(list(w.folder.glob("dw.db*")), [])


@case("postgresql")
def dry_run_moves_no_sequence(w):
    w.sql("create table t (n serial, id integer, age integer)")
    w.load(members(3), "append", "--dry-run")
    same(w.rows("select nextval('t_n_seq')"), ["1"])


@case()
def dry_run_meets_the_guards(w):
    w.load(members(100), "full")
    w.load(members(5), "full", "--dry-run", exits=FAILED)
    has(w.stderr, "--max-deletes")


@case()
def error_file_and_table_hold_the_same_row(w):
    w.sql("create table t (id integer, age integer)")
    source = 'id,secret,age\n1,hush,"say ""x""\\"\n2,hush,2\n'
    w.load(
        source,
        "append",
        "--ignore",
        "secret",
        "--error-table",
        "oops",
        "--error-file",
        "bad.csv",
        exits=REJECTS,
    )
    header, row = w.csv("bad.csv")
    same(header, "run_id|logged_at|step|table_name|source|line|column_name|code|message|row_data")
    same(
        [row.split("|", 5)[5]],
        w.rows("select line, column_name, code, message, row_data from oops"),
    )
    same(json.loads(row.split("|")[-1]), {"id": "1", "age": 'say "x"\\'})


@case("sqlite")
def error_file_outlives_a_rollback(w):
    w.sql("create table t (id integer, age integer)")
    w.load(members(3, bad=3), "append", "--error-file", "bad.csv", exits=FAILED)
    same(len(w.csv("bad.csv")), 4)


@case("sqlite")
def error_file_that_cannot_be_written_commits_nothing(w):
    w.sql("create table t (id integer, age integer)")
    w.load(members(3, bad=1), "append", "--error-file", "nowhere/bad.csv", exits=REFUSED)
    has(w.stderr, "nowhere")
    same(w.rows(COUNT), ["0"])


@case("sqlite")
def error_file_never_replaces_the_source(w):
    w.sql("create table t (id integer, age integer)")
    source = w.file(members(3, bad=1))
    w.tool(
        "load",
        "--source",
        source,
        "--table",
        "t",
        "--mode",
        "append",
        "--error-file",
        source,
        exits=REFUSED,
    )
    same(w.csv(source), ["id|age", "0|x", "1|1", "2|1"])


@case()
def rejects_of_a_query_carry_its_row_number(w):
    w.sql(
        "create table t (id integer); create table s (n integer, id varchar(9)); insert into s values (1, '7'), (2, 'x')"
    )
    w.tool(
        "load",
        "--source",
        w.db.url,
        "--query",
        "select id from s order by n",
        "--table",
        "t",
        "--mode",
        "append",
        exits=REJECTS,
    )
    same(w.errors("line, code, row_data"), ['2|type|{"id": "x"}'])


@case()
def runs_are_recorded_with_their_outcome(w):
    w.load(members(3), "full")
    w.load(members(3, bad=1), "full", exits=REJECTS)
    w.load(members(0), "full", exits=FAILED)
    same(
        w.rows("select status from dimkit_runs order by started_at"), ["done", "rejects", "failed"]
    )
    same(
        w.rows("select status, rows_rejected from dimkit_runs join dimkit_errors using (run_id)"),
        ["rejects|1"],
    )

"""Each driver and file operation fails in turn, and the table is as before or complete."""

import itertools
from pathlib import Path

from harness import KEY, T1, T2, case, has, same

BEFORE = "id,age,name\n1,1,a\n2,2,b\n3,3,c\n4,4,d\n"
AFTER = "id,age,name\n1,1,a\n2,9,b\n3,3,x\n5,5,e\n6,bad,f\n"


def fail_each_operation(w, command, reset, columns="id, age, name"):
    """`reset` is SQL that puts table t back after a run that committed."""
    faulty = Path(w.dimkit).parent / "tests/faulty"

    def state():
        if not before_exists and "t" not in w.tables():
            return []
        return w.rows(f"select {columns} from t order by {columns}")

    before_exists = "t" in w.tables()
    before = state()
    w.tool(*command, exits=(3,))
    complete = state()
    assert complete != before
    w.sql(reset)
    for number in itertools.count(1):
        w.tool(*command, exits=(1, 2, 3), program=faulty, env={"DIMKIT_FAULT": str(number)})
        if "never reached" in w.stderr:
            break
        same((number, w.status, state()), (number, w.status, complete if w.status == 3 else before))
        if w.status == 3:
            w.sql(reset)
        else:
            has(w.stderr, "injected fault")
    # That last run met no fault, and came after all that did.
    assert number > 10, number
    same((w.status, state()), (3, complete))


def restorable(w):
    w.sql("create table saved as select * from t")
    return "delete from t; insert into t select * from saved;"


def source(w, content):
    return (
        "--source",
        w.file(content),
        "--table",
        "t",
        *KEY,
        "--types",
        "age=integer",
        "--error-file",
        "bad.csv",
    )


@case("sqlite")
def first_load(w):
    fail_each_operation(w, ("load", *source(w, AFTER), "--mode", "upsert"), "drop table t")


@case("sqlite")
def full_load(w):
    w.load(BEFORE, "full")
    fail_each_operation(w, ("load", *source(w, AFTER), "--mode", "full"), restorable(w))


@case("sqlite", "postgresql")
def sync_with_a_row_that_the_database_refuses(w):
    w.sql("create table t (id integer primary key, age integer check (age > 0), name varchar(9))")
    w.load(BEFORE, "full")
    fail_each_operation(
        w, ("load", *source(w, AFTER + "7,-1,g\n"), "--mode", "sync"), restorable(w)
    )


@case()
def dimension_refresh(w):
    w.tool("scd", *source(w, BEFORE), "--at", T1)
    reset = restorable(w)
    fail_each_operation(
        w,
        ("scd", *source(w, AFTER), "--at", T2, "--type1", "name", "--deletes", "close"),
        reset,
        "id, version, age, name, valid_from, valid_to",
    )

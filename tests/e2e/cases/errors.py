"""Rejected rows, and runs that collide."""

import json

from harness import END, REFUSED, REJECTS, SERVERS, T1, T2, case, counts, has, lines, same
from signals import refresh


@case()
def bad_value_is_kept_with_its_line(w):
    w.sql("create table t (id integer, note varchar(20), born date)")
    source = 'id,note,born\n1,"two\nlines",2026-01-01\n2,b,2026-02-30\n3,c\n4,d,2026-01-04\n'
    counts(w.load(source, "append", exits=REJECTS), read=4, inserted=2, rejected=2)
    same(w.errors(), ["4|type", "5|malformed"])
    same(w.errors("table_name, column_name")[0], "t|born")
    same(json.loads(w.errors("row_data")[0]), {"id": "2", "note": "b", "born": "2026-02-30"})


@case()
def database_refuses_only_the_bad_rows(w):
    w.sql(
        """create table parent (id integer primary key); insert into parent values (1);
      create table t (id integer primary key, age integer check (age >= 0), p integer, foreign key (p) references parent (id));"""
    )
    rows = [f"{i},{-1 if i in (7, 15000) else 1},{2 if i == 9000 else 1}" for i in range(1, 20001)]
    counts(w.load(lines("id,age,p", rows), "append", exits=REJECTS), inserted=19997, rejected=3)
    same(w.errors(), ["8|constraint", "9001|constraint", "15001|constraint"])
    same(w.rows("select count(*) from t"), ["19997"])


@case()
def refused_version_leaves_the_old_one_open(w):
    w.sql(
        f"""create table d (d_sk bigint primary key, id integer, age integer check (age >= 0), version integer,
      valid_from {w.timestamp}, valid_to {w.timestamp}, is_current boolean)"""
    )
    w.scd("id,age\n1,5\n2,6\n", T1)
    counts(w.scd("id,age\n1,-5\n2,7\n", T2, exits=REJECTS), versioned=1, rejected=1)
    same(w.history("id, age, valid_to"), [f"1|5|{END}", f"2|6|{T2}", f"2|7|{END}"])


@case(*SERVERS)
def nothing_is_cut_to_fit(w):
    w.sql("create table t (id integer, code varchar(3), n smallint)")
    w.load("id,code,n\n1,äöü,1\n2,abcd,1\n3,a,70000\n4,a,1\n", "append", exits=REJECTS)
    same(w.rows("select id from t order by id"), ["1", "4"])
    same(w.errors("line, column_name"), ["3|code", "4|n"])


@case()
def too_many_errors_roll_back_but_stay_recorded(w):
    w.load("id,age\n1,1\n", "full")
    w.load("id,age\n2,2\n3,x\n4,y\n", "full", "--max-errors", "1", exits=(1,))
    same(w.rows("select * from t"), ["1|1"])
    same(w.errors(), ["3|type", "4|type"])


@case()
def misspelt_key_is_named(w):
    w.scd("id,city\n1,Oslo\n", T1, key="idd", exits=REFUSED)
    has(w.stderr, "idd")


@case()
def colliding_runs_take_turns(w):
    for city, at, rows in (("a", T1, "40000"), ("b", T2, "80000")):
        command = refresh(w, city, at, 40000)
        processes = [w.start(*command) for _ in range(3)]
        try:
            for process in processes:
                _, message = process.communicate(timeout=120)
                assert process.returncode == 0, message
        finally:
            for process in processes:
                process.kill()
                process.wait()
        same(w.rows("select count(*) from d where d_sk <> 0"), [rows])

"""Existing tables are used as they are: defaults, triggers, constraints, sequences and all."""

from harness import (
    END,
    FAILED,
    KEY,
    NATIVE,
    REFUSED,
    REJECTS,
    T1,
    T2,
    TABLE,
    case,
    counts,
    has,
    lacks,
    lines,
    same,
)


@case()
def empty_field_is_null_not_the_default(w):
    w.sql("create table t (id integer, note varchar(9) default 'new', kind varchar(9) default 'k')")
    w.load("id,note\n1,\n", "append")
    same(w.rows(TABLE), ["1|~|k"])


@case()
def null_in_a_required_column_rejects_its_row(w):
    w.sql("create table t (id integer, name varchar(9) not null)")
    w.load("id,name\n1,a\n2,\n3,c\n", "append", exits=REJECTS)
    same(w.rows(TABLE), ["1|a", "3|c"])
    same(w.errors(), ["3|constraint"])


@case()
def required_column_that_the_source_lacks_is_named(w):
    w.sql("create table t (id integer, surname varchar(9) not null)")
    w.load("id\n1\n2\n", "append", exits=REFUSED)
    has(w.stderr, "surname")


@case(*NATIVE)
def triggers_see_only_real_changes(w):
    w.sql(
        "create table t (id integer primary key, name text); create table audit (op text, id integer);"
    )
    for op, row in (("insert", "new"), ("update", "new"), ("delete", "old")):
        note = f"insert into audit values ('{op}', {row}.id);"
        if w.kind == "sqlite":
            w.sql(f"create trigger on_{op} after {op} on t begin {note} end")
        else:
            w.sql(
                f"""create function on_{op}() returns trigger language plpgsql as $$ begin {note} return null; end $$;
              create trigger on_{op} after {op} on t for each row execute function on_{op}()"""
            )
    w.load("id,name\n1,a\n2,b\n3,c\n", "sync", *KEY)
    w.load("id,name\n1,a\n2,x\n4,d\n", "sync", *KEY)
    same(
        w.rows("select * from audit order by id, op"),
        ["insert|1", "insert|2", "update|2", "delete|3", "insert|3", "insert|4"],
    )


@case(*NATIVE)
def trigger_that_raises_rejects_its_row(w):
    w.sql("create table t (id integer, age integer)")
    w.sql(
        {
            "sqlite": "create trigger adult before insert on t when new.age < 18 begin select raise(abort, 'too young'); end",
            "postgresql": """create function adult() returns trigger language plpgsql as $$
          begin if new.age < 18 then raise exception 'too young'; end if; return new; end $$;
          create trigger adult before insert on t for each row execute function adult()""",
        }[w.kind]
    )
    w.load("id,age\n1,30\n2,5\n3,40\n", "append", exits=REJECTS)
    same(w.rows(TABLE), ["1|30", "3|40"])
    has(w.errors("line, code, message")[0], "3|constraint", "too young")


@case(*NATIVE)
def row_that_a_trigger_drops_is_not_counted_as_inserted(w):
    w.sql("create table t (id integer)")
    w.sql(
        {
            "sqlite": "create trigger picky before insert on t when new.id = 2 begin select raise(ignore); end",
            "postgresql": """create function picky() returns trigger language plpgsql as $$
          begin return case when new.id = 2 then null else new end; end $$;
          create trigger picky before insert on t for each row execute function picky()""",
        }[w.kind]
    )
    out = w.run(
        "load",
        "--source",
        w.file("id\n1\n2\n3\n"),
        "--target",
        w.db.url,
        "--table",
        "t",
        "--mode",
        "append",
        "--json",
        exits=(0, 3),
    )
    same(w.rows(TABLE), ["1", "3"])
    assert '"inserted": 2' in out or "warning" in w.stderr, out


@case("sqlite")
def trigger_that_rolls_back_leaves_no_half_load(w):
    w.sql(
        """create table t (id integer); insert into t values (0);
      create trigger veto before insert on t when new.id = 2 begin select raise(rollback, 'veto'); end"""
    )
    w.load("id\n1\n2\n3\n", "full", exits=(1, 3))
    same(w.rows(TABLE), ["0"] if w.status == 1 else ["1", "3"])


@case("sqlite")
def conflict_clauses_neither_replace_nor_drop_rows(w):
    for clause in ("replace", "ignore", "fail", "rollback"):
        w.sql(
            f"create table {clause}_t (id integer, mail text unique on conflict {clause}); insert into {clause}_t values (1, 'a')"
        )
        result = w.load(
            "id,mail\n2,b\n3,a\n4,c\n", "upsert", *KEY, table=f"{clause}_t", exits=REJECTS
        )
        counts(result, inserted=2, rejected=1)
        w.load("id,mail\n2,a\n4,d\n", "upsert", *KEY, table=f"{clause}_t", exits=REJECTS)
        same(
            (clause, w.rows(f"select * from {clause}_t order by id")),
            (clause, ["1|a", "2|b", "4|d"]),
        )


@case("sqlite")
def without_rowid_and_strict(w):
    w.sql(
        "create table t (region text, id integer, name text, primary key (region, id)) without rowid, strict"
    )
    w.load("region,id,name\nn,1,a\ns,1,b\ns,2,c\n", "sync", "--key", "region,id")
    counts(
        w.load("region,id,name\nn,1,a\ns,1,x\nw,3,d\n", "sync", "--key", "region,id"),
        inserted=1,
        updated=1,
        deleted=1,
    )
    same(w.rows("select * from t order by 1, 2"), ["n|1|a", "s|1|x", "w|3|d"])


@case("sqlite")
def columns_named_like_the_rowid(w):
    w.sql("create table t (id integer, rowid integer, oid integer, name text)")
    w.load("id,rowid,oid,name\n1,7,7,a\n2,7,7,b\n3,7,7,c\n", "sync", *KEY)
    w.load("id,rowid,oid,name\n1,7,7,a\n2,7,7,x\n", "sync", *KEY)
    same(w.rows("select id, name from t order by id"), ["1|a", "2|x"])


@case("sqlite")
def columns_without_a_type_load_twice_alike(w):
    w.sql("create table t (id, name, amount)")
    source = "id,name,amount\n1,a,1.5\n2,007,2\n"
    w.load(source, "upsert", *KEY)
    counts(w.load(source, "upsert", *KEY), unchanged=2)
    same(w.rows("select name from t order by id"), ["a", "007"])


@case("sqlite")
def stray_text_in_a_number_column_is_overwritten(w):
    w.sql(
        "create table t (id integer, age integer, born date); insert into t values (1, 'n/a', 'soon')"
    )
    counts(w.load("id,age,born\n1,5,2026-01-01\n", "upsert", *KEY), updated=1)
    same(w.rows(TABLE), ["1|5|2026-01-01"])


@case()
def generated_columns_compute_themselves(w):
    w.sql(
        "create table t (id integer, n integer, twice integer generated always as (n * 2) stored)"
    )
    w.load("id,n\n1,2\n2,3\n", "upsert", *KEY)
    w.load("id,n\n1,5\n", "upsert", *KEY)
    same(w.rows(TABLE), ["1|5|10", "2|3|6"])


@case("postgresql")
def sequences_stay_ahead_of_loaded_keys(w):
    for table, kind in (("a", "serial"), ("b", "bigint generated always as identity")):
        w.sql(f"create table {table} (id {kind} primary key, name text)")
        w.load("id,name\n41,x\n", "upsert", *KEY, table=table)
        same(w.rows(f"insert into {table} (name) values ('y') returning id > 41"), ["t"])


@case()
def table_numbers_rows_itself(w):
    numbered = {"sqlite": "integer", "postgresql": "serial", "mariadb": "integer auto_increment"}[
        w.kind
    ]
    w.sql(f"create table t (id {numbered} primary key, code varchar(9))")
    w.load("code\nb\na\n", "upsert", "--key", "code")
    w.load("code\na\nc\n", "upsert", "--key", "code")
    same(w.rows("select code from t order by id"), ["b", "a", "c"])


PARTITIONED = """create table t (id integer, region text, name text) partition by list (region);
  create table t_n partition of t for values in ('n'); create table t_s partition of t for values in ('s');"""


@case("postgresql")
def partitions_keep_their_rows_apart(w):
    w.sql(PARTITIONED)
    w.load("id,region,name\n1,n,a\n2,s,b\n3,n,c\n4,s,d\n5,n,e\n", "sync", *KEY)
    counts(
        w.load("id,region,name\n1,n,x\n2,s,b\n4,s,d\n5,s,e\n", "sync", *KEY), updated=2, deleted=1
    )
    same(w.rows(TABLE), ["1|n|x", "2|s|b", "4|s|d", "5|s|e"])


@case("postgresql")
def row_without_a_partition_is_rejected(w):
    w.sql(PARTITIONED)
    w.load("id,region,name\n1,n,a\n2,w,b\n", "full", exits=REJECTS)
    same(w.errors(), ["3|constraint"])


@case("postgresql")
def inherited_rows_are_not_mixed_up(w):
    w.sql(
        """create table t (id integer, name text); create table child () inherits (t);
      insert into t values (1, 'a'); insert into child values (2, 'b')"""
    )
    w.load("id,name\n1,x\n2,b\n", "upsert", *KEY)
    same(w.rows(TABLE), ["1|x", "2|b"])


@case()
def view_is_a_source(w):
    w.sql(
        "create table s (id integer, n integer); insert into s values (1, 2); create view v as select id, n * 2 as n from s"
    )
    w.tool("load", "--source", w.db.url, "--source-table", "v", "--table", "t", "--mode", "full")
    same(w.rows(TABLE), ["1|4"])


@case()
def view_as_a_target_is_refused_by_name(w):
    w.sql(
        "create table s (id integer); insert into s values (1); create view totals as select count(*) as id from s"
    )
    w.load("id\n5\n", "upsert", *KEY, table="totals", exits=REFUSED)
    has(w.stderr, "totals")


@case(*NATIVE)
def deferred_foreign_key_rejects_only_its_row(w):
    w.sql(
        """create table parent (id integer primary key); insert into parent values (1);
      create table t (id integer, p integer references parent deferrable initially deferred)"""
    )
    w.load("id,p\n1,1\n2,9\n3,1\n", "append", exits=REJECTS)
    same(w.errors(), ["3|constraint"])
    w.load("id,p\n1,8\n3,\n", "upsert", *KEY, exits=REJECTS)
    same(w.rows(TABLE), ["1|1", "3|~"])


STAFF = (
    "create table t (id integer primary key, boss integer, foreign key (boss) references t (id))"
)


@case()
def children_may_come_before_their_parents(w):
    w.sql(STAFF)
    rows = [f"{i},3000" for i in range(1, 3000)] + ["3000,"]
    counts(w.load(lines("id,boss", rows), "upsert", *KEY), inserted=3000)


@case()
def orphan_takes_no_child_of_a_later_parent_with_it(w):
    w.sql(STAFF)
    w.load("id,boss\n1,4\n2,99\n3,1\n4,\n", "upsert", *KEY, exits=REJECTS)
    same(w.rows(TABLE), ["1|4", "3|1", "4|~"])


@case()
def full_load_of_a_self_referencing_table(w):
    w.sql(STAFF)
    for _ in range(2):
        w.load("id,boss\n1,\n2,1\n3,2\n", "full")
    same(w.rows(TABLE), ["1|~", "2|1", "3|2"])


@case()
def sync_moves_children_off_a_parent_that_goes(w):
    w.sql(STAFF)
    w.load("id,boss\n1,\n2,1\n", "sync", *KEY)
    w.load("id,boss\n2,3\n3,\n", "sync", *KEY)
    same(w.rows(TABLE), ["2|3", "3|~"])


@case()
def referenced_row_is_never_deleted(w):
    w.sql(
        """create table t (id integer primary key); insert into t values (1), (2);
      create table facts (id integer, foreign key (id) references t (id)); insert into facts values (2)"""
    )
    w.load("id\n1\n3\n", "sync", *KEY, exits=FAILED)
    same(w.rows(TABLE), ["1", "2"])


@case()
def delete_never_blanks_another_table(w):
    w.sql(
        """create table t (id integer primary key); insert into t values (1), (2), (3);
      create table facts (id integer, foreign key (id) references t (id) on delete set null); insert into facts values (2)"""
    )
    w.load("id\n1\n3\n", "sync", *KEY, exits=FAILED)
    has(w.stderr, "facts")
    same(w.rows("select * from facts"), ["2"])


@case()
def cascade_that_touches_no_row_stops_nothing(w):
    w.sql(
        """create table t (id integer primary key); insert into t values (1), (2);
      create table facts (id integer, foreign key (id) references t (id) on delete cascade); insert into facts values (2)"""
    )
    counts(w.load("id\n2\n", "sync", *KEY), deleted=1)
    same(w.rows("select * from facts"), ["2"])


@case()
def unique_value_passes_from_a_deleted_row_to_a_new_one(w):
    w.sql(
        "create table t (id integer primary key, mail varchar(9) unique); insert into t values (1, 'a'), (2, 'b'), (3, 'c')"
    )
    w.load("id,mail\n4,a\n5,b\n2,c\n", "sync", *KEY)
    same(w.rows(TABLE), ["2|c", "4|a", "5|b"])


@case()
def unique_value_passes_along_a_chain_of_updates(w):
    w.sql(
        "create table t (id integer primary key, seat integer unique); insert into t values (1, 1), (2, 2), (3, 3)"
    )
    w.load("id,seat\n1,2\n2,3\n3,4\n", "upsert", *KEY)
    same(w.rows(TABLE), ["1|2", "2|3", "3|4"])


@case()
def append_rejects_a_key_that_the_table_has(w):
    w.sql("create table t (id integer primary key, name varchar(9)); insert into t values (1, 'a')")
    counts(w.load("id,name\n1,x\n2,b\n", "append", exits=REJECTS), inserted=1, rejected=1)
    same(w.rows(TABLE), ["1|a", "2|b"])


@case("postgresql")
def domain_rules_and_rounding_apply(w):
    w.sql(
        "create domain price as numeric(6, 2) check (value > 0); create table t (id integer, p price)"
    )
    source = "id,p\n1,1.00501\n2,-1\n3,99999\n"
    w.load(source, "upsert", *KEY, exits=REJECTS)
    counts(w.load(source, "upsert", *KEY, exits=REJECTS), unchanged=1, rejected=2)
    same(w.rows(TABLE), ["1|1.01"])


@case("postgresql")
def full_load_keeps_grants_indexes_and_views(w):
    w.sql(
        """create table t (id integer); create index mine on t (id); grant select on t to public;
      create view v as select * from t"""
    )
    w.load("id\n1\n", "full")
    w.load("id\n2\n", "full")
    same(
        w.rows(
            "select id, to_regclass('mine'), has_table_privilege('public', 't', 'select') from v"
        ),
        ["2|mine|t"],
    )


@case("postgresql")
def schemas_and_mixed_case_names(w):
    w.sql(
        'create schema "Mart"; create table "Mart"."Big Deal" ("Deal ID" integer, "Name" text); create table public."Big Deal" (x integer)'
    )
    w.load("deal_id,name\n1,a\n", "upsert", "--key", "deal_id", table="Mart.Big Deal")
    w.load("Deal ID,NAME\n1,b\n", "upsert", "--key", "DEAL_ID", table="Mart.Big Deal")
    same(w.rows('select * from "Mart"."Big Deal"'), ["1|b"])


@case("postgresql")
def long_names_are_not_cut_into_one(w):
    stem = "c" * 63
    w.load(f"id,{stem}a,{stem}b\n1,x,y\n", "full", exits=REFUSED)
    has(w.stderr, stem)
    lacks(" ".join(w.tables()) + " ", " t ")


@case()
def new_table_has_plain_names_and_a_unique_key(w):
    w.load("Customer ID,Full Name\n1,a\n", "upsert", "--key", "Customer ID")
    w.load("customer_id,full_name\n1,b\n2,c\n", "append", exits=REJECTS)
    same(w.rows("select customer_id, full_name from t order by 1"), ["1|a", "2|c"])


@case()
def keys_that_repeat_in_the_table_never_update_just_one(w):
    w.sql(
        "create table t (id integer, name varchar(9)); insert into t values (1, 'a'), (1, 'b'), (2, 'c')"
    )
    w.load("id,name\n1,a\n2,x\n", "upsert", *KEY, exits=(0, 1, 3))
    same(
        w.rows("select name from t where id = 1 order by 1"),
        ["a", "a"] if w.status == 0 else ["a", "b"],
    )


@case()
def other_columns_are_carried_into_new_versions(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.sql(
        "alter table d add column note varchar(9) default 'fresh'; update d set note = 'mine' where id = 1"
    )
    w.scd("id,city\n1,Rome\n2,Lima\n", T2)
    same(w.history("id, note, valid_to"), [f"1|mine|{T2}", f"1|mine|{END}", f"2|fresh|{END}"])


@case(*NATIVE)
def one_current_version_index_is_never_broken(w):
    w.scd("id,city\n1,Oslo\n2,Rome\n", T1)
    w.sql("create unique index one_current on d (id) where is_current")
    counts(w.scd("id,city\n1,Lima\n2,Graz\n", T2), versioned=2)


@case()
def warehouse_of_a_later_release_is_refused(w):
    w.load("id\n1\n", "full")
    w.sql("update dimkit_format set version = version + 1")
    w.load("id\n2\n", "full", exits=REFUSED)
    has(w.stderr, "later dimkit")
    same(w.rows(TABLE), ["1"])
    same(w.rows("select count(*) from dimkit_runs"), ["1"])

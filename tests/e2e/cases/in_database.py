"""--in-database and --explain: what the random runs of differential.py do not reach."""

from differential import ENGINES, MODES, agree, both, source
from harness import FAILED, KEY, T1, T2, USAGE, case, counts, has, lacks, same

INSIDE = "--in-database"
LAST = "9999-12-31 23:59:59.999"


def numbers(w, last):
    if w.kind == "trino":
        return f"select id, 'a' as v from unnest(sequence(1, {last})) numbers (id)"
    return f"select id, 'a' as v from generate_series(1, {last}) id"


def scd(w, query, at, *words, **options):
    return w.tool(
        "scd", *source(w, query), "--table=d", *KEY, "--at", at, INSIDE, *words, **options
    )


@case("sqlite")
def options_that_cannot_run_there_are_refused_by_name(w):
    step = ("scd", *source(w, "select 1 as id"), "--table=d", *KEY, INSIDE)
    for option in ("--derive=a=1", "--filter=1", "--types=id=text", "--effective=id", "--null=x"):
        w.tool(*step, option, exits=USAGE)
        has(w.stderr, option.split("=")[0], "cannot run inside")
    w.tool(*step, "--no-in-database", exits=USAGE)
    w.scd("id\n1\n", T1, INSIDE, exits=USAGE)
    has(w.stderr, "needs a connection as --source")
    w.tool("lookup", *step[1:5], "--in", w.file("id\n1\n"), "--on=id", INSIDE, exits=USAGE)
    has(w.stderr, "--in is a file")
    w.tool(*step, exits=FAILED)
    has(w.stderr, "PostgreSQL and Trino")


@case("sqlite")
def scd_points_to_the_right_option(w):
    w.scd("id,v\n1,a\n", T1, "--type2=v", exits=USAGE)
    has(w.stderr, "type 2 is the default")
    lacks(w.stderr, "--type0")
    w.scd("id,version\n1,a\n", T1, exits=FAILED)
    has(w.stderr, "--version-column")
    counts(w.scd("id,version\n1,a\n", T1, "--version-column=number"), inserted=1)


@case("sqlite")
def member_closed_before_deletes_were_marked_keeps_its_gap(w):
    w.scd("id,v\n1,a\n2,a\n", T1)
    w.scd("id,v\n2,a\n", T2, "--deletes=close")
    w.scd("id,v\n1,a\n2,a\n", "2026-03-01", "--deletes=mark")
    same(w.history("id, substr(valid_from, 7, 1), version"), ["1|1|1", "1|3|2", "2|1|1"])


@case("postgresql")
def explain_and_dry_run_write_nothing(w):
    step = ("scd", *source(w, numbers(w, 3)), "--table=d", *KEY, "--target", w.db.url)
    has(w.run(*step, "--explain"), "CREATE TEMPORARY TABLE", 'INSERT INTO "public"."d"')
    counts(scd(w, numbers(w, 3), T1, "--dry-run"), read=3, inserted=3)
    same(w.tables(), [])
    scd(w, numbers(w, 2), T1)
    wider = "select id, 'b' as v, 1 as extra from generate_series(2, 3) id"
    changes = ("--new-columns=add", "--deletes=mark", "--type3=v")
    counts(scd(w, wider, T2, *changes, "--dry-run"), inserted=1, updated=1, deleted=1)
    script = w.run(*step, "--explain", "--deletes=close")
    same(w.history("id, v"), ["1|a", "2|a"])
    # What it prints is the SQL itself, but for the second way to match.
    statements = [s for s in script.split(";\n") if "only if a key is repeated" not in s]
    w.sql("begin;" + ";".join(statements) + "; commit")
    same(w.history("id, v"), ["1|a", "2|a", "3|a"])


@case("postgresql")
def guards_hold(w):
    scd(w, numbers(w, 100), T2)
    before = w.history("*")
    for query, at, cause in (
        (numbers(w, 50), T2, "--max-deletes"),
        (numbers(w, 0), T2, "--allow-empty"),
        (numbers(w, 100), T1, "comes too late"),
        ("select nullif(id % 2, 0) * id as id, v from (" + numbers(w, 100) + ") s", T2, "too many"),
        ("select id::text, v from (" + numbers(w, 100) + ") s", T2, '"id" cannot go from text'),
        ("select 1 as id", T2, "--missing-columns"),
    ):
        scd(w, query, at, "--deletes=close", exits=FAILED)
        has(w.stderr, cause)
    same(w.history("*"), before)
    same(len(w.errors()), 50)
    unreadable = (
        "select case id when 1 then 1.5 else id end as id, 'a' as v from generate_series(1, 99) id"
    )
    counts(scd(w, unreadable, T2, "--deletes=close", exits=(3,)), rejected=1, deleted=0)
    has(w.stderr, "nothing is deleted")
    w.sql(
        "create table t (id integer primary key, v text); insert into t values (1), (2);"
        "create table child (id integer references t on delete cascade); insert into child values (2)"
    )
    for words in (("--mode=sync", *KEY), ("--mode=full",)):
        w.tool("load", *source(w, numbers(w, 1)), "--table=t", *words, INSIDE, exits=FAILED)
        has(w.stderr, "cascade into child")


@case("postgresql")
def source_must_be_in_the_same_database(w):
    w.sql("create table s as select 1 as id")
    step = ("load", "--table=t", "--mode=full", INSIDE, "--source")
    other = w.db.url.replace("/dw", "/postgres")
    w.tool(*step, other, "--query=select 1 as id", exits=FAILED)
    has(w.stderr, "another database")
    same_place = w.db.url + "?application_name=other"
    w.tool(*step, same_place, "--query=select 1 as id", exits=FAILED)
    has(w.stderr, "that same connection")
    counts(w.tool(*step, same_place, "--source-table=s"), inserted=1)


@case("postgresql")
def only_the_rows_that_the_database_refuses_are_rejected(w):
    for mode in MODES:
        w.sql(
            f"""create table t_{mode} (id integer primary key, v text unique,
              parent integer references t_{mode}, constraint small check (id <> 7));
            insert into t_{mode} values (1, 'a', null), (2, 'b', null);
            create table d_{mode} (sk serial primary key, id integer, v text constraint v check (v <> 'x'),
              note text default 'new', valid_from timestamp, valid_to timestamp)"""
        )
    rows = "values (1, 'b', 9), (2, 'c', null), (7, 'd', null), (8, 'e', 99), (9, 'f', null)"
    query = source(w, f"select * from ({rows}) s (id, v, parent)")
    counts(both(w, "load", "t", *query, *KEY, "--mode=upsert"), inserted=1, updated=2, rejected=2)
    agree(w, "t")
    for at, rows in ((T1, "(1, 'a'), (2, 'a')"), (T2, "(1, 'x'), (2, 'b'), (3, 'x'), (4, 'a')")):
        query = source(w, f"select * from (values {rows}) s (id, v)")
        result = both(w, "scd", "d", *query, *KEY, "--at", at)
        w.sql(
            ";".join(f"update d_{mode} set note = 'old' where id = 2" for mode in MODES if at == T1)
        )
    counts(result, inserted=1, versioned=1, rejected=2)
    agree(w, "d")
    same(w.rows("select nextval('d_by_sets_sk_seq') > max(sk) from d_by_sets"), ["t"])


@case(*ENGINES)
def values_are_converted_as_the_row_engine_does(w):
    zoned = "timestamp(6) with time zone"
    # The source's type, the table's, and values of which the last often does not fit.
    columns = [
        ("bigint", "integer", "1", "-5", "3000000000"),
        ("decimal(10,3)", "bigint", "2.000", "-7", "1.5"),
        ("decimal(10,3)", "decimal(4,1)", "1.25", "-1.25", "999.96"),
        ("integer", "decimal(4,2)", "3", "0", "100"),
        ("integer", "boolean", "1", "0", "2"),
        ("real", "double precision", "0.1", "'NaN'", "1e10"),
        ("date", "timestamp(6)", "'2026-01-02'", "'9999-12-31'", "'1900-01-01'"),
        ("timestamp(6)", "date", "'2026-01-02 00:00:00'", "null", "'2026-01-02 00:00:01'"),
        (zoned, "timestamp(6)", "'2026-01-02 01:00:00.000001 +02:00'", "null", "null"),
        ("timestamp(6)", zoned, "'2026-01-02 03:04:05.678901'", "null", "null"),
        ("char(4)", "varchar", "'ü\"\\'", "''", "'abcd'"),
        ("integer", "varchar", "-1", "0", "7"),
        ("uuid", "uuid", "'18b5489b-f1bf-44d3-9857-00068656e852'", "null", "null"),
    ]
    if w.kind == "postgresql":
        w.sql("create type mood as enum ('sad', 'glad')")
        columns += [
            ("json", "json", "'{\"a\": 1}'", "'[]'", "null"),
            ("text", "mood", "'sad'", "'glad'", "null"),
            ("text", "char(2)", "'a '", "'ab  '", "'abc'"),
            ("timestamp", "timestamp(0)", "'2026-01-02 03:04:05.6'", "null", "null"),
            ("timestamp", "timestamp(0)", "'1999-12-31 23:59:59.5'", f"'{LAST}'", "'infinity'"),
            ("timestamptz", "timestamptz(2)", "'1960-01-01 00:00:00.005Z'", f"'{LAST}Z'", "null"),
            ("time", "time(0)", "'01:02:03.6'", "null", "null"),
            ("numeric[]", "numeric(4,1)[]", "'{1.25}'", "'{}'", "null"),
            ("inet", "text", "'10.0.0.1'", "'10.0.0.0/8'", "null"),
            ("bytea", "bytea", "'\\x00ff'", "''", "null"),
        ]
    else:
        columns += [
            ("array(varchar)", "array(varchar)", "array['a\"''', null]", "array[]", "null"),
            ("varbinary", "varbinary", "x'00ff'", "x''", "null"),
            ("decimal(20,15)", "decimal(38,13)", "1.5", "null", "0.000000000000001"),
            ("smallint", "integer", "1", "null", "2"),
        ]
    rows = []
    # Two good rows, and then one for the last value of each column.
    for id_ in range(len(columns) + 2):
        cells = (
            f"cast({column[4 if id_ == n + 2 else 3 if id_ == 1 else 2]} as {column[0]})"
            for n, column in enumerate(columns)
        )
        rows.append(f"({id_}, {', '.join(cells)})")
    names = ", ".join(f"c{n}" for n in range(len(columns)))
    query = source(w, f"select * from (values {', '.join(rows)}) s (id, {names})")
    declared = ", ".join(f"c{n} {column[1]}" for n, column in enumerate(columns))
    w.sql(";".join(f"create table t_{mode} (id bigint, {declared})" for mode in MODES))
    step = (*query, *KEY, "--mode=sync", "--max-errors=100%")
    counts(both(w, "load", "t", *step), rejected=7)
    agree(w, "t")
    counts(both(w, "load", "t", *step), inserted=0, updated=0, deleted=0)


@case("postgresql")
def text_is_compared_exactly_whatever_its_collation(w):
    w.sql(
        """create collation lax (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        create table t ("the key" text collate lax, v text collate lax);
        insert into t values ('a', 'x'), ('A', 'x'), ('b', 'x');
        create table s ("The Key" text collate "POSIX", v text);
        insert into s values ('a', 'X'), ('B', 'x'), ('b', 'x')"""
    )
    step = ("load", "--source", w.db.url, "--source-table=s", "--table=t", "--key=the key")
    counts(w.tool(*step, "--mode=sync", INSIDE), inserted=1, updated=1, unchanged=1, deleted=1)
    same(sorted(w.rows("select * from t")), ["B|x", "a|X", "b|x"])


@case("postgresql")
def watermarks_renames_and_files(w):
    w.sql(
        """create table s (id integer, secret text, changed timestamp);
        insert into s values (1, 'x', '2026-01-01'), (2, 'x', '2026-01-02'), (3, 'x', '2999-01-01'),
          (null, 'x', '2026-06-01')"""
    )
    step = ("--source", w.db.url, "--source-table=s", *KEY, "--mode=upsert", "--ignore=secret")
    step += ("--rename=changed=at", "--watermark=at")
    counts(both(w, "load", "t", *step), inserted=3, rejected=1)
    w.sql("insert into s values (4, 'x', '2026-01-03')")
    counts(both(w, "load", "t", *step), read=4, inserted=1)
    agree(w, "t")
    same(
        w.rows("select value from dimkit_state where name = 'watermark'"),
        ["2026-01-03 00:00:00"] * 2,
    )
    lookup = (
        "lookup",
        *step[:3],
        "--in-table=t_by_sets",
        "--on=id",
        "--return=at",
        "--target",
        w.db.url,
    )
    same(w.run(*lookup, INSIDE), w.run(*lookup))
    w.run(*lookup, INSIDE, "--max-misses=0", exits=FAILED)
    sides = (
        "--old",
        w.db.url,
        "--old-query=select 1 as id",
        "--new",
        w.db.url,
        "--new-query=select 2 as id",
    )
    same(w.run("delta", *sides, *KEY, INSIDE), "change_type,id\nD,1\nI,2\n")


@case("postgresql")
def member_with_several_current_versions_is_rejected(w):
    scd(w, numbers(w, 2), T1)
    w.sql(
        "insert into d select 9, id, v, 2, valid_from + '1 day', valid_to, true from d where id = 1"
    )
    result = scd(w, "select id, 'b' as v from generate_series(1, 2) id", T2, exits=(3,))
    counts(result, versioned=1, rejected=1)
    same(w.errors(), ["1|ambiguous_match"])

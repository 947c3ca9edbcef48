"""ODBC: MariaDB's ways, copies between vendors, and the other drivers and the ANSI dialect."""

import copy
import glob
import random
import re
import signal
import time

import errors
import load
import scd
from harness import CASES, END, FAILED, KEY, REJECTS, T1, T2, TABLE
from harness import World, case, counts, has, lines, same
from warehouses import free_port


def port(w):
    return re.search(r"(?:Port=|1:)(\d+)", w.db.url)[1]


class OdbcWorld(World):
    def start(self, *words, env=None, **options):
        # psqlODBC leaks the description of a statement that is prepared but never run.
        leaks = self.file("leak:psqlodbc\n", "leaks.txt")
        known = {"LSAN_OPTIONS": f"suppressions={leaks}:print_suppressions=0"}
        return super().start(*words, env={**known, **(env or {})}, **options)


def through_odbc(w, options=""):
    """The same world, with dimkit reaching its warehouse through an ODBC driver."""
    db = copy.copy(w.db)
    if w.kind == "sqlite":
        db.url = f"odbc:Driver=SQLite3;Database={db.path}"
    elif w.kind == "postgresql":
        place = f"Server=127.0.0.1;Port={port(w)};UID=postgres;Database=dw"
        db.url = f"odbc:Driver=PostgreSQL Unicode;{place}"
    db.url += options
    return OdbcWorld(w.dimkit, w.folder, db)


def through_ansi(w):
    """Under a name that says nothing of its vendor, a driver gets UTF-16 and no tuning."""
    library, name, options = {
        "mariadb": ("libmaodbc.so", "MariaDB Unicode", ";Charset=utf8mb4;Option=2"),
        "postgresql": ("psqlodbcw.so", "PostgreSQL Unicode", ";Protocol=7.4-0;BoolsAsChar=0"),
    }[w.kind]
    link = w.folder / "driver.so"
    link.symlink_to(glob.glob(f"/usr/lib/*/odbc/{library}")[0])
    # New tables take the database's defaults.
    if w.kind == "mariadb":
        w.sql("alter database dw character set utf8mb4 collate utf8mb4_nopad_bin")
    w = through_odbc(w, f"{options};Dialect=ansi")
    w.db.url = w.db.url.replace(name, str(link))
    return w


def repeat_cases(route, kinds, leaving=()):
    """Run the load, scd and errors cases again, by another route."""
    modules = (load.__name__, scd.__name__, errors.__name__)
    for function, own_kinds in list(CASES):
        shared = [kind for kind in kinds if kind in own_kinds]
        if function.__module__ in modules and shared and function.__name__ not in leaving:

            def again(w, function=function):
                function(route(w))

            again.__name__ = f"{route.__name__}_{function.__name__}"
            case(*shared)(again)


repeat_cases(through_odbc, ("sqlite", "postgresql"))
# Nothing in plain SQL locks a table that does not exist, so its first runs may not collide.
repeat_cases(through_ansi, ("mariadb",), ["colliding_runs_take_turns"])


def query(w, sql, url=None):
    return w.run("sql", "--target", url or w.db.url, "--query", sql, "--output", "-").splitlines()


def copy_table(w, source, table, target, into, *words, **options):
    origin = ("--source", source, "--source-table", table)
    destination = ("--target", target, "--table", into, "--mode", "upsert", *KEY)
    return w.run("load", *origin, *destination, *words, **options)


@case("postgresql")
def ansi_dialect_on_a_second_database(w):
    w = through_ansi(w)
    w.scd("id,city,rate\n1,Łódź 😀,1.5\n2,Rome,2\n", T1)
    second = "id,city,rate\n1,Oslo,1.50\n2,Rome,2.0\n"
    counts(w.scd(second, T2), versioned=1, unchanged=1)
    same(w.history("city, valid_to"), [f"Łódź 😀|{T2}", f"Oslo|{END}", f"Rome|{END}"])


@case("mariadb")
def ansi_dialect_takes_turns(w):
    w = through_ansi(w)
    w.run(*errors.refresh(w, "a", T1, rows=4000))
    command = errors.refresh(w, "b", T2, rows=4000)
    processes = [w.start(*command) for _ in range(2)]
    messages = [process.communicate()[1] for process in processes]
    assert not any(process.returncode for process in processes), messages
    same(w.rows("select count(*) from d where d_sk <> 0"), ["8000"])


@case("mariadb")
def ansi_dialect_never_changes_a_lookalike(w):
    w.sql("create table t (id varchar(9), n integer); insert into t values ('a', 1), ('A', 2)")
    through_odbc(w, ";Dialect=ansi").load("id,n\na,5\nA,2\n", "upsert", *KEY, exits=FAILED)
    same(w.rows("select n from t order by n"), ["1", "2"])


@case()
def long_text_and_bytes_come_back_whole(w):
    w = through_odbc(w)
    binary = "bytea" if w.kind == "postgresql" else "longblob"
    text = "longtext character set utf8mb4" if w.kind == "mariadb" else "text"
    w.sql(f"create table t (id integer primary key, body {text}, data {binary})")
    sizes = (1, 511, 512, 2047, 2048, 2049, 100000)
    rows = [
        f"{n},{'😀' * (n // 4)}{'x' * (n % 4)},\\x{'00ff' * (n // 2)}{'27' * (n % 2)}" for n in sizes
    ]
    counts(w.load(lines("id,body,data", rows), "upsert", *KEY), inserted=len(sizes))
    counts(w.load(lines("id,body,data", rows), "upsert", *KEY), unchanged=len(sizes))
    assert query(w, TABLE)[1:] == rows


@case("mariadb", "postgresql")
def long_text_crosses_as_utf16(w):
    text = "longtext character set utf8mb4" if w.kind == "mariadb" else "text"
    w.sql(f"create table t (id integer primary key, größe {text})")
    w = through_ansi(w)
    rows = [f"{n},{'x' * (n % 2)}{'😀é' * (n // 3)}." for n in (1, 1022, 1023, 1024, 1025, 50001)]
    w.load(lines("id,größe", rows), "upsert", *KEY)
    assert w.rows(TABLE) == [row.replace(",", "|") for row in rows]
    assert query(w, TABLE) == ["id,größe", *rows]


@case()
def text_that_looks_like_sql_stays_text(w):
    w = through_odbc(w)
    parts = [
        "'",
        "\\",
        "?",
        ";",
        "{d ",
        "}",
        "-- ",
        "/*",
        "*/",
        "#",
        "`",
        "\n",
        "\r",
        '""',
        "\x1a",
        " where current of c",
    ]
    chance = random.Random(1)

    def source():
        texts = ("".join(chance.choices(parts, k=4)) for _ in range(1500))
        return lines("id,note", (f'{i},"{text}"' for i, text in enumerate(texts)))

    for text in (source(), source()):
        w.load(text, "upsert", *KEY)
        counts(w.load(text, "upsert", *KEY), unchanged=1500)


@case("mariadb")
def pages_miss_no_row(w):
    w.sql(
        """create table s (code varchar(9) character set latin1, id decimal(30, 1), n int(5) zerofill,
      note text character set latin1, flag bit(1), primary key (code, id));
      insert into s select elt(seq % 3 + 1, 'a', 'B', 'ÿ'), 1e0 * seq + 0.5, seq,
      elt(seq % 4 + 1, 'þ', '', 'ÿ€'), seq % 2 from seq_1_to_12000"""
    )
    for _ in range(2):
        origin = ("--source", w.db.url, "--source-table", "s")
        result = w.tool("load", *origin, "--table", "t", "--mode", "sync", "--key", "code,id")
    counts(result, read=12000, unchanged=12000, deleted=0)
    columns = "select code, id, n + 0, note, flag + 0"
    assert w.rows(f"{columns} from t order by id") == w.rows(f"{columns} from s order by id")


@case("mariadb")
def bits_and_scaled_floats_are_numbers(w):
    w.sql("create table t (id integer primary key, mask bit(9), a float(7, 2), b double(9, 3))")
    w.load("id,mask,a,b\n1,5,1.236,1.2366\n", "upsert", *KEY)
    counts(w.load("id,mask,a,b\n1,5,1.236,1.2366\n", "upsert", *KEY), unchanged=1)
    same(w.rows("select mask + 0, a, b from t"), ["5|1.24|1.237"])


@case()
def numbers_and_times_are_exact(w):
    w = through_odbc(w)
    row = "1,0.30000000000000004,12345678901234567890.123456789,2026-03-04 10:00:00.000001"
    source = f"id,ratio,amount,seen\n{row}\n"
    w.load(source, "upsert", *KEY, "--types", "ratio=float")
    counts(w.load(source, "upsert", *KEY), unchanged=1)
    same(query(w, TABLE)[1:], [row])


@case()
def many_rows_get_their_own_values(w):
    w = through_odbc(w)
    members = [(i % 50, f"k'\\{i}") for i in range(3000)]
    words = ("sync", "--key", "id,code", "--max-deletes", "50%")
    w.load(lines("id,code,n", (f"{a},{b},0" for a, b in members)), *words)
    second = lines("id,code,n", (f"{a},{b},{i}" for i, (a, b) in enumerate(members[:2000])))
    counts(w.load(second, *words), updated=1999, unchanged=1, deleted=1000)
    counts(w.load(second, *words), unchanged=2000, deleted=0)


@case()
def scripts_keep_their_transactions(w):
    w = through_odbc(w)
    w.sql("create table t (id integer primary key)")
    w.tool("sql", "--query", "insert into t values (1); insert into t values (1)", exits=FAILED)
    w.tool("sql", "--no-transaction", "--query", "begin; insert into t values (2)", exits=FAILED)
    counts(w.tool("sql", "--query", "begin; insert into t values (3); commit"), inserted=1)
    same(w.rows(TABLE), ["3"])


@case("mariadb")
def lookalike_keys_without_a_primary_key(w):
    w.sql(
        """create table t (id varchar(9) character set latin1, n integer, key (id));
      insert into t values ('a', 1), ('A', 2), ('a ', 3), ('á', 4), (null, 5), ('b', 6), ('B', 7)"""
    )
    source = 'id,n\na,10\nA,2\n"a ",30\ná,4\n,50\nB,7\n'
    counts(w.load(source, "sync", *KEY, "--null-keys", "match"), updated=3, deleted=1)
    same(w.rows("select * from t order by n"), ["A|2", "á|4", "B|7", "a|10", "a |30", "~|50"])


@case("mariadb")
def new_tables_are_exact_on_a_latin1_server(w):
    w.sql("alter database dw character set latin1")
    w.load('id,n\na,1\nA,2\n"a ",3\n😀,4\n', "upsert", *KEY)
    w.load("id,n,note\na,1,日本\nb,😀,\n", "upsert", *KEY, "--new-columns", "add", exits=REJECTS)
    same(w.rows("select id, note from t order by n"), ["a|日本", "A|~", "a |~", "😀|~"])
    has(w.errors("row_data")[0], "😀")


@case("mariadb")
def lax_server_alters_nothing(w):
    w.sql(
        """create table t (id varchar(9) primary key, note tinytext, size enum('S', 'M'))
      character set latin1; insert into t select seq, '', 'S' from seq_100_to_999"""
    )
    source = f"id,note,size\n1,é,S\n2,Ł,S\n3,{'x' * 256},S\n4,a,XL\nŁ,a,M\n"
    w.sql("set global sql_mode = ''")
    try:
        counts(w.load(source, "upsert", *KEY, exits=REJECTS), inserted=1, rejected=4)
    finally:
        w.sql("set global sql_mode = default")
    same(
        w.errors("line, code, column_name"),
        ["3|type|note", "4|type|note", "5|type|size", "6|type|id"],
    )


@case("mariadb")
def own_types_compare_as_stored(w):
    w.sql(
        """create table t (id integer primary key, size enum('Small', 'M'), at time(3),
      flag bit(1), host inet6, ratio float, doc json, made year)"""
    )
    source = 'id,size,at,flag,host,ratio,doc,made\n1,small,9:05,true,::0001,0.1234567,"{""a"": 1}",2026\n'
    w.load(source, "upsert", *KEY)
    counts(w.load(source, "upsert", *KEY), unchanged=1)
    same(query(w, TABLE)[1:], ['1,Small,09:05:00.000,true,::1,0.1234567,"{""a"": 1}",2026'])


@case("mariadb")
def open_decimal_rejects_rather_than_rounds(w):
    w.load(f"id,n\n1,0.5\n2,0.{'1' * 28}\n", "upsert", *KEY, exits=REJECTS)
    same(w.errors("line, column_name"), ["3|n"])


@case("mariadb")
def zero_date_rejects_only_its_row(w):
    w.sql(
        """create table s (id integer primary key, born date, seen datetime); insert into s values
      (1, '2026-03-04', null), (2, '0000-00-00', null), (3, null, '0000-00-00'), (4, '2026-00-10', null)"""
    )
    copy_table(w, w.db.url, "s", w.db.url, "t", exits=REJECTS)
    same(w.rows("select id from t"), ["1"])
    same(w.errors("line, column_name"), ["2|born", "3|seen", "4|born"])


@case("mariadb")
def round_trip_through_sqlite(w):
    big = "9" * 35 + "." + "1" * 30
    w.sql(
        f"""create table s (id bigint unsigned primary key, small int unsigned, big decimal(65, 30),
      seen timestamp(6) null, data varbinary(9), name char(5) character set utf8mb4);
      insert into s values (18446744073709551615, 4294967295, {big}, '2026-03-04 10:00:00.5', x'00ff', '😀'),
      (18446744073709551614, null, null, null, '', ''); create table t like s"""
    )
    copy_table(w, w.db.url, "s", "sqlite:copy.db", "t")
    copy_table(w, "sqlite:copy.db", "t", w.db.url, "t")
    same(query(w, TABLE), query(w, "select * from s order by id"))
    has(query(w, TABLE)[2], f"18446744073709551615,4294967295,{big}")


@case("postgresql")
def odbc_reads_what_libpq_reads(w):
    w.sql(
        """create table s (id integer primary key, n numeric, ends date, seen timestamptz, ok boolean,
      ratio float8, tags text[], doc jsonb, code uuid, data bytea);
      insert into s values (1, 0.1234567890123456789012345678901, 'infinity', '2026-03-04 10:00+02', true,
      'NaN', '{a,b}', '{"a": 1}', gen_random_uuid(), '\\x00ff'); create table t (like s)"""
    )
    native, w = w.db.url, through_odbc(w)
    url = w.db.url
    same(query(w, "select * from s"), query(w, "select * from s", native))
    copy_table(w, url, "s", "sqlite:copy.db", "t", "--ignore", "ratio")
    copy_table(w, url, "s", url, "t")
    same(w.rows(TABLE), w.rows("select * from s"))


@case("mariadb")
def table_that_cannot_roll_back_is_refused(w):
    w.sql("create table t (id integer) engine = MyISAM")
    w.load("id\n1\n", "append", exits=FAILED)
    has(w.stderr, "MyISAM", "InnoDB")
    same(w.rows(TABLE), [])


@case("mariadb")
def rows_after_ddl_still_roll_back(w):
    w.sql("create table t (id integer primary key, n integer check (n > 0))")
    words = ("--new-columns", "add", "--max-errors", "0")
    w.load("id,n,note\n1,1,a\n2,0,b\n", "append", *words, exits=FAILED)
    same(w.rows(TABLE), [])


@case("mariadb")
def turn_ends_with_the_step(w):
    held = "select is_used_lock(concat('dimkit ', sha2('`dw`.`t`', 224))) is not null as held"
    w.file(
        f"""steps:
  - load: {{source: {w.file("id" + chr(10) + "1")}, table: t, mode: append}}
  - sql: {{query: "{held}", output: held.csv}}
""",
        "dimkit.yml",
    )
    w.file(f'<dimkit><connection name="warehouse" url="{w.db.url}"/></dimkit>', "config.xml")
    w.run("run")
    same(w.csv("held.csv"), ["held", "0"])


@case("mariadb")
def login_failures_are_told_apart_and_hide_the_password(w):
    w.sql(
        """create or replace user etl@'127.0.0.1', etl@localhost;
      set password for etl@'127.0.0.1' = password('s3;c{r=et'); set password for etl@localhost = password('s3;c{r=et');
      grant all on dw.* to etl@'127.0.0.1', etl@localhost"""
    )
    same(
        query(w, "select 1 as n", f"mysql://etl:s3%3Bc%7Br%3Det@127.0.0.1:{port(w)}/dw"), ["n", "1"]
    )
    for url, words in (
        (f"mariadb://etl:wr0ng@127.0.0.1:{port(w)}/dw", "refused the login"),
        (
            f"odbc:Driver=MariaDB Unicode;Server=127.0.0.1;Port={port(w)};UID=etl;PWD={{wr0ng;}}",
            "refused the login",
        ),
        (f"mysql://etl:wr0ng@127.0.0.1:{free_port()}/dw", "down"),
        (
            f"odbc:Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={free_port()};UID=a;PWD=wr0ng",
            "down",
        ),
        ("odbc:Driver=Absent;PWD=wr0ng", "not installed"),
    ):
        w.file(
            f'<dimkit><connection name="warehouse" url="{url}" retries="0"/></dimkit>', "config.xml"
        )
        w.run("sql", "--config", "config.xml", "--query", "select 1", exits=FAILED)
        has(w.stderr, words)
        assert "wr0ng" not in w.stderr, w.stderr


@case("sqlite")
def missing_driver_is_named(w):
    nothing = {"ODBCSYSINI": str(w.folder)}
    for scheme in ("mysql", "sqlserver", "oracle"):
        w.run(
            "sql",
            "--target",
            f"{scheme}://etl@127.0.0.1/dw",
            "--query",
            "select 1",
            exits=FAILED,
            env=nothing,
        )
        has(w.stderr, "no ODBC driver", scheme)


@case("mariadb")
def data_source_takes_password_and_options(w):
    w.sql(
        "create or replace user dsn@localhost identified by 'x y'; grant all on dw.* to dsn@localhost"
    )
    sources = w.file(
        f"[dw]\nDriver = MariaDB Unicode\nServer = 127.0.0.1\nPort = {port(w)}\n", "odbc.ini"
    )
    w.file(
        """connections:
  warehouse: {url: "odbc:DSN=dw", password: x y, options: {UID: dsn, Database: dw}}
""",
        "config.yml",
    )
    words = ("--config", "config.yml", "--query", "select '😀' as a", "--output", "-")
    same(w.run("sql", *words, env={"ODBCINI": sources}), "a\n😀\n")


@case("mariadb", "postgresql")
def signal_cancels_a_running_statement(w):
    w = through_odbc(w)
    nap, busy = {
        "mariadb": (
            "select sleep(100)",
            "information_schema.processlist where info like 'select sleep%'",
        ),
        "postgresql": ("select pg_sleep(100)", "pg_stat_activity where wait_event = 'PgSleep'"),
    }[w.kind]
    with w.start("sql", "--target", w.db.url, "--query", nap) as process:
        try:
            while process.poll() is None and w.rows(f"select count(*) from {busy}") == ["0"]:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            has(process.communicate(timeout=30)[1], "interrupted")
        finally:
            process.kill()


@case("mariadb")
def number_below_a_columns_range_is_rejected(w):
    w.sql("create table t (id integer primary key, made year)")
    w.load("id,made\n1,24\n2,2024\n", "upsert", *KEY, exits=REJECTS)
    same(w.rows("select * from t"), ["2|2024"])

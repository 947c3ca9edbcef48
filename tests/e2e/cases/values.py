"""Values are converted to their column's type, and compared as stored."""

from harness import (
    FAILED,
    KEY,
    NATIVE,
    REFUSED,
    REJECTS,
    SERVERS,
    T1,
    T2,
    TABLE,
    case,
    counts,
    has,
    lines,
    same,
)


def twice(w, source, *words):
    """Upsert, and show that doing so again changes nothing."""
    read = w.load(source, "upsert", *KEY, *words)["read"]
    counts(w.load(source, "upsert", *KEY, *words), unchanged=read)


def exported(w, query, *words):
    return w.run(
        "sql", "--target", w.db.url, "--query", query, "--output", "-", *words
    ).splitlines()[1:]


def copy_table(w):
    source = ("--source", w.db.url, "--source-table", "s")
    return w.tool("load", *source, "--table", "t", "--mode", "sync", *KEY)


@case()
def integers_to_their_limits(w):
    w.sql("create table t (id integer, n bigint)")
    source = "id,n\n1,9223372036854775807\n2,-9223372036854775808\n3,9223372036854775808\n4,1.5\n5,2.0\n6,-0\n"
    w.load(source, "append", exits=REJECTS)
    same(w.rows(TABLE), ["1|9223372036854775807", "2|-9223372036854775808", "5|2", "6|0"])
    same(w.errors(), ["4|type", "5|type"])


@case()
def declared_integer_may_be_padded(w):
    twice(w, "id,n\n1,00123\n", "--types", "n=integer")
    same(w.rows(TABLE), ["1|123"])


@case()
def declared_text_keeps_its_spelling(w):
    twice(w, "id,code,day\n1,1.50,2026-01-01\n2,7,31.03.2026\n", "--types", "code=text,day=text")
    same(w.rows(TABLE), ["1|1.50|2026-01-01", "2|7|31.03.2026"])


@case()
def whole_numbers_past_64_bits_stay_exact(w):
    twice(w, "id,n\n1,123456789012345678901234567\n2,5\n")
    same(
        [row.split(".")[0] for row in exported(w, "select n from t order by id")],
        ["123456789012345678901234567", "5"],
    )


@case()
def amounts_sort_and_compare_as_numbers(w):
    twice(w, "id,amount\n1,9.5\n2,100.25\n3,-20.5\n")
    same(w.rows("select id from t where amount < 100 order by amount"), ["3", "1"])


@case(*NATIVE)
def tomorrows_longer_decimal_is_not_rounded(w):
    w.load("id,amount\n1,9.5\n", "upsert", *KEY)
    long = "12345678901234567890.123456789012345678"
    twice(w, f"id,amount\n2,{long}\n")
    same(exported(w, "select amount from t where id = 2"), [long])


@case("sqlite")
def decimal_that_a_numeric_column_would_round_is_exact_or_rejected(w):
    w.sql("create table t (id integer, amount decimal(38, 10))")
    long = "1234567890123456789.0123456789"
    w.load(f"id,amount\n1,1.5\n2,{long}\n", "upsert", *KEY, exits=(0, 3))
    expected = [long] if w.status == 0 else []
    same(exported(w, "select amount from t where id = 2"), expected)


@case(*SERVERS)
def rounding_is_half_away_from_zero_and_may_overflow(w):
    w.sql("create table t (id integer, amount decimal(4, 2))")
    w.load("id,amount\n1,0.125\n2,-0.125\n3,99.995\n4,-0.001\n", "upsert", *KEY, exits=REJECTS)
    same(
        w.rows("select id, cast(round(amount * 100) as integer) from t order by id"),
        ["1|13", "2|-13", "4|0"],
    )
    same(w.errors("line, column_name"), ["4|amount"])


@case()
def keys_compare_by_value(w):
    w.sql("create table t (id decimal(6, 2), name varchar(9))")
    w.load("id,name\n1.5,a\n", "upsert", *KEY)
    counts(
        w.load("id,name\n1.50,b\n1.5000,b\n", "upsert", *KEY), updated=1, duplicates=1, inserted=0
    )


@case()
def floats_survive(w):
    w.sql("create table t (id integer, x double precision)")
    numbers = ["0.1", "1e300", "-2.5e-300", "0.30000000000000004", "123456789.12345679"]
    twice(w, lines("id,x", (f"{i},{x}" for i, x in enumerate(numbers))))
    same(
        [float(x) for x in exported(w, "select x from t order by id")], [float(x) for x in numbers]
    )


@case("postgresql")
def infinities_and_nan_cross_unchanged(w):
    w.sql(
        """create table s (id integer, x float8, n numeric, day date, at timestamp); create table t (like s);
      insert into s values (1, 'NaN', 'NaN', 'infinity', '-infinity'), (2, '-Infinity', 1e-20, '0001-01-01', '9999-12-31 23:59:59.999999')"""
    )
    copy_table(w)
    counts(copy_table(w), unchanged=2)
    same(w.rows(TABLE), w.rows("select * from s order by id"))


@case()
def booleans_in_their_usual_spellings(w):
    w.sql("create table t (id integer, ok boolean)")
    twice(w, "id,ok\n1,true\n2,FALSE\n3,1\n4,0\n5,yes\n6,N\n7,\n")
    same(w.rows("select id from t where ok order by id"), ["1", "3", "5"])
    w.load("id,ok\n8,maybe\n9,true\n", "upsert", *KEY, exits=REJECTS)
    same(w.errors(), ["2|type"])


@case()
def impossible_dates_are_rejected(w):
    w.sql("create table t (id integer, day date)")
    w.load(
        "id,day\n1,2024-02-29\n2,2100-02-29\n3,0000-00-00\n4,2026-13-01\n5,2026-01-01 10:30:00\n6,2026-01-01 00:00:00\n",
        "append",
        exits=REJECTS,
    )
    same(w.rows(TABLE), ["1|2024-02-29", "6|2026-01-01"])


@case()
def microseconds_and_old_times_are_kept(w):
    twice(w, "id,at\n1,2026-01-01T10:00:00.000001\n2,1899-12-31 23:59:59.5\n3,2026-01-01 10:00\n")
    same(
        exported(w, "select at from t order by id"),
        ["2026-01-01 10:00:00.000001", "1899-12-31 23:59:59.500000", "2026-01-01 10:00:00"],
    )


@case()
def offsets_become_utc_whatever_the_local_zone(w):
    w.load(
        "id,at\n1,2026-07-01T12:00:00+02:00\n2,2026-07-01T12:00:00Z\n3,2026-07-01 12:00:00\n",
        "full",
        env={"TZ": "Asia/Tokyo"},
    )
    same(
        exported(w, "select at from t order by id"),
        ["2026-07-01 10:00:00", "2026-07-01 12:00:00", "2026-07-01 12:00:00"],
    )


@case()
def repeated_hour_is_its_first_pass_and_a_skipped_one_is_rejected(w):
    w.sql(f"create table t (id integer, at {w.timestamp})")
    source = "id,at\n1,2026-10-25 02:30:00\n2,2026-03-29 02:30:00\n3,2026-03-29 03:00:00\n4,2050-07-01 12:00:00\n"
    w.load(source, "append", "--timezone", "Europe/Berlin", exits=REJECTS)
    same(w.rows(TABLE), ["1|2026-10-25 00:30:00", "3|2026-03-29 01:00:00", "4|2050-07-01 10:00:00"])
    same(w.errors(), ["3|type"])


@case()
def target_zone_moves_only_times_whose_zone_is_known(w):
    w.sql(f"create table t (id integer, at {w.timestamp})")
    twice(
        w,
        "id,at\n1,2026-07-01T12:00:00Z\n2,2026-07-01 12:00:00\n",
        "--target-timezone",
        "Asia/Kathmandu",
    )
    same(w.rows(TABLE), ["1|2026-07-01 17:45:00", "2|2026-07-01 12:00:00"])


@case("postgresql")
def column_with_a_zone_holds_the_instant(w):
    w.sql(
        "create table t (id integer, at timestamptz); alter database dw set timezone = 'America/Lima'"
    )
    twice(
        w,
        "id,at\n1,2026-07-01T12:00:00+02:00\n2,2026-07-01 12:00:00\n",
        "--target-timezone",
        "Asia/Tokyo",
    )
    same(w.rows(TABLE), ["1|2026-07-01 10:00:00+00", "2|2026-07-01 03:00:00+00"])


@case()
def effective_time_with_an_offset(w):
    w.scd("id\n1\n", "2026-01-01T02:00:00+02:00")
    same(w.history("valid_from"), [T1])


@case("sqlite")
def unknown_zone_is_not_utc(w):
    for option in ("--timezone", "--target-timezone"):
        w.load("id,at\n1,2026-07-01 12:00:00\n", "full", option, "Europe/Berlim", exits=(2,))
        has(w.stderr, "Europe/Berlim")


OTHER_TYPES = """create type mood as enum ('sad', 'ok');
  create table t (id integer, u uuid, j json, b jsonb, a integer[], m mood, at time, raw bytea, span interval, net inet);"""
OTHER_ROWS = r"""id,u,j,b,a,m,at,raw,span,net
1,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,"{""b"": 1,  ""a"": 2}","{""b"":1,""a"":2}","{1, 2,NULL}",ok,9:05,\x00ff5c,36 hours,10.0.0.1/32
2,,,,,,,,,
"""
OTHER_STORED = [
    r'1|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{"b": 1,  "a": 2}|{"a": 2, "b": 1}|{1,2,NULL}|ok|09:05:00|\x00ff5c|36:00:00|10.0.0.1',
    "2" + "|~" * 9,
]


@case("postgresql")
def other_types_load_from_any_spelling(w):
    w.sql(OTHER_TYPES)
    twice(w, OTHER_ROWS)
    same(w.rows(TABLE), OTHER_STORED)


@case("postgresql")
def other_types_open_no_needless_version(w):
    w.sql(OTHER_TYPES)
    w.load(OTHER_ROWS, "full")
    refresh = ("scd", "--source", w.db.url, "--source-table", "t", "--table", "d", *KEY, "--at")
    w.tool(*refresh, T1)
    w.sql("update t set m = 'sad' where id = 2")
    counts(w.tool(*refresh, T2), unchanged=1, versioned=1)
    counts(w.scd(OTHER_ROWS, T2), unchanged=1, updated=1)
    same(w.history("id, u, j, b, a, m, at, raw, span, net")[0], OTHER_STORED[0])


@case("postgresql")
def other_types_return_from_sqlite_and_from_csv(w):
    w.sql(OTHER_TYPES)
    w.load(OTHER_ROWS, "full")
    w.run(
        "load",
        "--source",
        w.db.url,
        "--source-table",
        "t",
        "--target",
        "sqlite:copy.db",
        "--table",
        "t",
        "--mode",
        "full",
    )
    w.run("sql", "--target", w.db.url, "--query", TABLE, "--output", "copy.csv")
    for source in (("sqlite:copy.db", "--source-table", "t"), ("copy.csv",)):
        w.tool("load", "--source", *source, "--table", "t", "--mode", "full")
        same(w.rows(TABLE), OTHER_STORED)


@case("postgresql")
def bad_value_of_another_type_rejects_its_row(w):
    w.sql(
        "create type mood as enum ('ok'); create table t (id integer, u uuid, j jsonb, m mood, a integer[])"
    )
    source = "id,u,j,m,a\n1,nope,,,\n2,,{,,\n3,,,glad,\n4,,,,{x}\n5,,1,ok,{1}\n"
    for mode in (("append",), ("upsert", *KEY)):
        w.sql("drop table if exists dimkit_errors")
        counts(w.load(source, *mode, exits=REJECTS), rejected=4)
        same(w.errors(), ["2|type", "3|type", "4|type", "5|type"])
    same(w.rows("select id from t"), ["5"])


@case("sqlite")
def blobs_cross_unharmed(w):
    w.sql(
        "create table s (id integer, raw blob); insert into s values (1, x'00ff0a'), (2, x''), (3, null)"
    )
    copy_table(w)
    counts(copy_table(w), unchanged=3)
    same(w.rows("select quote(raw) from t order by id"), ["X'00FF0A'", "X''", "NULL"])


@case()
def keys_that_differ_in_case_accent_or_spaces_are_members_apart(w):
    source = 'id,n\na,1\nA,2\nä,3\n"a ",4\n'
    twice(w, source)
    counts(w.load(source.replace("A,2", "A,9"), "upsert", *KEY), updated=1)
    same(w.rows("select n from t order by n"), ["1", "3", "4", "9"])


@case()
def nul_byte_rejects_its_row(w):
    w.load(b"id,name\n1,a\x00b\n2,c\n3,d\n", "full", exits=REJECTS)
    same(w.errors(), ["2|encoding"])


def late(early, last):
    """A file of several batches, whose last row settles how the others are read."""
    return lines("id;v", [*(f"{i};{early}" for i in range(1, 120001)), f"120001;{last}"])


@case("sqlite")
def last_row_settles_day_and_month(w):
    for number, (last, first) in enumerate(
        (("31/03/2026", "2026-04-03"), ("03/31/2026", "2026-03-04"))
    ):
        w.sql(f"create table old{number} (id integer, v date)")
        for table in (f"new{number}", f"old{number}"):
            w.load(late("03/04/2026", last), "full", table=table)
            same(
                w.rows(f"select v, count(*) from {table} where id <= 120000 group by v"),
                [f"{first}|120000"],
            )


@case()
def last_row_settles_the_decimal_mark(w):
    w.sql("create table t (id integer, v decimal(12, 3))")
    w.load(late("1.234", "1.234,5"), "upsert", *KEY)
    same(w.rows("select count(*) from t where v = 1234"), ["120000"])


@case("sqlite")
def last_row_that_disagrees_stops_the_step(w):
    w.sql(
        "create table days (id integer, v date); create table amounts (id integer, v decimal(9, 2))"
    )
    for table, early, last, option in (
        ("days", "31/03/2026", "03/31/2026", "--date-format"),
        ("amounts", "1.5", "2,5", "--decimal-mark"),
    ):
        w.load(late(early, last), "append", table=table, exits=FAILED)
        has(w.stderr, option, last, "120002")
        same(w.rows(f"select count(*) from {table}"), ["0"])


@case("sqlite")
def comma_with_three_digits_is_never_guessed(w):
    source = 'id,amount\n1,"1,234"\n'
    w.load(source, "full", exits=REFUSED)
    has(w.stderr, "amount", "--decimal-mark")
    for table, mark, expected in (("a", ".", "1234.0"), ("b", ",", "1.234")):
        w.load(source, "full", "--decimal-mark", mark, table=table)
        same(w.rows(f"select amount + 0.0 from {table}"), [expected])


@case("sqlite")
def each_column_has_its_own_spelling(w):
    w.load(
        "id;a;b;c;d;e\n1;31/03/2026;03/31/2026;1 234,50;1'234.50;１２\n2;01/02/2026;01/02/2026;1,5;1.5;3\n",
        "full",
    )
    same(
        w.rows(TABLE),
        ["1|2026-03-31|2026-03-31|1234.5|1234.5|12", "2|2026-02-01|2026-01-02|1.5|1.5|3"],
    )


@case("sqlite")
def stray_value_is_named_and_can_be_null(w):
    source = lines("id,age", [*(f"{i},{i}" for i in range(30)), "30,n/a"])
    w.load(source, "full", table="kept")
    has(w.stderr, "age", "n/a")
    w.load(source, "full", "--null", "n/a")
    same(
        w.rows("select typeof(age), count(*) from t group by 1 order by 1"),
        ["integer|30", "null|1"],
    )


@case()
def inferred_columns_leave_room(w):
    w.load("id,n,name,at,later\n1,1,a,2026-01-01 10:00:00,\n", "append")
    row = f"2,9000000000000,{'x' * 5000},2026-01-01 10:00:00.123456,word"
    w.load(f"id,n,name,at,later\n{row}\n", "append")
    same(w.rows(TABLE)[1], row.replace(",", "|"))

"""Incremental loads, and dimkit state."""

from harness import (
    FAILED,
    KEY,
    REFUSED,
    REJECTS,
    T1,
    T2,
    T3,
    T4,
    USAGE,
    case,
    counts,
    has,
    lacks,
    same,
)

MARK = (*KEY, "--watermark", "seen")


def source(w, rows, name="s"):
    w.sql(
        f"create table {name} (id integer, seen {w.timestamp}, n varchar(9)); insert into {name} values {rows};"
    )


def copy(w, *words, name="s", mode="upsert", **options):
    return w.tool(
        "load",
        "--source",
        w.db.url,
        "--source-table",
        name,
        "--table",
        "t",
        "--mode",
        mode,
        *MARK,
        *words,
        **options,
    )


def state(w, *words):
    return w.run("state", "--target", w.db.url, "--table", "t", *words)


@case()
def rows_on_the_boundary_are_kept(w):
    source(w, f"(1, '{T1}', 'a'), (2, '{T2}', 'a')")
    copy(w)
    w.sql(f"insert into s values (3, '{T2}', 'a')")
    counts(copy(w), read=2, inserted=1)


@case("sqlite")
def modes_that_delete_are_refused(w):
    for mode in ("sync", "full"):
        w.load(f"id,seen\n1,{T1}\n", mode, *MARK, exits=USAGE)
        has(w.stderr, "--watermark")
    w.scd(f"id,seen\n1,{T1}\n", T1, "--watermark", "seen", "--deletes", "close", exits=USAGE)
    w.load(f"id,seen\n1,{T1}\n", "append", "--watermark", "seen", exits=USAGE)
    has(w.stderr, "--key")


@case()
def overlap_catches_late_commits(w):
    source(w, f"(1, '{T2}', 'a')")
    copy(w)
    w.sql("insert into s values (2, '2026-01-31 23:45:00', 'a'), (3, '2026-01-31 23:44:59', 'a')")
    counts(copy(w), read=1, inserted=0)
    counts(copy(w, "--overlap", "15m"), read=2, inserted=1)


@case()
def future_and_missing_times_are_read_but_move_nothing(w):
    source(w, f"(1, '{T1}', 'a'), (2, '2999-01-01 00:00:00', 'a'), (3, null, 'a')")
    counts(copy(w), inserted=3)
    w.sql(f"insert into s values (4, '{T2}', 'a'), (5, null, 'a')")
    counts(copy(w), inserted=2)
    has(state(w), T2)


@case()
def only_committed_rows_move_the_mark(w):
    w.sql(f"create table t (id integer, seen {w.timestamp}, n integer)")
    source(w, f"(1, '{T1}', '1')")
    copy(w)
    w.sql(f"insert into s values (2, '{T2}', '2'), (3, '{T3}', 'three')")
    copy(w, "--max-errors", "0", exits=FAILED)
    copy(w, "--dry-run", exits=(0, 3))
    has(state(w), T1)
    copy(w, exits=REJECTS)
    has(state(w), T2)
    w.sql("update s set n = '3' where id = 3")
    counts(copy(w), read=2, inserted=1)


@case()
def each_source_has_its_own_mark(w):
    source(w, f"(1, '{T3}', 'a')")
    source(w, f"(2, '{T1}', 'a')", name="other")
    copy(w)
    counts(copy(w, name="other"), inserted=1)


@case()
def reset_or_a_dropped_table_reads_everything_again(w):
    source(w, f"(1, '{T1}', 'a'), (2, '{T2}', 'a')")
    copy(w)
    state(w, "--reset", "watermark", "--dry-run")
    counts(copy(w), read=1)
    state(w, "--reset", "watermark")
    lacks(state(w), T2)
    counts(copy(w), read=2)
    w.sql("drop table t")
    counts(copy(w), inserted=2)


@case()
def nothing_new_is_no_fault(w):
    source(w, f"(1, '{T1}', 'a')")
    copy(w)
    w.sql("delete from s")
    counts(copy(w), read=0, deleted=0)
    has(state(w), T1)


@case()
def numbers_in_a_query_are_ordered_as_numbers(w):
    source(w, "(8, null, 'a'), (9, null, 'a')")
    words = (
        "load",
        "--source",
        w.db.url,
        "--query",
        "select id, n from s order by id;",
        "--table",
        "t",
        "--mode",
        "append",
        *KEY,
        "--watermark",
        "id",
    )
    w.tool(*words)
    w.sql("insert into s values (10, null, 'a'), (100, null, 'a')")
    counts(w.tool(*words), read=3, inserted=2)
    counts(w.tool(*words, "--overlap", "90"), read=2)
    w.tool(*words, "--overlap", "15m", exits=REFUSED)


@case()
def file_keeps_its_date_order_from_the_old_rows(w):
    words = ("load", "--source", "feed.csv", "--table", "t", "--mode", "upsert", *MARK)
    old = "id,seen\n1,31/01/2026\n2,01/02/2026\n"
    w.file(old, "feed.csv")
    w.tool(*words)
    w.file(old + "3,03/04/2026\n", "feed.csv")
    counts(w.tool(*words), read=2, inserted=1)
    same(w.rows("select seen from t where id = 3"), ["2026-04-03"])


@case("sqlite")
def offsets_are_compared_as_instants(w):
    source(w, "(1, '2026-02-01T12:00:00+00:00', 'a')")
    copy(w)
    w.sql(
        "insert into s values (2, '2026-02-01T08:00:00-05:00', 'a'), (3, '2026-02-01T13:00:00+02:00', 'a')"
    )
    copy(w)
    same(w.rows("select id from t order by id"), ["1", "2"])


@case()
def dimension_takes_only_the_new_rows(w):
    source(w, f"(1, '{T1}', 'a'), (2, '{T1}', 'a'), (3, '{T2}', 'a')")
    words = (
        "scd",
        "--source",
        w.db.url,
        "--source-table",
        "s",
        "--table",
        "d",
        *MARK,
        "--type1",
        "seen",
    )
    w.tool(*words, "--at", T2)
    w.sql(f"update s set seen = '{T3}', n = 'b' where id = 1")
    counts(w.tool(*words, "--at", T4), read=2, versioned=1, deleted=0)
    same(w.history("id, n"), ["1|a", "1|b", "2|a", "3|a"])


@case()
def ignored_column_can_be_the_watermark(w):
    source(w, f"(1, '{T1}', 'a'), (2, '{T2}', 'a')")
    copy(w, "--ignore", "seen")
    counts(copy(w, "--ignore", "seen"), read=1)
    same(w.rows("select * from t order by id"), ["1|a", "2|a"])


@case()
def mark_is_kept_in_the_clock_of_the_source(w):
    source(w, "(1, '2026-02-01 12:00:00', 'a')")
    zones = ("--timezone", "America/Lima", "--target-timezone", "Asia/Tokyo")
    copy(w, *zones)
    w.sql("insert into s values (2, '2026-02-01 12:00:01', 'a'), (3, '2026-02-01 11:59:59', 'a')")
    counts(copy(w, *zones), read=2, inserted=1)


@case()
def renamed_and_filtered_rows(w):
    w.sql(
        f"create table s (id integer, changed {w.timestamp}); insert into s values (1, '{T1}'), (2, '{T2}'), (3, '{T3}');"
    )
    words = ("--rename", "changed=seen", "--filter", "id <> 3")
    counts(copy(w, *words), inserted=2, filtered=1)
    counts(copy(w, *words), inserted=0, unchanged=1)

"""Memory, threads and the size of the source change how the work is done, but no result."""

import random

from harness import KEY, NATIVE, REFUSED, REJECTS, T1, T2, TABLE, case, counts, has, lines, same


def export(day):
    dice = random.Random(day)
    ids = dice.sample(range(40000), 38000) + dice.sample(range(40000), 50)
    rows = (
        f'{i},"line\n{dice.randrange(50) == 0}",{"x" if dice.randrange(2000) == 0 else i % 7},{"filler " * 8}'
        for i in ids
    )
    return lines("id,note,n,filler", rows)


@case()
def memory_and_threads_change_nothing(w):
    days = ((w.file(export(1)), T1), (w.file(export(2)), T2))
    outcomes = []
    for table, limits in (
        ("plain", ("--threads", "1")),
        ("tight", ("--threads", "4", "--memory", "64K")),
    ):
        for source, at in days:
            result = w.tool(
                "scd",
                "--source",
                source,
                "--table",
                table,
                *KEY,
                "--at",
                at,
                "--deletes",
                "close",
                "--types",
                "n=integer",
                *limits,
                exits=REJECTS,
            )
        outcomes.append(
            {
                "counts": [
                    result[name]
                    for name in (
                        "inserted",
                        "versioned",
                        "unchanged",
                        "duplicates",
                        "rejected",
                        "deleted",
                    )
                ],
                "rows": w.db.query(
                    f"select {table}_sk, id, length(note), n, valid_from, valid_to from {table} order by 1"
                ),
                "rejects": w.rows(
                    f"select line, code from dimkit_errors where table_name = '{table}' order by 1, 2"
                ),
            }
        )
    assert all(outcomes[0]["counts"]), outcomes[0]["counts"]
    for part in outcomes[0]:
        assert outcomes[0][part] == outcomes[1][part], f"the {part} differ"


@case("sqlite")
def a_delta_rejects_in_one_order_on_any_threads(w):
    """The old side's bad row comes last, and the new side's first."""
    rows = [f"{i},{'filler ' * 8}" for i in range(40000)]
    old = w.file(lines("id,note", [*rows, ",old", "40000,end"]))
    new = w.file(lines("id,note", [",new", *rows[1:], "40000,changed"]))
    for threads in ("1", "2", "5"):
        words = ("--old", old, "--new", new, *KEY, "--table", f"t{threads}", "--threads", threads)
        counts(w.tool("delta", *words, exits=REJECTS), updated=1, deleted=1, rejected=2)
        assert w.stderr.index(":40002: rejected") < w.stderr.index(":2: rejected"), w.stderr


@case()
def conflict_on_the_last_line_undoes_the_first(w):
    source = lines("id,n", [*(f"{i},1" for i in range(100000)), "0,2"])
    counts(w.load(source, "upsert", *KEY, exits=REJECTS), inserted=99999, rejected=2)
    same(w.errors(), ["2|duplicate_key", "100002|duplicate_key"])
    same(w.rows("select min(id), count(*) from t"), ["1|99999"])


@case()
def tiny_source_against_a_large_table(w):
    w.load(lines("id,n", (f"k{i},1" for i in range(5000))), "upsert", *KEY)
    result = w.load("id,n\nk7,1\nk8,2\nk8,2\nK9,3\nk'10,4\nk11,x\n", "upsert", *KEY, exits=REJECTS)
    counts(result, unchanged=1, updated=1, duplicates=1, inserted=2, rejected=1)
    same(w.rows("select id, n from t where n > 1 order by n"), ["k8|2", "K9|3", "k'10|4"])


@case()
def tiny_source_against_a_large_dimension(w):
    def everyone(first):
        return lines("id,name,city", (f"{i},n,Oslo" for i in range(first, 5000)))

    w.scd(everyone(1), T1)
    w.scd(everyone(2), T2, "--deletes", "close")
    w.scd("id,name,city\n9,n,Rome\n", "2026-01-15", exits=REFUSED)
    counts(
        w.scd("id,name,city\n1,m,Oslo\n2,n,Rome\n3,n,Oslo\n", "2026-03-01", "--type1", "name"),
        versioned=2,
        unchanged=1,
    )
    same(w.history("id, name, version")[:5], ["1|m|1", "1|m|2", "2|n|1", "2|n|2", "3|n|1"])


@case("sqlite")
def probing_finds_keys_stored_under_another_type(w):
    w.sql("create table t (id primary key, n integer)")
    w.load(lines("id,n", (f"{i},1" for i in range(2000))), "upsert", *KEY)
    counts(w.load("id,n\n7,2\nx,1\n", "upsert", *KEY), updated=1, inserted=1)


@case()
def field_larger_than_any_buffer(w):
    source = lines("id,note", ['1,"' + 'ab""\n' * 500000 + '"', "2,x"])
    w.load(source, "upsert", *KEY)
    counts(w.load(source, "upsert", *KEY), unchanged=2)
    same(w.rows("select length(note) from t order by id"), ["2000000", "1"])


@case()
def wide_table(w):
    header = "id," + ",".join(f"c{i}" for i in range(400))
    for value in (1, 2):
        w.load(lines(header, (f"{i}" + f",{value}" * 400 for i in range(200))), "upsert", *KEY)
    same(w.rows(TABLE), [f"{i}" + "|2" * 400 for i in range(200)])


@case("sqlite")
def too_many_columns_are_refused(w):
    w.load(
        lines(",".join(f"c{i}" for i in range(50000)), ["1," * 49999 + "1"]), "full", exits=REFUSED
    )
    has(w.stderr, "columns")


@case("postgresql")
def thousands_of_refused_rows_exhaust_nothing(w):
    w.sql("create table t (id integer check (id % 2 = 0))")
    counts(
        w.load(lines("id", map(str, range(8000))), "append", "--max-errors", "60%", exits=REJECTS),
        inserted=4000,
    )


@case()
def scattered_refusals_reject_just_their_rows(w):
    """Enough of them, over enough batches, for attempts to shrink and for screening to start."""
    w.sql(
        """create table parent (id integer primary key); insert into parent values (1);
        create table t (id integer primary key, n integer check (n >= 0), parent integer,
          filler text, foreign key (parent) references parent (id));
        insert into t values (11000, 0, null, null)"""
    )
    dice = random.Random(1)
    rows = {i: f"{i},1,{dice.choice(['1', ''])}" for i in range(12000)}
    bad = {11000: rows[11000]}
    for i in dice.sample(range(10, 11000), 90):
        bad[i] = (f"{i},-1,1", f"{i},1,2", f"{i // 1000},1,1")[i % 3]
    source = lines("id,n,parent,filler", (f"{row},{'x' * 500}" for row in (rows | bad).values()))
    good = [i for i in rows if i not in bad]
    counts(w.load(source, "append", exits=REJECTS), inserted=len(good), rejected=len(bad))
    same(w.errors(), [f"{i + 2}|constraint" for i in sorted(bad)])
    same(w.rows("select count(*), sum(id) from t where n = 1"), [f"{len(good)}|{sum(good)}"])


@case("sqlite")
def rows_around_a_refused_one_stay_once(w):
    """With and without the kinds of table in which an insert can stop at the refused row."""
    rows = [f"k{i * 7919 % 5000},{i}" for i in range(5000)]
    bad = {0: "first,-1", 1: "second,-1", 2047: "null,", 2048: rows[5], 4999: "last,-1"}
    source = lines("id,n", (bad.get(i, row) for i, row in enumerate(rows)))
    good = [i for i in range(5000) if i not in bad]
    for key, options in (
        ("id text primary key", ""),
        ("id text primary key on conflict replace", "without rowid"),
        ("id text unique on conflict rollback", ""),
        ("id text primary key", "strict"),
        ("sk integer primary key autoincrement, id text unique", ""),
    ):
        w.sql("drop table if exists dimkit_errors; drop table if exists t")
        w.sql(f"create table t ({key}, n integer not null check (abs(n) = n)) {options}")
        counts(w.load(source, "append", exits=REJECTS), inserted=len(good), rejected=len(bad))
        same(w.errors(), [f"{i + 2}|constraint" for i in bad])
        same(w.rows("select count(*), sum(n) from t"), [f"{len(good)}|{sum(good)}"])
        same(w.rows("pragma integrity_check"), ["ok"])
    same(w.rows("select seq >= max(sk) from sqlite_sequence, t"), ["1"])


@case("postgresql")
def stored_values_compare_equal_at_their_extremes(w):
    w.sql(
        """create domain amount as numeric;
        create table t (id bigint primary key, n amount, s smallint, d date, at timestamptz,
          b boolean, c char(4))"""
    )
    numbers = "0 -0.0001 0.00001234 10000 -99999999.5 100000000.000 1" + "0" * 30 + ".25"
    days = ["0001-01-01", "1999-12-31", "2000-01-01", "9999-12-31", "infinity", "-infinity", ""]
    source = lines(
        "id,n,s,d,at,b,c",
        (
            f"{(i - 3) * 2**40},{n},{-i},{day},{day},{i % 2},ab"
            for i, (n, day) in enumerate(zip(numbers.split(), days))
        ),
    )
    w.load(source, "upsert", *KEY)
    counts(w.load(source, "upsert", *KEY), unchanged=7)
    w.sql("update t set n = 'NaN' where s = 0; update t set at = '20000-01-01' where s = -4")
    counts(w.load(source, "upsert", *KEY), unchanged=5, updated=2)


@case(*NATIVE)
def long_histories_are_fetched_by_key(w):
    """Most rows are past, so they are not scanned; a returning member still goes on counting."""
    for day in range(1, 6):
        members = range(day == 5, 300)
        source = lines("id,name,city", (f"{i},n,c{day}" for i in members))
        w.scd(source, f"2026-01-0{day}", "--deletes", "close", "--type1", "name")
    w.sql("analyze")
    source = lines("id,name,city", (f"{i},{'m' if i < 2 else 'n'},c5" for i in range(300)))
    w.scd(source, "2026-01-03", "--deletes", "close", exits=REFUSED)
    result = w.scd(source, T2, "--deletes", "close", "--type1", "name")
    counts(result, versioned=1, updated=1, unchanged=298)
    expected = [f"{i}|{'mmn'[i]}|{version}" for i in range(3) for version in range(1, 6)]
    same(w.history("id, name, version")[:15], expected)


@case("sqlite")
def a_table_read_in_halves_gives_the_same_keys(w):
    marked = []
    for table, threads, journal in (("a", "1", "delete"), ("b", "3", "delete"), ("c", "3", "wal")):
        w.sql(f"pragma journal_mode = {journal}")
        for at, step in ((T1, 60001), (T2, 1000)):
            source = w.file(lines("id", (str(i) for i in range(1, 60001) if i % step)))
            words = ("--table", table, "--at", at, "--deletes", "mark", "--threads", threads)
            w.tool("scd", "--source", source, *KEY, *words)
        marked.append(w.rows(f"select {table}_sk, id from {table} where is_deleted order by 1"))
    same(marked, [[f"{60000 + i}|{i * 1000}" for i in range(1, 61)]] * 3)


@case("sqlite")
def a_lookup_that_spills_finds_the_same_rows(w):
    dice = random.Random(1)
    bands = [f"k{i},{low},{i}-{low}" for i in range(3000) for low in (0, 50)]
    dice.shuffle(bands)
    asked = [(dice.randrange(3300), dice.randrange(100)) for _ in range(20000)]
    w.load(lines("id,low,band", bands), "full")
    words = ("--source", w.file(lines("id,n", (f"k{i},{n}" for i, n in asked))), "--on", "id")
    words += ("--where", "low<=n", "--order-by", "low desc", "--return", "band")
    expected = [f"k{i}|{n}|" + f"{i}-{n // 50 * 50}" * (i < 3000) for i, n in asked]
    for place in (("--in", w.file(lines("id,low,band", bands))), ("--in-table", "t")):
        w.tool("lookup", *words, *place, "--memory", "64K", "--output", "out.csv")
        same(w.csv("out.csv")[1:], expected)


@case("sqlite")
def a_lookup_too_large_for_its_index_gives_each_thread_the_same_text(w):
    dice = random.Random(2)
    asked = [dice.randrange(33000) for _ in range(90000)]
    w.load(lines("id,label", (f"{i},label {i}" for i in range(30000))), "full")
    words = ("--source", w.file(lines("id", map(str, asked))), "--in-table", "t", "--on", "id")
    words += ("--return", "label", "--cache", "all", "--output", "out.csv")
    # The packed rows fit in the first; in the second, most are in a file.
    for memory in ("4M", "256K"):
        for threads in ("1", "4"):
            w.tool("lookup", *words, "--memory", memory, "--threads", threads)
            same(w.csv("out.csv")[1:], [f"{i}|" + f"label {i}" * (i < 30000) for i in asked])


@case("sqlite")
def a_lookup_that_spills_adds_each_member_once(w):
    for top in (3000, 4000):
        source = w.file(lines("code", (f"c{i % top}" for i in range(top * 9))))
        words = ("--in-table", "junk", "--on", "code", "--miss", "insert", "--cache", "all")
        w.tool("lookup", "--source", source, *words, "--memory", "64K", "--output", "out.csv")
        same(w.csv("out.csv")[1:], [f"c{i % top}|{i % top + 1}" for i in range(top * 9)])


@case("sqlite")
def a_change_log_whose_keys_all_come_first_is_sorted_again(w):
    rows = [
        f"{i % 40},2026-01-01 00:{i // 2400:02}:{i // 40 % 60:02},{i // 4000}" for i in range(20000)
    ]
    w.scd(
        lines("id,at,n", [*rows, "99,2026-01-01,0"]), None, "--effective", "at", "--memory", "64K"
    )
    same(w.history("id, n"), [*(f"{i}|{n}" for i in range(40) for n in range(5)), "99|0"])

"""Memory, threads and the size of the source change how the work is done, but no result."""

import random

from harness import KEY, REFUSED, REJECTS, T1, T2, TABLE, case, counts, has, lines, same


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

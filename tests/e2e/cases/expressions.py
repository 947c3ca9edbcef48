"""--derive and --filter."""

import random
from decimal import ROUND_HALF_UP, Decimal, localcontext

from harness import KEY, REFUSED, REJECTS, TABLE, case, counts, has, lines, same


def derived(w, content, *expressions):
    """The values of the expressions, as dimkit reads them back from the warehouse."""
    names = [f"e{number}" for number in range(len(expressions))]
    words = [word for pair in zip(names, expressions) for word in ("--derive", "=".join(pair))]
    w.load(content, "full", *words)
    query = f"select {', '.join(names)} from t order by id"
    out = w.run("sql", "--target", w.db.url, "--query", query, "--output", "-")
    return [line.split(",") for line in out.splitlines()[1:]]


def numbers(rows):
    return [[Decimal(cell) for cell in row] for row in rows]


@case()
def decimals_are_exact(w):
    found = derived(
        w,
        "id,a\n1,0.1\n",
        "a * 3",
        "0.1 + 0.2",
        "round(a + 2.575, 2)",
        "7 / 2",
        "7.0 / 2",
        "-a - -id",
    )
    same(numbers(found), numbers([["0.3", "0.3", "2.68", "3", "3.5", "0.9"]]))


@case()
def arithmetic_agrees_with_python_decimals(w):
    chance = random.Random(7)

    def amount():
        return Decimal(chance.randint(-(10 ** chance.randint(1, 17)), 10**12)).scaleb(-2)

    pairs = [(amount(), amount()) for _ in range(200)]
    content = lines("id,a,b", (f"{i},{a:f},{b:f}" for i, (a, b) in enumerate(pairs)))
    with localcontext(prec=60, rounding=ROUND_HALF_UP):
        expected = [
            [a + b, a - b * 2, a * b, (a + b) / 8, (a * b).quantize(Decimal("0.01"))]
            for a, b in pairs
        ]
    found = numbers(
        derived(w, content, "a + b", "a - b * 2", "a * b", "(a + b) / 8", "round(a * b, 2)")
    )
    for got, wanted in zip(found, expected, strict=True):
        same(got, wanted)


@case()
def text_dates_and_nulls(w):
    found = derived(
        w,
        "id,Unit Name,born\n1,Ink,31.03.2026\n2,,\n",
        "upper(\"Unit Name\") || '-' || id",
        "coalesce(unit_name, 'a+b')",
        "date(born, '+1 day')",
        "case when born >= '2026-03-01' then 'new' else 'old' end",
    )
    same(found, [["INK-1", "Ink", "2026-04-01", "new"], ["", "a+b", "", "old"]])


@case()
def derived_columns_replace_chain_and_serve_as_keys(w):
    words = (
        "--derive",
        "id=lower(id)",
        "--derive",
        "twice=n * 2",
        "--derive",
        "more=twice + 1",
        *KEY,
    )
    w.load("id,n\nA,1\n", "upsert", *words)
    counts(w.load("id,n\na,1\n", "upsert", *words), unchanged=1)
    same(w.rows(TABLE), ["a|1|2|3"])


@case()
def filter_compares_numbers_and_counts_what_it_leaves_out(w):
    result = w.load("id,n\n1,9.5\n2,100\n3,\n4,10\n", "full", "--filter", "n >= 10")
    counts(result, read=4, inserted=2, filtered=2)
    same(w.rows("select id from t order by id"), ["2", "4"])


@case("sqlite")
def filter_is_exact_past_a_float(w):
    content = "id,n\n1,0.1\n2,12345678901234567.01\n3,12345678901234567.02\n"
    w.load(content, "full", "--filter", "n * 3 = 0.3 or n > 12345678901234567.01")
    same(w.rows("select id from t order by id"), ["1", "3"])


@case()
def filter_applies_to_a_table_and_to_a_dimension(w):
    w.load("id,city\n1,Oslo\n2,oslo\n3,Rome\n", "full", table="s")
    words = ("--source", w.db.url, "--source-table", "s", "--filter", "city = 'Oslo'")
    counts(w.tool("scd", *words, "--table", "d", *KEY), read=3, inserted=1, filtered=2)
    same(w.history("id"), ["1"])


@case()
def bad_value_rejects_its_row_and_never_counts_as_zero(w):
    w.load(
        "id,n\n1,2\n2,two\n", "full", "--types", "n=integer", "--derive", "m=n * 2", exits=REJECTS
    )
    same(w.errors(), ["3|type"])
    w.load("id,n\n1,2\n2,two\n", "full", "--derive", "m=n * 2", table="u", exits=REJECTS)
    same(w.rows("select id from u"), ["1"])


@case("sqlite")
def wrong_expressions_are_named(w):
    for words, cause in (
        (("--derive", "m=nope + 1"), "nope"),
        (("--filter", 'n = "nope"'), "nope"),
        (("--filter", "nope(n)"), "nope"),
        (("--derive", "m=n +"), "--derive"),
        (("--filter", "n = ?"), "? mark"),
        (("--derive", "m=?"), "? mark"),
        (("--filter", "n > 1; select 1"), "--filter"),
    ):
        w.load("id,n\n1,2\n", "full", *words, exits=REFUSED)
        has(w.stderr, cause)


@case("sqlite")
def replaced_column_is_read_alike_once_its_table_exists(w):
    words = ("--derive", "price=replace(price, '$', '')", "--derive", "cents=cents / 100")
    words += ("--derive", "day=strftime('%Y%m', day) + 0")
    w.load("id,price,cents,day\n1,$1.5,12.5,31.03.2026\n", "append", *words)
    w.load("id,price,cents,day\n2,$2.5,150,30.04.2026\n", "append", *words)
    same(w.rows("select * from t order by id"), ["1|1.5|0.125|202603", "2|2.5|1.5|202604"])


@case("sqlite")
def row_whose_key_cannot_be_derived_deletes_nothing(w):
    words = ("--derive", "id=n * 2", "--key", "id", "--null-keys", "match")
    w.load("n\n1\n2\n", "sync", *words)
    counts(w.load("n\n1\ntwo\n", "sync", *words, exits=REJECTS), rejected=1, deleted=0)

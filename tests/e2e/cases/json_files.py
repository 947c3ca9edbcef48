"""JSON and JSON Lines."""

import json
import random

from harness import FAILED, KEY, REJECTS, T1, T2, TABLE, case, counts, has, same

ROWS = [
    {"id": 1, "name": "Zoë Öz", "home": {"city": "Oslo"}, "born": "2026-03-31", "amount": 1234.5},
    {"amount": 7, "born": "2026-04-02", "id": 2, "home": None},
]
CLEAN = "id,name,home_city,born,amount\n1,Zoë Öz,Oslo,2026-03-31,1234.5\n2,,,2026-04-02,7\n"
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def load(w, content, mode="full", *words, name="in.json", **options):
    source = w.file(content, name)
    return w.tool("load", "--source", source, "--table", "t", "--mode", mode, *words, **options)


@case("sqlite")
def every_form_is_the_same_data(w):
    w.scd(CLEAN, T1)
    groups = {"a": [{"rows": ROWS[:1]}, {"rows": ROWS[1:]}], "b": [{"x": 1}]}
    for name, content, *options in [
        ("list.json", json.dumps(ROWS, indent=2)),
        ("lines.jsonl", LINES),
        ("lines.json", "\ufeff" + LINES.replace("\n", "\r\n\r\n").rstrip()),
        ("no_suffix", json.dumps(ROWS, ensure_ascii=False)),
        ("wrapped.json", json.dumps({"count": 2, "errors": [], "result": {"people": ROWS}})),
        ("stream.json", "".join(json.dumps(row, indent=1) for row in ROWS)),
        ("powershell.json", json.dumps(ROWS, ensure_ascii=False).encode("utf-16")),
        ("groups.json", json.dumps(groups), "--json-path", "$.a[*].rows"),
    ]:
        source = w.file(content, name)
        result = w.tool("scd", "--source", source, "--table", "d", *KEY, "--at", T2, *options)
        same((name, result["read"], result["unchanged"]), (name, 2, 2))


@case()
def long_numbers_are_exact(w):
    exact = "12345678901234567890.123456789012345678"
    load(w, f'[{{"id": 9007199254740993, "v": {exact}}}, {{"id": 2, "v": 1.5e3}}]')
    same(w.rows(f"select id from t where v = '{exact}'"), ["9007199254740993"])
    same(w.rows("select id from t where v = 1500"), ["2"])


@case("sqlite")
def a_fraction_is_never_a_thousand(w):
    w.sql("create table t (id integer, v integer)")
    load(w, '[{"id": 1, "v": 1.000}, {"id": 2, "v": 1.234}]', exits=REJECTS)
    same(w.rows(TABLE), ["1|1"])


@case("sqlite")
def lists_and_chosen_objects_stay_json(w):
    generator = random.Random(7)

    def value(depth):
        kind = generator.randrange(5 if depth else 3)
        if kind < 3:
            return generator.choice([None, True, -1.5, 10**30, "", '"\\\n\u2028é😀', "[", ":"])
        items = [value(depth - 1) for _ in range(generator.randrange(4))]
        return items if kind == 3 else {f'k"{i}': item for i, item in enumerate(items)}

    rows = [{"id": i, "list": [value(3)], "map": {"a": value(3)}} for i in range(200)]
    load(w, json.dumps(rows), "full", "--keep-json", "map")
    stored = w.db.query("select list, map from t order by id")
    same([[*map(json.loads, row)] for row in stored], [[r["list"], r["map"]] for r in rows])


@case("sqlite")
def a_bad_line_costs_only_itself(w):
    content = b'{"id": 1}\n{"id": 2\n{"id": 3, "v": "\xe9"}\noops\n{"id": 4, "id": 5}\n{"id": 6}'
    counts(load(w, content, exits=REJECTS), inserted=2)
    same(w.errors(), ["2|malformed", "3|encoding", "4|malformed", "5|malformed"])
    counts(load(w, '{"id": 1, "v": null}\n{"id": 6\n', "sync", *KEY, exits=REJECTS), deleted=0)


@case("sqlite")
def a_row_has_the_line_where_it_starts(w):
    w.sql("create table t (id integer)")
    rows = [{"id": "x" if i == 30000 else i} for i in range(30001)]
    load(w, json.dumps(rows, indent=1), exits=REJECTS)
    same(w.errors(), ["90002|type"])


@case("sqlite")
def doubt_and_damage_stop_the_step(w):
    for content, *words in [
        (json.dumps(ROWS, indent=1)[:-20], "in.json:", "not valid JSON"),
        ('{"a": [{"x": 1}], "b": [{"x": 2}]}', "--json-path"),
        ('{"id": 1, "lines": [{"x": 1}]}', "--json-path lines"),
        ('{"sku": "a", "tags": []}', "--json-path"),
        ("[" * 101, "limit of 100"),
        (json.dumps([{f"k{i}": 1 for i in range(2001)}]), "--keep-json"),
        ("", "not valid JSON"),
    ]:
        load(w, content, exits=FAILED)
        has(w.stderr, *words)
    load(w, json.dumps({"data": ROWS}), "full", "--json-path", "dat", exits=FAILED)
    has(w.stderr, "nothing at dat")
    counts(load(w, '{"id": 1, "tags": [], "home": {"city": "Oslo"}}'), inserted=1)


@case("sqlite")
def an_empty_list_adds_nothing_and_deletes_nothing(w):
    load(w, '[{"id": 1}]', "full", *KEY)
    counts(load(w, '{"data": [], "total": 0}', "upsert", *KEY), read=0)
    load(w, "[]", "sync", *KEY, exits=FAILED)
    same(w.rows(TABLE), ["1"])
    counts(load(w, "[]", "sync", *KEY, "--columns", "id", "--allow-empty"), deleted=1)


@case("sqlite")
def in_delta_and_lookup(w):
    new = w.file(LINES.replace("Oslo", "Bern"), "new.jsonl")
    out = w.run("delta", "--old", w.file(CLEAN), "--new", new, *KEY)
    same(out.splitlines()[1:], ["U,1,Zoë Öz,Bern,2026-03-31,1234.5"])
    lookup = ("--in", new, "--on", "amount", "--return", "id=other")
    same(w.run("lookup", "--source", new, *lookup).splitlines()[1][-9:], ",1234.5,1")


@case("sqlite")
def half_an_emoji_is_not_passed_off_as_text(w):
    texts = ["😀" * 30000, "\ud83d cut", "\ud83d\u00e9", "\ude00", "\\ud83d"]
    load(w, json.dumps([{"id": i, "v": v} for i, v in enumerate(texts)]), exits=REJECTS)
    same(w.rows(TABLE), [f"0|{texts[0]}", f"4|{texts[4]}"])

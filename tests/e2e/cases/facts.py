"""Inferred members, junk dimensions, and the lookups of a job's load and scd steps."""

import json

from harness import FAILED, REFUSED, REJECTS, T1, T2, T3, T4, case, counts, has, same


def lookup(w, source, *words, **options):
    w.run("lookup", "--source", w.file(source), "--output", "out.csv", *words, **options)
    return w.csv("out.csv")[1:]


def inside(w, table):
    return "--in", w.db.url, "--in-table", table


def step(w, content, keys, *words, tool="load", **options):
    """Run a job of one step, whose other keys are the YAML `keys`."""
    text = f'steps:\n  - {tool}: {{source: "{w.file(content)}", target: "{w.db.url}", {keys}}}\n'
    w.run("run", w.file(text, "job.yml"), *words, **options)


def sales(w, content, lookups, *words, more="", **options):
    keys = f"table: facts, mode: upsert, key: [ticket], {more} lookups: [{lookups}]"
    step(w, content, keys, *words, **options)


@case()
def early_fact_gets_a_member_that_is_filled_in_later(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.tool(
        "lookup",
        "--source",
        w.file(f"id,sold\n9,{T2}\n9,{T2}\n"),
        *inside(w, "d"),
        "--on",
        "id",
        "--as-of",
        "sold",
        "--return",
        "d_sk",
        "--miss",
        "infer",
        "--table",
        "facts",
        "--mode",
        "append",
    )
    counts(w.scd("id,city\n1,Oslo\n9,Lima\n", T3), versioned=0)
    same(w.rows("select d.city from facts join d on d.d_sk = facts.d_sk"), ["Lima", "Lima"])
    same(w.history("id"), ["1", "9"])


@case()
def junk_dimension(w):
    words = (
        *inside(w, "junk"),
        "--on",
        "gift,channel",
        "--null-keys",
        "match",
        "--return",
        "junk_sk",
        "--miss",
        "insert",
    )
    first = lookup(w, "gift,channel\nwrap,web\nbox,\nwrap,web\nbox,\n", *words)
    same(first[:2], first[2:])
    same(lookup(w, "gift,channel\nbox,\n", *words), [first[1]])
    same(w.rows("select count(distinct junk_sk) from junk where junk_sk <> 0"), ["2"])


@case()
def fact_table_in_one_step(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.scd("id,city\n1,Rome\n", T2)
    w.tool(
        "scd", "--source", w.file("sku,title\na,Pen\n"), "--table", "dim_product", "--key", "sku"
    )
    w.file(f"ticket,who,sku,sold\n1,1,a,{T1}\n2,1,zz,{T3}\n", "sales.csv")
    job = w.file(
        f"""steps:
  - load:
      source: sales.csv
      target: "{w.db.url}"
      table: facts
      mode: upsert
      key: [ticket]
      date-key: [sold=day_id]
      lookups:
        - {{in-table: d, on: [who=id], as-of: sold, return: [d_sk]}}
        - {{in-table: dim_product, on: [sku], return: [product_sk]}}
""",
        "dimkit.yml",
    )
    for _ in range(2):
        w.run("run", job)
    same(
        w.rows(
            "select day_id, city, case product_sk when 0 then 'unknown' else title end"
            " from facts join d using (d_sk) join dim_product using (product_sk) order by ticket"
        ),
        ["20260101|Oslo|Pen", "20260301|Rome|unknown"],
    )


INFER = "{in-table: d, on: [who=id], as-of: sold, return: [d_sk], miss: infer}"


@case()
def inferred_member_is_never_closed_and_refuses_no_run(w):
    closing = ("--deletes", "close")
    w.scd("id,city\n1,Oslo\n", T1, *closing)
    sales(w, f"ticket,who,sold\n1,9,{T4}\n", INFER)
    counts(w.scd("id,city\n1,Oslo\n", T2, *closing), deleted=0)
    counts(w.scd("id,city\n1,Oslo\n9,Lima\n", T3, *closing), inserted=0, updated=1, versioned=0)
    same(w.rows("select city, version from facts join d using (d_sk)"), ["Lima|1"])
    counts(w.scd("id,city\n1,Oslo\n9,Cork\n", T4, *closing), versioned=1)
    sales(w, f"ticket,who,sold\n2,9,{T1}\n3,9,{T4}\n", INFER)
    same(
        w.rows("select city from facts join d using (d_sk) where ticket > 1 order by ticket"),
        ["Lima", "Cork"],
    )


@case()
def filling_in_sets_columns_of_every_type(w):
    types = ("--type0", "a", "--type3", "b", "--type6", "c")
    w.scd("id,a,b,c\n1,p,q,r\n", T1, *types)
    sales(w, f"ticket,who,sold\n1,9,{T2}\n", INFER)
    w.scd("id,a,b,c\n9,x,y,z\n", T3, *types)
    same(w.history("id, a, b, previous_b, c, current_c")[1:], ["9|x|y|~|z|z"])


@case()
def two_lookups_infer_into_one_dimension(w):
    w.scd("id,city\n1,Oslo\n", T1)
    both = ", ".join(
        f"{{in-table: d, on: [{role}=id], return: [d_sk={role}_sk], miss: infer}}"
        for role in ("buyer", "payer")
    )
    for _ in range(2):
        sales(w, "ticket,buyer,payer\n1,7,8\n2,8,7\n3,9,9\n4,1,6\n", both)
    same(w.history("id"), ["1", "6", "7", "8", "9"])
    same(
        w.rows(
            "select b.id, p.id from facts join d b on b.d_sk = buyer_sk join d p on p.d_sk = payer_sk order by ticket"
        ),
        ["7|8", "8|7", "9|9", "1|6"],
    )
    counts(w.scd("id,city\n6,a\n7,b\n8,c\n9,d\n", T2), updated=4, versioned=0, inserted=0)


@case()
def null_keys_and_closed_members_are_not_inferred(w):
    w.scd("id,city\n1,Oslo\n2,Cork\n", T1, "--deletes", "close")
    w.scd("id,city\n1,Oslo\n", T2, "--deletes", "close")
    sales(w, f"ticket,who,sold\n1,,{T3}\n2,2,{T3}\n", INFER)
    same(w.history("id"), ["1", "2"])
    same(w.rows("select d_sk from facts"), ["0", "0"])


@case()
def failed_or_dry_step_adds_no_members(w):
    w.scd("id,city\n1,Oslo\n", T1)
    junk = "{in-table: junk, on: [channel], return: [junk_sk], miss: insert}"
    header = "ticket,who,sold,channel,amount\n"
    sales(w, f"{header}1,1,{T2},web,5\n", f"{INFER}, {junk}")
    rows = f"{header}2,9,{T2},shop,5\n"
    sales(w, rows, f"{INFER}, {junk}", "--dry-run")
    sales(w, f"{rows}3,1,{T2},web,five\n", f"{INFER}, {junk}", more="max-errors: 0,", exits=FAILED)
    same(w.history("id"), ["1"])
    same(w.rows("select channel from junk where junk_sk <> 0"), ["web"])
    same(w.rows("select ticket from facts"), ["1"])


@case()
def rejects_cite_the_line_and_row_of_the_file(w):
    w.scd("id,city\n1,Oslo\n", T1)
    content = 'ticket,who,note\n1,1,"two\nlines"\n2,1,skip\n\n3,9,x\n4,1,y\n'
    sales(
        w,
        content,
        "{in-table: d, on: [who=id], miss: reject}",
        more="filter: note <> 'skip',",
        exits=REJECTS,
    )
    same(w.errors("line, code, column_name"), ["6|no_match|who"])
    same(json.loads(w.errors("row_data")[0]), {"ticket": "3", "who": "9", "note": "x"})
    same(w.rows("select ticket from facts order by 1"), ["1", "4"])


@case()
def rejected_fact_is_not_deleted_by_a_sync(w):
    w.scd("id,city\n1,Oslo\n", T1)
    keys = "table: facts, mode: sync, key: [ticket], lookups: [{in-table: d, on: [who=id], miss: reject}]"
    step(w, "ticket,who\n1,1\n2,1\n3,1\n", keys)
    step(w, "ticket,who\n1,1\n2,9\n", keys, exits=REJECTS)
    same(w.rows("select ticket, who from facts order by 1"), ["1|1", "2|1"])


@case()
def later_lookup_uses_what_an_earlier_one_returned(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.file("city,country\nOslo,Norway\n", "cities.csv")
    sales(
        w,
        "ticket,who\n1,1\n2,9\n",
        "{in-table: d, on: [who=id], return: [d_sk, city]}, {in: cities.csv, on: [city], return: [country]}",
    )
    same(w.rows("select ticket, country from facts order by 1"), ["1|Norway", "2|~"])


@case()
def snowflake_versions_a_product_whose_category_changes(w):
    w.scd("id,title\n1,Paper\n2,Ink\n", T1)
    keys = "table: dim_product, key: [sku], lookups: [{in-table: d, on: [category=id]}]"
    for at, category in ((T1, 1), (T2, 1), (T3, 2)):
        step(w, f"sku,category\na,{category}\n", keys, "--at", at, tool="scd")
    same(
        w.rows(
            "select p.version, title from dim_product p join d using (d_sk) where sku = 'a' order by 1"
        ),
        ["1|Paper", "2|Ink"],
    )


@case()
def date_key_is_the_day_in_the_target_zone(w):
    content = "id,sold\n1,2026-03-31T23:30:00Z\n2,2026-03-31T10:00:00Z\n3,\n"
    w.load(content, "full", "--date-key", "sold=day_id", "--target-timezone", "Europe/Oslo")
    same(w.rows("select day_id from t order by id"), ["20260401", "20260331", "~"])


@case()
def check_finds_a_wrong_lookup(w):
    w.scd("id,city\n1,Oslo\n", T1)
    sales(w, "ticket,who\n1,1\n", "{in-table: d, on: [who=nope]}", exits=REFUSED)
    w.run("check", "job.yml", exits=REFUSED)
    has(w.stderr, "nope")
    sales(w, "ticket,who\n1,1\n", "{in-table: d, on: [who=id], mis: drop}", exits=REFUSED)
    has(w.stderr, "job.yml:2", "mis")


@case()
def member_is_inferred_once_over_many_batches(w):
    w.scd("id,city\n1,Oslo\n", T1)
    rows = "".join(f"{i},{i % 50},{'x' * 400}\n" for i in range(6000))
    lookups = "{in-table: d, on: [who=id], miss: infer, cache: 3}"
    sales(w, "ticket,who,pad\n" + rows, lookups, more="ignore: pad,")
    same(len(w.history("id")), 50)
    same(w.rows("select count(*) from facts join d using (d_sk) where who = id"), ["6000"])


@case()
def members_that_differ_in_case_are_inferred_apart(w):
    w.scd("id,city\nab,Oslo\n", T1)
    for _ in range(2):
        sales(
            w,
            "ticket,who\n1,AB\n2,ab\n3,Ab\n",
            "{in-table: d, on: [who=id], miss: infer, cache: none}",
        )
    same(w.rows("select id from facts join d using (d_sk) order by ticket"), ["AB", "ab", "Ab"])
    same(len(w.history("id")), 3)


@case()
def foreign_keys_to_new_members_hold(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.sql(
        "create table facts (ticket integer primary key, who integer, qty integer check (qty > 0),"
        " d_sk bigint not null, foreign key (d_sk) references d (d_sk))"
    )
    sales(
        w,
        "ticket,who,qty\n1,8,1\n2,9,0\n3,9,1\n",
        "{in-table: d, on: [who=id], miss: infer}",
        exits=REJECTS,
    )
    same(w.errors(), ["3|constraint"])
    same(w.rows("select id from facts join d using (d_sk) order by ticket"), ["8", "9"])


@case()
def junk_dimension_takes_new_kinds_of_value_and_keeps_its_keys(w):
    junk = "{in-table: junk, on: [gift, rate], null-keys: match, miss: insert}"
    sales(w, "ticket,gift,rate\n1,,0.5\n", junk)
    sales(w, "ticket,gift,rate\n2,box,0.50\n3,,0.50\n", junk)
    first, second, third = w.rows("select junk_sk from facts order by ticket")
    same((first == third, first == second), (True, False))


@case()
def later_lookup_sees_the_members_that_an_earlier_one_inferred(w):
    w.scd("id,city\n1,Oslo\n", T1)
    lookups = """{in-table: d, on: [buyer=id], return: [d_sk=buyer_sk], miss: infer},
      {in-table: d, on: [seller=id], return: [d_sk=seller_sk], cache: all}"""
    sales(w, "ticket,buyer,seller\n1,9,9\n", lookups)
    same(w.rows("select buyer_sk, seller_sk from facts"), ["2|2"])


@case()
def new_junk_dimension_takes_any_name_for_its_key(w):
    words = (*inside(w, "flags"), "--on", "gift", "--miss", "insert", "--return", "junk_sk")
    same(lookup(w, "gift\na\nb\na\n", *words), ["a|1", "b|2", "a|1"])


def piped_facts(w, content, *words, **options):
    lookup = ("--in-table", "d", "--on", "id", "--miss", "infer", "--max-errors", "0")
    into = ("--table", "facts", "--mode", "append", "--types", "n=integer")
    return w.tool("lookup", "--source", "-", *lookup, *into, *words, stdin=content, **options)


@case("mariadb")
def ddl_commits_no_inferred_member(w):
    w.scd("id,city\n1,Oslo\n", T1)
    piped_facts(w, "id,n\n8,1\n9,x\n", exits=FAILED)
    same(w.history("id"), ["1"])
    add = ("--new-columns", "add")
    piped_facts(w, "id,n,a\n8,1,2\n9,x,2\n", *add, exits=FAILED)
    same(w.history("id"), ["1"])
    counts(piped_facts(w, "id,n,a,b,c\n8,1,2,3,4\n", *add), read=1, inserted=1, missed=1)
    same(w.rows("select d.id, a, b, c from facts join d on d.d_sk = facts.d_sk"), ["8|2|3|4"])
    w.sql("create table s (id integer, d_sk integer, valid_from datetime, valid_to datetime)")
    keys = "table: s, key: [id], effective: since, surrogate-key: none, max-errors: 0"
    keys += ", lookups: [{in-table: d, on: [id], miss: infer}]"
    step(w, f"id,since\n7,{T1}\n6,\n", keys, tool="scd", exits=FAILED)
    same(w.history("id"), ["1", "8"])


@case()
def dimension_infers_its_own_members(w):
    w.scd("id,boss,boss_sk\n1,1,1\n", T1)
    keys = "table: d, key: [id], type1: [boss_sk], at: '%s'"
    keys += ", lookups: [{in-table: d, on: [boss=id], return: [d_sk=boss_sk], miss: infer}]"
    step(w, "id,boss\n2,3\n3,1\n4,5\n", keys % T2, tool="scd")
    step(w, "id,boss\n5,1\n", keys % T3, tool="scd")
    same(
        w.rows("select e.id, b.id, b.boss from d e join d b on b.d_sk = e.boss_sk order by 1"),
        ["1|1|1", "2|3|1", "3|1|1", "4|5|1", "5|1|1"],
    )
    same(w.rows("select name from dimkit_state group by name having count(*) > 1"), [])
    same(w.rows("select value from dimkit_state where name = 'inferred'"), [])


@case("sqlite")
def inserting_a_member_keeps_the_placeholders(w):
    w.scd("id,city\n1,Oslo\n", T1)
    lookup(w, "id\n8\n", *inside(w, "d"), "--on", "id", "--miss", "infer")
    lookup(w, "id\n9\n", *inside(w, "d"), "--on", "id", "--miss", "insert")
    counts(w.scd("id,city\n8,Lima\n", T2), updated=1, versioned=0)


@case("sqlite")
def refused_fact_with_a_looked_up_key_is_not_deleted(w):
    words = ("lookup", "--source", w.file("day,c\n1,a\n1,b\n"), "--in", "l.csv", "--on", "c")
    words += ("--return", "sk", "--default", "sk=0", "--table", "f", "--mode", "sync")
    w.file("c,sk\na,1\nb,2\n", "l.csv")
    w.tool(*words, "--key", "day,sk")
    w.file("c,sk\na,1\nb,2\nb,3\n", "l.csv")
    counts(w.tool(*words, "--key", "day,sk", exits=REJECTS), rejected=1, deleted=0)


@case("sqlite")
def error_file_overwrites_nothing_of_its_step(w):
    codes = w.file("c,n\na,1\n", "l.csv")
    by_code = "{in: l.csv, on: [c], return: [n]}"
    sales(w, "ticket,c\n1,a\n", by_code, more="error-file: l.csv,", exits=(2,))
    has(w.stderr, "--error-file would overwrite the --in")
    words = ("--in", codes, "--on", "c", "--return", "n", "--error-file", "./out.csv")
    w.run("lookup", "--source", w.file("c\na\n"), "--output", "out.csv", *words, exits=(2,))
    has(w.stderr, "would overwrite the --output")

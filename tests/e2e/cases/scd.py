"""Slowly changing dimensions from snapshots."""

from harness import END, FAILED, REFUSED, REJECTS, T1, T2, T3, T4, case, counts, has, lines, same

SPAN = "id, city, version, valid_from, valid_to"


@case()
def type2_opens_a_version(w):
    counts(w.scd("id,city\n1,Oslo\n2,Rome\n", T1), read=2, inserted=2)
    counts(
        w.scd("id,city\n1,Bergen\n2,Rome\n3,Lima\n", T2),
        read=3,
        inserted=1,
        versioned=1,
        unchanged=1,
    )
    same(
        w.history(SPAN),
        [
            f"1|Oslo|1|{T1}|{T2}",
            f"1|Bergen|2|{T2}|{END}",
            f"2|Rome|1|{T1}|{END}",
            f"3|Lima|1|{T2}|{END}",
        ],
    )
    same(
        w.rows("select city from d where is_current and d_sk <> 0 order by id"),
        ["Bergen", "Rome", "Lima"],
    )
    same(w.rows("select count(*) from d where d_sk = 0"), ["1"])


@case()
def back_to_an_old_value_is_a_new_version(w):
    for city, at in (("Oslo", T1), ("Rome", T2), ("Oslo", T3), ("Oslo", T4)):
        w.scd(f"id,city\n1,{city}\n", at)
    same(w.history("city, version"), ["Oslo|1", "Rome|2", "Oslo|3"])


@case()
def column_types_mix(w):
    roles = ("--type0", "born", "--type1", "name", "--type3", "rep", "--type6", "city")
    w.scd("id,born,name,rep,city\n1,x,Ann,r1,Oslo\n", T1, *roles)
    counts(w.scd("id,born,name,rep,city\n1,y,Ann,r1,Rome\n", T2, *roles), versioned=1)
    counts(w.scd("id,born,name,rep,city\n1,z,Anne,r2,Rome\n", T3, *roles), updated=1, versioned=0)
    counts(w.scd("id,born,name,rep,city\n1,z,Anne,r2,Rome\n", T4, *roles), unchanged=1)
    same(
        w.history("born, name, rep, previous_rep, city, current_city"),
        ["x|Anne|r2|r1|Oslo|Rome", "x|Anne|r2|r1|Rome|Rome"],
    )


@case()
def null_is_a_value(w):
    w.scd("id,city\n1,\n2,Rome\n3,\n", T1)
    counts(w.scd("id,city\n1,Oslo\n2,\n3,\n", T2), versioned=2, unchanged=1)
    same(w.history("id, city"), ["1|~", "1|Oslo", "2|Rome", "2|~", "3|~"])


@case()
def neighbouring_columns_do_not_blur(w):
    w.scd("a,b,x,y\nk,lm,pq,r\nkl,m,s,\n", T1, key="a,b")
    counts(w.scd("a,b,x,y\nk,lm,p,qr\nkl,m,,s\n", T2, key="a,b"), versioned=2, inserted=0)


@case()
def text_is_exact_whatever_the_collation(w):
    counts(w.scd("id,city\nab,oslo\nAB,Zurich\n", T1), inserted=2)
    counts(w.scd("id,city\nab,Oslo\nAB,Zürich\n", T2), versioned=2)


@case()
def equal_numbers_are_no_change(w):
    w.scd("id,price\n1,1.5\n2,20.00\n", T1)
    counts(w.scd("id,price\n1,1.50\n2,20\n", T2), unchanged=2)


@case()
def long_decimals_are_exact(w):
    w.scd("id,price\n1,1234567890123456789012.123456\n", T1)
    counts(w.scd("id,price\n1,1234567890123456789012.123456\n", T2), unchanged=1)
    counts(w.scd("id,price\n1,1234567890123456789012.123457\n", T3), versioned=1)
    same(
        [p.rstrip("0") for p in w.history("price")],
        ["1234567890123456789012.123456", "1234567890123456789012.123457"],
    )


@case()
def absent_members_stay_by_default(w):
    w.scd("id,city\n1,Oslo\n2,Rome\n", T1)
    counts(w.scd("id,city\n1,Oslo\n", T2), deleted=0)
    same(w.history("valid_to"), [END, END])


@case()
def closed_member_returns(w):
    for rows, at, deleted in (("2,Rome\n", T1, 0), ("", T2, 1), ("", T3, 0), ("2,Rome\n", T4, 0)):
        counts(w.scd(f"id,city\n1,Oslo\n{rows}", at, "--deletes", "close"), deleted=deleted)
    same(w.history(SPAN)[1:], [f"2|Rome|1|{T1}|{T2}", f"2|Rome|2|{T4}|{END}"])


@case()
def marked_member_is_marked_once_and_returns(w):
    for rows, at in (("2,Rome\n", T1), ("", T2), ("", T3), ("2,Rome\n", T4)):
        w.scd(f"id,city\n1,Oslo\n{rows}", at, "--deletes", "mark")
    same(
        w.history("city, valid_from, case when is_deleted then 1 else 0 end")[1:],
        [f"Rome|{T1}|0", f"Rome|{T2}|1", f"Rome|{T4}|0"],
    )


@case()
def empty_or_cut_source_closes_nothing(w):
    rows = [f"{i},c{i}" for i in range(1, 501)]
    w.scd(lines("id,city", rows), T1)
    for cut, option in (([], "allow-empty"), (rows[:300], "max-deletes")):
        w.scd(lines("id,city", cut), T2, "--deletes", "close", exits=REFUSED)
        has(w.stderr, option)
    same(set(w.history("valid_to")), {END})
    counts(
        w.scd(lines("id,city", rows[:100]), T2, "--deletes", "close", "--max-deletes", "90%"),
        deleted=400,
    )


@case()
def duplicate_keys(w):
    w.scd("id,city\n1,Oslo\n2,Rome\n", T1)
    result = w.scd(
        "id,city\n1,Oslo\n2,Lima\n1,Oslo\n2,Pisa\n", T2, "--deletes", "close", exits=REJECTS
    )
    counts(result, read=4, unchanged=1, duplicates=1, rejected=2, deleted=0)
    same(w.errors(), ["3|duplicate_key", "5|duplicate_key"])
    same(w.history("city, valid_to"), [f"Oslo|{END}", f"Rome|{END}"])


@case()
def duplicate_of_an_unchanged_row_is_reported_too(w):
    w.scd("id,city\n1,Oslo\n2,Rome\n", T1)
    counts(w.scd("id,city\n1,Oslo\n2,Rome\n2,Pisa\n", T2, exits=REJECTS), unchanged=1, rejected=2)
    same(w.errors(), ["3|duplicate_key", "4|duplicate_key"])
    counts(w.scd("id,city\n1,Oslo\n2,Rome\n2,Pisa\n", T3, "--duplicates", "last"), versioned=1)


@case()
def null_key_parts(w):
    source = "id,part,city\n1,a,Oslo\n1,,Rome\n"
    counts(w.scd(source, T1, key="id,part", exits=REJECTS), inserted=1, rejected=1)
    same(w.errors("code, column_name"), ["null_key|part"])
    counts(w.scd(source, T2, "--null-keys", "match", key="id,part"), inserted=1)
    counts(w.scd(source, T3, "--null-keys", "match", key="id,part"), unchanged=2)


@case()
def rejected_row_is_not_a_deletion(w):
    w.scd("id,age\n1,30\n2,40\n3,50\n", T1)
    counts(
        w.scd("id,age\n1,30\n2,forty\n3,50,extra\n", T2, "--deletes", "close", exits=REJECTS),
        rejected=2,
        deleted=0,
    )
    same(set(w.history("valid_to")), {END})


@case()
def time_does_not_run_backwards(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.scd("id,city\n1,Rome\n", T3)
    w.scd("id,city\n1,Lima\n", T2, exits=REFUSED)
    w.scd("id,city\n1,Pisa\n", T3)
    same(w.history(SPAN), [f"1|Oslo|1|{T1}|{T3}", f"1|Pisa|2|{T3}|{END}"])


@case()
def source_columns_drift(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.scd("id,city,tier\n1,Oslo,gold\n", T2, exits=REFUSED)
    has(w.stderr, "tier", "new-columns")
    counts(w.scd("id,city,tier\n1,Oslo,gold\n", T2, "--new-columns", "add"), versioned=0)
    w.scd("id,city\n1,Rome\n", T3, exits=REFUSED)
    has(w.stderr, "tier", "missing-columns")
    w.scd("id,city\n1,Rome\n", T3, "--missing-columns", "keep")
    same(w.history("city, tier"), ["Oslo|gold", "Rome|gold"])


@case()
def hand_edits_are_seen(w):
    w.scd("id,city\n1,Oslo\n", T1)
    w.sql("update d set city = 'Rome' where id = 1")
    counts(w.scd("id,city\n1,Oslo\n", T2), versioned=1)


@case()
def dry_run_writes_nothing(w):
    w.scd("id,city\n1,Oslo\n", T1)
    counts(w.scd("id,city\n1,Rome\n2,Lima\n", T2, "--dry-run"), versioned=1, inserted=1)
    same(w.history("city, valid_to"), [f"Oslo|{END}"])


@case("sqlite", "postgresql")
def takes_over_a_kettle_dimension(w):
    w.sql(
        """create table d (tk bigint primary key, version integer, date_from timestamp, date_to timestamp, id integer, city varchar(20));
      insert into d values (0, 1, null, null, null, null), (7, 1, '1900-01-01 00:00:00', '2199-12-31 23:59:59.999', 1, 'Oslo');"""
    )
    w.scd("id,city\n1,Rome\n2,Lima\n", T2, "--style", "kettle", "--surrogate-key", "tk")
    same(
        [
            row[: row.rindex("|") + 20]
            for row in w.rows(
                "select id, version, date_from, date_to from d where tk > 0 order by id, version"
            )
        ],
        [
            f"1|1|1900-01-01 00:00:00|{T2}",
            f"1|2|{T2}|2199-12-31 23:59:59",
            "2|1|1900-01-01 00:00:00|2199-12-31 23:59:59",
        ],
    )
    same(w.rows("select count(*) from d where tk > 7"), ["2"])


@case("postgresql")
def identity_sequence_stays_ahead(w):
    w.sql(
        """create table d (d_sk bigint generated by default as identity primary key, id integer, city text,
      version integer, valid_from timestamp, valid_to timestamp, is_current boolean);"""
    )
    w.scd("id,city\n1,Oslo\n2,Rome\n", T1)
    w.sql("insert into d (id) values (99)")
    same(w.rows("select id from d order by d_sk desc limit 1"), ["99"])


@case()
def column_that_a_failed_run_added_is_still_filled_in(w):
    add = ("--new-columns", "add", "--max-errors", "0")
    w.scd("id,n\n1,1\n2,2\n", T1)
    w.scd("id,n,city\n1,1,Oslo\n2,x,Rome\n", T2, *add, exits=FAILED)
    counts(w.scd("id,n,city\n1,1,Oslo\n2,2,Rome\n", T2, *add), versioned=0)
    counts(w.scd("id,n,city\n1,1,Bergen\n2,2,Rome\n", T3, *add), versioned=1)
    same(w.history("id, city"), ["1|Oslo", "1|Bergen", "2|Rome"])

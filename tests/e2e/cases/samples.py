"""preview and generate."""

import re

from harness import KEY, T1, T2, USAGE, case, counts, has, lacks, same


@case("sqlite")
def preview_shows_what_is_seen(w):
    content = "Export\n\nNr;Born;Net;Open;Zip\n1;31.03.2026;1.234,50;03/04/2026;0123\n2;;7;;\n3\n"
    out = re.sub(" +", " ", w.run("preview", w.file(content)))
    has(out, "3 rows, 1 to be rejected; CSV with semicolons, header on line 3")
    has(out, "Nr integer 0", "Born date 1 %d.%m.%Y", "Net decimal 0 decimal comma", "Zip text 1")
    has(out, "Open date 1 unclear", "1 2026-03-31 1234.50 03/04/2026 0123", '# - "Open=%d/%m/%Y"')
    has(w.stderr, "--date-format", ":6: the row has 1 field")


@case("sqlite")
def the_step_of_a_preview_runs_today_and_tomorrow(w):
    name = "Kunden: ${x} #1.csv"
    w.file("Stadt;Nr;Seit;Netto\nKöln;1;31.03.2026;1,5\nKöln;2;;\n".encode("cp1252"), name)
    step = w.run("preview", "--source", name, "--encoding", "cp1252", "--null", "n/a,-", "--step")
    w.file(step, "dimkit.yml")
    w.configure()
    w.run("run", "--at", T1)
    w.file("Stadt;Nr;Seit;Netto\n-;3;03.04.2026;1,234\n", name)
    w.run("run", "--at", T2)
    same(w.rows("select stadt, seit, netto from dim_kunden where nr = 3"), ["~|2026-04-03|1.234"])


@case()
def preview_of_a_table(w):
    w.load("id,born\n1,2026-03-31\n2,\n", "full")
    source = ("--source", w.db.url, "--source-table", "t")
    out = re.sub(" +", " ", w.run("preview", *source, "--rows", "1", "--derive", "twice=id * 2"))
    has(out, "2 rows", "born date 1", "1 2026-03-31 2", "source-table: t")
    lacks(out, " 4\n")


@case("sqlite")
def generated_rows_follow_their_seed(w):
    first = w.run("generate")
    same((first, len(first.splitlines())), (w.run("generate", "--seed", "1"), 101))
    assert first != w.run("generate", "--seed", "2")
    columns = "sku,age=integer:18..20,tier=a|b|,fee=decimal:-1..1,sold_at=timestamp:2026-01-01..2026-01-01"
    w.load(w.run("generate", "--columns", columns, "--rows", "3000"), "full", "--key", "sku")
    facts = "min(age), max(age), count(distinct tier), min(fee), max(fee), max(date(sold_at))"
    same(w.rows(f"select count(*), {facts} from t"), ["3000|18|20|2|-1|1|2026-01-01"])
    for wrong in ["a=colour", "a=integer:9..1", "a=city:1..2"]:
        w.run("generate", "--columns", wrong, exits=USAGE)


@case("sqlite")
def a_later_day_has_a_few_changes(w):
    w.scd(w.run("generate", "--rows", "2000"), T1)
    job = f"""
        steps:
          - generate: {{rows: 2000, day: 2, output: day2.xlsx}}
          - scd: {{source: day2.xlsx, table: d, key: [id], target: '{w.db.url}'}}
    """
    w.run("check", w.file(job, "job.yml"))
    w.run("run", "job.yml", "--at", T2)
    (inserted, versioned), *_ = w.db.query(
        "select rows_inserted, rows_versioned from dimkit_runs order by started_at desc"
    )
    assert inserted == "20" and 60 < int(versioned) < 130, (inserted, versioned)
    day2 = w.file(w.run("generate", "--rows", "2000", "--day", "2"))
    counts(w.tool("scd", "--source", day2, "--table", "d", *KEY), unchanged=2020)

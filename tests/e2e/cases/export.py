"""`export`, and the calendars in dims/."""

import re
from xml.etree import ElementTree

from harness import FAILED, ROOT, USAGE, case, has, lacks, same

JOB = """steps:
  - date: {first: 2026-03-01, last: 2026-03-03, rollups: month, rename: {year_id: the_year}}
  - time: {step: 6h}
  - periods: {mtd: month_id}
  - name: shops
    scd: {source: shops.csv, table: dim_shop, key: [code], type3: [size]}
  - sql: {query: "delete from dim_time where time_id = 0"}
  - load:
      source: sales.csv
      table: sales
      mode: upsert
      key: [ticket]
      date-key: [sold=sold_day, paid=paid_day]
      lookups:
        - {in-table: dim_shop, on: [code], miss: reject}
        - {in-table: dim_month, on: [month_id], miss: drop}
        - {in-table: dim_flags, on: [gift], return: [flags_sk], miss: insert}
"""
TABLES = ["dim_date", "dim_month", "dim_time", "mtd_day", "dim_shop", "dim_flags", "sales"]


def configure(w):
    w.file(f'connections:\n  warehouse: "{w.db.url}"\n', "config.yml")


def project(w):
    w.file(JOB, "dimkit.yml")
    w.file('code,size,"R&D ""{{x}}"""\n7,1.5,a\n', "shops.csv")
    sale = "1,2026-03-01,2026-03-02,7,no,202603,9.50"
    w.file(f"ticket,sold,paid,code,gift,month_id,amount\n{sale}\n", "sales.csv")


def catalogue(w):
    if w.kind == "sqlite":
        return [w.rows(f"select * from pragma_table_info('{table}')") for table in TABLES]
    schema = "database()" if w.kind == "mariadb" else "'public'"
    return w.rows(
        "select table_name, column_name, data_type, character_maximum_length, is_nullable"
        f" from information_schema.columns where table_schema = {schema}"
        " and table_name not like 'dimkit%' order by table_name, ordinal_position"
    )


@case()
def ddl_is_what_a_run_creates(w):
    project(w)
    ddl = w.run("export", "--format", "ddl", "--dialect", w.kind)
    same(w.run("export", "--format", "ddl", "--dialect", w.kind), ddl)
    configure(w)
    w.run("run")
    created = catalogue(w)
    w.sql("".join(f"drop table {table};" for table in TABLES) + "delete from dimkit_state;")
    w.sql(ddl)
    same(catalogue(w), created)
    w.run("run")
    same(w.rows("select sold_day, shop_sk, flags_sk from sales"), ["20260301|1|1"])


@case("sqlite")
def export_leaves_the_warehouse_alone(w):
    project(w)
    configure(w)
    w.run("export", "--format", "dbt")
    same(w.tables(), [])
    w.file(
        "connections:\n  warehouse: postgresql://etl:${UNSET_PASSWORD}@127.0.0.1/dw\n", "config.yml"
    )
    for dialect, words in {
        "oracle": ['"DIM_SHOP"', "NUMBER(19)"],
        "sqlserver": ["[dim_shop]", "datetime2"],
        "trino": ['"dim_shop"'],
    }.items():
        ddl = w.run("export", "--format", "ddl", "--dialect", dialect, "--only", "shops")
        has(ddl, *words)
        lacks(ddl.lower(), "dim_date")


@case("sqlite")
def mondrian_schema_names_real_columns(w):
    project(w)
    schema = ElementTree.fromstring(
        w.run("export", "--format", "mondrian", "--dialect", "sqlite").encode()
    )
    configure(w)
    w.run("run")
    names = [dimension.get("name") for dimension in schema.iter("Dimension")]
    same(names, ["dim_date", "dim_time", "dim_shop", "dim_flags"])
    for owner in [*schema.iter("Hierarchy"), *schema.iter("Cube")]:
        table = owner.find("Table").get("name")
        keys = ("primaryKey", "foreignKey", "column", "nameColumn")
        used = {node.get(key) for node in owner.iter() for key in keys} - {None}
        same(used - set(w.rows(f"select name from pragma_table_info('{table}')")), set())
    same(schema.find("Dimension/Hierarchy/Level").get("column"), "the_year")
    same(
        [(usage.get("name"), usage.get("source")) for usage in schema.iter("DimensionUsage")],
        [("sold_day", "dim_date"), ("paid_day", "dim_date")]
        + [("dim_shop", "dim_shop"), ("dim_flags", "dim_flags")],
    )
    same([measure.get("name") for measure in schema.iter("Measure")], ["amount", "Row count"])
    same(w.rows(f"select {schema.findtext('Cube//SQL')} from sales"), ["9.5"])


@case("sqlite")
def dbt_sources_by_schema(w):
    project(w)
    w.file(JOB.replace("dim_shop", "retail.dim_shop"), "dimkit.yml")
    w.run("export", "--format", "dbt", "--name", "dw", "--output", "sources.yml")
    text = (w.folder / "sources.yml").read_text("utf-8")
    same(
        re.findall(r'^(?:  |      )- name: "(.*)"', text, re.MULTILINE),
        ["dw", *(table for table in TABLES if table != "dim_shop"), "retail", "dim_shop"],
    )
    has(text, '"the_year"\n            description: "the year"', "tests: [unique, not_null]")
    lacks(text, "{{x}}")


@case("sqlite")
def what_cannot_be_exported(w):
    project(w)
    w.run("export", "--format", "ddl", exits=USAGE)
    has(w.stderr, "--dialect")
    w.run("export", "--format", "dbt", "--output", "dimkit.yml", exits=USAGE)
    w.run("export", "--format", "dbt", "--only", "periods", exits=FAILED)
    has(w.stderr, "dimkit.yml:4", "calendar")
    (w.folder / "shops.csv").unlink()
    w.run("export", "--format", "dbt", "--output", "sources.yml", exits=FAILED)
    has(w.stderr, "shops.csv", "--only")
    assert not (w.folder / "sources.yml").exists()


@case("sqlite")
def reference_page_is_current(w):
    page = (ROOT / "docs/calendar-columns.md").read_text("utf-8")
    assert w.run("export", "--format", "columns") == page, "write the page anew, as its top says"


@case("sqlite")
def ready_calendars(w):
    configure(w)
    span = ("--set", "FIRST_DAY=2024-01-01", "--set", "LAST_DAY=2024-02-29")
    for name, query, expected in (
        (
            "retail",
            "select max(fiscal_week_id) from dim_fiscal_week where fiscal_year = 2023",
            "202353",
        ),
        ("us-federal", "select fiscal_year_start_date from dim_fiscal_year", "2023-10-01"),
        (
            "microstrategy",
            "select max(month_desc), sum(month_duration) from ytd_month y"
            " join LU_MONTH m on m.month_id = ytd_month_id where y.month_id = 202402",
            "Jan 2024|60",
        ),
    ):
        w.sql("".join(f"drop table {table};" for table in w.tables()))
        w.run("run", str(ROOT / f"dims/calendar-{name}.yml"), "--config", "config.yml", *span)
        same(w.rows(query), [expected])

"""The starter project, and the ready-made definitions in dims/."""

import shutil
from decimal import Decimal

from harness import REJECTS, ROOT, T1, T2, case, lacks, same

DAY_2 = ("--set", "CUSTOMERS=data/customers_day2.csv", "--at", "2026-03-02")
BUYERS = "select ticket, city from fact_sales join dim_customer c using (customer_sk) where c.customer_id = {} order by 1"


def start(w):
    """The starter project on this warehouse, with one year of its calendar."""
    w.run("init", ".")
    w.configure()
    job = (w.folder / "dimkit.yml").read_text()
    w.file(
        job.replace("2024-01-01", "2026-01-01").replace("2032-12-31", "2026-12-31"), "dimkit.yml"
    )


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@case("sqlite")
def init_writes_every_file_of_the_template(w):
    w.run("init", "project")
    same(contents(w.folder / "project"), contents(ROOT / "templates/starter"))


@case()
def star_schema_answers_year_to_date_and_follows_a_move(w):
    start(w)
    w.run("check")
    w.run("run", "--at", T1)
    w.run("run")
    lacks(w.stderr, "inserted", "updated", "versioned", "deleted", "missed")
    w.run("sql", "--file", "year_to_date.sql", "--output", "out.csv")
    totals = [Decimal(row.split("|")[2]) for row in w.csv("out.csv")[1:]]
    same(totals, [146, 395, 509, Decimal("607.5"), Decimal("978.2"), Decimal("607.5")])
    w.run("run", *DAY_2, exits=REJECTS)
    same(w.errors(), ["10|type"])
    same(w.rows(BUYERS.format(1)), ["1001|Oslo", "1005|Oslo", "1009|Bergen"])


@case("sqlite")
def early_sale_finds_its_customer_the_next_day(w):
    start(w)
    header = "ticket,sold_at,customer_id,sku,quantity,unit_price"
    w.file(f"{header}\n1,2026-03-01 09:00:00,9,P-100,1,4.90\n", "data/sales.csv")
    w.run("run", "--at", T1)
    same(w.rows(BUYERS.format(9)), ["1|~"])
    w.run("run", *DAY_2, exits=REJECTS)
    same(w.rows(BUYERS.format(9)), ["1|Ghent"])


JOB = """steps:
  - job: dims/calendar.yml
    set: {FIRST_DAY: 2026-01-01, LAST_DAY: 2026-01-10}
  - job: dims/customer.yml
    set: {CUSTOMERS: ../customers.csv, CUSTOMER_KEY: id, CUSTOMER_OVERWRITE: "name,phone"}
  - job: dims/product.yml
    set: {CATEGORIES: ../categories.csv, PRODUCTS: ../products.csv}
  - job: dims/junk.yml
    set: {FACTS: ../orders.csv, FACT_TABLE: orders, FACT_KEY: id, JUNK_COLUMNS: "gift,channel"}
"""


@case()
def definitions_take_their_parameters(w):
    w.configure()
    shutil.copytree(ROOT / "dims", w.folder / "dims", copy_function=shutil.copyfile)
    w.file(JOB, "dimkit.yml")
    w.file("id,name,phone,city\n1,Harbour Books,a,Oslo\n", "customers.csv")
    w.file("category_code,category_name\nPAP,Paper\n", "categories.csv")
    w.file("sku,product_name,category_code\na,Pad,PAP\nb,Pen,WRI\n", "products.csv")
    w.file("id,gift,channel\n1,box,web\n2,,web\n3,box,web\n", "orders.csv")
    w.run("check")
    w.run("run", "--at", T1)
    w.file("id,name,phone,city\n1,Harbour Books,b,Bergen\n", "customers.csv")
    w.file("category_code,category_name\nPAP,Paper\nWRI,Writing\n", "categories.csv")
    w.run("run", "--at", T2)
    same(w.rows("select count(*) from ytd_day"), ["55"])
    same(
        w.rows("select phone, city from dim_customer where id = 1 order by version"),
        ["b|Oslo", "b|Bergen"],
    )
    same(
        w.rows(
            "select sku, category_name from dim_product join dim_category using (category_sk) where product_sk <> 0 order by 1"
        ),
        ["a|Paper", "b|Writing"],
    )
    same(
        w.rows("select id, j.gift from orders join dim_flags j using (flags_sk) order by 1"),
        ["1|box", "2|~", "3|box"],
    )
    same(w.rows("select count(*) from dim_flags where flags_sk <> 0"), ["2"])

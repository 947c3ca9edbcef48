"""dimkit report: what the page says, and that data in it stays text."""

import re
from html.parser import HTMLParser

from harness import FAILED, REJECTS, T1, T2, T3, case, has, lacks, same


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.open, self.tags, self.words, self.links = [], set(), [], []
        self.feed(markup)
        same(self.open, [])
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open += [] if tag == "meta" else [tag]
        self.links += [value for name, value in attributes if re.match("href|src|on", name)]

    def handle_endtag(self, tag):
        same(self.open.pop(), tag)

    def handle_data(self, data):
        self.words += [] if "style" in self.open else [data]


def report(w, *words):
    w.run("report", "--target", w.db.url, *words)
    return Page((w.folder / "report.html").read_text(encoding="utf-8"))


@case()
def runs_rejects_and_dimensions(w):
    w.scd("id,age\n1,1\n2,2\n3,3\n", T1)
    w.scd("id,age\n1,5\n2,x\n", T2, "--deletes", "close", exits=REJECTS)
    w.scd("id,years\n1,5\n", T3, exits=FAILED)
    w.sql("update d set is_current = false where id = 2")
    text = report(w).text
    has(text, "Last run failed", "Failed runs 1 of the last 3", "Open rejected rows 1 0 resolved")
    has(text, "d: failed", 'the column "years"', "1 versioned, 1 deleted, 1 rejected")
    has(text, "d age type 1", "members 2 versions 4 deleted 1 placeholders 0 faults 1")
    has(text, "no current id=2")
    text = report(w, "--last", "1", "--brief").text
    has(text, "of the last 1")
    lacks(text, ", 3 inserted", "placeholders")


@case("sqlite")
def data_stays_text(w):
    markup = "<script>\"'&amp;</svg>"
    source = 'id,<i>\n1,"{}"\n2,2\n'.format(markup.replace('"', '""'))
    words = ("--key", "id", "--types", "<i>=integer", "--table", "<img src=x>")
    w.tool("scd", "--source", w.file(source, "<u>.csv"), *words, exits=REJECTS)
    w.sql("update dimkit_runs set job = cast(x'ff3c753e' as text), status = '\" onload=\"x'")
    w.tool("scd", "--source", w.file(source, "<u>.csv"), *words, exits=REJECTS)
    page = report(w, "--title", "</title><em>")
    has(page.text, markup, "<img src=x>", "</title><em>", "<u>.csv")
    same(page.tags & {"script", "img", "i", "u", "em"}, set())
    same([link for link in page.links if not link.startswith("#")], [])


@case("sqlite")
def empty_and_altered_warehouses(w):
    w.sql("create table other (id integer)")
    has(report(w).text, "No run is on record")
    same(w.tables(), ["other"])
    w.scd("id,age\n1,1\n", T1)
    w.load("id\n1\n", "full", table="gone")
    w.sql("alter table d rename column id to nr; drop table gone")
    text = report(w).text
    has(text, "d unreadable", "Dimensions with faults 1 of 1")
    lacks(text.split("Tables")[1], "gone")


@case("sqlite")
def starter_project_is_drawn_as_a_star(w):
    w.run("init")
    w.run("run", "--only", "categories,products,customers,sales")
    w.file("steps:\n  - report: {output: page.html}\n", "report.yml")
    w.run("run", "report.yml")
    markup = (w.folder / "page.html").read_text(encoding="utf-8")
    x = {t: int(x) for x, t in re.findall(r"translate\((\d+) \d+\)\"><title>(\w+)", markup)}
    assert x["dim_category"] < x["dim_product"] == x["dim_customer"] < x["fact_sales"], x
    same(markup.count("marker-end"), 3)

"""Workbooks, in and out."""

import resource

from harness import FAILED, KEY, REJECTS, T1, T2, TABLE, case, counts, has, outside_data, same
from workbooks import Cell, stored_cells, workbook, zipped

HEADER = ["id", "name", "born", "amount"]
ROWS = [[1, "Zoë Öz", Cell(46112, shown=14), 1234.5], [2, None, Cell(46114, shown="d/m/yy"), 7]]
CLEAN = "id,name,born,amount\n1,Zoë Öz,2026-03-31,1234.5\n2,,2026-04-02,7\n"
LOADED = ["1|Zoë Öz|2026-03-31|1234.5", "2|~|2026-04-02|7"]


def values(w, cells, **options):
    """What each cell becomes in a text column."""
    rows = [["id", "v"], *([i, cell] for i, cell in enumerate(cells))]
    w.load(workbook(rows, **options), "full", "--types", "v=text", "--max-deletes", "100%")
    return w.rows("select v from t order by id")


@case()
def a_workbook_is_the_same_data_as_its_csv(w):
    w.scd(CLEAN, T1)
    counts(w.scd(workbook([HEADER, *ROWS]), T2), read=2, unchanged=2)


@case("sqlite")
def the_table_is_found_wherever_it_stands(w):
    typed = [["1", " Zoë Öz\u00a0", "31.03.2026", "1.234,50"], [2, "", Cell(46114, shown=14), 7]]
    forms = {
        "titles": [["Customers"], ["As of", "March"], [], HEADER, *ROWS],
        "gaps": [[], HEADER, [], ROWS[0], [None, " "], ROWS[1]],
        "margin": [["Customers"], *([None, None, *row] for row in [HEADER, *ROWS])],
        "typed as text": [HEADER, *typed],
    }
    for number, (form, rows) in enumerate(forms.items()):
        w.load(workbook(rows), "full", table=f"t{number}")
        got = w.rows(f"select id, name, born, amount + 0 from t{number} order by id")
        same((form, got), (form, LOADED))


@case("sqlite")
def totals_and_notes_are_no_members(w):
    rows = [HEADER, *ROWS, ["Total", None, None, 1241.5], [], ["Source: the shop"]]
    counts(w.load(workbook(rows), "full", exits=REJECTS), inserted=2)
    same(w.errors(), ["4|malformed", "6|malformed"])
    counts(w.load(workbook(rows), "full", "--range", "A1:D3"), read=2)
    counts(w.load(workbook([HEADER, ROWS[0], HEADER, ROWS[1]]), "full", exits=REJECTS), inserted=2)


@case("sqlite")
def rows_added_below_an_excel_table_are_read(w):
    rows = [["x", "y", "z", "w"], HEADER, *ROWS]
    w.load(workbook(rows, table='ref="A2:D3"'), "full")
    same(w.rows(TABLE), LOADED)


@case("sqlite")
def numbers_are_as_excel_shows_them(w):
    expected = {
        "2.2999999999999998": "2.3",
        "0.30000000000000004": "0.3",
        "-1.0000000000000001E-5": "-0.00001",
        "1.23456789012345E+17": "123456789012345000",
        "12345678901234567": "12345678901234567",
        "4.0": "4",
        "0.99999999999999989": "1",
    }
    same(values(w, [Cell(stored) for stored in expected]), list(expected.values()))
    formats = ["00000", "0%", '0.0 "days"', "[Red]0.00E+00", "0.00\\m", "_-* #,##0_-"]
    same(values(w, [Cell(123, shown=code) for code in formats]), ["00123"] + ["123"] * 5)


@case("sqlite")
def a_number_cell_has_no_thousands_mark(w):
    w.load(workbook([["id", "v"], [1, 1.234], [2, "2,5"], [3, "1.234"]]), "full")
    same(w.rows("select v from t order by id"), ["1.234", "2.5", "1234"])


@case("sqlite")
def both_date_systems(w):
    cells = {
        Cell(1, shown=14): "1900-01-01",
        Cell(59, shown=14): "1900-02-28",
        Cell(60, shown=14): "1900-02-29",
        Cell(61, shown="[$-409]mmmm\\ d"): "1900-03-01",
        Cell(2958465, shown=14): "9999-12-31",
        Cell(46112.586805555555, shown=14): "2026-03-31 14:05:00",
        Cell(46112, shown=22): "2026-03-31 00:00:00",
        Cell(46112.999999999, shown=22): "2026-04-01 00:00:00",
        Cell(0.5868055555555556, shown=20): "14:05:00",
        Cell(1.5, shown="[h]:mm"): "36:00:00",
        Cell("2026-03-31T14:05:00", "d"): "2026-03-31T14:05:00",
    }
    same(values(w, cells), list(cells.values()))
    cells = [Cell(0, shown=14), Cell(44650, shown=14)]
    same(values(w, cells, from_1904=True), ["1904-01-01", "2026-03-31"])


@case("sqlite")
def every_kind_of_text(w):
    rich = "<is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></is>"
    cells = {
        Cell(rich, "inlineStr"): "東京",
        Cell("<f>A1</f><v>a &amp; b</v>", "str"): "a & b",
        Cell("<f>1+1</f><v>2</v>"): "2",
        Cell('<f>""</f><v></v>', "str"): "~",
        Cell("#N/A", "e"): "#N/A",
        "a_x000D_b _x005F_x0041_ _xD83D__xDE00_": "a\rb _x0041_ 😀",
        True: "true",
    }
    same(values(w, cells), list(cells.values()))


@case("sqlite")
def a_formula_without_a_result_is_not_null(w):
    rows = [["id", "v"], [1, 2], [2, Cell("<f>B2*2</f><v/>")], [3, 4]]
    counts(w.load(workbook(rows), "full", exits=REJECTS), inserted=2)
    has(w.errors("line, message")[0], "3|", "B3", "save")


@case("sqlite")
def sheets_in_every_tool(w):
    sheets = {"x": [["a"], ["b"]], "Old": [HEADER, ROWS[0]], "New Rows": [HEADER, *ROWS]}
    book = w.file(workbook(sheets=sheets, hidden=["x"]), "b.xlsx")
    out = w.run("delta", "--old", book, "--new", book, "--new-sheet", "new rows", *KEY)
    same(out, "change_type,id,name,born,amount\nI,2,,2026-04-02,7\n")
    has(w.stderr, '"Old"', "--sheet")
    lookup = ("--in", book, "--in-sheet", "2", "--on", "id", "--return", "amount")
    same(w.run("lookup", "--source", "-", *lookup, stdin="id\n1\n"), "id,amount\n1,1234.5\n")
    w.run("preview", book, "--sheet", "Neu", exits=FAILED)
    has(w.stderr, "New Rows")


@case("sqlite")
def what_cannot_be_read_is_named(w):
    whole = workbook([HEADER, *ROWS])
    outside = '<!DOCTYPE w [<!ENTITY e SYSTEM "in1.csv">]><worksheet>&e;</worksheet>'
    attributes = "".join(f' a{i}=""' for i in range(100000))
    for content, words in [
        (whole[:-30], "incomplete"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), ".xls "),
        (zipped({"mimetype": "x", "META-INF/manifest.xml": ""}), "OpenDocument"),
        ("<html><table></table></html>", "web page"),
        (workbook('<worksheet><sheetData><row r="1"><c><v>1</v></c>'), "not valid XML"),
        (workbook(outside), "DOCTYPE"),
        (workbook("<a>" * 200), "limit"),
        (workbook(f"<a{attributes}/>"), "limit"),
        (workbook([["id"], [Cell(7, "s")]]), "A2"),
        (workbook([]), "empty"),
        (workbook(sheets={"Cover": [["Export"]], "Data": [HEADER]}), '--sheet can name "Data"'),
        (workbook(ROWS), "--columns"),
    ]:
        w.load(content, "full", exits=FAILED)
        has(w.stderr, words)
    w.load(workbook(ROWS), "full", "--columns", ",".join(HEADER))
    same(w.rows(TABLE), LOADED)


@case("sqlite")
def public_workbooks(w):
    folder = outside_data("xlsx")
    for number, (name, options, count, first) in enumerate(
        [
            ("big-texty-numbers-xlsx", (), 6, "blah blah|blah blah|this row forces"),
            ("datasets", ("--sheet", "quakes"), 1000, "-20.42|181.62|562|4.8|41"),
            ("dates-1900-LibreOffice", ("--columns", "a,b,c,d,e"), 1, "2000-01-01|" * 4),
            ("datetime-rounding", (), 4, "2016-04-28 11:30:00|2016-04-28 11:30:00"),
            ("deaths", ("--range", "A5:F15"), 10, "David Bowie|musician|69|1|1947-01-08"),
            ("inlineStr", (), 1, "1|+|1.|RQ11610|requirement"),
            ("iris-google-doc", (), 150, "5.1|3.5|1.4|0.2|setosa"),
            ("missing-first-column", ("--columns", "b"), 3, "1"),
            ("nonstandard-xml-ns-prefix", (), 2, "1|3"),
            ("richtext-coloured", (), 1, "tvalrval1rval2|rval1rval2"),
            ("type-me", ("--sheet", "3", "--range", "A3:A4", "--columns", "d"), 2, "2016-05-23"),
            ("utf8-sheet-names", ("--sheet", "µ"), 1, "1"),
        ]
    ):
        w.load((folder / f"{name}.xlsx").read_bytes(), "full", *options, table=f"t{number}")
        rows = w.rows(f"select * from t{number} order by rowid")
        same((name, len(rows), rows[0][: len(first)]), (name, count, first))


@case("sqlite")
def output_keeps_text_as_text(w):
    texts = [
        "=1+1",
        "00123",
        "<r><t>x</t></r>",
        "a\r\nb\x01",
        "_x0041_",
        " x ",
        "\uffff",
        "http://a",
    ]
    rows = "".join(f'{i},"{text}"\n' for i, text in enumerate(texts))
    w.load("id,v\n" + rows, "full")
    w.run("sql", "--target", w.db.url, "--query", TABLE, "--output", "out.xlsx")
    same({row[1][:5] for row in stored_cells(w.folder / "out.xlsx")}, {"text:"})
    counts(w.load((w.folder / "out.xlsx").read_bytes(), "sync", *KEY, "--no-trim"), unchanged=8)


@case("sqlite")
def output_has_numbers_and_dates_that_excel_keeps(w):
    content = (
        "id,amount,born,seen,ok\n1,12.50,2026-03-31,2026-03-31 12:00:00.25,true\n"
        "1234567890123456,0.1234567890123456,1899-01-01,2026-03-31 12:00:00.000001,false\n"
    )
    w.load(content, "full", *KEY)
    source = ("--source", w.db.url, "--source-table", "t", "--on", "id", "--return", "id=again")
    w.run("lookup", *source, "--in", w.db.url, "--in-table", "t", "--output", "out.xlsx")
    _, first, second = stored_cells(w.folder / "out.xlsx")
    same(first[:3] + first[4:], ["n:1", "n:12.5", "n:46112", "b:1", "n:1"])
    same([cell[:5] for cell in second[:4]], ["text:"] * 4)
    book = (w.folder / "out.xlsx").read_bytes()
    counts(w.load(book, "sync", *KEY, "--ignore", "again"), unchanged=2)


@case("sqlite")
def a_cell_that_excel_cannot_hold_leaves_no_file(w):
    new = w.file("id,v\n1," + "x" * 40000 + "\n")
    w.run(
        "delta", "--old", w.file("id,v\n"), "--new", new, *KEY, "--output", "o.xlsx", exits=FAILED
    )
    has(w.stderr, "C2", "32,767")
    same([path.name for path in w.folder.iterdir() if path.suffix != ".csv"], [])


@case("sqlite")
def a_full_temporary_folder_leaves_no_workbook(w):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    words = ("generate", "--rows", "2000", "--output", "o.xlsx")
    w.run(*words, preexec_fn=limit, exits=FAILED)
    has(w.stderr, "TMPDIR")
    same(list(w.folder.iterdir()), [])


@case("sqlite")
def a_column_is_all_numbers_or_all_text(w):
    book = w.file(workbook([["id", "v"], [1, 1.5], [2, 2]]), "in.xlsx")
    lookup = ("lookup", "--source", book, "--in", book, "--on", "id", "--return", "id=again")
    for options, expected in [((), "text"), (("--types", "v=decimal"), "n")]:
        w.run(*lookup, *options, "--output", "out.xlsx")
        cells = [row[1] for row in stored_cells(w.folder / "out.xlsx")[1:]]
        same(cells, [f"{expected}:1.5", f"{expected}:2"])

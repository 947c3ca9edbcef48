"""Writes small .xlsx files from their XML, and reads back the cells of one."""

import io
import re
import zipfile
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


class Cell:
    """A cell as its XML, or a stored number with its format."""

    def __init__(self, inner, kind="n", shown=None):
        self.inner = inner if str(inner).startswith("<") else f"<v>{inner}</v>"
        self.kind, self.shown = kind, shown


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def links(*targets):
    items = (
        f'<Relationship Id="r{i}" Type="{LINK}/{kind}" Target="{target}"/>'
        for i, (kind, target) in enumerate(targets)
    )
    return f"<Relationships>{''.join(items)}</Relationships>"


def sheet_xml(rows, strings, formats):
    if isinstance(rows, str):
        return rows
    out = []
    for number, row in enumerate(rows, 1):
        out.append(f'<row r="{number}">')
        for column, cell in enumerate(row):
            if cell is None:
                continue
            if isinstance(cell, str):
                cell = Cell(strings.setdefault(cell, len(strings)), "s")
            elif not isinstance(cell, Cell):
                cell = Cell(int(cell), "b") if isinstance(cell, bool) else Cell(cell)
            style = formats.setdefault(cell.shown, len(formats))
            place = f"{chr(ord('A') + column)}{number}"
            out.append(f'<c r="{place}" t="{cell.kind}" s="{style}">{cell.inner}</c>')
        out.append("</row>")
    return f'<worksheet xmlns="{MAIN}"><sheetData>{"".join(out)}</sheetData></worksheet>'


def workbook(rows=None, sheets=None, from_1904=False, hidden=(), table=None):
    """`sheets` maps names to rows. `table` is the attributes of a table on the first."""
    sheets = sheets or {"Sheet1": rows}
    strings, formats = {}, {None: 0}
    parts = {
        f"xl/worksheets/s{i}.xml": sheet_xml(rows, strings, formats)
        for i, rows in enumerate(sheets.values())
    }
    tabs = "".join(
        f'<sheet name="{name}" r:id="r{i}" state="{"hidden" if name in hidden else "visible"}"/>'
        for i, name in enumerate(sheets)
    )
    codes = "".join(
        f'<numFmt numFmtId="{164 + i}" formatCode={quoteattr(code)}/>'
        for code, i in formats.items()
        if isinstance(code, str)
    )
    styles = "".join(
        f'<xf numFmtId="{164 + i if isinstance(code, str) else code or 0}"/>'
        for code, i in formats.items()
    )
    texts = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
    if table:
        parts["xl/worksheets/_rels/s0.xml.rels"] = links(("table", "../tables/t.xml"))
        parts["xl/tables/t.xml"] = f"<table {table}/>"
    return zipped(
        {
            **parts,
            "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook xmlns:r="{LINK}">'
            f'<workbookPr date1904="{int(from_1904)}"/><sheets>{tabs}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": links(
                *(("worksheet", f"worksheets/s{i}.xml") for i in range(len(sheets))),
                ("styles", "/xl/styles.xml"),
                ("sharedStrings", "sharedStrings.xml"),
            ),
            "xl/styles.xml": f"<styleSheet><numFmts>{codes}</numFmts>"
            f"<cellXfs>{styles}</cellXfs></styleSheet>",
            "xl/sharedStrings.xml": f"<sst>{texts}</sst>",
        }
    )


def stored_cells(path):
    """Each row of the first sheet as 'TYPE:TEXT' for its cells, with f for a formula."""
    with zipfile.ZipFile(path) as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))

    def describe(cell):
        kind = "f" if cell.find(f"{{{MAIN}}}f") is not None else cell.get("t", "n")
        return re.sub("^inlineStr", "text", kind) + ":" + "".join(cell.itertext())

    return [[describe(cell) for cell in row] for row in sheet.iter(f"{{{MAIN}}}row")]

"""Every way of writing a sheet's XML gives the same table, and the same labeled copy."""

import re
from zipfile import ZipFile

import polars as pl
import pytest
from lxml import etree
from openpyxl import load_workbook
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from fewlabel.tables import read_table
from fewlabel.tables.excel import rows, writing

SHEET = "xl/worksheets/sheet1.xml"
LABELS = ["a<b & c", "é_x000D_\x01", "=1+1"]


def prefixed(xml):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


def indented(xml):
    return etree.tostring(etree.fromstring(xml.encode()), pretty_print=True, encoding="unicode")


STYLES = {
    "plain": str,
    "prefixed": prefixed,
    "indented": indented,
    "no addresses": lambda xml: re.sub(r' r="\w+"', "", xml),
    "address last": lambda xml: re.sub(r'<(c|row)( r="\w+")([^>/]*)', r"<\1\3\2", xml),
    "single quotes": lambda xml: xml.replace('"', "'"),
    "comment": lambda xml: xml.replace("</row>", '<!-- <c r="H2"/></row><row r="9"> --></row>'),
    "CDATA": lambda xml: xml.replace("<t>x</t>", "<t><![CDATA[x]]></t>"),
    "extension": lambda xml: xml.replace("</row>", '<extLst><ext uri="u"/></extLst></row>'),
    "empty row": lambda xml: xml.replace("</sheetData>", '<row r="7" ht="30"/></sheetData>'),
}


def workbook(path, style):
    """Two earlier results, with a column of the user's between them and a blank cell beyond."""
    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "team", "fewlabel_label", "note", "fewlabel_old"])
        for row in (1, 2, 3):
            sheet.write_formula(row, 0, "=ROW()", None, row + 1 if row < 3 else "")
            sheet.write_row(row, 1, ["x", "earlier", f"né {row}", 0.5])
            for place in (5, 6, 7):
                sheet.write_blank(row, place, None, book.add_format({"bold": True}))
    with ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, style(data.decode()) if name == SHEET else data)
    return path


@pytest.mark.filterwarnings("ignore:Unknown extension")
@pytest.mark.parametrize("style", STYLES)
def test_results_take_their_places_and_all_else_stays(tmp_path, monkeypatch, style):
    monkeypatch.setattr(rows, "_BLOCK", 100)
    monkeypatch.setattr(writing, "_PIECES", 4)
    table = read_table(workbook(tmp_path / "t.xlsx", STYLES[style]), "team")
    assert table.records["a"].to_list() == [2, 3, None]
    assert table.notes[0].startswith("Cell A4 holds a formula with no stored value.")
    results = {"label": LABELS, "confidence": [1e-7, None, 1], "accepted": [True, False, True]}
    results = pl.DataFrame({f"fewlabel_{k}": v for k, v in results.items()}, strict=False)
    table.write(out := tmp_path / "out.xlsx", results)

    after = read_table(out, "team")
    assert after.cells.equals(table.cells)
    assert after.results.drop("fewlabel_old").equals(results)
    assert after.results["fewlabel_old"].count() == 0
    sheet = load_workbook(out).active
    assert (sheet["A2"].value, sheet["H2"].font.bold) == ("=ROW()", True)
    with ZipFile(out) as archive:
        root = etree.fromstring(archive.read(SHEET))
    places = [xl_cell_to_rowcol(cell.get("r")) for cell in root.iter("{*}c")]
    assert places == sorted(set(places))
    assert not root.xpath("//*[local-name() = 'extLst']/following-sibling::*")


@pytest.mark.parametrize("first", [0, 24, 25, 26, 51, 52, 675, 701, 702, 1377])
def test_the_pattern_for_later_columns(first):
    pattern = re.compile(writing._from_column(first))
    found = [place for place in range(1500) if pattern.fullmatch(xl_col_to_name(place))]
    assert found == list(range(first, 1500))

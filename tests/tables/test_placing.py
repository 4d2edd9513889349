"""Where a workbook's results go when its sheet holds more than the rows."""

import polars as pl
import pytest
from openpyxl import load_workbook
from xlsxwriter import Workbook

from fewlabel.tables import read_table


def labeled(tmp_path, arrange, name="fewlabel_label"):
    """The output's sheet and the notes, for five rows in A1:B6 and what `arrange` adds."""
    with Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", 1, 2, 3, 4, 5]), sheet.write_column("B1", ["team", "x"])
        arrange(sheet)
    table = read_table(path, "team")
    table.write(tmp_path / "out.xlsx", pl.DataFrame({name: list("vwxyz")}))
    return load_workbook(tmp_path / "out.xlsx").active, " ".join(table.notes)


def as_table(sheet):
    sheet.add_table("A1:B6", {"columns": [{"header": "a"}, {"header": "team"}]})


def column(sheet, letter):
    return [cell.value for cell in sheet[letter]][:6]


def test_no_result_hides_under_merged_cells(tmp_path):
    sheet, _ = labeled(tmp_path, lambda sheet: sheet.merge_range("C3:E4", "", None))
    assert column(sheet, "F") == ["fewlabel_label", *"vwxyz"]


@pytest.mark.parametrize(("hidden", "left"), [("C:XFD", [(4, 16384)]), ("C:C", [])])
def test_no_result_hides_in_a_hidden_column(tmp_path, hidden, left):
    sheet, _ = labeled(tmp_path, lambda sheet: sheet.set_column(hidden, None, None, {"hidden": 1}))
    assert column(sheet, "C")[0] == "fewlabel_label"
    assert [(run.min, run.max) for run in sheet.column_dimensions.values() if run.hidden] == left


def test_a_table_grows_across_a_remark_beside_it(tmp_path):
    sheet, _ = labeled(tmp_path, lambda sheet: (as_table(sheet), sheet.write("D3", "see me")))
    (table,) = sheet.tables.values()
    assert (table.ref, sheet["D3"].value, column(sheet, "E")[1:]) == ("A1:E6", "see me", [*"vwxyz"])
    assert table.column_names == [cell.value for cell in sheet[1]]


def test_a_second_table_is_left_alone_and_named(tmp_path):
    sheet, notes = labeled(tmp_path, lambda sheet: (as_table(sheet), sheet.add_table("D1:E2")))
    assert [table.ref for table in sheet.tables.values()] == ["A1:B6", "D1:E2"]
    assert "second table" in notes


@pytest.mark.parametrize("name", ["fewlabel_a\x01b", "fewlabel__x0041_"])
def test_a_tables_column_is_named_as_its_header(tmp_path, name):
    (table,) = labeled(tmp_path, as_table, name)[0].tables.values()
    assert table.column_names[-1] == name

import json
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from polars.testing.parametric import dataframes
from xlsxwriter import Workbook as Writer

from fewlabel import limits
from fewlabel.errors import InputError
from fewlabel.tables import read_table

texts = st.text('=+@<>&"\n\t_x0aé名 ', min_size=1, max_size=8) | st.sampled_from(
    ["00123", "NA", "None", "=1+1"]
)
values = (
    st.none()
    | texts
    | st.integers(-(10**9), 10**9)
    | st.floats(-1000, 1000, width=16)
    | st.booleans()
)
rows = st.lists(st.lists(values, min_size=2, max_size=2), min_size=1, max_size=8)


def rewritten(path, label="=1+1"):
    table, out = read_table(path, "team"), path.with_stem("out")
    table.write(out, pl.DataFrame({"fewlabel_label": [label] * len(table.rows)}))
    return out


def cells(path):
    return [
        [(c.value, c.data_type, c.number_format) for c in row] for row in load_workbook(path).active
    ]


@settings(max_examples=40)
@given(rows)
def test_any_workbook_survives_and_text_stays_text(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "t.xlsx"
    with Writer(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "a", "team"])
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, [number, *row])
    after = cells(rewritten(path))
    assert [row[:-1] for row in after] == cells(path)
    assert {row[-1][:2] for row in after[1:]} == {("=1+1", "s")}


@given(rows, st.booleans())
def test_any_json_lines_survive(tmp_path_factory, rows, escaped):
    path = tmp_path_factory.mktemp("table") / "t.jsonl"
    objects = [{"id": n, "a": {"deep": a}, "team": team} for n, (a, team) in enumerate(rows)]
    lines = [json.dumps(each, ensure_ascii=escaped) for each in objects]
    path.write_text("\n".join(lines) + "\n", "utf-8")
    after = rewritten(path).read_text("utf-8").splitlines()
    assert after == [line[:-1] + ',"fewlabel_label":"=1+1"}' for line in lines]


KINDS = [
    pl.Int8,
    pl.UInt64,
    pl.Float32,
    pl.String,
    pl.Boolean,
    pl.Date,
    pl.Datetime,
    pl.List(pl.Int32),
]


@settings(max_examples=40)
@given(dataframes(min_size=1, allowed_dtypes=KINDS, allow_time_zones=False))
def test_any_parquet_file_survives(tmp_path_factory, frame):
    path = tmp_path_factory.mktemp("table") / "t.parquet"
    (frame := frame.with_row_index()).write_parquet(path)
    after = pl.read_parquet(rewritten(path)).drop("fewlabel_label")
    assert after.equals(frame)
    assert after.schema == frame.schema


def test_a_workbooks_sheets_titles_and_formulas(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    data = book.create_sheet("Data")
    for row in (["Report"], [], ["day", "sum", "team"], [datetime(2024, 1, 31), "=1+1", 1]):
        data.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert read_table(path, "team").records.rows() == [(datetime(2024, 1, 31), None, 1)]
    after = load_workbook(rewritten(path, 1))
    assert (after["Data"]["B4"].value, after["Data"]["D4"].value, after.active["A1"].value) == (
        "=1+1",
        1,
        "Read me",
    )
    book.copy_worksheet(data)
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read_table(path, "team")
    assert len(read_table(path, "team", sheet="data copy").rows) == 1


@pytest.mark.parametrize("as_table", [True, False])
def test_results_join_a_table_or_filter_so_that_they_are_sorted_with_their_rows(tmp_path, as_table):
    with Writer(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", 1, 2]), sheet.write_column("B1", ["team", "x"])
        if as_table:
            sheet.add_table("A1:B3", {"columns": [{"header": "a"}, {"header": "team"}]})
        else:
            sheet.autofilter("A1:B3")
    rewritten(path).replace(path)
    sheet = load_workbook(rewritten(path, "again")).active
    assert list(sheet.values)[-1] == (2, None, "again")
    if as_table:
        (table,) = sheet.tables.values()
        assert (table.ref, table.column_names) == ("A1:C3", ["a", "team", "fewlabel_label"])
    assert (table.autoFilter if as_table else sheet.auto_filter).ref == "A1:C3"


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
def test_cut_off_empty_and_misnamed_files(tmp_path, suffix):
    frame, path = pl.DataFrame({"a": range(50), "team": ["x", None] * 25}), tmp_path / f"t.{suffix}"
    {"xlsx": frame.write_excel, "parquet": frame.write_parquet, "jsonl": frame.write_ndjson}[
        suffix
    ](path)
    whole = path.read_bytes()
    for name, content, message in [
        (path, whole[:-9], "cut off"),
        (path, b"", "empty"),
        (path.with_suffix(".csv"), whole, f"extension .{suffix}"),
    ]:
        name.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_table(name, "team")


def test_limits(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    for text in ("team" + ",c" * limits.COLUMNS + "\n1", "a,team\n" + "x" * 1_000_001 + ",1\n"):
        path.write_text(text)
        with pytest.raises(InputError, match="limit"):
            read_table(path, "team")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    pl.DataFrame({"team": [1]}).write_excel(path.with_suffix(".xlsx"))
    with pytest.raises(InputError, match="unpacks to"):
        read_table(path.with_suffix(".xlsx"), "team")

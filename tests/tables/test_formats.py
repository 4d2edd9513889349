import json
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from xlsxwriter import Workbook as Writer

from fewlabel import limits
from fewlabel.errors import InputError
from fewlabel.tables import read_table, spreadsheet_text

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


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ('{"a":1.50,"b" : "\\u00e9" ,"fewlabel_label":"x\\"}", "fewlabel_p_a b":1e-7}', None),
        ('{"a":1.50,"b":{"c":1,"fewlabel_label":"fewlabel_x"},"fewlabel_label":null}', None),
        ('{"fewlabel_label":"x","a":1.50}', '{"a": 1.5'),
    ],
)
def test_new_results_replace_the_earlier_ones_and_leave_the_rest_of_a_line(tmp_path, line, own):
    (path := tmp_path / "t.jsonl").write_bytes(f"{line}\r\n".encode())
    own = own or line.rpartition(',"fewlabel_label"')[0]
    assert rewritten(path, "y").read_bytes().decode() == own + ',"fewlabel_label":"y"}\r\n'


def test_json_as_python_writes_it(tmp_path):
    objects = [{"id": 2**70, "a": float("nan")}, {"id": 2**70 + 1, "a": 0.5}]
    assert json_table(tmp_path, objects).records.rows() == [
        (str(2**70), None),
        (str(2**70 + 1), 0.5),
    ]


def test_a_workbooks_sheets_titles_and_formulas(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    data = book.create_sheet("Data")
    for row in (["Report"], [], ["day", "sum", "team"], [datetime(2024, 1, 31), "=1+1", 1]):
        data.append(row)
    data.append([45323.5, 2, 1])
    book.save(path := tmp_path / "t.xlsx")
    assert read_table(path, "team").records.rows() == [
        (datetime(2024, 1, 31), None, 1),
        (datetime(2024, 2, 1, 12), 2, 1),
    ]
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
    assert len(read_table(path, "team", sheet="data copy").rows) == 2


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


def json_table(folder, objects):
    (path := folder / "t.jsonl").write_text("".join(json.dumps(each) + "\n" for each in objects))
    return read_table(path, "team")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([["a"], [], None, "b"], [["a"], [], None, ["b"]]),
        ([[1, 2.5], None, [0, None]], [[1.0, 2.5], None, [0.0, None]]),
        ([[], []], [[], []]),
        ([[[1]], [{"a": 1}]], ["[[1]]", '[{"a": 1}]']),
    ],
)
def test_lists_of_scalars_in_json_stay_lists(tmp_path, values, expected):
    table = json_table(tmp_path, [{"id": 1, "team": value} for value in values])
    assert table.records["team"].to_list() == expected
    assert (table.line(1), table.runs_formulas) == (2, False)


def test_json_lines_whose_keys_are_data_are_refused(tmp_path):
    with pytest.raises(InputError, match="1,501 different keys"):
        json_table(tmp_path, [{"team": "x", f"user{n}": 1} for n in range(1500)])
    assert json_table(tmp_path, [dict.fromkeys(map(str, range(1500)), 1)]).cells.width == 1500


@pytest.mark.parametrize(
    ("value", "names", "expected"),
    [
        (1, ["7", "-1"], [7, -1]),
        (1.5, ["1.5", "2"], [1.5, 2.0]),
        (True, ["true", "false"], [True, False]),
        (1, ["007", "8"], None),
        (1.5, ["1.50", "2"], None),
        (1.5, ["1", "1.0"], None),
        (1.5, ["NaN"], None),
        (1.5, ["inf"], None),
        (True, ["true", "True"], None),
    ],
)
def test_a_class_takes_its_columns_type_only_if_it_stays_the_same(tmp_path, value, names, expected):
    table = json_table(tmp_path, [{"team": value}])
    assert table.typed_like("team", names).to_list() == (expected or names)


def test_only_formulas_get_an_apostrophe():
    for text in ("=1+1", " =A1", "\t@SUM(A1)", "-1+A1", "+cmd|x", "-1\n=A1"):
        assert spreadsheet_text(text) == f"'{text}"
    for text in ("-1", "+5%", "-1,5", "-2e-3", "-$5", "+", "-", "=", "@", "a=b", "", "\tx"):
        assert spreadsheet_text(text) == text


def workbook(folder, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path := folder / "t.xlsx")
    return path


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, "x", "=A2"], [2, None, "=A3"]], "C2 holds a formula with no stored value"),
        ([[1, "x", "#REF!"], [2, None, "#REF!"]], "C2 holds the error #REF!"),
        ([[1, "x", 1], [2, "#N/A", 2]], "B3 holds the error #N/A"),
        ([[1, "x", 1], [None, "=B2"]], "B3 holds a formula"),
    ],
)
def test_a_target_or_a_whole_column_without_values_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_table(workbook(tmp_path, [["a", "team", "c"], *rows]), "team")


def test_a_few_error_cells_are_gaps_with_a_note(tmp_path):
    rows = [["a", "team"], [1, "x"], ["#DIV/0!", "y"], ["Total", "=COUNTA(B2:B3)"]]
    table = read_table(workbook(tmp_path, rows), "team")
    assert table.records.rows() == [("1", "x"), (None, "y")]
    assert table.notes[-1].startswith("Cell A3 holds the error #DIV/0!.")


@pytest.mark.parametrize("stored", [True, False])
def test_a_zero_that_stands_in_for_every_formula_is_no_value(tmp_path, stored):
    with Writer(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["team", "b"])
        for row in (1, 2):
            sheet.write(row, 0, "x")
            sheet.write_formula(row, 1, "=ROW()-2", None, (row - 1) * stored)
    if stored:
        assert read_table(path, "team").records["b"].to_list() == [0, 1]
    else:
        with pytest.raises(InputError, match="no stored value"):
            read_table(path, "team")


def test_the_totals_row_of_an_excel_table_in_any_language(tmp_path):
    columns = [{"header": "a", "total_string": "Yhteensä"}, {"header": "team"}]
    columns.append({"header": "c", "total_function": "average"})
    with Writer(path := tmp_path / "t.xlsx") as book:
        options = {"columns": columns, "total_row": True, "data": [["p", "x", 1], ["q", None, 2]]}
        book.add_worksheet().add_table("A3:C6", options)
    table = read_table(path, "team")
    assert table.records["a"].to_list() == ["p", "q"]
    assert (table.line(0), table.notes) == (4, ["Row 6 gets no label, being totals."])

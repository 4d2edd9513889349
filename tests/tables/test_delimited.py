import csv
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabel.errors import InputError
from fewlabel.tables import read_table

CLEAN = "code,price,team\n00123,£5,NA\n7,é,\n"
ROWS = [("00123", "£5", "NA"), ("7", "é", None)]


def read(folder, content, **options):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, "team", **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", newline) for newline in ("\r\n", "\r", "\n\n", "\n,,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "Report;;\n;;\n" + CLEAN.replace(",", ";"),
        "sep=,\nExported by,team\n" + CLEAN,
        CLEAN.rstrip("\n"),
        CLEAN.replace("é,", "é"),
        CLEAN + "Total,5,\n",
    ],
)
def test_saved_and_typed_forms_read_alike(tmp_path, content):
    table = read(tmp_path, content)
    assert table.records.columns == ["code", "price", "team"]
    assert table.records.rows() == ROWS


def test_a_named_encoding(tmp_path):
    table = read(tmp_path, "имя,team\nжизнь,да\n".encode("cp1251"), encoding="windows-1251")
    assert table.records.rows() == [("жизнь", "да")]


def test_an_inch_mark_is_no_quote(tmp_path):
    assert read(tmp_path, 'a,team\n5" nail,x\n3" nail,y\n').records["a"][1] == '3" nail'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,team\n", "no rows"),
        ("a,team\n1,x\n1,2,x\n", "Line 3 has 3 cells"),
        ("team,a,b\nx,1,2\nx,1\ny,1,2\n", "Line 3 has 2 cells"),
        ("a,team\n1,x\n2", "Line 3 has 1 cells"),
        ('a,team\n"1,x\n2,y\n', "line 2 has an unmatched quote"),
        (b"\x03\x04\x00\x81\x8d", "not text"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_output_keeps_the_form_of_the_input(tmp_path, encoding):
    text = "Büro;;;\r\na;a;team;fewlabel_label\r\n1,5;;x;old\r\n;;;\r\n2;é;;old\r\n"
    read(tmp_path, text.encode(encoding)).write(
        tmp_path / "out", pl.DataFrame({"fewlabel_c": [1, 0.5]}, strict=False)
    )
    expected = "Büro;;;\r\na;a;team;fewlabel_c\r\n1,5;;x;1,0\r\n;;;\r\n2;é;;0,5\r\n"
    assert (tmp_path / "out").read_bytes() == expected.encode(encoding)


cells = st.text(' ,;"\n\r\t|=01aé名', max_size=6) | st.sampled_from(["NA", "007", "1.0", "=1+1"])


@given(st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1), st.sampled_from(",;\t"))
def test_any_table_survives_cell_for_cell(tmp_path_factory, rows, separator):
    rows = [["id", "a", "team"]] + [[str(number), *row] for number, row in enumerate(rows)]
    text, folder = io.StringIO(), tmp_path_factory.mktemp("table")
    csv.writer(text, delimiter=separator).writerows(rows)
    read(folder, text.getvalue()).write(folder / "out", pl.DataFrame({"n": range(len(rows) - 1)}))
    with (folder / "out").open(newline="", encoding="utf-8") as file:
        assert [row[:-1] for row in csv.reader(file, delimiter=separator)] == rows


def test_a_label_that_the_encoding_lacks_is_an_error(tmp_path):
    table = read(tmp_path, "city,team\nKöln,x\n".encode("cp1252"))
    with pytest.raises(InputError, match="Save the file in UTF-8"):
        table.write(tmp_path / "out", pl.DataFrame({"fewlabel_label": ["名"]}))

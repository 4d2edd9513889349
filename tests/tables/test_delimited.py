import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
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
        *(CLEAN.replace("\n", newline) for newline in ("\r\n", "\r", "\r\r\n", "\n\n", "\n,,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "Report;;\n;;\n" + CLEAN.replace(",", ";"),
        "sep=,\nExported by,team\n" + CLEAN,
        CLEAN.replace("\n", "\r", 1),
        CLEAN.rstrip("\n"),
        CLEAN.replace("é,", "é"),
        CLEAN + "Total,5,\n",
    ],
)
def test_saved_and_typed_forms_read_alike(tmp_path, content):
    table = read(tmp_path, content)
    assert table.records.columns == ["code", "price", "team"]
    assert table.records.rows() == ROWS


def text_in(encoding):
    return st.text(st.characters(codec=encoding, exclude_characters="\0"), max_size=8)


UNNAMED = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


@pytest.mark.parametrize(
    ("encoding", "named"),
    [(each, None) for each in UNNAMED]
    + [(each, each) for each in [*UNNAMED, "utf-16-be", "cp1250", "cp1251", "latin-1", "gbk"]],
)
@settings(max_examples=25)
@given(st.data())
def test_any_text_comes_back_as_it_went_in(tmp_path_factory, encoding, named, data):
    texts = data.draw(st.lists(text_in(encoding), min_size=1, max_size=4))
    # With its "é", no file in Windows-1252 is valid UTF-8 too.
    rows = [["é" if encoding == "cp1252" else "id", "a", "team"]]
    rows += [[str(number), text, "x"] for number, text in enumerate(texts)]
    before, after, folder = io.StringIO(), io.StringIO(), tmp_path_factory.mktemp("table")
    csv.writer(before).writerows(rows)
    csv.writer(after).writerows([*row, "n"] for row in rows)
    table = read(folder, before.getvalue().encode(encoding), encoding=named)
    assert table.records["a"].fill_null("").to_list() == texts
    assert any("--encoding" in note for note in table.notes) == (encoding == "cp1252" and not named)
    table.write(folder / "out", pl.DataFrame({"n": ["n"] * len(texts)}))
    assert (folder / "out").read_bytes() == after.getvalue().encode(encoding)


@pytest.mark.parametrize(("named", "message"), [("utf-8", "not text in utf-8"), ("x", "no encod")])
def test_a_wrong_encoding_is_not_replaced_by_another(tmp_path, named, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.encode("cp1252"), encoding=named)


@pytest.mark.parametrize("texts", [['"Now" please', '"b'], ['"a', "b", 'c 5"'], ['5" nail', "b"]])
def test_plain_tsv_has_no_quoting(tmp_path, texts):
    table = read(tmp_path, "a\tteam\n" + "".join(f"{text}\tx\n" for text in texts))
    table.write(tmp_path / "out", pl.DataFrame({"n": texts}))
    expected = "a\tteam\tn\n" + "".join(f"{text}\tx\t{text}\n" for text in texts)
    assert (tmp_path / "out").read_text() == expected


def test_stray_quotes_never_join_rows_in_silence(tmp_path):
    with pytest.raises(InputError, match="quote at line 4"):
        read(tmp_path, 'Title\nid,a,team\n1,a,x\n2,"b,x\n3,c,\n\n4,5",y\n')
    assert "line 3" in read(tmp_path, 'a,team\nb,x\n"c,x\n5",y\n').notes[0]
    with pytest.raises(InputError, match="quote at line 4"):
        read(tmp_path, 'a,team\n"p\nq",x\n"b,x\n' + "c,\n" * 20 + '5",y\n')
    letters = read(tmp_path, 'a,team\n"Hi,\nno, sir,\nAnn",x\n"Hi,\nBob",y\n')
    assert (len(letters.rows), letters.notes) == (2, [])


def test_uneven_rows_keep_their_places_and_lines(tmp_path):
    table = read(tmp_path, 'Title\n\na,team\n"p\nq",x\nr\n\n  \n"s,",y,,\nt,z\n')
    assert table.records.rows() == [("p\nq", "x"), ("r", None), ("s,", "y"), ("t", "z")]
    assert [table.line(record) for record in range(4)] == [4, 5, 8, 9]
    assert table.runs_formulas


def test_a_single_column(tmp_path):
    assert read(tmp_path, "team\nx\n\nteam\n\n").records["team"].to_list() == ["x", "team"]


def test_a_cell_padded_with_nul(tmp_path):
    assert read(tmp_path, "a,team\nb\0,x\n").records.rows() == [("b\0", "x")]


def test_an_inch_mark_is_no_quote(tmp_path):
    assert read(tmp_path, 'a,team\n5" nail,x\n3" nail,y\n').records["a"][1] == '3" nail'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,team\n", "no rows"),
        ("a,team\n1,x\n1,2,x\n", "Line 3 has 3 cells"),
        ("team,a,b\nx,1,2\nx,1\ny,1,2\n", "Line 3 has 2 cells"),
        ('a,team\n"1\n",x\n2\n1,2,x\n', "Line 5 has 3 cells"),
        ("\ufeff", "is empty"),
        ("a,team\n1,x\n2", "Line 3 has 1 cell,"),
        ("a,b,team\n1,2,x\n3,4,y\nAnn\n", "Line 4 has 1 cell,"),
        ('a,team\n"1",5,x\n"2",6,y\n', "row.names = FALSE"),
        ('a,team\n"a \\"b\\" c",x\n', "backslash before a quote"),
        ('a,team\n"1,x\n2,y\n', "line 2 has an unmatched quote"),
        (b"\x03\x04\x00\x81\x8d", "not text"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@settings(max_examples=500)
@given(
    st.sampled_from(["a,team", "team,a,b", "x^2,team"]),
    st.text('aa,,"\n\n\r ', max_size=16),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_text_is_refused_or_read_as_the_csv_module_reads_it(
    tmp_path_factory, header, rest, end
):
    text = f"{header}\n{rest}".replace("\n", end)
    try:
        table = read(tmp_path_factory.mktemp("table"), text)
    except InputError:
        return
    rows = list(csv.reader(io.StringIO(text, newline=""), strict=True))
    width = len(rows[0])
    assert not any(cell.strip() for row in rows for cell in row[width:])
    assert table.cells.fill_null("").rows() == [(*row, "", "", "")[:width] for row in rows[1:]]


def test_a_large_file_with_cells_of_several_lines(tmp_path):
    frame = pl.DataFrame(
        {"a": [f'"{n}",\n\nb' * (n % 7) + "c" for n in range(30_000)], "team": "x"}
    )
    assert read(tmp_path, frame.write_csv()).records.equals(frame)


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


@pytest.mark.parametrize("row", [0, 2, 70])
def test_a_long_cell_is_read_without_raising_the_csv_modules_limit(tmp_path, row):
    texts = ["short"] * 80
    texts[row] = "long, " * 50_000
    pl.DataFrame({"text": texts, "team": "a"}).write_csv(file := tmp_path / "t.csv", separator=";")
    assert read_table(file, "team").cells["text"].to_list() == texts
    assert csv.field_size_limit() < len(texts[row])

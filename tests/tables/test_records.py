import pytest
from openpyxl import Workbook

from fewlabel.errors import InputError
from fewlabel.tables import read_table

HEADER = "name;mass;price;team"
RECORDS = [f"n{n};{n},5;{10 * n};{['x', 'y', ''][n % 3]}" for n in range(1, 9)]


def read(folder, lines, target="team"):
    (path := folder / "t.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return read_table(path, target)


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        (2, [";kg;€;"]),
        (2, [";kg;;"]),
        (2, ["text;m2;US$;"]),
        (2, [";Your own answer;;Answer"]),
        (2, ["Who?;How heavy?;How much?;Which team?", "{id: name};{id: mass};{id: price};{id: q}"]),
        (5, [HEADER]),
        (10, ["Total;;;"]),
        (10, ["Summe;40,0;360;"]),
        (10, [";40;360 €;6"]),
        (2, ["Who?;How heavy?;How much?;Where?", ";".join(['{"ImportId":"QID7"}'] * 4)]),
        (5, ["Subtotal;7,5;60;"]),
        (5, ["North Total;7,5;60;"]),
        (10, ["Average;5;45;"]),
        (10, ["Average;5;45;", "Grand Total;40;360;"]),
        (10, ["Total;40;360;", "Median;5;45;", "* Without tax;;;", "Source: the ledger"]),
        (10, ["(8 rows affected)", "Completion time: 12:00"]),
    ],
)
def test_rows_that_are_not_records_are_named(tmp_path, line, rows):
    lines = [HEADER, *RECORDS]
    table = read(tmp_path, lines[: line - 1] + rows + lines[line - 1 :])
    assert table.records["name"].to_list() == [f"n{n}" for n in range(1, 9)]
    (note,) = table.notes
    assert all(str(line + extra) in note for extra in range(len(rows)))


@pytest.mark.parametrize(
    "row",
    [
        "Ann;;;",
        "Ann;n/a;unknown;",
        "Ann;absent;absent;",
        "Ann;absent;ill;x",
        "Ann;absent;ill;rare",
        ";pending;;rare",
        ";<5;$5;",
        "Ann;pending;3;",
        "Total;3;20;x",
        "Total;3;20;rare",
        ";3;20;Total",
        "Ann;900;9000;",
        "Ann;40;360;x",
        "Average;3;20;",
        "Average;5;45;rare",
        "Subtotal;3;20;",
    ],
)
def test_an_odd_record_is_a_record(tmp_path, row):
    for lines in ([HEADER, row, *RECORDS], [HEADER, *RECORDS, row]):
        table = read(tmp_path, lines)
        assert (len(table.records), table.notes) == (9, [])


@pytest.mark.parametrize("row", ["Total;3;20;", "Average;2,5;20;", "Subtotal;7,5;60;rare"])
def test_a_caption_alone_makes_no_subtotal(tmp_path, row):
    table = read(tmp_path, [HEADER, *RECORDS[:3], row, *RECORDS[3:]])
    assert (len(table.records), table.notes) == (9, [])


def test_texts_below_the_word_total_are_records(tmp_path):
    assert len(read(tmp_path, ["text;team", "a;x", "b;y", "total;", "c;", "d;"]).rows) == 5


def test_a_review_that_says_average_is_a_record(tmp_path):
    lines = ["text;year;team", "Fine;2023;x", "Poor;2024;y", "Good;2024;", "Average;2024;"]
    assert len(read(tmp_path, lines).rows) == 4


def test_each_group_may_end_in_a_total(tmp_path):
    groups = [*RECORDS[:3], "Total;7,5;60;", *RECORDS[3:], "Total;32,5;300;", "Total;40;360;"]
    table = read(tmp_path, [HEADER, *groups])
    assert table.notes == ["Rows 5, 11, 12 get no label, being subtotals."]


def test_a_bare_nan_in_json_lines_is_a_gap(tmp_path):
    (path := tmp_path / "t.jsonl").write_text('{"a":1,"team":"NaN"}\n{"a":2,"team":NaN}\n')
    assert read_table(path, "team").records["team"].to_list() == ["NaN", None]


@pytest.mark.parametrize(
    "records",
    [["a,1", "Team,2"], ["a,en", "team,en"], ["a,b", "c,d", "e,f", "g,h", "i,team"]],
)
def test_a_cell_that_equals_the_name_of_a_missing_target(tmp_path, records):
    table = read(tmp_path, ["word,kind", *records])
    assert (table.header, len(table.rows)) == (["word", "kind"], len(records))


@pytest.mark.parametrize("title", ["Exported by,Ann", "Exported,2024-01-31", "Tickets,"])
def test_a_title_as_wide_as_the_header(tmp_path, title):
    assert read(tmp_path, [title, "text,team", "a,x", "b,x"]).header == ["text", "team"]


@pytest.mark.parametrize(
    "lines",
    [
        ["team,fewlabel_key", ",k1", "x,k2", "Total,k3"],
        ["fewlabel_key", "k1", "k2", "k3"],
        ["team,a,fewlabel_key", ",kg,k1", ",1,k2", ",2,k3", ",3,k4", "Total,6,k5"],
    ],
)
def test_a_row_with_a_key_is_always_a_record(tmp_path, lines):
    table = read(tmp_path, lines, "fewlabel_key")
    assert table.rows.tolist() == list(range(len(lines) - 1))


@pytest.mark.parametrize("marked", [[3], [2, 3], [0, 2]])
@pytest.mark.parametrize("mark", [";", "|", ","])
def test_a_file_of_one_column_may_have_separators_in_its_sentences(tmp_path, marked, mark):
    lines = [f"it broke{mark * (row in marked)} send number {row}" for row in range(4)]
    (file := tmp_path / "one.csv").write_text("\n".join(["text", *lines]))
    assert read_table(file, "team").records.to_dict(as_series=False) == {"text": lines}


def test_a_header_below_a_title_is_named_and_short_rows_are_refused(tmp_path):
    (file := tmp_path / "one.csv").write_text("text\nHi, go\nHi, ok\nHi, no\nHi, yes\n")
    assert "Line 2 was taken for the header: 'Hi', 'go'" in read_table(file, "team").notes[0]
    file.write_text("Export\ntext,note\na\nb,late\nc\nd\ne\n")
    with pytest.raises(InputError, match="but the header has 2"):
        read_table(file, "team")
    file.write_text("text\na , b , c\nd , e\nf , g , h , i\n")
    assert read_table(file, "team").records.shape == (3, 1)


SALES = ["tea,4", "rye,12", "oil,7", "jam,3"]


@pytest.mark.parametrize(
    ("title", "lines"),
    [
        (["Sales, January"], ["item,price", *SALES]),
        (["Sales, January", "", "By Ann, for Bo"], ["item,price", *SALES]),
        (["Exported,2024-01-31"], ["item,price", *SALES]),
        (["Sales, January, Oslo"], ["item,price,a,b", *(f"{each},1,2" for each in SALES)]),
        (["Sales,January,Oslo,"], ["item,price,a,b", *(f"{each},1,2" for each in SALES)]),
        (["Sales, January"], ["item;price", *(each.replace(",", ";") + ",5" for each in SALES)]),
    ],
)
def test_a_title_with_a_comma_above_a_header_that_lacks_the_target(tmp_path, title, lines):
    table = read(tmp_path, title + lines)
    assert (table.header[:2], len(table.rows)) == (["item", "price"], 4)
    (note,) = table.notes
    assert note.startswith(f"Line {len(title) + 1} was taken for the header: 'item', 'price'")


@pytest.mark.parametrize(
    ("lines", "doubted"),
    [
        (["Sales,January", "item,price", *SALES], True),
        (["Letters, January", "subject,body", "Hi,It broke", "Re,It works"], True),
        (["subject,body", "Hi,It broke", "Re,It works"], False),
        (["item, price", *SALES], False),
        (["item,price", "egg,n/a", *SALES], False),
        (["item,2024", *SALES], False),
    ],
)
def test_a_header_that_may_be_a_title_is_named(tmp_path, lines, doubted):
    table = read(tmp_path, lines)
    assert table.header == lines[0].replace(" ", "").split(",")
    assert ["If that is a title" in note for note in table.notes] == [True] * doubted


def test_a_title_of_two_cells_in_a_workbook(tmp_path):
    book = Workbook()
    for row in (["Sales of", 2024], ["item", "price"], ["a", 1], ["b", 2], ["c", 4]):
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    table = read_table(path, "team")
    assert table.header == ["item", "price"]
    assert table.notes[0].startswith("Row 2 was taken for the header")

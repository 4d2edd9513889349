import json
from pathlib import Path

import polars as pl
import pytest
from openpyxl import load_workbook

SOURCE = "tickets.csv --target team"
SHEET = Path("tickets.fewlabel/sheets/suggest-1.csv")


def given():
    output = pl.read_csv("tickets.fewlabel/labeled.csv", infer_schema=False)
    output = output.filter(pl.col("fewlabel_source") == "given")
    return dict(zip(output["id"].cast(int), output["fewlabel_label"], strict=True))


@pytest.mark.parametrize("form", ["xlsx", "csv"])
def test_from_no_target_column_to_labels(run, tickets, answer, form):
    table, teams = tickets
    table.drop("team").write_csv("tickets.csv")
    asked = []
    for _ in range(3):
        asked += answer(json.loads(run(f"suggest {SOURCE} --format {form} --json").stdout)["sheet"])
    assert "from 60 labels" in run(f"label {SOURCE}").stdout
    assert given() == {int(row): teams[int(row)] for row in asked}


def test_an_unanswered_sheet_is_not_asked_again(run, tickets):
    run(f"suggest {SOURCE} --format csv --rows 100")
    assert "Wrote 62 rows" in run(f"suggest {SOURCE} --format csv --rows 100").stdout
    assert "none to suggest" in run(f"suggest {SOURCE}").stderr
    assert "suggest-1.csv has 100 rows with no answer" in run(f"label {SOURCE}").stderr


@pytest.mark.parametrize("option", ["", "--id id"])
def test_answers_survive_a_sorted_resaved_and_extended_source(run, tickets, answer, option):
    table, teams = tickets
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 6, 28), eager=True)
    table = table.with_columns(day=days, ratio=1 / (7 + pl.int_range(180)), flag=True)
    table.write_csv("tickets.csv")
    run(f"suggest {SOURCE} --format csv {option}")
    asked = answer(SHEET)
    resaved = table.with_columns(
        pl.col("id").cast(int),
        pl.col(list("abcd")).cast(float),
        pl.col("day").dt.strftime("%d.%m.%Y"),
        pl.col("ratio").round(10),
        flag=pl.lit("TRUE"),
        added=pl.col("a").str.head(1),
    )
    extra = resaved.head(5).with_columns(pl.col("id") + 1000, team=None)
    pl.concat([resaved, extra], how="vertical_relaxed").sort("b").write_csv(
        "tickets.csv", separator=";", decimal_comma=True
    )
    assert "matched no row" not in run(f"label {SOURCE}").stderr
    output = pl.read_csv("tickets.fewlabel/labeled.csv", separator=";", infer_schema=False)
    rows = output.filter(pl.col("fewlabel_source") == "given", pl.col("team").is_null())
    assert sorted(rows["id"].cast(int)) == sorted(map(int, asked))
    assert rows["fewlabel_label"].to_list() == teams[rows["id"].cast(int)].tolist()


def test_blanks_typos_new_classes_and_lost_rows_are_reported(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv")
    asked = answer(SHEET, lambda answers: [None, "biling", " BILLING", "legal", *answers[4:]])
    tickets[0].filter(pl.col("id") != asked[4]).write_csv("tickets.csv")
    notes = run(f"label {SOURCE}").stderr
    for note in (
        "1 row with no answer",
        "'biling' was read as 'billing'",
        "answers: 'legal'",
        "1 answer matched no row",
    ):
        assert note in notes
    assert [given().get(int(row)) for row in asked[:4]] == [None, "billing", "billing", "legal"]


@pytest.mark.parametrize(
    ("known", "typed"), [("type A", "type B"), ("level10", "level11"), ("cat", "car")]
)
def test_classes_that_differ_on_purpose_are_no_typos(run, tickets, answer, known, typed):
    tickets[0].with_columns(pl.col("team").replace("billing", known)).write_csv("tickets.csv")
    run(f"suggest {SOURCE} --format csv --rows 1")
    (row,) = answer(SHEET, lambda _: [typed])
    run(f"label {SOURCE}")
    assert given()[int(row)] == typed


def test_conflicts_name_both_places(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv --rows 1")
    copy = SHEET.with_stem("second opinion")
    copy.write_bytes(SHEET.read_bytes())
    (row,) = answer(SHEET, lambda _: ["billing"])
    answer(copy, lambda _: ["NA"])
    message = run(f"label {SOURCE}").stderr
    assert "'NA' in row 2 of second opinion.csv, and 'billing' in row 2 of suggest-1.csv" in message
    copy.unlink()
    table = tickets[0].clone()
    table[int(row), "team"] = "NA"
    table.write_csv("tickets.csv")
    assert f"'NA' in record {int(row) + 1} of tickets.csv, and" in run(f"label {SOURCE}").stderr


def test_a_sheet_has_a_drop_down_no_results_and_no_formulas(run, tickets):
    tickets[0].with_columns(remark=pl.lit("=1+1"), fewlabel_label=pl.lit("x")).write_csv(
        "tickets.csv"
    )
    book = load_workbook(json.loads(run(f"suggest {SOURCE} --json").stdout)["sheet"])
    header, first = list(book.active.iter_rows())[:2]
    assert [cell.value for cell in header] == [
        "team",
        *"abcd",
        "id",
        "city",
        "remark",
        "fewlabel_key",
    ]
    assert (first[0].value, first[-2].value, first[-2].data_type) == (None, "=1+1", "s")
    assert book.active.data_validations.dataValidation[0].formula1 == "Classes!$A$1:$A$3"
    assert [row[0] for row in book["Classes"].values] == ["-1", "billing", "NA"]
    sheet = json.loads(run(f"suggest {SOURCE} --json --format csv").stdout)["sheet"]
    assert set(pl.read_csv(sheet)["remark"]) == {"'=1+1"}


def test_an_unreadable_sheet_stops_the_run(run, tickets):
    run(f"suggest {SOURCE} --format csv")
    pl.read_csv(SHEET).drop("fewlabel_key").write_csv(SHEET)
    assert "suggest-1.csv cannot be read" in run(f"label {SOURCE}").stderr

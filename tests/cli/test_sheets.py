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


def test_blanks_new_classes_and_lost_rows_are_reported(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv")
    typed = [None, "biling", " BILLING", "legal", "?", "unsure"]
    asked = answer(SHEET, lambda answers: [*typed, *answers[6:]])
    tickets[0].filter(pl.col("id") != asked[6]).write_csv("tickets.csv")
    notes = run(f"label {SOURCE}").stderr
    for note in (
        "1 row with no answer",
        "'biling' in row 20 of suggest-1.csv counts as a class of its own",
        "The nearest other is 'billing'",
        "gives no label. That concerns 2 rows",
        "1 answer matched no row",
    ):
        assert note in notes
    expected = [None, "biling", "billing", "legal", None, None]
    assert [given().get(int(row)) for row in asked[:6]] == expected
    tickets[0].write_csv("tickets.csv")
    run(f"label {SOURCE}")
    assert int(asked[6]) in given()


def test_disagreements_are_all_listed_and_set_aside(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv --rows 5")
    copy = SHEET.with_stem("second opinion")
    copy.write_bytes(SHEET.read_bytes())
    *disputed, agreed = map(int, answer(SHEET, lambda _: ["billing"] * 5))
    answer(copy, lambda _: ["NA"] * 4 + ["?"])
    result = run(f"label {SOURCE}")
    assert result.exit_code == 0
    for line in range(3, 7):
        both = f"'NA' in row {line} of second opinion.csv against 'billing' in row {line} of sug"
        assert both in result.stderr
    assert [given().get(row) for row in [*disputed, agreed]] == [None] * 4 + ["billing"]
    copy.unlink()
    table = tickets[0].clone()
    table[agreed, "team"] = "NA"
    table.write_csv("tickets.csv")
    assert f"'NA' in record {agreed + 1} against 'billing'" in run(f"label {SOURCE}").stderr
    assert [given().get(row) for row in [*disputed, agreed]] == ["billing"] * 4 + ["NA"]


def test_answers_follow_their_sheet_and_outlive_it(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv --rows 2")
    first, second = map(int, answer(SHEET, lambda _: ["legal", "legal"]))
    run(f"label {SOURCE}")
    (SHEET.parent / "done").mkdir()
    moved = SHEET.rename(SHEET.parent / "done/ours.csv")
    answer(moved, lambda _: ["sales", "sales"])
    assert "disagree" not in run(f"label {SOURCE}").stderr
    answer(moved, lambda _: ["sales", None])
    run(f"label {SOURCE}")
    moved.unlink()
    assert "keeps 1 answer that done/ours.csv" in run(f"label {SOURCE}").stderr
    assert (given().get(first), given().get(second)) == ("sales", None)
    run("answers tickets.fewlabel --withdraw done/ours.csv")
    run(f"label {SOURCE}")
    assert first not in given()
    history = json.loads(run("answers tickets.fewlabel --json").stdout)
    assert [(each["by"], each["answer"]) for each in history if each["withdrawn"]] == (
        [("suggest-1.csv", "legal")] * 2 + [("done/ours.csv", "sales")] * 2
    )


def test_a_sheet_that_was_sorted_without_its_keys_is_refused(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv")
    answer(SHEET)
    rows = pl.read_csv(SHEET, infer_schema=False)
    rows.with_columns(pl.col("fewlabel_key").reverse()).write_csv(SHEET)
    assert "only some columns are sorted" in run(f"label {SOURCE}").stderr


def test_an_answer_never_becomes_a_formula(run, tickets, answer):
    run(f"suggest {SOURCE} --format csv --rows 2")
    asked = answer(SHEET, lambda _: ['=HYPERLINK("x")', "-2"])
    run(f"label {SOURCE}")
    assert [given()[int(row)] for row in asked] == ['\'=HYPERLINK("x")', "-2"]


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
    assert book.active.data_validations.dataValidation[0].formula1 == "Classes!$A$1:$A$4"
    assert [row[0] for row in book["Classes"].values] == ["-1", "billing", "NA", "Unsure"]
    sheet = json.loads(run(f"suggest {SOURCE} --json --format csv").stdout)["sheet"]
    assert set(pl.read_csv(sheet)["remark"]) == {"'=1+1"}


def test_an_unreadable_sheet_stops_the_run(run, tickets):
    run(f"suggest {SOURCE} --format csv")
    pl.read_csv(SHEET).drop("fewlabel_key").write_csv(SHEET)
    assert "suggest-1.csv cannot be read" in run(f"label {SOURCE}").stderr

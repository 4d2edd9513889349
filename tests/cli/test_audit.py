import json
from pathlib import Path

import polars as pl
import pytest

from fewlabel.audit import error_bound

LABEL, RUN = "label tickets.csv --target team", "tickets.fewlabel"
AUDIT = f"audit {RUN} --rows 60 --format csv"
SHEET, OUTPUT = Path(RUN, "sheets/audit-1.csv"), Path(RUN, "labeled.csv")


@pytest.fixture(autouse=True)
def labeled(run, tickets):
    run(LABEL)


def certify(run, options=""):
    return json.loads(run(f"certify {RUN} --json {options}").stdout)


def spoiled(*texts):
    return lambda answers: [*texts, *answers[len(texts) :]]


def test_the_draw_says_what_it_can_prove_and_hides_the_predictions(run, tickets):
    said = run(AUDIT).stdout
    assert "at most 3.8%" in said  # 6 of 162
    assert "needs at least 25" in said
    rows = pl.read_csv(SHEET, infer_schema=False)
    assert rows.columns == ["team", *"abcd", "id", "city", "fewlabel_key"]
    assert rows["team"].null_count() == rows["id"].n_unique() == 60
    assert not rows["id"].is_sorted()
    assert not set(rows["id"]) & set(tickets[0].drop_nulls("team")["id"])


def test_too_few_rows_are_refused_before_any_is_drawn(run):
    assert "needs at least 25 rows" in run(f"audit {RUN} --rows 10").stderr
    assert not SHEET.parent.exists()


def test_frozen_predictions_are_scored_and_then_corrected(run, answer):
    run(AUDIT)
    asked = answer(SHEET, spoiled("legal", None))
    result = certify(run)
    assert (result["errors"], result["unanswered"]) == (2, 1)
    assert result["error_bound"] == error_bound(2, 60, 162)
    output = pl.read_csv(OUTPUT, infer_schema=False)
    assert output.row(int(asked[0]))[-4:] == ("legal", "1.0", "given", "true")
    assert output.row(int(asked[1]))[-2] == "predicted"
    assert "Guarantee" in Path(RUN, "report.html").read_text("utf-8")


def test_a_bad_audit_accepts_only_what_people_labeled(run, answer):
    run(AUDIT)
    answer(SHEET, spoiled(*["legal"] * 55))
    assert certify(run)["accepted_rows"] == 0
    output = pl.read_csv(OUTPUT)
    assert output["fewlabel_accepted"].equals(output["fewlabel_source"] == "given")


def test_there_is_one_draw_for_one_set_of_predictions(run):
    run(AUDIT)
    first = SHEET.read_bytes()
    SHEET.unlink()
    assert "their one draw" in run(f"audit {RUN} --rows 100").stderr
    run(f"{LABEL} --abandon-audit")
    run(AUDIT)
    assert [sheet.read_bytes() for sheet in SHEET.parent.iterdir()] == [first]


def test_answers_cannot_be_improved_after_they_are_counted(run, answer):
    run(AUDIT)
    assert "no answers yet" in run(f"certify {RUN}").stderr
    answer(SHEET, spoiled("legal", "legal", None))
    assert certify(run)["errors"] == 3
    answer(SHEET)
    assert certify(run)["errors"] == 2


def test_another_tolerance_pays_for_the_choice(run, answer):
    run(AUDIT)
    answer(SHEET)
    assert error_bound(0, 60, 162) < 0.04
    assert certify(run, "--max-error 4%")["accepted_rows"] == 0
    assert certify(run, "--max-error 0.2")["covered_rows"] == 162


def test_an_open_audit_is_not_learned_from_and_new_predictions_need_a_new_one(run, answer):
    run(AUDIT)
    answer(SHEET, spoiled("legal"))
    before = OUTPUT.read_bytes()
    assert "--abandon-audit" in run(LABEL).stderr
    assert "legal" not in run("suggest tickets.csv --target team").stderr
    assert OUTPUT.read_bytes() == before
    certify(run)
    assert "from 78 labels" in run(LABEL).stdout
    assert "fewlabel_accepted" not in OUTPUT.read_text("utf-8")
    assert "have no audit" in run(f"certify {RUN}").stderr
    answer(json.loads(run(f"audit {RUN} --json").stdout)["sheet"])
    (earlier,) = certify(run)["earlier_audits"]
    assert earlier.endswith("60 rows, 1 wrong")


@pytest.mark.parametrize("changed", [[OUTPUT], ["tickets.csv"], [OUTPUT, "tickets.csv"]])
def test_files_may_be_sorted_meanwhile(run, tickets, answer, changed):
    for file in changed:
        pl.read_csv(file, infer_schema=False).sort("b").write_csv(file)
    run(AUDIT)
    answer(SHEET)
    assert certify(run)["errors"] == 0
    output = pl.read_csv(OUTPUT, infer_schema=False).sort("id")
    assert output["fewlabel_label"].to_list() == tickets[1].tolist()
    assert OUTPUT.with_stem("labeled.edited-1").exists() == (OUTPUT in changed)


@pytest.mark.parametrize(
    ("known", "typed"),
    [("A+", "A-"), ("1", "-2"), ("<50K", ">50K"), ("refund", "refunds"), ("👍", "👎"),
     ("Dr", "Dr."), ("x2", "x²"), ("Masse", "Maße"), ("1.1", "1.10"), ("7", "007")],
)  # fmt: skip
def test_an_answer_that_is_near_the_prediction_is_wrong(run, tickets, answer, known, typed):
    tickets[0].with_columns(pl.col("team").replace("billing", known)).write_csv("tickets.csv")
    run(LABEL), run(AUDIT)
    asked = answer(SHEET, lambda truth: [typed if each == "billing" else each for each in truth])
    assert certify(run)["errors"] == sum(tickets[1][int(row)] == "billing" for row in asked) > 0


def test_the_count_of_accepted_predictions_is_the_files(run, answer):
    run(AUDIT)
    answer(SHEET, spoiled("?", "Unsure"))
    result = certify(run, "--max-error 0.3")
    assert (result["errors"], result["unanswered"], result["covered_rows"]) == (2, 2, 162)
    output = pl.read_csv(OUTPUT).filter(fewlabel_source="predicted", fewlabel_accepted=True)
    assert result["accepted_rows"] == len(output) == 104


def test_the_output_is_whole_or_refused_when_both_files_changed(run, tickets, answer):
    run(AUDIT)
    answer(SHEET)
    rounded = pl.col("a").cast(float).round()
    tickets[0].with_columns(rounded).write_csv("tickets.csv")
    whole = pl.read_csv(OUTPUT, infer_schema=False)
    whole.with_columns(rounded).write_csv(OUTPUT)
    assert "Put either file back" in run(f"certify {RUN}").stderr
    whole.with_columns(pl.col("id").cast(int)).reverse().write_csv(OUTPUT, quote_style="always")
    assert certify(run)["errors"] == 0
    assert pl.read_csv(OUTPUT)["fewlabel_label"].to_list() == tickets[1].tolist()[::-1]


def test_a_damaged_map_is_named(run):
    Path(RUN, "map.parquet").write_bytes(Path(RUN, "map.parquet").read_bytes()[:99])
    assert "map.parquet is damaged" in run(AUDIT).stderr
    Path(RUN, "map.parquet").unlink()
    assert run(AUDIT).exit_code == 0

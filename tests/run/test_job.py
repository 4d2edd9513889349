"""`Run`, as someone in a notebook uses it."""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from openpyxl import load_workbook
from support import blobs
from typer.testing import CliRunner

from fewlabel import Run
from fewlabel.cli import app
from fewlabel.errors import InputError

QUICK = {"method": "gaussian-em", "text_model": None}
X, TRUTH, Y = blobs(sizes=(50, 50), labels=5)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def frame_with(classes=("no", "yes"), dtype=None):
    frame = pd.DataFrame(X, columns=list("abcd"), index=np.arange(100)[::-1] // 2)
    labels = [None if np.isnan(code) else classes[int(code)] for code in Y]
    return frame.assign(team=pd.array(labels, dtype=dtype or object))


def true_answers(rows, classes=("no", "yes")):
    truth = dict(zip(X[:, 0], np.array(classes)[TRUTH], strict=True))
    return {key: truth[a] for key, a in zip(rows["fewlabel_key"], rows["a"], strict=True)}


def command(line):
    result = CliRunner().invoke(app, [*line.split(), "--json"], catch_exceptions=False)
    assert not result.exit_code, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    ("classes", "dtype"),
    [
        (("no", "yes"), "string"),
        (("no", "yes"), "category"),
        ((0, 1), "float64"),
        ((-1, 7), "Int64"),
        ((False, True), "boolean"),
        ((False, True), None),
    ],
)
def test_the_whole_loop_on_a_frame(library, classes, dtype):
    frame = frame_with(classes, dtype)
    frame = frame if library == "pandas" else pl.from_pandas(frame)
    run = Run(frame, "team", seed=np.int64(3), **QUICK)
    rows = run.suggest(np.int64(6))
    assert type(rows) is type(frame)
    run.answer(pd.Series(true_answers(rows, classes)), by="ana")
    summary = run.label()
    assert (summary.given, len(summary.classes)) == (16, 2)
    run.answer(true_answers(run.audit(np.int64(40), np.float64(0.1)), classes))
    assert run.certify(np.float64(0.2)).errors == 0
    expected = np.array(classes)[TRUTH].tolist()
    assert list(run.labeled()["fewlabel_label"]) == expected
    assert list(run.predict(frame[["d", "c", "b", "a"]])["fewlabel_label"]) == expected
    assert len(run.answers()) == 46


def test_a_pandas_frame_keeps_its_index_its_types_and_its_empty_rows():
    frame = frame_with().astype({"a": "float32", "b": "Float64"}).rename(columns={"c": 7})
    frame["size"] = pd.Categorical(["S", "L"] * 50, ["S", "L"], ordered=True)
    frame.iloc[-1] = None
    frame.index = pd.MultiIndex.from_arrays([frame.index, list("xy") * 50])
    before, run = frame.copy(), Run(frame, "team", **QUICK)
    frame.sort_values("a", inplace=True)
    run.label()
    for result in (run.labeled(), run.predict(before), run.predict(run.labeled())):
        pd.testing.assert_frame_equal(result.iloc[:, :6], before, check_column_type=False)
        assert list(result["fewlabel_label"][:-1]) == np.array(["no", "yes"])[TRUTH[:-1]].tolist()
        assert result["fewlabel_label"].isna().sum() == 1
    assert len(run.predict(pl.from_pandas(before.rename(columns=str)))) == 100


def test_a_run_keeps_to_its_own_frame():
    first, second = Run(frame_with(), "team", **QUICK), Run(frame_with()[:2:-1], "team", **QUICK)
    for run, other, frame in ((first, second, frame_with()), (second, first, frame_with()[:2:-1])):
        run.label()
        pd.testing.assert_frame_equal(run.labeled().iloc[:, :5], frame)
        with pytest.raises(InputError, match=r"another version.*run\.label"):
            other.labeled()


def test_an_unrelated_frame_is_refused_and_an_edited_one_is_not():
    frame = frame_with().assign(**dict.fromkeys("efgh", ["x", "y"] * 50))
    unrelated = frame.assign(**{name: frame[name] + 1 for name in "abcd"})
    first, second = Run(frame, "team", **QUICK), Run(unrelated, "team", **QUICK)
    first.label()
    for mistake in (second.label, second.audit, lambda: Run(unrelated, "team")):
        with pytest.raises(InputError, match=r"shares no rows.*out="):
            mistake()
    for edited in (frame.assign(a=frame["a"] * 2, i=1), pd.concat([unrelated, frame])):
        Run(edited, "team")
        Run(frame, "team")


def test_any_pandas_column_is_taken_and_the_index_may_be_the_id():
    frame = frame_with().set_axis(pd.Index([f"n{n}" for n in range(100)], name="ref"))
    frame = frame.assign(bin=pd.cut(frame["b"], 3), mixed=[1, "x", 2.5, None] * 25)
    run = Run(frame, "team", id="ref", **QUICK)
    run.answer(true_answers(run.suggest(5)))
    run = Run(frame := frame.assign(d=frame["d"] + 1)[::-1], "team")
    assert run.label().given == 15
    for result in (run.labeled(), run.predict(frame)):
        pd.testing.assert_frame_equal(result.iloc[:, :7], frame)
        assert list(result["fewlabel_label"]) == np.array(["no", "yes"])[TRUTH[::-1]].tolist()


def test_identifiers_that_now_name_other_records_are_refused():
    def export(frame):
        frame.assign(ref=range(100), shop="main", paid=["y", "n"] * 50).to_csv("t.csv", index=False)

    export(frame := frame_with())
    run = Run("t.csv", "team", id="ref", **QUICK)
    run.answer(true_answers(run.suggest(10).cast({"a": float})))
    export(frame.assign(a=frame["a"].round(1), b=frame["b"] * 2))
    assert run.label().given == 20
    export(other := frame.assign(**{name: frame[name].to_numpy()[::-1] for name in "abcd"}))
    with pytest.raises(InputError, match=r"'ref' seems to give.*out="):
        run.label()
    export(other.rename(columns={name: f"{name}2" for name in "abcd"}))
    assert run.label().given == 20


def test_every_tab_with_keys_is_read():
    run = Run(frame_with(), "team", **QUICK)
    book = load_workbook(sheet := run.suggest_sheet(4).sheet)
    book.copy_worksheet(book.active)["A3"] = "no"
    book.active["A2"] = "yes"
    book.create_sheet("Remarks")["A1"] = "Done by Monday"
    book.save(sheet)
    assert sorted(run.answers()["answer"]) == ["no", "yes"]


def test_advice_can_be_pasted_into_a_shell_and_into_python():
    frame_with().fillna({"team": r"\N"}).to_csv("t.csv", index=False)
    notes = command("label t.csv --target team --method gaussian-em --text-model none")["notes"]
    advice = re.search(r"pass (--unlabeled \S+)\.", " ".join(notes))[1]
    assert shlex.split(advice) == ["--unlabeled", r"\N"]
    assert Run("t.csv", "team", unlabeled=[r"\N", "it's"]).label().given == 10
    assert r'''unlabeled='\\N' unlabeled="it's"''' in " ".join(Run("t.csv", "team").label().notes)


@pytest.mark.parametrize("blank", [None, np.nan, "absent"])
def test_a_frame_with_no_labels_yet(blank):
    frame = frame_with().assign(team=blank)
    run = Run(frame.drop(columns="team") if blank == "absent" else frame, "team", **QUICK)
    answers = true_answers(run.suggest(12))
    *_, unsure, skipped, gap = answers
    run.answer(answers | {unsure: "?", skipped: pd.NA, gap: np.float32("nan")}, by=7)
    assert run.label().given == 9
    assert Run.open(run.folder).withdraw(7) == 10


def test_a_frame_never_replaces_a_users_file():
    frame_with().to_parquet("source.parquet")
    with pytest.raises(InputError, match=r"would replace source\.parquet.*out="):
        Run(frame_with(), "team", out=".")


def test_python_and_the_command_line_agree_and_take_turns():
    frame_with().to_csv("t.csv", index=False)
    printed = command("label t.csv --target team --method gaussian-em --text-model none")
    written = Path(printed["output"]).read_bytes()
    summary = Run("t.csv", "team", out="own", **QUICK).label()
    places = {"output": printed["output"], "report": printed["report"]}
    assert asdict(summary) | places == printed
    assert Path(summary.output).read_bytes() == written

    run = Run.open("t.fewlabel")
    run.answer(true_answers(run.suggest(5).cast({"a": float})), by="ana")
    assert command("label t.csv --target team")["given"] == 15
    sheet = command("audit t.fewlabel --rows 40 --format csv")["sheet"]
    rows = run.audit().cast({"a": float})
    assert list(rows["fewlabel_key"]) == list(pl.read_csv(sheet)["fewlabel_key"])
    run.answer(true_answers(rows), by="ben")
    assert asdict(run.certify()) == command("certify t.fewlabel")
    assert {each["by"] for each in command("answers t.fewlabel")} == {"ana", "ben"}
    assert run.labeled()["fewlabel_accepted"].all()


def test_an_opened_run_knows_which_version_of_the_source_it_labeled():
    frame_with().to_csv("t.csv", index=False)
    Run("t.csv", "team", **QUICK).label()
    frame_with()[::-1].to_csv("t.csv", index=False)
    run = Run.open("t.fewlabel")
    Path(run.label().output).unlink()
    frame_with().to_csv("t.csv", index=False)
    run.answer(true_answers(run.audit(40).cast({"a": float})))
    assert run.certify().errors == 0


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda run: run.label(), r"call run\.certify\(\), or pass abandon_audit=True"),
        (lambda run: run.certify(), "no answers yet"),
        (lambda run: run.suggest(0), "rows is 0"),
        (lambda run: run.suggest_sheet(format=None), "format is None"),
        (lambda run: run.answer({3: "no"}), "has not asked about 3"),
        (lambda run: run.answer(["no"]), "must be a dict"),
        (lambda run: run.predict(X), "ndarray"),
        (lambda run: run.predict(frame_with().drop(columns="a")), "'a'"),
        (lambda run: Run.open("nowhere"), "not a run folder"),
        (lambda run: Run(frame_with(), "a", out=run.folder), "another folder with out="),
        (lambda run: Run(frame_with(), "team", ignor="a"), "no option 'ignor'"),
        (lambda run: Run(frame_with(), "team", seed=0.5), "seed is 0.5"),
        (lambda run: Run(frame_with(), "team", id="team2").suggest(), "pass id=None"),
        (lambda run: Run(frame_with(), "team", method="x").label(), "method=? is 'x'"),
        (lambda run: Run(frame_with()[["a", "a", "team"]], "team"), "name of its own"),
        (lambda run: Run(frame_with(), "team", out="new").certify(), r"Call run\.label\(\)"),
    ],
)
def test_mistakes_are_named_in_pythons_terms(mistake, message):
    run = Run(frame_with(), "team", **QUICK)
    run.label()
    run.audit(40)
    with pytest.raises(InputError, match=message) as caught:
        mistake(run)
    assert not re.search("--[a-z]| fewlabel [a-z]", str(caught.value))


@pytest.mark.parametrize("max_error", [0, 10, "5%"])
def test_a_tolerance_is_a_share(max_error):
    run = Run(frame_with(), "team", **QUICK)
    run.label()
    with pytest.raises(InputError, match="max_error"):
        run.audit(40, max_error)
    run.answer(true_answers(run.audit(40)))
    with pytest.raises(InputError, match="max_error"):
        run.certify(max_error)


def test_notes_name_pythons_arguments_and_leave_the_users_text():
    frame = frame_with(("?", "--id"))
    Run(frame, "team", seed=2, ignore="a", unlabeled=-1.0, **QUICK).label()
    notes = " ".join(Run(frame, "team").label().notes)
    assert "pass unlabeled='?'" in notes
    assert "seed=2 ignore='a' unlabeled='-1.0' method='gaussian-em'" in notes


def test_a_result_shows_as_a_table_in_which_text_stays_text():
    frame = frame_with(("<script>", "a & b")).rename(columns={"a": "<img>"})
    page = Run(frame, "team", **QUICK).label()._repr_html_()
    assert set(re.findall(r"<(\w+)", page)) == {"table", "tr", "th", "td"}
    assert "&lt;script&gt;" in page
    assert "&lt;img&gt;" in page


def test_a_bound_is_shown_rounded_up():
    run = Run(frame_with(), "team", **QUICK)
    run.label()
    assert "7.2%" in replace(run.audit_sheet(40), best_bound=0.0711)._repr_html_()


def test_an_audit_loads_no_library_that_fits():
    frame_with().to_csv("t.csv", index=False)
    run = Run("t.csv", "team", **QUICK)
    run.label()
    run.answer(true_answers(run.audit(40).cast({"a": float})))
    code = (
        "import sys, fewlabel; run = fewlabel.Run.open('t.fewlabel'); run.audit(); run.certify();"
        "print(*{'sklearn', 'scipy', 'numba', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not done.stdout.strip()

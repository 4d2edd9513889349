"""Run folders that release 0.1.0 wrote, opened after what people do to their files."""

import csv
import json
import os
import runpy
import shutil
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from openpyxl import load_workbook
from support import ROOT

from fewlabel import Run
from fewlabel.errors import InputError

STORED = ROOT / "tests/stored/format-1/runs"
MAKE = runpy.run_path(str(STORED / "make.py"))
SOURCES = {case: Path(arguments.split()[0]) for case, arguments in MAKE["CASES"].items()}
AUDITED = [case for case in SOURCES if case not in ("suggested", "restarting-ids")]
FOLDER = Path("t.fewlabel")


@pytest.fixture
def case(request, tmp_path, monkeypatch):
    shutil.copytree(STORED / request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return request.param


def files(path):
    return sorted(path.iterdir()) if path.is_dir() else [path]


def read(file):
    if file.suffix == ".jsonl":
        return list(map(json.loads, file.read_text().splitlines()))
    if file.suffix == ".xlsx":
        header, *rows = load_workbook(file).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def records(*paths):
    return [row for path in paths for file in files(path) for row in read(file) if row["x"] != "kg"]


def known_as(row):
    """What tells a row from all but its copies, however the file spells it."""
    return float(row["x"]), float(row["y"]), str(row["when"])[-8:]


def resaved(row):
    day = "{2}.{1}.{0}".format(*row["when"][:10].split("-"))
    return row | {"x": f"{float(row['x']):.5f}", "when": day + row["when"][10:]}


def change_source(case, change):
    for number, file in enumerate(files(SOURCES[case])):
        rows = records(file)
        if change == "sorted":
            rows.reverse()
        elif change == "resaved":
            rows = list(map(resaved, rows))
        elif change == "appended":
            ids = {"id": f"new{number}"} if "id" in rows[0] else {}
            rows.append(rows[-1] | ids | {"x": type(rows[0]["x"])(9.5 + number)})
        if change == "gone":
            file.unlink()
        elif change and case == "lists":
            MAKE["write_source"](case, file, rows)
        elif change:
            MAKE["write_csv"](file, read(file)[: case == "units"] + rows)


def output():
    return records(*FOLDER.glob("labeled*"))


def given(rows):
    return Counter(
        (known_as(row), row["fewlabel_label"]) for row in rows if row["fewlabel_source"] == "given"
    )


def told(rows):
    return Counter((known_as(row), row["team"]) for row in rows if row["team"])


@pytest.mark.parametrize("change", [None, "sorted", "resaved", "appended"])
@pytest.mark.parametrize("case", [c for c in SOURCES if c != "restarting-ids"], indirect=True)
def test_every_answer_reaches_its_own_row(case, change):
    change_source(case, change)
    sheets = {file: file.read_bytes() for file in files(FOLDER / "sheets")}
    quick = {"method": "gaussian-em"} if case == "suggested" else {}
    summary = Run(SOURCES[case], "team", **quick).label(abandon_audit=True)
    expected = told(records(SOURCES[case], FOLDER / "sheets"))
    if (case, change) == ("twins", "resaved"):  # A spreadsheet may have made these rows alike.
        assert given(output()) < expected
        assert any("matched no row" in note for note in summary.notes)
    else:
        assert given(output()) == expected
    assert sheets == {file: file.read_bytes() for file in sheets}


@pytest.mark.parametrize("change", [None, "sorted", "resaved", "appended", "gone"])
@pytest.mark.parametrize("case", AUDITED, indirect=True)
def test_an_audit_certifies_to_a_plain_recount(case, change):
    before, sheet = output(), records(FOLDER / "sheets/audit-1.csv")
    frozen = pl.read_parquet(FOLDER / "predictions.parquet")
    classes = json.loads((FOLDER / "run.json").read_text())["summary"]["classes"]
    predicted = {f"row-{key:016x}": classes[c]["name"] for key, c in frozen["key", "code"].rows()}
    wrong = sum(predicted[row["fewlabel_key"]] != row["team"] for row in sheet)
    change_source(case, change)
    result = Run.open(FOLDER).certify()
    assert (result.checked, result.errors, result.unanswered) == (len(sheet), wrong, 0)
    assert not told(sheet) - given(output())
    assert len(output()) == len(before)


@pytest.mark.parametrize("case", ["open-audit", "partitions", "twins", "lists"], indirect=True)
def test_sheets_may_be_filled_in_after_the_migration(case):
    filled = {file: file.read_bytes() for file in files(FOLDER / "sheets")}
    for file in filled:
        MAKE["write_csv"](file, [row | {"team": ""} for row in read(file)])
    with pytest.raises(InputError, match="no answers yet"):
        Run.open(FOLDER).certify()
    assert json.loads((FOLDER / "run.json").read_text())["format_version"] == 2
    change_source(case, "sorted")
    for file, content in filled.items():
        file.write_bytes(content)
    assert Run.open(FOLDER).certify().unanswered == 0
    Run.open(FOLDER).label()
    assert given(output()) == told(records(SOURCES[case], FOLDER / "sheets"))


@pytest.mark.parametrize("case", ["suggested", "partitions", "twins", "linked"], indirect=True)
def test_a_sheet_may_be_away_during_the_migration(case):
    sheet = next(FOLDER.glob("sheets/suggest-1.*"))
    away = sheet.rename(f"ana{sheet.suffix}")
    Run.open(FOLDER).answers()
    change_source(case, "sorted")
    away.rename(sheet.with_name(away.name))
    quick = {"method": "gaussian-em"} if case == "suggested" else {}
    Run(SOURCES[case], "team", **quick).label(abandon_audit=True)
    assert given(output()) == told(records(SOURCES[case], FOLDER / "sheets"))


@pytest.mark.parametrize("case", ["suggested"], indirect=True)
def test_answers_wait_for_a_source_that_is_gone(case):
    SOURCES[case].rename("away.csv")
    with pytest.raises(InputError, match="Put it back"):
        Run.open(FOLDER).answers()
    Path("away.csv").rename(SOURCES[case])
    Run(SOURCES[case], "team", method="gaussian-em").label()
    assert given(output()) == told(records(SOURCES[case], FOLDER / "sheets"))


@pytest.mark.parametrize("case", ["misread", "certified"], indirect=True)
def test_a_guarantee_survives_only_if_its_answers_were_read_as_given(case, caplog):
    (FOLDER / "report.html").write_text("At most")
    run, holds = Run.open(FOLDER), case == "certified"
    run.answers()
    assert ("guarantee is void" in caplog.text) != holds
    assert ("At most" in (FOLDER / "report.html").read_text()) == holds
    assert ("fewlabel_accepted" in output()[0]) == holds
    if holds:
        stored = json.loads((FOLDER / "run.json").read_text())["audits"][0]["outcome"]
        assert stored["accepted_rows"] == run.certify().accepted_rows


@pytest.mark.parametrize("case", ["restarting-ids"], indirect=True)
def test_an_audit_by_identifiers_that_repeat_is_void_and_its_answers_are_labels(case):
    with pytest.raises(InputError, match="no audit"):
        Run.open(FOLDER).certify()
    with pytest.raises(InputError, match="repeats 'n0'"):
        Run("t", "team").label()
    Run("t", "team", id=None).label()
    assert set(given(output())) == set(told(records(Path("t"), FOLDER / "sheets")))


@pytest.mark.parametrize("case", ["linked"], indirect=True)
def test_options_are_kept(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    summary = Run.open(".").label(abandon_audit=True)
    assert (summary.method, summary.used_links) == ("harmonic", True)
    assert [name for name, use in summary.columns.items() if "left out" in use] == ["when", "id"]


@pytest.mark.parametrize("case", ["open-audit", "lists", "units"], indirect=True)
def test_a_read_only_folder_predicts_as_before_and_stays_as_it_is(case, monkeypatch):
    def contents():
        return {file: file.read_bytes() for file in FOLDER.rglob("*") if file.is_file()}

    before, access = contents(), os.access
    monkeypatch.setattr(
        os, "access", lambda path, *a, **k: path != FOLDER and access(path, *a, **k)
    )
    result = Run.open(FOLDER).predict(SOURCES[case])
    for now, then in zip(records(Path(result.output)), output(), strict=True):
        if then["fewlabel_source"] == "predicted":
            assert now["fewlabel_label"] == then["fewlabel_label"]
            confidences = [float(row["fewlabel_confidence"]) for row in (now, then)]
            assert confidences[0] == pytest.approx(confidences[1], abs=2e-4)
    assert contents() == before

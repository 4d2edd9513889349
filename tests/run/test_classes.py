"""Counting a class, reviewing to the end, and watching new files, against the hidden truth."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from fewlabel import Run
from fewlabel.cli import app
from fewlabel.errors import InputError
from fewlabel.run.source import dataset

NAMES = np.array(["ok", "late", "fraud"])


def cases(size=1200, seed=0, gap=3.0, hidden=False):
    """3% are fraud. If that is `hidden`, its rows look like any others."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, size, p=[0.6, 0.37, 0.03])
    X = rng.normal(size=(size, 3)) + gap * np.eye(3)[truth % 2 if hidden else truth]
    frame = pl.DataFrame(X.round(3), list("abc")).with_row_index("n")
    return frame.with_columns(truth=NAMES[truth])


class Job:
    """A source of one file or of partitions, with its first 80 rows labeled."""

    def __init__(self, frame, parts=False, slips=(), **options):
        self.truth, self.parts = frame["truth"], parts
        labels = self.truth.clone().scatter(range(80, len(frame)), None)
        labels = labels.scatter(slips, "late") if len(slips) else labels
        self.path = save(frame.drop("truth").with_columns(kind=labels), "cases", parts)
        self.run = Run(self.path, "kind", ignore="n", **options)

    def answer(self, rows, run=None, by="truth"):
        truth = self.truth.gather(rows["n"].cast(pl.Int64))
        (run or self.run).answer(dict(zip(rows["fewlabel_key"], truth, strict=True)), by)

    def certified(self, **audit):
        self.run.label()
        self.answer(self.run.audit(**audit))
        return self.run.certify()


def save(frame, name, parts=False):
    if not parts:
        frame.write_csv(f"{name}.csv")
        return Path(f"{name}.csv")
    Path(name).mkdir()
    for number, part in enumerate(frame.iter_slices(len(frame) // 3 + 1)):
        part.write_parquet(f"{name}/{number}.parquet")
    return Path(name)


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def fixed_draws(tmp_path, monkeypatch):
    """An audit draws from the system's entropy, so any 95% claim would fail now and then."""
    monkeypatch.chdir(tmp_path)
    seeded = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=1: seeded(seed))


@pytest.mark.parametrize("parts", [False, True])
@pytest.mark.parametrize("aim", [None, "Fraud"])
def test_the_class_table_holds_the_truth_and_lists_the_wrong_rows(parts, aim):
    job = Job(cases(), parts)
    job.run.label()
    before = job.run.labeled().with_columns(job.truth).filter(fewlabel_source="predicted")
    job.answer(rows := job.run.audit(aim=aim))
    result = job.run.certify()
    for found in result.classes:
        said, is_so = before["fewlabel_label"] == found.name, before["truth"] == found.name
        for true, (low, high) in [
            ((job.truth == found.name).sum(), found.total_interval),
            (is_so.filter(said).mean(), found.precision_interval),
            (said.filter(is_so).mean(), found.recall_interval),
        ]:
            assert low <= true <= high
    checked = before.filter(pl.col("n").is_in(rows["n"].implode()))
    pairs = checked.group_by("fewlabel_label", "truth").len().rows()
    assert {(each.predicted, each.answer, each.rows) for each in result.confusion} == set(pairs)
    wrong = checked.filter(pl.col("fewlabel_label") != pl.col("truth"))["n"].cast(int)
    starts = {"cases.csv": 0, "0.parquet": 0, "1.parquet": 401, "2.parquet": 802}
    assert [starts[each.file] + each.row - 1 for each in result.wrong_rows] == wrong.to_list()
    assert (before["fewlabel_label"] != before["truth"]).mean() <= result.error_bound
    assert (result.aimed_at, result.uniform_rows < 300) == (aim and "fraud", bool(aim))


def test_a_missed_class_is_named_wherever_the_verdict_is():
    job = Job(cases(gap=8, hidden=True))
    result = job.certified()
    assert result.covered_rows == result.predicted_rows
    assert result.missed_classes == ["fraud"]
    assert result.verdict.endswith("are wrong, but they miss 'fraud'.")
    assert result.verdict in command("certify cases.fewlabel").stdout.splitlines()[0]
    assert json.loads(command("certify cases.fewlabel --json").stdout)["verdict"] == result.verdict
    assert "but they miss &#39;fraud&#39;.</h1>" in Path(result.report).read_text("utf-8")


def test_an_aimed_audit_says_what_it_can_prove_and_is_drawn_once():
    job = Job(cases())
    job.run.label()
    with pytest.raises(InputError, match="The nearest name is 'fraud'"):
        job.run.audit(aim="fruad")
    small, large = (job.run.audit_plan(rows, aim="fraud").best_found for rows in (100, 600))
    assert 0 < small < large < 1
    assert json.loads((job.run.folder / "run.json").read_text())["audits"] == []
    rows = job.run.audit(aim="fraud")
    best = job.run.result.best_found
    assert (job.truth.gather(rows["n"].cast(int)) == "fraud").mean() > 0.04
    assert job.run.audit(aim="late").equals(rows)
    assert "not aimed at 'late'" in job.run.notes[-1]
    job.answer(rows)
    assert "of them were found" in command("certify cases.fewlabel").stdout.splitlines()[1]
    found = job.run.certify().classes[0]
    output = job.run.labeled().filter(job.truth == "fraud")
    assert 0.3 < found.found_at_least <= min(best, (output["fewlabel_label"] == "fraud").mean())


@pytest.mark.parametrize("parts", [False, True])
def test_a_review_finishes_the_job_and_leaves_the_guarantee(parts):
    frame = cases(gap=2.2)
    slip = frame.head(80).filter(truth="ok").sort(pl.col("b") - pl.col("a"))["n"][0]
    job = Job(frame, parts, slips=[slip])
    first = job.certified(max_error=0.05)
    rows = job.run.review()
    assert (rows["n"].cast(int)[0], rows["fewlabel_label"][0]) == (slip, "late")
    assert len(rows) == first.open_rows + job.run.result.doubted > 20
    job.answer(rows[:10])
    assert job.run.review().equals(rows[10:])
    job.answer(rows[10:])
    assert job.run.review().equals(rows.clear())
    output = job.run.labeled()
    assert output["fewlabel_accepted"].all()
    people = output["fewlabel_source"] == "given"
    assert output["fewlabel_label"].filter(people).equals(job.truth.filter(people))
    again = job.run.certify()
    assert again.error_bound == first.error_bound
    assert [c.recall_interval for c in again.classes] == [c.recall_interval for c in first.classes]
    assert (again.open_rows, job.run.labeled().equals(output)) == (0, True)
    assert "A review replaced 1 label of the source." in job.run.label().notes
    assert job.run.labeled()["fewlabel_label"][slip] == "ok"


def test_a_review_overrules_an_earlier_answer_but_not_a_later_change_of_the_source():
    frame = cases(300, gap=8)
    slip = frame.head(80).filter(truth="ok")["n"][0]
    job = Job(frame, slips=[slip])
    asked = job.run.suggest(5)
    job.answer(asked)
    key, row = asked["fewlabel_key"][0], int(asked["n"][0])
    job.run.answer({key: "late" if job.truth[row] == "ok" else "ok"}, "truth")
    job.run.label()
    sheet = Path(job.run.review_sheet(2, "csv").sheet)
    lines = pl.read_csv(sheet)
    assert set(lines["n"]) == {slip, row}
    lines.with_columns(kind=job.truth.gather(lines["n"])).write_csv(sheet)
    assert job.run.review_sheet(1, "csv").corrected == 2
    sheet.rename(sheet.with_name("done.csv"))
    job.run.label()
    assert job.run.labeled()["fewlabel_label"].gather([slip, row]).equals(job.truth[[slip, row]])
    source = pl.read_csv(job.path)
    source.with_columns(source["kind"].scatter(slip, "fraud")).write_csv(job.path)
    job.run.label()
    assert job.run.labeled()["fewlabel_label"][slip] == "fraud"


def test_a_review_shows_no_prediction_that_an_audit_could_count():
    job = Job(cases(400))
    job.run.label()
    drawn = job.run.audit(100)
    rows = job.run.review(320).filter(fewlabel_why="low confidence")
    assert len(rows) == 220
    assert rows["fewlabel_label"].is_null().all()
    assert not set(rows["fewlabel_key"]) & set(drawn["fewlabel_key"])


def test_probabilities_have_a_column_for_each_class_and_outlive_the_audit():
    job = Job(cases(400))
    job.run.label(probabilities=True)
    job.answer(job.run.audit(100))
    job.run.certify()
    new = job.run.predict(cases(50, 1).drop("truth"), probabilities=True)
    for output in (job.run.labeled(), new):
        shares = output.select(f"fewlabel_p_{name}" for name in NAMES).to_numpy()
        assert np.allclose(shares.sum(axis=1), 1, atol=1e-3)
        assert NAMES[shares.argmax(axis=1)].tolist() == output["fewlabel_label"].to_list()


@pytest.mark.parametrize("parts", [False, True])
def test_a_predicted_file_is_watched_and_audited_like_any_other(parts):
    job = Job(cases())
    job.run.label()
    same = job.run.predict(save(cases(300, 1).drop("truth"), "january", parts))
    assert (same.drifted, same.drifted_columns) == (False, [])
    new, strange = cases(300, 2), pl.col("n") % 5 == 0
    new = new.with_columns(
        b=pl.col("b") + 9 * strange, truth=pl.when(strange).then(pl.lit("new")).otherwise("truth")
    )
    result = job.run.predict(save(new.drop("truth"), "february", parts))
    assert (result.drifted, result.drifted_columns) == (True, ["b"])
    assert sum(each.predicted for each in result.classes) == 300
    assert "have drifted" in Path(result.report).read_text("utf-8")
    february, job.truth = Run.open(result.folder), new["truth"]
    marked = february.labeled()["fewlabel_unfamiliar"]
    assert marked[::5].all()
    assert 60 <= marked.sum() == result.unfamiliar_rows < 72
    job.answer(february.audit(150), february)
    guarantee = february.certify()
    assert guarantee.missed_classes[0] == "new"
    low, high = guarantee.classes[-1].total_interval
    assert low <= 60 <= high
    job.answer(february.review(), february)
    february.review()
    assert (february.labeled()["fewlabel_label"][::5] == "new").mean() > 0.7


def test_predicting_again_keeps_the_draw_or_the_folder_that_someone_works_in():
    job = Job(cases(400))
    job.run.label()
    new = save(cases(200, 1).drop("truth"), "new")
    rows = Run.open(folder := job.run.predict(new).folder).audit(50)
    job.run.predict(new)
    assert Run.open(folder).audit(50).equals(rows)
    save(cases(200, 2).drop("truth"), "new")
    assert "is kept as new.predicted.earlier-1.fewlabel" in " ".join(job.run.predict(new).notes)
    assert Run.open("new.predicted.earlier-1.fewlabel").audit(50).equals(rows)


@pytest.mark.parametrize("parts", [False, True])
def test_a_hunt_searches_all_rows_from_one_example(parts, monkeypatch):
    monkeypatch.setattr(dataset, "SAMPLE_ROWS", 300)
    frame = cases(1500, gap=5)
    sought = frame.filter(truth="fraud")["n"]
    kind = pl.when(pl.col("n") == sought[0]).then("truth")
    run = Run(save(frame.with_columns(kind=kind).drop("truth"), "cases", parts), "kind", ignore="n")
    with pytest.raises(InputError, match="The nearest name is 'fraud'"):
        run.suggest(find="fraudd")
    found = {sought[0]}
    for _ in range(4):
        rows = run.suggest(15, find="Fraud")
        assert run.result.found == len(found)
        assert len(sought) - len(found) <= run.result.left_interval[1] < 1500
        truth = frame["truth"].gather(numbers := rows["n"].cast(int))
        run.answer(dict(zip(rows["fewlabel_key"], truth, strict=True)))
        found |= set(numbers.filter(truth == "fraud"))
    assert len(found) >= 0.95 * len(sought) > 30


def test_the_totals_follow_the_labels_that_a_review_corrects():
    frame = cases(300, gap=8)
    slips = frame.head(80).filter(truth="ok")["n"][:2].to_list()
    job = Job(frame, slips=slips)
    true = (job.truth == "late").sum()
    assert job.certified().classes[1].total_interval == [true + 2, true + 2]
    rows = job.run.review()
    job.answer(rows[:1])
    job.run.answer({rows["fewlabel_key"][1]: "?"})
    assert (len(job.run.review()), job.run.result.unsettled) == (0, 1)
    job.answer(rows[1:])
    assert job.run.certify().classes[1].total_interval == [true, true]


def test_an_answer_to_a_review_can_be_doubted_in_its_turn():
    job = Job(cases(300, gap=8))
    job.run.label()
    rows = job.run.review(20)
    job.answer(rows)
    slip = rows.filter(job.truth.gather(rows["n"].cast(int)) == "ok")["fewlabel_key"][0]
    job.run.answer({slip: "late"}, "truth")
    job.run.label()
    assert job.run.review(1)["fewlabel_key"][0] == slip
    job.answer(job.run.review(1), by="someone else")
    job.run.label()
    assert job.run.labeled()["fewlabel_label"].equals(job.truth)


def test_predicting_never_replaces_a_finished_job_or_the_source():
    job = Job(cases(400))
    job.run.label()
    new = save((frame := cases(200, 1)).drop("truth"), "new")
    own, job.truth = Run.open(job.run.predict(new).folder), frame["truth"]
    job.answer(own.audit(50), own)
    own.certify()
    finished = own.labeled()
    job.run.predict(new)
    assert own.labeled().equals(finished)
    job.run.predict(save(cases(200, 2).drop("truth"), "new"))
    assert Run.open("new.predicted.earlier-1.fewlabel").labeled().equals(finished)
    with pytest.raises(InputError, match=r"would replace or change cases\.csv"):
        job.run.predict(new, "cases.csv")

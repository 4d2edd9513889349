import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabel import Run
from fewlabel.representation import views

LABEL = "label t.csv --target y"


@pytest.fixture
def overlapping(run):
    """Two classes that hardly differ, with five labels each."""
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    X = rng.normal(size=(600, 3)) + 0.6 * truth[:, None]
    labels = [*["ok", "fraud"] * 5, *[None] * 590]
    pl.DataFrame(X.round(3)).with_columns(y=pl.Series(labels)).write_csv("t.csv")


@pytest.mark.parametrize(("method", "least"), [("auto", 20), ("gaussian-em", 1)])
def test_a_stated_share_is_held_and_kept(run, overlapping, method, least):
    run(f"{LABEL} --method {method} --share Fraud=10%")
    fraud = json.loads(run(f"{LABEL} --json").stdout)["classes"][0]
    assert fraud["name"] == "fraud"
    assert least <= fraud["predicted"] < 90


def test_the_verdict_says_when_the_shares_are_in_doubt(run, overlapping):
    assert "in doubt how common" in run(LABEL).stdout
    assert "in doubt how common" in Path("t.fewlabel/report.html").read_text("utf-8")
    summary = Run("t.csv", "y", class_shares={"fraud": 0.1}).label()
    assert not summary.shares_in_doubt
    assert summary.class_shares == pytest.approx({"fraud": 0.1, "ok": 0.9})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--share frud=3%", "'frud' is none of 'fraud', 'ok'"),
        ("--share fraud:3%", "a class, = and its share"),
        ("--share fraud=3", "between 0 and 1"),
        ("--share fraud=3% --share ok=50%", "add up to 53%"),
        ("--share fraud=3% --method cluster", "takes no shares"),
    ],
)
def test_bad_shares(run, overlapping, options, message):
    assert message in run(f"{LABEL} {options}").stderr


def test_the_cache_is_used_may_be_damaged_or_deleted_and_follows_the_source(
    run, overlapping, monkeypatch
):
    def labeled():
        assert run(LABEL).exit_code == 0
        return Path("t.fewlabel/labeled.csv").read_text("utf-8")

    first, (cache,) = labeled(), Path("t.fewlabel/cache").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(views, "learn_mixtures", None)
        assert labeled() == first
    cache.write_bytes(cache.read_bytes()[:1000])
    assert labeled() == first
    pl.read_csv("t.csv").with_columns(pl.col("column_0").reverse()).write_csv("t.csv")
    changed = labeled()
    shutil.rmtree(cache.parent)
    assert labeled() == changed != first


def test_a_stated_share_that_the_rows_speak_against_raises_the_estimate(run):
    rng, truth = np.random.default_rng(0), np.arange(600) % 20 == 0
    X, labels = rng.normal(size=(600, 3)) + 4 * truth[:, None], np.full(600, None)
    labels[0:100:20], labels[1:6] = "fraud", "ok"
    frame = pl.DataFrame(X).with_columns(y=pl.Series(labels.tolist()))
    right, wrong = (Run(frame, "y", class_shares={"fraud": share}).label() for share in (0.05, 0.9))
    assert right.estimated_error < 0.1
    assert not right.shares_in_doubt
    assert wrong.estimated_error > 0.4
    assert wrong.shares_in_doubt

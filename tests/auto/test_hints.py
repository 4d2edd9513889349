"""The classes' names and columns of guesses, with no label, a few, or labels against them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs

import fewlabel
from fewlabel import AutoClassifier, suggest
from fewlabel.auto.hints.matching import follow_groups
from fewlabel.errors import InputError
from fewlabel.targets.listed import Names

NAMES = np.array(["CardArrival", "lost_phone", "refund", "top_up"], object)
TOPICS = [
    "card arrival post waiting letter delivery",
    "lost phone stolen mobile device missing",
    "refund merchant returned money purchase seller",
    "top up deposit balance adding funds",
]
FILLER = [a + b for a in ("ka", "lo", "mi", "nu", "pe", "ro") for b in ("bat", "dex", "fin", "gor")]


def fit(X, y=None, **settings):
    return AutoClassifier(text_model="none", random_state=0, **settings).fit(X, y)


def tickets(seed=0, rows=400):
    """Most tickets lack the words of their class's name."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(4, size=rows)
    words = ([*rng.choice(TOPICS[c].split(), 3), *rng.choice(FILLER, 4)] for c in codes)
    return pl.DataFrame({"text": [" ".join(each) for each in words]}), NAMES[codes]


def first(truth, count, classes=None):
    y = np.full(len(truth), None)
    for name in set(truth) if classes is None else classes:
        y[np.flatnonzero(truth == name)[:count]] = name
    return y


def guessed(n_classes, right, rows=600):
    """Columns of noise, and a column of guesses that is written in capitals."""
    rng = np.random.default_rng(0)
    names = np.array([f"team{chr(97 + c // 26)}{chr(97 + c % 26)}" for c in range(n_classes)])
    codes = rng.permutation(rows) % n_classes
    guesses = np.where(rng.random(rows) < right, codes, rng.integers(n_classes, size=rows))
    frame = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("x")
    return frame.assign(old=np.char.upper(names[guesses])), names[codes].astype(object)


@pytest.mark.parametrize("labeled", [[], ["refund"]])
def test_names_alone_label_a_table_and_promise_nothing(labeled):
    (X, truth), (new, answers) = tickets(), tickets(1)
    model = fit(X, first(truth, 3, labeled) if labeled else None, classes=list(NAMES))
    assert np.mean(model.transduction_ == truth) > 0.95
    assert model.score(new, answers) > 0.95
    summary = model.summary_
    assert (summary.estimated_error, summary.estimated_error_interval) == (None, None)
    assert summary.unlabeled_classes == [name for name in NAMES if name not in labeled]
    assert summary.weights == {"names": 1}


def test_descriptions_and_keywords_stand_for_names_that_say_nothing():
    X, truth = tickets()
    classes = {7: "post letter", 3: ["stolen", "mobile"], 5: {"seller"}, 1: "deposit"}
    codes = dict(zip(NAMES, classes, strict=True))
    assert np.mean(fit(X, classes=classes).transduction_ == [codes[t] for t in truth]) > 0.95


def test_names_move_to_the_groups_that_they_are_near():
    X, truth, centers = make_blobs(600, 30, cluster_std=9, random_state=0, return_centers=True)
    names = centers + np.random.default_rng(0).normal(0, 15, centers.shape)
    settings, X = {"sharpness": 4, "pull": 0.25}, X - X.mean(axis=0)
    scores = (X @ follow_groups(X, names, settings, steps) for steps in (0, 5))
    before, after = (np.mean(each.argmax(axis=1) != truth) for each in scores)
    assert after < before / 3


def test_a_listed_class_needs_no_label_and_an_unlisted_one_is_kept():
    X, truth = tickets()
    model = fit(X, first(truth, 4, NAMES[1:]), classes=NAMES[:3])
    assert list(model.classes_) == list(NAMES)
    assert np.mean(model.transduction_ == truth) > 0.95
    assert model.summary_.unlisted_classes == ["top_up"]
    assert model.summary_.unlabeled_classes == ["CardArrival"]
    assert model.summary_.estimated_error < 0.25


def test_the_labels_own_text_has_a_say_unless_it_misleads():
    X, truth = tickets()
    y = first(truth, 5)
    assert "names" in fit(X, y).summary_.weights
    swap = dict(zip(NAMES, np.roll(NAMES, 1), strict=True))
    model = fit(X, [swap.get(each) for each in y], classes=NAMES)
    assert "names" not in model.summary_.weights
    assert np.mean(model.transduction_ == [swap[each] for each in truth]) > 0.9


@pytest.mark.parametrize(("n_classes", "rows"), [(4, 600), (30, 600), (230, 2300)])
def test_good_guesses_are_trusted_from_one_label_a_class(n_classes, rows):
    X, truth = guessed(n_classes, 0.95, rows)
    model = fit(X, first(truth, 1))
    assert "guesses: old" in model.summary_.weights
    assert np.mean(model.transduction_ == truth) > 0.9


def test_guesses_reach_listed_classes_that_have_no_label():
    X, truth = guessed(30, 0.9)
    for y in (None, np.where(np.arange(600) < 8, truth, None)):
        assert np.mean(fit(X, y, classes=set(truth)).transduction_ == truth) > 0.85


def test_codes_with_their_names_work_as_the_names_do():
    X, truth = guessed(6, 0.9)
    names, codes = np.unique(truth, return_inverse=True)
    y = np.where(np.arange(600) < 7, codes, np.nan)
    coded = fit(X, y, classes=range(6), class_names=list(names))
    named = fit(X, np.where(y >= 0, truth, None), classes=names)
    np.testing.assert_allclose(coded.label_distributions_, named.label_distributions_)
    with pytest.raises(InputError, match="no name for 5"):
        fit(X, y, classes=range(6), class_names=names[:5])


def test_a_hint_that_repeats_the_vote_does_not_shrink_the_estimate():
    X, truth = guessed(12, 0.8)
    model = fit(X, first(truth, 4))
    assert model.summary_.estimated_error > 0.6 * np.mean(model.transduction_ != truth)


def test_guesses_that_the_labels_refute_have_no_say():
    X, truth = guessed(3, 0)
    assert "guesses: old" not in fit(X, first(truth, 20)).summary_.weights


def test_names_change_nothing_without_text_or_guesses():
    X, codes = make_blobs(200, 4, cluster_std=4, random_state=0)
    X, y = pd.DataFrame(X), np.where(np.arange(200) < 15, codes, -1)
    plain, named = fit(X, y), fit(X, np.where(y < 0, None, NAMES[y]), classes=NAMES)
    assert np.array_equal(named.predict_proba(X)[:, 3], np.zeros(200))
    np.testing.assert_allclose(named.predict_proba(X)[:, :3], plain.predict_proba(X), atol=1e-12)


def test_a_stated_share_holds_for_a_class_with_no_label():
    X, truth = tickets()
    for y in (None, first(truth, 4, NAMES[1:])):
        shares = fit(X, y, classes=NAMES, class_shares={NAMES[0]: 0.1}).summary_.class_shares
        assert shares[NAMES[0]] == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("labeled", [[], NAMES[1:], NAMES])
def test_a_saved_model_keeps_its_hints_and_each_row_stands_alone(labeled, tmp_path):
    X, truth = tickets()
    X = X.with_columns(old=pl.Series(np.where(np.arange(400) % 5, truth, "refund").tolist()))
    model = fit(X, first(truth, 3, labeled), classes=dict(zip(NAMES, TOPICS, strict=True)))
    fewlabel.save(model, tmp_path / "model")
    loaded, chances = fewlabel.load(tmp_path / "model"), model.predict_proba(X)
    np.testing.assert_allclose(loaded.predict_proba(X), chances, atol=1e-9)
    np.testing.assert_allclose(loaded.predict_proba(X[300:301]), chances[300:301], atol=1e-5)
    np.testing.assert_allclose(model.label_distributions_[300:], chances[300:], atol=0.02)
    assert clone(loaded).classes == model.classes


@pytest.mark.parametrize(
    ("classes", "y", "message"),
    [
        ("a, b", None, "list of names"),
        (["a"], None, "every other class"),
        (["a", None], None, "missing name"),
        (["a", "b"], [0, 1] + [None] * 398, "numbers and text"),
        (["zebra", "yak"], None, "no column of text or of guesses matches"),
    ],
)
def test_classes_that_cannot_work_are_refused(classes, y, message):
    with pytest.raises(InputError, match=message):
        fit(tickets()[0], y, classes=classes)


def test_names_are_spelled_as_words():
    names = np.array(["HTTPError", "card_arrival", "science/technology", "e-mail", "12"])
    words = Names.of(names, {}).in_words()
    assert words == ["HTTP Error", "card arrival", "science technology", "e-mail", ""]


def test_suggest_asks_about_each_listed_class_even_a_small_one():
    X, truth = tickets(rows=900)
    kept = (truth != "refund") | (np.arange(900) < 60)
    X, truth = X.filter(kept), truth[kept]
    settings = {"classes": NAMES, "text_model": "none", "random_state": 0}
    assert set(truth[suggest(X, rows=4, **settings)]) == set(NAMES)
    y = first(truth, 3, ["lost_phone", "top_up"])
    assert {"refund", "CardArrival"} <= set(truth[suggest(X, y, rows=4, **settings)])
    assert set(truth[suggest(X, rows=5, find="top_up", **settings)]) == {"top_up"}
    assert len(suggest(np.eye(9), rows=3, **settings)) == 3

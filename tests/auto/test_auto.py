import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from support import blobs, error

from fewlabel import AutoClassifier
from fewlabel.auto import task
from fewlabel.model_selection import hide_labels
from fewlabel.representation import core


def fit(X, y, **extras):
    return AutoClassifier(random_state=0).fit(X, y, **extras)


@pytest.fixture(scope="module")
def digits():
    X, truth = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(X))
    X, truth = X[order], truth[order]
    y = hide_labels(truth[:1200], 100, random_state=0)
    return X, truth, y, fit(X[:1200], y)


def test_it_halves_the_errors_of_the_labels_alone_and_says_so(digits):
    X, truth, y, model = digits
    alone = LogisticRegression().fit(X[:1200][y >= 0] / 16, y[y >= 0]).score(X / 16, truth)
    wrong, summary = error(model, truth[:1200], y), model.summary_
    assert wrong < (1 - alone) / 2
    assert summary.estimated_error_interval[0] < wrong < summary.estimated_error_interval[1]
    assert summary.unlabeled_helped is True
    assert sum(summary.weights.values()) == pytest.approx(1)
    doubt = 1 - model.label_distributions_[np.isnan(y)].max(axis=1)
    assert doubt.mean() == pytest.approx(summary.estimated_error, abs=0.002)


def test_new_rows_do_as_well_and_fitted_rows_keep_their_answer(digits):
    X, truth, y, model = digits
    assert 1 - model.score(X[1200:], truth[1200:]) < error(model, truth[:1200], y) + 0.02
    hidden = np.isnan(y)
    assert_allclose(
        model.predict_proba(X[:1200][hidden]), model.label_distributions_[hidden], atol=1e-4
    )


def test_a_blob_with_no_label_is_flagged_and_doubted():
    X, truth, y = blobs(labels=(5, 5, 0))
    model = fit(X, y)
    assert model.summary_.unfamiliar_rows.tolist() == np.flatnonzero(truth == 2).tolist()
    assert model.label_distributions_[truth == 2].max() < 0.6
    assert model.predict_proba(X[truth == 2] + 0.1).max() < 0.6
    assert model.summary_.estimated_error_interval[1] > 60 / 170
    assert np.all((model.transduction_ == truth)[truth < 2])


def test_clusters_that_mislead_do_no_harm():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    X[:, 1:] += 8 * rng.integers(0, 2, (1500, 1))
    truth = (X[:, 0] > 0) * 1
    y = hide_labels(truth, 40, random_state=0)
    alone = LogisticRegression().fit(X[y >= 0], y[y >= 0]).score(X, truth)
    assert error(fit(X, y), truth, y) <= 1 - alone + 0.01


def test_few_labels_cannot_tell_and_many_need_no_help():
    assert fit(*blobs(labels=1)[::2]).summary_.unlabeled_helped is None
    assert fit(*blobs(labels=40)[::2]).summary_.unlabeled_helped is False


def test_random_labels_get_an_honest_estimate():
    rng = np.random.default_rng(0)
    y = hide_labels(rng.integers(0, 2, 1000), 100, random_state=0)
    assert fit(rng.normal(size=(1000, 10)), y).summary_.estimated_error > 0.38


def test_a_wrong_label_is_named():
    X, truth, y = blobs(labels=10)
    row = np.flatnonzero(y == 0)[3]
    y[row] = 1
    (suspect,) = fit(X, y).summary_.suspect_labels
    assert (suspect.row, suspect.given, suspect.likelier) == (row, 1, truth[row])


def test_curved_classes_from_a_few_labels():
    X, truth = make_moons(600, noise=0.06, random_state=0)
    y = hide_labels(truth, 8, random_state=0)
    assert error(fit(X, y), truth, y) < 0.02


@pytest.mark.filterwarnings("error")
def test_a_hundred_classes_with_one_label_each():
    X, truth = make_blobs(1500, 20, centers=100, random_state=0)
    y = hide_labels(truth, 100, random_state=0)
    assert error(fit(X, y), truth, y) < 0.02


@pytest.fixture
def small_core(monkeypatch):
    monkeypatch.setattr(core, "LEAST_ROWS", 150)
    monkeypatch.setattr(core, "MOST_ROWS", 150)
    monkeypatch.setattr(task, "ANCHORS", 50)


def test_more_rows_and_labels_than_the_core_takes(small_core):
    X, truth = make_moons(2000, noise=0.1, random_state=0)
    y = hide_labels(truth, 500, random_state=0)
    assert error(fit(X, y), truth, y) < 0.02


@pytest.mark.parametrize("columns", ["noise", "words", None])
def test_the_users_links_label_rows_that_the_columns_cannot(small_core, columns):
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    ends = np.repeat(np.arange(600), 4)
    W = sparse.csr_array((np.ones(2400), (ends, 3 * rng.integers(0, 200, 2400) + truth[ends])))
    tables = {
        "noise": rng.normal(size=(600, 5)),
        "words": sparse.csr_array(rng.random((600, 900)) < 0.01),
    }
    X, y = tables.get(columns), hide_labels(truth, 30, random_state=0)
    model = fit(X, y, graph=W)
    assert error(model, truth, y) < 0.02
    if X is None:
        with pytest.raises(ValueError, match="without their links"):
            model.predict(np.ones((1, 600)))
    else:
        assert model.predict_proba(X).max(axis=1).mean() < 0.8


def test_gaps_and_units_do_not_matter():
    X, truth, y = blobs()
    X[::7, 0] = np.nan
    plain = fit(X, y)
    assert error(plain, truth, y) < 0.02
    scaled = fit(X * [1e9, 1e-9, 1, 5] + 3, y)
    assert_allclose(scaled.label_distributions_, plain.label_distributions_, atol=0.05)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["some text", "more"], "data frame"),
        (pl.Series([1, 2]), "data frame"),
        (pl.LazyFrame({"a": [1, 2]}), "collect"),
    ],
)
def test_what_is_not_a_table_gets_the_fix(X, message):
    with pytest.raises(ValueError, match=message):
        fit(X, [0, 1])

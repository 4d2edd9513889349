import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import AdaBoostClassifier

from fewlabel import StumpBoostClassifier
from fewlabel.numerics.trees import binning


def slow_boosting(X, signs, weights, rounds):
    """AdaBoost as a textbook has it: every stump is tried in every round."""
    stumps = np.array(
        [np.where(column > cut, 1, -1) for column in X.T for cut in np.unique(column)]
    )
    total, mass = np.zeros(len(X)), 0
    for _ in range(rounds):
        current = weights * np.exp(-signs * total)
        errors = (stumps != signs) @ current / current.sum()
        best = np.argmax(np.abs(errors - 0.5))
        alpha = np.log((1 - errors[best]) / errors[best]) / 2
        total, mass = total + alpha * stumps[best], mass + abs(alpha)
    return total / mass


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("seed", range(8))
def test_equals_textbook_adaboost(seed, form):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, 6)).round(1) * (rng.random((90, 6)) < 0.7)
    signs = np.where(X[:, 0] - X[:, 1] + rng.normal(size=90) > 0.5, 1, -1)
    weights = rng.uniform(0.1, 2, 90)
    model = StumpBoostClassifier(30).fit(form(X), signs, sample_weight=weights)
    expected = slow_boosting(X, signs, weights, 30)
    assert_allclose(model.decision_function(form(X)), expected, atol=1e-9)
    assert_allclose(model.margins(form(X)), np.abs(expected), atol=1e-9)


def test_threads_do_not_change_the_result(monkeypatch):
    X, y = make_classification(1000, 21, random_state=0)
    alone = StumpBoostClassifier().fit(X, y).decision_function(X)
    monkeypatch.setattr(binning, "_CELLS_PER_THREAD", 100)
    monkeypatch.setattr(binning, "thread_count", lambda: 4)
    assert_allclose(StumpBoostClassifier().fit(X, y).decision_function(X), alone, atol=1e-12)


def test_quantile_bins_cost_no_accuracy():
    X, y = make_classification(6000, 10, n_informative=6, random_state=0)
    ours = StumpBoostClassifier(50).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
    assert ours > AdaBoostClassifier().fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) - 0.02


def test_columns_that_all_separate_the_labels_share_the_vote():
    model = StumpBoostClassifier().fit([[0, 0, 0, 0], [1, 1, 1, 1]], ["a", "b"])
    assert model.margins([[1, 1, 1, 1], [1, 1, 1, 0], [1, 1, 0, 0]]) == pytest.approx([1, 0.5, 0])


def test_noise_gets_no_vote_beside_a_column_that_separates():
    X = np.column_stack([np.arange(20), np.random.default_rng(0).normal(size=(20, 5))])
    assert StumpBoostClassifier().fit(X, X[:, 0] > 9).stumps_[0].columns.tolist() == [0]


def test_nan_is_lower_than_every_number():
    model = StumpBoostClassifier().fit([[np.nan], [np.nan], [-5], [3]], ["gap", "gap", "x", "x"])
    assert_array_equal(model.predict([[np.nan], [-9], [9]]), ["gap", "x", "x"])


def test_useless_columns_give_an_even_vote():
    model = StumpBoostClassifier().fit(np.ones((4, 2)), [0, 1, 0, 1])
    assert_array_equal(model.predict_proba([[1, 1]]), [[0.5, 0.5]])


def test_many_rounds_stay_finite():
    X, y = make_classification(60, 5, random_state=0)
    assert StumpBoostClassifier(5000).fit(X, y).score(X, y) == 1


def test_ten_classes():
    X, y = load_digits(return_X_y=True)
    model = StumpBoostClassifier().fit(X[::2], y[::2])
    right = model.predict(X[1::2]) == y[1::2]
    assert right.mean() > 0.92
    assert model.margins(X[1::2])[right].mean() > 2 * model.margins(X[1::2])[~right].mean()

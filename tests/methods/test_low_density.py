from functools import partial
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import check_grad, linear_sum_assignment
from sklearn.datasets import load_wine, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from support import blobs, error, estimator

from fewlabel import EntropyRegularizedClassifier, TransductiveSVM
from fewlabel.methods.entropy import entropy_loss
from fewlabel.methods.tsvm import squared_hinge
from fewlabel.model_selection import hide_labels
from fewlabel.numerics.switching import assign
from fewlabel.representation.kernel import learn_kernel_features
from fewlabel.targets.labels import Labels

LABELS = Labels(np.arange(3), np.array([0, -1, 1, -1, 2, -1, -1]))


def plain_svm(C):
    """A large intercept column leaves the intercept all but free, as ours is."""
    return LinearSVC(C=C, intercept_scaling=300, tol=1e-10, dual=False)


@pytest.mark.parametrize(
    "loss",
    [
        partial(entropy_loss, labels=LABELS, weight=0.7, shares=None),
        partial(entropy_loss, labels=LABELS, weight=0.7, shares=np.array([0.2, 0.3, 0.5])),
        partial(squared_hinge, own=(np.arange(7), LABELS.codes), weights=np.arange(7)[:, None]),
    ],
)
def test_gradients_equal_finite_differences(loss):
    def part(index):
        return lambda flat: np.ravel(loss(flat.reshape(7, 3).copy())[index]).squeeze()

    assert check_grad(part(0), part(1), np.random.default_rng(0).normal(size=21)) < 1e-4


def test_without_their_unlabeled_term_they_are_the_supervised_models():
    X, truth = load_wine(return_X_y=True)
    X, y = scale(X), hide_labels(truth, 40, random_state=0)
    logistic = LogisticRegression(tol=1e-10).fit(X[y >= 0], y[y >= 0])
    ours = EntropyRegularizedClassifier(0).fit(X, y)
    assert_allclose(ours.predict_proba(X), logistic.predict_proba(X), atol=3e-3)
    expected = plain_svm(0.5).fit(X[y >= 0], y[y >= 0]).decision_function(X)
    for form in (np.asarray, sparse.csr_array):
        ours = TransductiveSVM(C=0.5, unlabeled_weight=0).fit(form(X), y)
        assert_allclose(ours.decision_function(form(X)), expected, atol=3e-3)


@pytest.mark.parametrize("seed", range(3))
def test_tsvm_finds_the_best_of_all_labelings(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(16, 2)) * [0.6, 1] + np.outer(np.arange(16) % 2 * 2 - 1, [1.2, 0])
    y = np.where(np.arange(16) < 4, np.arange(16) % 2, np.nan)
    weights = np.where(y >= 0, 1, 4 / 12)

    def objective(positive):
        signs = np.where((y == 1) | np.isin(np.arange(16), positive), 1, -1)
        svm = plain_svm(1).fit(X, signs, weights)
        losses = np.maximum(1 - signs * svm.decision_function(X), 0) ** 2
        return np.sum(svm.coef_**2) / 2 + weights @ losses

    model = TransductiveSVM(C=1, class_shares=[1, 1], scale=False).fit(X, y)
    assert model.objective_ == pytest.approx(
        min(map(objective, combinations(range(4, 16), 6))), rel=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_switching_holds_the_shares_and_is_optimal_for_two_classes(seed):
    costs = np.random.default_rng(seed).normal(size=(40, 4))
    assert np.bincount(assign(costs, np.array([0.1, 0.2, 0.3, 0.4]))).tolist() == [4, 8, 12, 16]
    seats = np.repeat([0, 1], [10, 30])
    expected = seats[linear_sum_assignment(costs[:, seats])[1]]
    assert_array_equal(assign(costs[:, :2], np.array([0.25, 0.75])), expected)


@pytest.mark.parametrize(
    ("model", "weight"),
    [(TransductiveSVM(), "unlabeled_weight"), (EntropyRegularizedClassifier(), "entropy_weight")],
)
def test_the_boundary_moves_into_the_gap(model, weight):
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 2
    X, y = rng.normal(size=(600, 40)) + 0.7 * truth[:, None], hide_labels(truth, 6, random_state=1)
    with pytest.warns(ConvergenceWarning):
        type(model)(max_iter=1).fit(X, y)
    with_them = error(model.fit(X, y), truth, y)
    assert with_them < 0.6 * error(model.set_params(**{weight: 0}).fit(X, y), truth, y)


def test_the_rbf_kernel():
    X, truth = make_circles(300, factor=0.3, noise=0.05, random_state=0)
    features = learn_kernel_features(X, 2, 300, np.random.default_rng(0))(X)
    assert_allclose(features @ features.T, rbf_kernel(X, gamma=2), atol=1e-6)
    y = hide_labels(truth, 20, random_state=0)
    assert TransductiveSVM("rbf", random_state=0).fit(X, y).score(X, truth) > 0.95


@pytest.mark.parametrize("method", ["tsvm", "entropy", "gaussian-em"])
@pytest.mark.parametrize("wild", [99_999, -1e12])
def test_one_wild_row_does_not_flatten_the_others(method, wild):
    X, truth, y = blobs()
    X[np.flatnonzero(np.isnan(y))[0]] = wild
    assert error(estimator(method).fit(X, y), truth, y) < 0.05

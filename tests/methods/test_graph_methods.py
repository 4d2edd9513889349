import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_digits, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.semi_supervised import LabelPropagation, LabelSpreading
from support import blobs, error, estimator

from fewlabel import ClusterThenLabelClassifier, GraphClassifier, ManifoldClassifier
from fewlabel.graph import knn_graph, laplacian
from fewlabel.graph.propagation import poisson
from fewlabel.graph.solver import Solver
from fewlabel.model_selection import hide_labels

PROPAGATION = ["harmonic", "spreading", "poisson"]


@pytest.fixture
def problem():
    """Seven classes, so that the solver needs more than one pass."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    y = np.where(np.arange(120) < 17, np.arange(120) % 7, np.nan)
    return X, y, knn_graph(X), (y[:, None] == np.arange(7)).astype(float)


def textbook(method, W, y):
    model = GraphClassifier(method, class_shares=None, tol=1e-12).fit(None, y, graph=W)
    return model.label_distributions_[17:]


def test_harmonic_equals_a_dense_solve_and_scikit_learn(problem):
    X, y, W, Y = problem
    L = laplacian(W).toarray()
    expected = np.linalg.solve(L[17:, 17:], -L[17:, :17] @ Y[:17])
    assert_allclose(textbook("harmonic", W, y), expected, atol=1e-9)
    peer = LabelPropagation(lambda *_: W.toarray(), tol=1e-10, max_iter=10_000)
    assert_allclose(
        peer.fit(X, np.nan_to_num(y, nan=-1)).label_distributions_[17:], expected, atol=1e-7
    )


def test_spreading_equals_scikit_learn(problem):
    X, y, W, _ = problem
    peer = LabelSpreading(lambda *_: W.toarray(), alpha=0.95, tol=1e-12, max_iter=10_000)
    expected = peer.fit(X, np.nan_to_num(y, nan=-1)).label_distributions_[17:]
    assert_allclose(textbook("spreading", W, y), expected, atol=1e-9)


def test_poisson_equals_a_dense_solve(problem):
    _, y, W, Y = problem
    B = Y - Y.sum(axis=1, keepdims=True) * Y[:17].mean(axis=0)
    expected = np.linalg.pinv(laplacian(W).toarray()) @ B
    expected -= np.average(expected, axis=0, weights=W.sum(axis=1))
    assert_allclose(poisson(W, Y, Solver(1e-12)), expected, atol=1e-8)
    assert_array_equal(textbook("poisson", W, y).argmax(axis=1), expected[17:].argmax(axis=1))


def test_manifold_equals_the_representer_solution(problem):
    X, y, W, Y = problem
    model = ManifoldClassifier(3, ridge=0.1, gamma=2, scale=False, class_shares=None)
    model.fit(X, y, graph=W)
    K, L = rbf_kernel(X, gamma=2), laplacian(W).toarray() * 3 * 17 / W.sum()
    J = np.diag(Y.sum(axis=1))
    system = np.block(
        [[(J + L) @ K + 0.1 * np.eye(120), J.sum(axis=1)[:, None]], [np.ones(120), 0]]
    )
    solution = np.linalg.solve(system, np.vstack([Y, np.zeros(7)]))
    expected = softmax(model.sharpness_ * (K @ solution[:-1] + solution[-1]), axis=1)
    assert_allclose(model.predict_proba(X), expected, atol=1e-5)


@pytest.mark.parametrize("method", [*PROPAGATION, "manifold", "cluster"])
def test_a_blob_with_no_label_is_doubted_and_flagged(method):
    rng = np.random.default_rng(0)
    truth = np.arange(150) % 3
    X = rng.normal(size=(150, 2)) + np.array([[0, 0], [30, 0], [45, 30]])[truth]
    y = np.where((np.arange(150) < 30) & (truth < 2), truth, np.nan)
    with pytest.warns(UserWarning, match="no labeled row"):
        model = estimator(method).fit(X, y)
    assert_array_equal(model.unreached_, truth == 2)
    assert_array_equal(model.transduction_[truth < 2], truth[truth < 2])
    assert model.label_distributions_[truth == 2].max() < 0.6
    assert model.predict_proba(X[truth == 2] + 0.1).max() < 0.6
    assert np.mean(model.transduction_[truth == 2] == 1) > 0.9


@pytest.mark.parametrize("method", [*PROPAGATION, "manifold"])
def test_a_users_graph(method):
    X, truth = make_moons(300, noise=0.06, random_state=0)
    y, one_way = hide_labels(truth, 20, random_state=0), kneighbors_graph(X, 8)
    model = estimator(method)
    expected = model.fit(X, y, graph=(one_way + one_way.T) / 2).label_distributions_
    for graph in (one_way, one_way.toarray(), sparse.coo_array(one_way) + sparse.eye_array(300)):
        assert_allclose(model.fit(X, y, graph=graph).label_distributions_, expected, atol=1e-6)
    assert error(model, truth, y) < 0.02
    for graph, message in [
        (-one_way, "negative"),
        (np.eye(9), r"must be \(300, 300\)"),
        (one_way * np.nan, "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y, graph=graph)


def test_a_graph_alone_cannot_predict_new_rows(problem):
    X, y, W, _ = problem
    with pytest.raises(ValueError, match="without their links"):
        GraphClassifier().fit(None, y, graph=W).predict(X)


def test_an_unfinished_solve_is_said(problem):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        GraphClassifier(max_iter=2).fit(*problem[:2])


@pytest.mark.parametrize("method", PROPAGATION)
def test_copies_of_a_row_do_not_cut_it_off(method):
    X, truth = np.repeat(np.r_[0:10, 14:24], 30)[:, None], np.repeat([0, 1], 300)
    y = np.where(np.isin(np.arange(600), [5, 590]), truth, np.nan)
    assert error(estimator(method).fit(X, y), truth, y) == 0


@pytest.mark.parametrize("method", [*PROPAGATION, "manifold", "cluster"])
def test_beats_nearest_labeled_neighbor_on_digits(method):
    X, truth = load_digits(return_X_y=True)
    draws = [hide_labels(truth, 60, random_state=seed) for seed in range(3)]
    alone = [KNeighborsClassifier(1).fit(X[y >= 0], y[y >= 0]).predict(X) != truth for y in draws]
    ours = [error(estimator(method).fit(X, y), truth, y) for y in draws]
    factor = 1.2 if method == "cluster" else 0.7
    assert np.mean(ours) < factor * np.mean(alone)


def test_clusters_teach_any_classifier():
    X, truth, y = blobs(labels=1)
    model = ClusterThenLabelClassifier(DBSCAN(1.5), LogisticRegression(), scale=False).fit(X, y)
    taught = (model.clusters_ >= 0) | (y >= 0)
    assert 0 < np.sum(~taught) < 30
    expected = LogisticRegression().fit(X[taught], truth[taught]).predict_proba(X)
    assert_allclose(model.predict_proba(X), expected)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification

from fewlabel.graph import epsilon_graph, knn_graph, laplacian, smoothness, spectrum
from fewlabel.graph.neighbors import build_index


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("gamma", [None, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_knn_graph_equals_sorting_all_distances(seed, gamma, form):
    X = np.random.default_rng(seed).normal(size=(700, 5))
    distances = cdist(X, X, "sqeuclidean") + np.diag(np.full(700, np.inf))
    last = np.sort(distances)[:, [6]]
    W = np.exp(-distances * (gamma or 4 / last)) * (distances <= last)
    assert_allclose(knn_graph(form(X), 7, gamma=gamma).toarray(), (W + W.T) / 2, atol=1e-4)


def test_epsilon_graph_links_identical_rows_too():
    X = np.random.default_rng(0).normal(size=(80, 2)).round(1)
    X[1] = X[0]
    distances = cdist(X, X)
    expected = np.exp(-4 * distances**2 / 0.55**2) * (distances <= 0.55) - np.eye(80)
    assert_allclose(epsilon_graph(X, 0.55).toarray(), expected, atol=1e-12)


def test_duplicates_and_tiny_tables():
    W = knn_graph(np.ones((30, 2)), 5)
    assert W.sum() == 30 * 5
    assert not W.diagonal().any()
    assert knn_graph([[0], [1], [3]], 10).nnz == 6
    assert knn_graph([[0]]).nnz == 0


@pytest.mark.parametrize("n_columns", [20, 200])
def test_the_approximate_search_finds_most_neighbors(n_columns):
    X = make_classification(12_000, 8, n_informative=6, n_classes=4, random_state=0)[0]
    X = X @ np.random.default_rng(0).normal(size=(8, n_columns))
    index = build_index(X)
    assert len(index.centers) > 100
    truth = np.argsort(cdist(X[:300], X))[:, :10]
    found = index.search(X[:300], 10)[0]
    assert np.mean([np.isin(a, b).mean() for a, b in zip(found, truth, strict=True)]) > 0.9


@pytest.mark.parametrize("exact", [True, False])
def test_tied_neighbors_do_not_depend_on_the_batch(exact):
    X = np.random.default_rng(0).integers(0, 3, (3000, 12)) / 3
    index = build_index(X, exact=exact)
    alone = [index.search(X[[row]], 10)[0][0] for row in range(40)]
    assert_array_equal(index.search(X, 10)[0][:40], alone)


@pytest.mark.parametrize("normalized", [False, True])
def test_laplacian_equals_scipy(normalized):
    W = sparse.block_diag([knn_graph(np.random.default_rng(0).normal(size=(50, 2))), [[0]]])
    expected = csgraph.laplacian(W.toarray(), normed=normalized)
    assert_allclose(laplacian(W, normalized=normalized).toarray(), expected, atol=1e-12)


def test_smoothness_is_the_quadratic_form():
    rng = np.random.default_rng(0)
    W, Y = rng.random((9, 9)), rng.normal(size=(9, 3))
    assert smoothness(W, Y) == pytest.approx(np.trace(Y.T @ laplacian(W) @ Y))


def test_spectrum_equals_a_dense_solver_on_a_graph_in_parts():
    X = np.random.default_rng(0).normal(size=(900, 3))
    X[:100] += 50
    X[100:200] -= 50
    L = laplacian(knn_graph(X), normalized=True).toarray()
    values, vectors = spectrum(knn_graph(X), 8)
    assert_allclose(values, np.linalg.eigvalsh(L)[:8], atol=1e-7)
    assert_allclose(L @ vectors, vectors * values, atol=1e-6)
    assert_allclose(vectors.T @ vectors, np.eye(8), atol=1e-7)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from fewlabel.numerics import kmeans
from fewlabel.numerics.kmeans import k_means, spread_out


@pytest.mark.parametrize("seed", range(5))
def test_equals_scikit_learn_from_the_same_start(seed, monkeypatch):
    monkeypatch.setattr(kmeans, "_BLOCK_CELLS", 500)
    X = np.random.default_rng(seed).normal(size=(300, 4))
    peer = KMeans(6, init=X[:6], n_init=1, max_iter=5, tol=0).fit(X)
    clusters = k_means(X, X[:6], 5)
    assert_allclose(clusters.centers, peer.cluster_centers_)
    assert_array_equal(clusters.sizes, np.bincount(clusters.assigned))


def test_rows_out_of_reach_join_nothing_and_an_empty_cluster_stays():
    X, start = np.array([[0.0], [2], [9]]), np.array([[0.5], [50]])
    clusters = k_means(X, start, 3, reach=np.array([np.inf, np.inf, 4]))
    assert clusters.centers.tolist() == [[1], [50]]
    assert clusters.assigned.tolist() == [0, 0, -1]
    assert start.tolist() == [[0.5], [50]]


@pytest.mark.parametrize("seed", range(5))
def test_the_start_has_a_row_of_each_far_group(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 1)) + 100 * np.repeat(range(4), [170, 10, 10, 10])[:, None]
    start = spread_out(X, 4, np.full(200, np.inf), rng)
    assert sorted(np.rint(start[:, 0] / 100)) == [0, 1, 2, 3]

"""An index works in single precision only where that leaves its answers as they are."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from fewlabel.graph.neighbors import build_index


def test_rows_far_apart_get_their_distances_within_a_hundredth_whatever_the_batch():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(1500, 30)) + 1e4, rng.normal(size=(200, 30)) + 1e4
    index = build_index(X, rough=True)
    assert index.points.dtype == np.float32
    rows, distances = index.search(new, 5)
    assert_allclose(distances**0.5, NearestNeighbors().fit(X).kneighbors(new)[0], rtol=0.01)
    # The outlier makes its whole batch take double precision.
    beside_outlier, alone = index.search(np.vstack([new, new[:1] * 9]), 5), index.search(new[:1], 5)
    for found, count in ((beside_outlier, 200), (alone, 1)):
        assert_array_equal(found[0][:count], rows[:count])
        assert_array_equal(found[1][:count], distances[:count])


def test_close_rows_beside_a_far_one_keep_double_precision():
    X = np.random.default_rng(0).normal(size=(1500, 30))
    X[0] = 1e4
    found = build_index(X, rough=True).search(X[1:200], 5)[1]
    assert_allclose(found**0.5, NearestNeighbors().fit(X).kneighbors(X[1:200])[0], atol=0.01)

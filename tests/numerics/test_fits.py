import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

from fewlabel.numerics.linear import Softmax, fit_logistic
from fewlabel.representation.mixtures import learn_mixtures
from fewlabel.targets.labels import Labels


def test_weighted_logistic_regression_equals_scikit_learn():
    X, y = make_blobs(120, 4, centers=3, cluster_std=6, random_state=0)
    weights, labels = np.array([0.2, 1, 5]), Labels(np.arange(3), y)
    ours = fit_logistic(X, labels, 0.5, class_weights=weights, tol=1e-12)
    peer = LogisticRegression(alpha=2, tol=1e-10, max_iter=1000).fit(X, y, weights[y])
    assert_allclose(Softmax(ours)(X), peer.predict_proba(X), atol=1e-4)
    assert not fit_logistic(X, labels, max_iter=2).converged


@pytest.mark.parametrize("tied", [False, True])
def test_mixtures_part_long_clusters_of_unequal_size(tied):
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [400, 200])
    X = rng.normal(size=(600, 2)) * [1.5, 0.3] + np.outer(truth, [3, 3])
    mixtures = learn_mixtures(X, [(2, 2)], rng, tied=tied, shrinkage=0.1, softness=1)
    assert adjusted_rand_score(truth, mixtures(X).argmax(axis=1)) == 1


@pytest.mark.parametrize("tied", [False, True])
def test_mixtures_with_more_clusters_than_distinct_rows_stay_finite(tied):
    X, rng = np.repeat([[-1.0, 0], [1, 0]], 60, axis=0), np.random.default_rng(0)
    memberships = learn_mixtures(X, [(8, 2)], rng, tied=tied, shrinkage=0.1, softness=2)(X)
    assert memberships[0] @ memberships[-1] < 0.01

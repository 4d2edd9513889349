import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Ridge

from fewlabel.numerics.trees import stump_vote
from fewlabel.numerics.trees.stump_vote import Cuts, learn_cuts, weigh_stumps


def table(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 5)) * (rng.random((80, 5)) < 0.7)
    X[:, 1], X[:, 2], X[::9, 3] = X[:, 1] > 0, 7, np.nan
    return X


def written_out(cuts, X):
    """Every stump's answer on every row."""
    return X[:, np.repeat(np.arange(X.shape[1]), np.diff(cuts.starts))] > cuts.edges


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(4))
def test_bins_and_crossings_give_every_stumps_answer(seed, form):
    X = table(seed)
    cuts = learn_cuts(form(X), np.arange(80))
    assert_array_equal(cuts.edges, learn_cuts(X, np.arange(80)).edges)
    answers = (cuts(form(X)) @ cuts.crossings()).toarray()
    assert_array_equal(answers, written_out(cuts, X) != (cuts.edges < 0))


@pytest.mark.parametrize("n_rows", [8, 80])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_enough_steps_reach_the_ridge_regression(n_classes, n_rows, monkeypatch):
    monkeypatch.setattr(stump_vote, "_STEPS", 100)
    X, codes = table(0), np.arange(n_rows) % n_classes
    weights, one_hot = np.linspace(0.5, 2, n_rows), np.eye(n_classes)[codes]
    cuts = learn_cuts(X, np.arange(80))
    ours = weigh_stumps(cuts(X[:n_rows]), cuts.crossings(), one_hot, weights)

    answers = written_out(cuts, X).astype(float)
    shares = weights / np.bincount(codes, weights)[codes] / n_classes
    centered = answers[:n_rows] - shares @ answers[:n_rows]
    variances, edges = shares @ centered**2, (shares * centered.T) @ one_hot
    freedom = np.cbrt(np.mean(edges**2, axis=1) / (variances + 0.01) + 1e-12)
    answers *= np.sqrt(freedom / (freedom @ variances))
    peer = Ridge(stump_vote._RIDGE / weights.sum()).fit(answers[:n_rows], one_hot, shares)
    assert_allclose(ours(cuts(X)), peer.predict(answers), atol=1e-6)


def test_a_small_far_group_gets_a_cut_of_its_own_and_an_outlier_does_not_take_them_all():
    column = np.append(np.linspace(0, 1, 99), 1e9)[:, None]
    edges = learn_cuts(column, np.arange(100)).edges
    assert np.sum((edges > 1) & (edges < 1e9)) == 1
    assert np.sum(edges < 1) >= 4


@pytest.mark.parametrize(
    ("starts", "edges"), [([0, 3], [1, np.inf]), ([0, 2], [1, 2]), ([0, 0, 1], [np.inf])]
)
def test_damaged_cuts_are_refused(starts, edges):
    with pytest.raises(ValueError, match="do not match"):
        Cuts(np.array(starts), np.array(edges, float))

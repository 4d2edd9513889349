import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from support import blobs, estimator

from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import class_shares, estimate_shares

HOLDERS = [
    "gaussian-em",
    "multinomial-em",
    "entropy",
    "tsvm",
    "manifold",
    "harmonic",
    "spreading",
    "poisson",
]
LABELS = Labels(np.array(["a", "b"]), np.array([0, 1]))


def test_counts_are_shrunk_only_where_chance_explains_them():
    assert 0.5 < estimate_shares(np.array([12, 8]))[0] < 0.55
    assert 0.92 < estimate_shares(np.array([95, 5]))[0] < 0.95


def test_given_shares_are_met_exactly():
    scores = np.random.default_rng(0).normal(size=(200, 2)) * 3
    offsets = class_shares(LABELS, {"b": 3, "a": 1}).offsets(scores)
    assert_allclose(softmax(scores + offsets, axis=1).mean(axis=0), [0.25, 0.75], atol=1e-4)


@pytest.mark.parametrize("given", ["equal", [1], [1, 0], {"a": 1, "c": 1}])
def test_bad_shares(given):
    with pytest.raises(ValueError, match="for each of the classes 'a', 'b'"):
        class_shares(LABELS, given)


@pytest.mark.parametrize("method", HOLDERS)
def test_every_method_follows_the_users_shares(method):
    X = np.random.default_rng(0).uniform(1, 30, (500, 2))
    y = np.where(np.arange(500) < 12, X[:, 0] > X[:, 1], np.nan)
    for share in (0.25, 0.75):
        model = estimator(method, class_shares=[1 - share, share]).fit(X, y)
        assert np.mean(model.transduction_) == pytest.approx(share, abs=0.1)


@pytest.mark.parametrize("method", HOLDERS)
def test_even_labels_do_not_force_a_rare_class_to_a_half(method):
    X, _, y = blobs(sizes=(950, 50), labels=5)
    assert np.mean(estimator(method).fit(X, y).transduction_) == pytest.approx(0.05, abs=0.04)

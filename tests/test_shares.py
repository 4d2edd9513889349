import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from support import blobs, estimator

from fewlabel.graph import knn_graph
from fewlabel.methods.common.shares import class_shares
from fewlabel.model_selection import hide_labels
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import estimate_shares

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
    offsets = class_shares(None, LABELS, {"b": 3, "a": 1}).offsets(scores)
    assert_allclose(softmax(scores + offsets, axis=1).mean(axis=0), [0.25, 0.75], atol=1e-4)


@pytest.mark.parametrize("given", ["equal", [1], [1, 0], {"a": 1, "c": 1}])
def test_bad_shares(given):
    with pytest.raises(ValueError, match="for each of the classes 'a', 'b'"):
        class_shares(None, LABELS, given)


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


def rare_cloud(seed):
    """20 rows among 400, seven deviations from the rest, with 3 to 10 labels of each class."""
    rng, truth, width = (
        np.random.default_rng(seed),
        np.repeat([0, 1], [380, 20]),
        [2, 5, 20][seed % 3],
    )
    direction = np.eye(width)[0] if seed % 2 else np.full(width, width**-0.5)
    X = rng.normal(size=(400, width)) + 7 * np.outer(truth, direction)
    common, rare = rng.integers(3, 11, 2) if seed % 4 < 2 else rng.integers(3, 11, 1).repeat(2)
    y = truth.astype(float)
    y[common:-rare] = np.nan
    return X, y


def found_shares(X, y, given="auto", **options):
    labels = Labels(np.unique(y[y >= 0]), np.nan_to_num(y, nan=-1).astype(int))
    return class_shares(X, labels, given, **options).values


@pytest.mark.parametrize(
    ("method", "least", "most"),
    [
        *(
            (method, 15, 30)
            for method in ("gaussian-em", "entropy", "tsvm", "harmonic", "spreading")
        ),
        ("poisson", 15, 32),
        *((method, 13, 30) for method in ("manifold", "self-learning")),
    ],
)
def test_a_rare_cloud_stays_rare(method, least, most):
    for seed in range(60 if method == "gaussian-em" else 12):
        assert least <= estimator(method).fit_predict(*rare_cloud(seed)).sum() <= most


def test_the_network_keeps_a_rare_cloud_rare():
    pytest.importorskip("torch")
    for seed in range(3):
        assert 15 <= estimator("neural").fit_predict(*rare_cloud(seed)).sum() <= 30


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_topic_stays_rare_in_sparse_counts(seed):
    rng, truth = np.random.default_rng(seed), np.repeat([0, 1], [380, 20])
    X = sparse.csr_array(rng.multinomial(100, rng.dirichlet(np.full(600, 0.3), 2)[truth]))
    y = rare_cloud(seed)[1]
    assert found_shares(X, y, scaled=False)[1] < 0.06
    assert 15 <= estimator("multinomial-em").fit_predict(X, y).sum() <= 30


@pytest.mark.parametrize("method", ["harmonic", "spreading", "poisson"])
def test_a_graph_alone_shows_that_a_class_is_rare(method):
    for seed in range(6):
        X, y = rare_cloud(seed)
        assert 15 <= estimator(method).fit_predict(None, y, graph=knn_graph(X)).sum() <= 35


@pytest.mark.parametrize("sizes", [(900, 80, 20), (300, 300, 300), (20_000, 4000, 500)])
@pytest.mark.parametrize("labels", [3, 15, (3, 9, 5)])
def test_clear_classes_give_their_shares_whatever_the_counts(sizes, labels):
    X, truth, y = blobs(sizes, labels)
    assert_allclose(
        found_shares(X, y), np.bincount(truth[np.isnan(y)]) / np.isnan(y).sum(), atol=0.03
    )


@pytest.mark.parametrize("seed", range(5))
def test_random_labels_keep_their_shares_where_the_columns_say_nothing(seed):
    X = np.random.default_rng(seed).normal(size=(1000, 5))
    y = hide_labels(np.repeat([0, 1], [800, 200]), 100, random_state=seed)
    assert found_shares(X, y)[1] == pytest.approx(np.nanmean(y), abs=0.04)


def test_the_unstated_shares_come_from_the_evidence():
    X, _, y = blobs((800, 100, 100))
    assert_allclose(found_shares(X, y, {2: 0.1}), [0.8, 0.1, 0.1], atol=0.02)


@pytest.mark.parametrize("method", [*HOLDERS, "self-learning", "neural"])
def test_every_method_follows_a_partly_stated_share(method):
    if method == "neural":
        pytest.importorskip("torch")
    X = np.random.default_rng(0).uniform(1, 30, (500, 3))
    y = np.array(["fraud", "fine", "unsure"], object)[X.argmax(axis=1)]
    y[30:] = None
    for share in (0.03, 0.6):
        model = estimator(method, class_shares={"fraud": share}).fit(X, y)
        assert np.mean(model.transduction_[30:] == "fraud") == pytest.approx(
            share, abs=0.03 + share / 6
        )

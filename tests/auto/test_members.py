"""The members' shortcuts, beside the slow and obvious way."""

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebval
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from support import blobs

from fewlabel.auto.judging import weighing
from fewlabel.auto.members import diffusion, ridge
from fewlabel.auto.members.roster import members
from fewlabel.auto.task import Task
from fewlabel.auto.vote import scores_of
from fewlabel.features.encoder import Parts
from fewlabel.graph import knn_graph, laplacian
from fewlabel.graph.filters import Filter, series_of
from fewlabel.numerics.trees.forest import Forest
from fewlabel.numerics.trees.growing import grow_forest
from fewlabel.representation.mixtures import learn_mixtures
from fewlabel.representation.representation import Representation
from fewlabel.representation.views import SCALED
from fewlabel.targets.labels import encode_labels


def make_task(width, n_labels=30, rows=200):
    rng = np.random.default_rng(0)
    parts = Parts(rng.normal(size=(rows, width)), np.empty((rows, 0)), sparse.csr_array((rows, 0)))
    y = np.where(np.arange(rows) < n_labels, np.arange(rows) % 3, np.nan)
    return Task(Representation(parts, False, 0), encode_labels(y, None))


@pytest.mark.parametrize("width", [5, 60])
def test_linear_members_equal_refitting_without_each_row(width):
    task = make_task(width)
    ballot, X = ridge.linear(task, SCALED, ridge=0.3), task.table[SCALED]

    def refit(rows):
        """The intercept is one more column, and is not part of the scores."""
        model = Ridge(0.3, fit_intercept=False).fit(
            np.c_[X, np.ones(200)][rows], task.targets(rows)
        )
        return X @ model.coef_[:, :-1].T

    assert_allclose(scores_of(ballot.scorers, task.table), refit(task.anchors), atol=1e-9)
    for place, row in enumerate(task.anchors):
        assert_allclose(
            ballot.held_out[place], refit(np.delete(task.anchors, place))[row], atol=1e-9
        )


def test_kernel_members_equal_a_dense_centered_kernel():
    task, view = make_task(3), SCALED.neighbors(7)
    X, anchors = task.table[SCALED], task.anchors
    graph = np.linalg.inv(
        laplacian(task.table.graph(view).weights, normalized=True) + np.eye(200) / 20
    )
    graph /= np.sqrt(np.outer(np.diag(graph), np.diag(graph)))
    near = np.exp(-np.linalg.norm(X[:, None] - X, axis=2))
    cases = (
        (ridge.nearness(task, SCALED), near, 0.01),
        (diffusion.diffusion(task, view, 20), graph, 0.15),
    )
    for ballot, K, tolerance in cases:
        K = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()
        K /= np.diag(K).mean()
        weights = np.linalg.solve(
            K[np.ix_(anchors, anchors)] + 1 + 0.03 * np.eye(30), task.targets(anchors)
        )
        assert_allclose(
            scores_of(ballot.scorers, task.table), K[:, anchors] @ weights, atol=tolerance
        )


@pytest.mark.parametrize(("n_labels", "rows", "limit"), [(120, 200, 0.47), (600, 700, 0.4)])
def test_no_member_sees_the_label_that_it_is_judged_on(n_labels, rows, limit):
    task = make_task(8, n_labels, rows)
    for member in members(task):
        right = (
            member.fit(task, member.view).held_out.argmax(axis=1) == task.labels.codes[task.anchors]
        )
        assert right.mean() < limit, member.name


def test_the_filter_equals_the_matrix_function():
    rng = np.random.default_rng(0)
    W, B = knn_graph(rng.normal(size=(150, 2)), 5), rng.normal(size=(150, 70))
    exact = np.linalg.solve(laplacian(W, normalized=True) + 0.01 * np.eye(150), B)
    assert_allclose(Filter(W)(series_of(lambda L: 1 / (L + 0.01), 1e-3), B), exact, atol=0.01)


@pytest.mark.parametrize(("reach", "power"), [(10, 2), (200, 2), (600, 0.5), (3000, 1)])
def test_a_relative_series_is_within_its_share_everywhere(reach, power):
    spectrum = np.r_[0, np.geomspace(1e-6, 2, 5000)]
    series = series_of(lambda L: (L + 1 / reach) ** -power, 0.1, relative=True)
    assert_allclose(chebval(1 - spectrum, series), (spectrum + 1 / reach) ** -power, rtol=0.11)


@pytest.mark.parametrize("tied", [False, True])
def test_mixtures_find_the_clusters(tied):
    X, truth, _ = blobs()
    settings = {"tied": tied, "shrinkage": 0.01, "softness": 1}
    memberships = learn_mixtures(X, [(3, 4)] * 5, np.random.default_rng(0), **settings)(X)
    found = memberships.reshape(len(X), 5, 3).argmax(axis=2).T
    assert max(adjusted_rand_score(truth, each) for each in found) == 1


def test_a_forest_votes_as_in_scikit_learn_and_refuses_broken_nodes():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (300, 3)).astype(float), rng.integers(0, 3, 300)
    theirs = RandomForestClassifier(10, random_state=0).fit(X, y)
    ours = Forest.of(theirs.estimators_, 3)
    assert_allclose(ours(X + 0.3), theirs.predict_proba(X + 0.3))
    with pytest.raises(ValueError, match="do not form trees"):
        Forest(**vars(ours) | {"rights": ours.rights * 2})


@pytest.mark.parametrize("rows", [20, 3000])
def test_the_weights_minimize_their_objective(rows):
    rng = np.random.default_rng(0)
    one_hot, priors = np.eye(3)[rng.integers(0, 3, rows)], rng.normal(size=6)
    held_out = softmax(
        rng.normal(size=(6, rows, 3)) + np.arange(6)[:, None, None] * one_hot / 3, axis=2
    )

    def objective(w):
        brier = np.sum((np.tensordot(w, held_out, 1) - one_hot) ** 2)
        return 0.5 * brier + w @ (np.log(w + 1e-300) - priors)

    best = minimize(lambda logs: objective(softmax(logs)), np.zeros(6)).fun
    errors = (held_out - one_hot).reshape(6, -1)
    assert objective(weighing._weights(errors @ errors.T, priors)) < best + 0.002 * abs(best)


def test_the_trees_fit_their_rows_and_are_as_good_as_scikit_learns():
    X, y = load_digits(return_X_y=True)
    ours = grow_forest(X[:600], y[:600], np.ones((100, 600)), 10, 8, 0)
    theirs = ExtraTreesClassifier(max_features=8, random_state=0).fit(X[:600], y[:600])
    assert_allclose(ours(X[:600]), np.eye(10)[y[:600]])
    assert np.abs(ours(X[600:]) - theirs.predict_proba(X[600:])).mean() < 0.025
    assert np.mean(ours(X[600:]).argmax(axis=1) == y[600:]) > theirs.score(X[600:], y[600:]) - 0.015


def test_identical_rows_share_a_leaf_by_their_weights():
    trees = grow_forest(
        np.array([[0.0], [0], [1], [1]]),
        np.array([0, 1, 1, 0]),
        np.array([[3.0, 1, 1, 0]]),
        2,
        1,
        0,
    )
    assert_allclose(trees(np.array([[0.0], [1]])), [[0.75, 0.25], [0, 1]])

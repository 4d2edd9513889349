"""Labels as people give them: a few of each class, from one side, with slips, or too few."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs
from sklearn.linear_model import LogisticRegression
from support import error

from fewlabel import AutoClassifier, suggest
from fewlabel.errors import InputError


def fit(X, y, sampled=None, **settings):
    return AutoClassifier(random_state=0, **settings).fit(X, y, sampled=sampled)


def first_of_each(truth, counts):
    y = np.full(len(truth), np.nan)
    for code, count in enumerate(np.broadcast_to(counts, truth.max() + 1)):
        y[np.flatnonzero(truth == code)[:count]] = code
    return y


def two_clouds(seed, rows, rare, distance, width):
    rng = np.random.default_rng(seed)
    truth, X = rng.permutation(rows) < rare, rng.normal(size=(rows, width))
    X[truth, 0] += distance
    return X, truth * 1


@pytest.mark.parametrize(("width", "counts"), [(2, 4), (5, 4), (20, 4), (3, (7, 5)), (10, (3, 4))])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_labels_of_each_do_not_make_a_rare_class_common(seed, width, counts):
    X, truth = two_clouds(seed, 400, 20, 7, width)
    model = fit(X, first_of_each(truth, counts))
    assert 15 <= model.transduction_.sum() <= 30
    assert model.summary_.class_shares[1] < 0.15


def test_stated_shares_are_held_and_end_the_doubt():
    X, truth = two_clouds(0, 1000, 500, 1, 4)
    y = first_of_each(truth, 6)
    assert fit(X, y).summary_.shares_in_doubt
    for share in (0.2, 0.7):
        model = fit(X, y, class_shares={1: share})
        assert model.transduction_.mean() == pytest.approx(share, abs=0.07)
    assert not fit(X, y, class_shares={1: 0.5}).summary_.shares_in_doubt


def test_one_stated_share_leaves_the_others_to_the_evidence():
    X, truth = make_blobs([600, 300, 100], 4, random_state=0)
    shares = fit(X, first_of_each(truth, 5), class_shares={2: 0.1}).summary_.class_shares
    assert list(shares.values()) == pytest.approx([0.6, 0.3, 0.1], abs=0.07)


@pytest.mark.parametrize("shares", [{0: 3}, {7: 0.1}, [1], "even", {0: "a lot"}])
def test_bad_shares_are_refused(shares):
    X, truth = two_clouds(0, 60, 30, 5, 2)
    with pytest.raises(InputError, match="shares"):
        fit(X, first_of_each(truth, 3), class_shares=shares)


def test_random_rows_among_the_labels_settle_the_shares():
    X, truth = two_clouds(1, 1500, 150, 1, 4)
    y, sampled = first_of_each(truth, 60), np.arange(1400, 1500)
    y[sampled] = truth[sampled]
    misses = [abs(fit(X, y, each).summary_.class_shares[1] - 0.1) for each in (None, sampled)]
    assert misses[1] < min(0.08, misses[0])


def test_labels_from_one_side_are_noticed_and_raise_the_estimate():
    X, truth = load_digits(return_X_y=True)
    order = np.argsort(X[:, 26] + X[:, 34] + np.random.default_rng(0).random(len(X)))
    y, rows = first_of_each(truth, 1), np.random.default_rng(0).choice(order[:800], 100)
    y[rows] = truth[rows]
    sided, fair = fit(X, y), fit(X, np.where(np.arange(len(X)) % 17 == 0, truth, np.nan))
    assert (sided.summary_.one_sided, fair.summary_.one_sided) == (True, False)
    assert sided.summary_.estimated_error > fair.summary_.estimated_error
    alone = LogisticRegression().fit(X[y >= 0] / 16, y[y >= 0]).score(X / 16, truth)
    assert error(sided, truth, y) < 0.7 * (1 - alone)


def test_slips_are_named_and_do_not_darken_the_estimate():
    X, truth = make_blobs(900, 6, centers=3, cluster_std=2, random_state=2)
    y = np.where(np.arange(900) < 120, truth, np.nan)
    y[:12] = (y[:12] + 1) % 3
    model = fit(X, y)
    assert {each.row for each in model.summary_.suspect_labels} == set(range(12))
    assert model.summary_.estimated_error < error(model, truth, y) + 0.04


def test_hard_rows_that_suggest_picked_are_not_suspect():
    X, truth = load_digits(return_X_y=True)
    y = np.full(len(X), np.nan)
    for _ in range(3):
        rows = suggest(X, y, 50, random_state=0)
        y[rows] = truth[rows]
    assert len(fit(X, y).summary_.suspect_labels) <= 3


def test_lone_labels_speak_of_more_classes_unless_they_cover_the_table():
    X, truth = make_blobs(1800, 20, centers=120, random_state=3)
    whole = fit(X, first_of_each(truth, 1)).summary_
    assert whole.estimated_error < 0.15
    assert whole.unseen_share < 0.05
    X, truth = make_blobs(1800, 20, centers=90, cluster_std=4, random_state=3)
    y = np.where(np.arange(1800) < 40, truth, np.nan)
    model = fit(X, y)
    assert model.summary_.unseen_share > 0.3
    assert model.summary_.estimated_error == pytest.approx(error(model, truth, y), abs=0.12)

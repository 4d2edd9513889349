import numpy as np
from sklearn.datasets import make_blobs
from support import blobs

from fewlabel import suggest


def test_the_first_rows_cover_every_cluster_even_a_small_one():
    X, truth = make_blobs([500, 500, 500, 15], 5, random_state=0)
    assert set(truth[suggest(X, rows=8, random_state=0)]) == {0, 1, 2, 3}


def test_a_region_with_no_label_comes_before_doubt():
    X, truth, y = blobs(labels=(25, 25, 0))
    assert truth[suggest(X, y, 4, random_state=0)[0]] == 2


def test_later_rows_lie_near_the_boundary():
    X = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    y = np.where(np.arange(1500) < 60, X[:, 0] > 0, np.nan)
    rows = suggest(X, y, 10, random_state=0)
    assert np.abs(X[rows, 0]).max() < 0.3
    assert np.ptp(X[rows, 1]) > 1


def test_no_row_is_given_twice_and_copies_come_last():
    X, y = np.repeat(np.arange(6.0), 10)[:, None], [0] + [None] * 59
    rows = suggest(X, y, 100, exclude=[59], random_state=0)
    assert sorted(rows) == list(range(1, 59))
    assert sorted(X[suggest(X, y, 5, random_state=0), 0]) == [1, 2, 3, 4, 5]

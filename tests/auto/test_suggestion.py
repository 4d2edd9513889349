from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from support import blobs

from fewlabel import AutoClassifier, suggest
from fewlabel.auto.classifier import Memory
from fewlabel.auto.vote import Vote
from fewlabel.representation import core
from fewlabel.suggestion.choosing import choose
from fewlabel.suggestion.selection import opinions


class Told(AutoClassifier):
    """A model whose summary has the given findings and no others."""

    def that(self, **findings):
        self.findings = {"shares_in_doubt": False, "one_sided": False, "unseen_share": 0}
        self.findings |= {"unfamiliar_rows": np.arange(0), **findings}
        return self

    def fit(self, *data, **options):
        self.summary_ = replace(super().fit(*data, **options).summary_, **self.findings)
        return self


def square():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    return X, np.where(np.arange(600) < 60, X[:, 0] > 0, np.nan)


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


def test_shares_in_doubt_bring_a_few_uniform_rows_that_are_marked():
    (X, y), model, drawn = square(), Told(warm_start=True), []
    model.remember(Memory(seed=0))
    assert not choose(model.that(), X, y, 20, None, ()).random.any()
    for count, expected in (20, 5), (80, 20), (120, 20), (120, 20), (120, 20):
        choice = choose(model.that(shares_in_doubt=True), X, y, count, None, range(60, 100))
        assert len(set(choice.rows)) == count
        assert choice.rows.min() >= 100
        assert choice.random.sum() == expected
        drawn += choice.rows[choice.random].tolist()
    # Uniform rows lie 0.5 from the boundary on average, give or take 0.03 for so many.
    assert np.abs(X[drawn, 0]).mean() == pytest.approx(0.5, abs=0.17)


@pytest.mark.parametrize("finding", [{"one_sided": True}, {"unseen_share": 0.15}])
def test_labels_that_miss_a_part_of_the_table_bring_rows_far_from_the_boundary(finding):
    (X, y), model = square(), Told(warm_start=True, random_state=0)
    plain, wider = (choose(model.that(**f), X, y, 20, None, ()).rows for f in ({}, finding))
    far = np.abs(X[:, 0]) > 0.4
    assert far[wider].sum() >= far[plain].sum() + 3


def test_answers_keep_the_representation_until_the_core_runs_out(monkeypatch):
    monkeypatch.setattr(core, "LEAST_ROWS", 150)
    monkeypatch.setattr(core, "MOST_ROWS", 150)
    (X, _), y, memory = square(), np.full(600, np.nan), Memory()
    model, digests = AutoClassifier(warm_start=True, random_state=0), set()
    model.remember(memory)
    for _ in range(4):
        rows = choose(model, X, y, 15, None, ()).rows
        y[rows] = X[rows, 0] > 0
        digests.add(memory.core.digest)
    assert len(digests) == 1
    rows = choose(model, X, y, 200, None, ()).rows
    assert len(set(rows)) == 200
    assert np.isnan(y[rows]).all()


def test_opinions_are_as_far_apart_as_the_members_weighted_probabilities():
    rng, weights = np.random.default_rng(0), np.array([0.8, 0.2])
    chances = rng.dirichlet(np.ones(3), (2, 9))
    table = SimpleNamespace(named={"one": chances[0], "two": chances[1]}.get)
    scorers = {"one": np.log}, {"two": np.log}
    vote = Vote(scorers, np.ones(2), np.zeros((2, 3)), weights, 1.0, np.zeros(3))
    expected = weights @ [pdist(each, "sqeuclidean") for each in chances]
    assert np.allclose(pdist(opinions(vote, table, np.arange(9), rng), "sqeuclidean"), expected)

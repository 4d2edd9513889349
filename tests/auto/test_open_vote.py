"""Members that users add, the vote of labels alone, and warm starts."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from support import blobs, error

from fewlabel import AutoClassifier, GraphClassifier, load, save
from fewlabel.auto.constants import fitted
from fewlabel.auto.members import roster
from fewlabel.errors import InputError
from fewlabel.features import TableEncoder
from fewlabel.model_selection import hide_labels
from fewlabel.representation import views


class Parity(ClassifierMixin, BaseEstimator):
    """Knows a rule that no built-in member can learn."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, 0].astype(int) % 2


def test_a_member_that_knows_better_takes_over_and_a_useless_one_does_no_harm():
    X = np.random.default_rng(0).uniform(0, 1000, (600, 3))
    truth = X[:, 0].astype(int) % 2
    y = hide_labels(truth, 40, random_state=0)
    extras = [("parity", Parity()), DummyClassifier(strategy="uniform"), SVC()]
    model = AutoClassifier(extra_members=extras, random_state=0).fit(X, y)
    assert next(iter(model.summary_.weights)) == "extra: parity"
    assert error(model, truth, y) < 0.02
    assert model.score(X + 1, 1 - truth) > 0.98


def test_our_own_methods_join_and_are_saved_with_the_vote(tmp_path):
    X, truth, y = blobs()
    names = np.where(y >= 0, np.array(["a", "b", "c"])[truth], None)
    extras = [
        GraphClassifier(class_shares={"a": 0.3}),
        LogisticRegression(),
        LogisticRegression(alpha=0.1),
    ]
    model = AutoClassifier(extra_members=extras, random_state=0).fit(pl.DataFrame(X), names)
    save(model, tmp_path / "model")
    new = pl.DataFrame(X + 0.1)
    assert_allclose(load(tmp_path / "model").predict_proba(new), model.predict_proba(new))
    assert model.score(new, np.array(["a", "b", "c"])[truth]) == 1


@pytest.mark.parametrize("extras", [SVC(), [SVC], ["svc"], [SVC(kernel="precomputed")]])
def test_what_cannot_be_a_member_is_named(extras):
    with pytest.raises(InputError, match=r"extra.member"):
        AutoClassifier(extra_members=extras).fit(*blobs()[::2])


def test_the_vote_of_labels_alone_sees_no_unlabeled_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    y = np.where(np.arange(300) < 60, X[:, 0] + rng.normal(size=300) > 0, np.nan)
    others = np.r_[X[:60], rng.lognormal(3, 2, size=(240, 8)) * np.arange(1, 9)]
    first, second = (AutoClassifier(random_state=0).fit(each, y).summary_ for each in (X, others))
    assert 0.15 < first.labels_only_error == second.labels_only_error < 0.45


def test_the_constants_were_fitted_with_the_members_that_there_are():
    groups = [each for name, each in vars(roster).items() if name.isupper() and type(each) is dict]
    names = {
        name
        for each in [*groups, roster._clusters(2), roster._each_part_shapes(2)]
        for name in each
    }
    assert set(fitted()["members"].rows) - names == {"any other"}


@pytest.mark.parametrize("library", [pl, pd])
def test_a_warm_fit_equals_a_cold_one_and_learns_no_view_again(library, monkeypatch):
    rng = np.random.default_rng(0)
    frame = library.DataFrame({name: rng.normal(size=300) for name in "abcd"})
    truth = (frame["a"] + frame["b"] > 0).to_numpy() * 1
    before, after = (hide_labels(truth, count, random_state=0) for count in (30, 40))
    cold = AutoClassifier(random_state=0).fit(frame, after)
    warm = pickle.loads(
        pickle.dumps(AutoClassifier(warm_start=True, random_state=0).fit(frame, before))
    )
    with monkeypatch.context() as patch:
        for name in ("learn_mixtures", "row_graph"):
            patch.setattr(views, name, None)
        patch.setattr(TableEncoder, "fit", None)
        warm.fit(frame, after)
    assert_allclose(warm.label_distributions_, cold.label_distributions_, atol=1e-3)
    moved = frame[::-1]
    cold = AutoClassifier(random_state=0).fit(moved, after[::-1])
    assert_allclose(warm.fit(moved, after[::-1]).label_distributions_, cold.label_distributions_)


def test_a_warm_fit_notices_a_column_that_has_become_a_labelers_note():
    X, truth, y = blobs(labels=3)
    note = np.where(np.arange(180) < 40, np.array(["p", "q"])[truth % 2], None)
    frame = pl.DataFrame(X).with_columns(note=pl.Series(note.tolist()))
    model = AutoClassifier(warm_start=True).fit(frame, y)
    assert model.encoder_.columns_["note"].use == "category"
    model.fit(frame, np.where(np.arange(180) < 40, truth, np.nan))
    assert "only where the label is" in model.encoder_.columns_["note"].use

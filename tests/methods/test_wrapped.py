"""Estimators inside estimators: frozen ones, and the settings that are passed on."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import blobs

from fewlabel import (
    ClusterThenLabelClassifier,
    SelfLearningClassifier,
    StumpBoostClassifier,
)
from fewlabel.errors import InputError
from fewlabel.neural import Autoencoder, NeuralClassifier

X, TRUTH, Y = blobs()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "inner", [KNeighborsClassifier(), make_pipeline(StandardScaler(), LogisticRegression())]
)
def test_a_frozen_classifier_is_asked_and_never_refitted(inner):
    expected = inner.fit(X, (TRUTH + 1) % 3).predict_proba(X)
    model = SelfLearningClassifier(FrozenEstimator(inner), random_state=0).fit(X, Y)
    assert_allclose(model.predict_proba(X), expected)
    with pytest.raises(InputError, match="predicts 1, which y lacks"):
        model.fit(X, np.where(Y == 1, np.nan, Y))
    with pytest.raises(InputError, match="frozen"):
        ClusterThenLabelClassifier(classifier=FrozenEstimator(inner)).fit(X, Y)


@pytest.mark.parametrize(
    "model",
    [
        SelfLearningClassifier(StumpBoostClassifier(features=["a"])),
        SelfLearningClassifier(StumpBoostClassifier(), features=["a"]),
        NeuralClassifier(autoencoder=Autoencoder(steps=2), steps=2, features=["a"]),
    ],
)
def test_features_hold_inside_or_outside(model):
    assert list(model.fit(pl.DataFrame(X, list("abcd")), Y).encoder_.columns_) == ["a"]


def test_features_that_cannot_be_passed_on_are_refused():
    with pytest.raises(InputError, match="takes no features"):
        SelfLearningClassifier(LogisticRegression(), features=["a"]).fit(X, Y)

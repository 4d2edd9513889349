import numpy as np
import pytest
from sklearn.datasets import make_classification
from support import error

from fewlabel import AutoClassifier
from fewlabel.model_selection import hide_labels


def test_with_many_labels_the_estimate_is_near_the_true_error():
    X, truth = make_classification(
        2500, 10, n_informative=5, n_classes=3, flip_y=0, class_sep=0.6, random_state=0
    )
    y = hide_labels(truth, 1000, random_state=0)
    model = AutoClassifier(random_state=0).fit(X, y)
    assert error(model, truth, y) > 0.1
    assert model.summary_.estimated_error == pytest.approx(error(model, truth, y), rel=0.2)
    assert np.mean(1 - model.label_distributions_[np.isnan(y)].max(axis=1)) == pytest.approx(
        error(model, truth, y), rel=0.2
    )


def test_labels_that_the_columns_do_not_settle_are_not_written_off_as_slips():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 40, 1500)
    truth = (groups + (rng.random(1500) < 0.1)) % 2
    y = hide_labels(truth, 600, random_state=0)
    model = AutoClassifier(random_state=0).fit(rng.normal(size=(40, 5))[groups], y)
    assert model.summary_.estimated_error == pytest.approx(error(model, truth, y), abs=0.03)

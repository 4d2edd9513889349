import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.model_selection import KFold, TunedThresholdClassifierCV, cross_val_predict
from support import blobs

from fewlabel import GraphClassifier
from fewlabel.errors import InputError
from fewlabel.model_selection import LabeledKFold, WithUnlabeled

X, TRUTH, Y = blobs(sizes=(60, 60), labels=10)
KNOWN = ~np.isnan(Y)
NAMES = np.array(["no", "yes"])[TRUTH]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_each_fold_is_predicted_by_a_fit_with_all_unlabeled_rows(form):
    model, folds = WithUnlabeled(GraphClassifier(), form(X[~KNOWN])), KFold(2)
    found = cross_val_predict(model, form(X[KNOWN]), NAMES[KNOWN], cv=folds, method="predict_proba")
    for _, test in folds.split(found):
        rows = np.flatnonzero(KNOWN)[test]
        direct = GraphClassifier().fit(form(np.delete(X, rows, 0)), np.delete(Y, rows))
        assert_allclose(found[test], direct.predict_proba(form(X[rows])), atol=1e-3)


def test_a_threshold_can_be_tuned():
    tuned = TunedThresholdClassifierCV(WithUnlabeled(GraphClassifier(), X[~KNOWN]))
    assert tuned.fit(X[KNOWN], NAMES[KNOWN]).score(X, NAMES) > 0.9


def test_cross_val_predict_on_labeled_folds_says_what_to_use():
    with pytest.raises(InputError, match="WithUnlabeled"):
        cross_val_predict(GraphClassifier(), X, Y, cv=LabeledKFold())

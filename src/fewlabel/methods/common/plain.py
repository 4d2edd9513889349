"""Classifiers as plain arrays, so that a stored model outlives scikit-learn's internals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe
from sklearn.utils import check_array

from fewlabel.numerics.linear import Linear, Softmax
from fewlabel.numerics.matrix import dense
from fewlabel.numerics.trees.forest import Forest
from fewlabel.numerics.trees.stump_vote import StumpVote


@dataclass(frozen=True)
class PlainClassifier:
    classes_: np.ndarray
    probabilities: Callable[[np.ndarray], np.ndarray]
    columns: list[str] | None

    def predict_proba(self, X: Any) -> np.ndarray:
        X = X[self.columns] if self.columns and is_into_dataframe(X) else X
        takes_gaps = getattr(self.probabilities, "gaps_left", None) is not None
        takes_gaps |= isinstance(self.probabilities, StumpVote)
        finite = "allow-nan" if takes_gaps else True
        return self.probabilities(check_array(X, accept_sparse="csr", ensure_all_finite=finite))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def as_plain(fitted: Any) -> PlainClassifier:
    """A fitted forest or logistic regression."""
    names = fitted.feature_names_in_.tolist() if hasattr(fitted, "feature_names_in_") else None
    if hasattr(fitted, "estimators_"):
        forest = Forest.of(fitted.estimators_, len(fitted.classes_))
        return PlainClassifier(fitted.classes_, forest, names)
    weights = dense(fitted.coef_).T
    intercepts = np.zeros(weights.shape[1]) + fitted.intercept_
    if len(intercepts) == 1:  # The first of two classes has the score 0.
        weights, intercepts = weights * [0, 1], intercepts * [0, 1]
    return PlainClassifier(fitted.classes_, Softmax(Linear(weights, intercepts)), names)

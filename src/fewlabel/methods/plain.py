"""scikit-learn's classifiers as plain arrays, so that a stored model outlives their internals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe
from sklearn.utils import check_array

from fewlabel.features.matrix import dense
from fewlabel.methods.forest import Forest
from fewlabel.methods.linear import Linear, Softmax


@dataclass(frozen=True)
class PlainClassifier:
    classes_: np.ndarray
    probabilities: Callable[[np.ndarray], np.ndarray]
    columns: list[str] | None

    def predict_proba(self, X: Any) -> np.ndarray:
        X = X[self.columns] if self.columns and is_into_dataframe(X) else X
        return self.probabilities(check_array(X, accept_sparse="csr"))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def as_plain(fitted: Any) -> PlainClassifier:
    """A fitted forest or logistic regression."""
    names = fitted.feature_names_in_.tolist() if hasattr(fitted, "feature_names_in_") else None
    if hasattr(fitted, "estimators_"):
        forest = Forest.of(fitted.estimators_, len(fitted.classes_))
        return PlainClassifier(fitted.classes_, forest, names)
    weights, intercepts = dense(fitted.coef_).T, fitted.intercept_
    if len(intercepts) == 1:
        weights, intercepts = np.c_[0 * weights, weights], np.r_[0, intercepts]
    return PlainClassifier(fitted.classes_, Softmax(Linear(weights, intercepts)), names)

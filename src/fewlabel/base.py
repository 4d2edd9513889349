"""The contract that every semi-supervised estimator keeps."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from fewlabel.errors import InputError
from fewlabel.process import settings_kept
from fewlabel.targets.labels import (
    Labels,
    as_vector,
    check_same_order,
    encode_labels,
    is_labeled,
    settle_marker,
)

_TRUST = 0.1


class SemiSupervisedClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier that learns from labeled and unlabeled rows.

    A subclass has an `unlabeled` parameter and supplies `_read`, `_fit` and `_predict_proba`.
    With `unlabeled="auto"`, the unlabeled rows are the missing values of y if it has any, and
    otherwise those marked −1. Any other value is the marker itself; None means missing only.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    transduction_ : array of shape (n_rows,)
        A label for every fitted row. Given labels are kept.
    label_distributions_ : array of shape (n_rows, n_classes)
        The probabilities behind `transduction_`, in the order of `classes_`.
    unlabeled_ : object
        The marker of unlabeled rows as settled in `fit`, or None for missing values only.
    """

    unlabeled: Any

    @abstractmethod
    def _read(self, X: Any, labels: Labels | None = None) -> Any:
        """Check X and put it in the form that the method works on. Only `fit` has labels."""

    @abstractmethod
    def _fit(self, X: Any, labels: Labels, *args: Any, **kwargs: Any) -> np.ndarray:
        """Learn, and return the class probabilities of every row."""

    @abstractmethod
    def _predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities of rows that went through `_read`, each row by itself."""

    def _listed(self) -> Collection[Any]:
        """The classes that there are, whether or not a row is labeled with them."""
        return ()

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from all rows of X; y is None, NaN or −1 where the class is unknown."""
        return self._fit_and_label(X, y)

    @settings_kept()
    def _fit_and_label(self, X: Any, y: Any, **extras: Any) -> Self:
        y = as_vector(y, X)
        check_same_order(X, extras.get("sample_weight"), "sample_weight")
        self.unlabeled_ = settle_marker(y, self.unlabeled)
        labels = encode_labels(y, self.unlabeled_, self._listed())
        features = self._read(X, labels)
        check_consistent_length(features, y)
        self.classes_ = labels.classes
        distributions = _finite(self._fit(features, labels, **extras))
        if extras.get("graph", extras.get("links")) is None:  # A blank row's links still tell.
            self._doubt_blank_rows(X, distributions)
        distributions[labels.labeled] = labels.one_hot
        self.label_distributions_ = distributions
        self.transduction_ = self.classes_[distributions.argmax(axis=1)]
        return self

    def fit_predict(self, X: Any, y: Any, **fit_params: Any) -> np.ndarray:
        """Fit, and return `transduction_`."""
        return self.fit(X, y, **fit_params).transduction_

    @settings_kept()
    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities of new rows, in the order of `classes_`."""
        check_is_fitted(self, "classes_")
        probabilities = _finite(self._predict_proba(self._read(X)))
        self._doubt_blank_rows(X, probabilities)
        return probabilities

    def _doubt_blank_rows(self, X: Any, probabilities: np.ndarray) -> None:
        if encoder := getattr(self, "encoder_", None):
            blank = encoder.blank_rows(X)
            probabilities[blank] = doubted(probabilities[blank])

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each new row."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    @settings_kept()
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labeled rows of y."""
        predicted, y = self.predict(X), as_vector(y, X)
        check_same_order(X, sample_weight, "sample_weight")
        check_consistent_length(predicted, y)
        labeled = is_labeled(y, self.unlabeled_)
        if not labeled.any():
            raise InputError("No row to score is labeled. Cross-validate with cv=LabeledKFold().")
        weights = check_weights(sample_weight, labeled)
        return float(np.average(predicted[labeled] == y[labeled], weights=weights[labeled]))


def check_weights(sample_weight: Any, labeled: np.ndarray) -> np.ndarray:
    """One weight for each row of the mask `labeled`; None weighs all rows alike."""
    n_rows = len(labeled)
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; it must be ({n_rows},).")
    if weights.min() < 0 or weights[labeled].max() == 0:
        raise InputError("sample_weight must not be negative, nor zero on all labeled rows.")
    return weights


def doubted(guesses: np.ndarray) -> np.ndarray:
    """The same order of classes, with probabilities close to even."""
    return _TRUST * guesses + (1 - _TRUST) / guesses.shape[1]


def _finite(probabilities: np.ndarray) -> np.ndarray:
    if not np.isfinite(probabilities).all():
        raise InputError("The model's arithmetic overflowed. Look for huge values in X.")
    return np.asarray(probabilities, dtype=float)

"""Cross-validation and scoring when only some rows are labeled."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import _safe_indexing, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from fewlabel.errors import InputError, check_number
from fewlabel.targets.labels import (
    as_vector,
    encode_labels,
    is_labeled,
    plain_values,
    settle_marker,
)

__all__ = ["LabeledKFold", "WithUnlabeled", "hide_labels", "labeled_scorer"]


class LabeledKFold(BaseCrossValidator):
    """Stratified folds that test on labeled rows only, and train on all the unlabeled ones.

    A class with a single labeled row stays in every training set.

    Parameters
    ----------
    n_splits : int
    shuffle : bool
        Whether to shuffle each class's rows before they are dealt to the folds.
    random_state : int or None
    unlabeled : object
        The marker of unlabeled rows, as for the estimators.
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        shuffle: bool = False,
        random_state: int | None = None,
        unlabeled: Any = "auto",
    ) -> None:
        check_number("n_splits", n_splits, 2, whole=True)
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state
        self.unlabeled = unlabeled

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training rows and the test rows of each fold."""
        y = as_vector(y, X)
        check_consistent_length(X, y)
        labels = encode_labels(y, settle_marker(y, self.unlabeled))
        rng = np.random.default_rng(self.random_state) if self.shuffle else None
        folds = labels.folds(self.n_splits, rng)
        if (tested := sum(map(len, folds))) < self.n_splits:
            raise InputError(
                f"{self.n_splits} folds need as many labeled rows that are not alone in their "
                f"class, and there are {tested}. Lower n_splits or label more rows."
            )
        # Its own error, "only works for partitions", names no way out.
        if tested < len(y) and sys._getframe(1).f_code.co_name == "cross_val_predict":
            raise InputError(
                "cross_val_predict must test every row, and LabeledKFold tests labeled ones only. "
                "Pass it the labeled rows, plain folds, and WithUnlabeled(model, the other rows)."
            )
        for test in folds:
            yield np.delete(np.arange(len(y)), test), test


class WithUnlabeled(ClassifierMixin, BaseEstimator):
    """A semi-supervised estimator as a supervised one, which brings its own unlabeled rows.

    Use it with tools that need a label on every row, such as `cross_val_predict`,
    `TunedThresholdClassifierCV` and `CalibratedClassifierCV`, and give those the labeled rows.

    Parameters
    ----------
    estimator : classifier
        One of fewlabel's, or a pipeline that ends in one.
    X_unlabeled : array, sparse matrix or data frame
        The rows that join those of every `fit`.

    Attributes
    ----------
    estimator_ : classifier
    """

    def __init__(self, estimator: Any, X_unlabeled: Any) -> None:
        self.estimator = estimator
        self.X_unlabeled = X_unlabeled

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the labeled rows X, and from the unlabeled ones."""
        y, both = as_vector(y, X), [X, self.X_unlabeled]
        check_consistent_length(X, y)
        if is_into_dataframe(X):
            X = nw.concat([nw.from_native(each, eager_only=True) for each in both]).to_native()
        else:
            X = sparse.vstack(both, format="csr") if sparse.issparse(X) else np.concatenate(both)
        y = np.append(y, np.full(np.shape(self.X_unlabeled)[0], None))
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.classes_ = self.estimator_.classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict(X)


def labeled_scorer(scoring: Any = "accuracy") -> Callable[[Any, Any, Any], float]:
    """A scorer for `scoring=` that skips unlabeled rows.

    `scoring` is the name of a scikit-learn scorer, or a scorer.
    """
    return partial(_score_labeled, get_scorer(scoring))


def _score_labeled(scorer: Callable[..., float], estimator: Any, X: Any, y: Any) -> float:
    y = as_vector(y, X)
    # A test fold can lack the missing values that settled the marker, so ask the fitted model.
    marker = None if -1 in estimator.classes_.tolist() else -1
    final = estimator[-1] if hasattr(estimator, "steps") else estimator
    rows = np.flatnonzero(is_labeled(y, getattr(final, "unlabeled_", marker)))
    if not len(rows):
        raise InputError("No row to score is labeled. Cross-validate with cv=LabeledKFold().")
    return scorer(estimator, _safe_indexing(X, rows), plain_values(y[rows]))


def hide_labels(y: Any, n_labels: int, *, random_state: int | None = None) -> np.ndarray:
    """A copy of y that keeps `n_labels` random labels, at least one of each class.

    The rows are shuffled; the first of each class is kept, and then the next ones in that order.
    Hidden labels are NaN if y is numeric, and None otherwise. Missing labels stay missing.

    >>> hide_labels(["cat", "cat", "dog", "dog"], 2, random_state=0).tolist()
    ['cat', None, 'dog', None]
    """
    y = as_vector(y)
    labels = encode_labels(y, None)
    check_number("n_labels", n_labels, len(labels.classes), len(labels.labeled), whole=True)
    kept = labels.sample_labeled(n_labels, np.random.default_rng(random_state))
    # Floats cannot tell larger integers apart.
    numeric = labels.classes.dtype.kind in "iuf" and np.abs(labels.classes).max() < 2**53
    hidden = np.full(len(y), np.nan if numeric else None)
    hidden[kept] = y[kept]
    return hidden

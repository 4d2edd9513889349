"""The paper's learner: boosted decision stumps."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fewlabel.base import check_weights
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_number
from fewlabel.methods.common.tabular import TabularClassifier
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches, in_threads, kernel
from fewlabel.numerics.trees.binning import BinnedTable
from fewlabel.numerics.trees.boosting import Stumps, boost
from fewlabel.targets.labels import Labels

_BATCH_CELLS = 2_000_000
# Turns votes for several classes into probabilities whose mean doubt is close to the error.
_SHARPNESS = 8


class StumpBoostClassifier(TabularClassifier):
    """AdaBoost with decision stumps: H(x) = Σ α_t h_t(x), fitted to the exponential loss.

    It is supervised: it skips unlabeled rows, and −1 is a class. With more than two classes,
    each class gets its own vote against the rest. A column with over 256 distinct values is cut
    at quantiles only. NaN counts as lower than every number.

    If one stump makes no error, there is nothing to boost. The vote is then shared equally by
    the columns that each make none, up to `n_estimators` of them.

    Parameters
    ----------
    n_estimators : int
        The most stumps in one vote.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        A value of y, besides missing ones, that marks rows to skip.

    Attributes
    ----------
    stumps_ : list of Stumps
        One vote for the second of two classes; otherwise one for each class.

    Examples
    --------
    >>> model = StumpBoostClassifier().fit([[0], [1], [4], [5]], [-1, -1, 1, 1])
    >>> model.predict([[2], [3]]).tolist(), model.margins([[2]]).tolist()
    ([-1, 1], [1.0])
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost on the labeled rows."""
        return self._fit_and_label(X, y, sample_weight=sample_weight)

    def decision_function(self, X: Any) -> np.ndarray:
        """H/Σ|α|, from −1 to 1: one value a row for two classes, otherwise one a class."""
        check_is_fitted(self)
        votes = self._votes(self._read(X))
        return votes[:, 0] if len(self.classes_) == 2 else votes

    def margins(self, X: Any) -> np.ndarray:
        """|H|/Σ|α| for two classes; otherwise half the lead of the best vote over the next."""
        votes = self.decision_function(X)
        if votes.ndim == 1:
            return np.abs(votes)
        return np.diff(np.sort(votes)[:, -2:])[:, 0] / 2

    def _fit(self, X: Matrix, labels: Labels, sample_weight: Any = None) -> np.ndarray:
        weights = check_weights(sample_weight, labels.codes >= 0) * (labels.codes >= 0)
        return self.fit_binned(BinnedTable(X, weights), labels, weights)._predict_proba(X)

    def fit_binned(self, table: BinnedTable, labels: Labels, weights: np.ndarray) -> Self:
        """Fit on a table that is already binned, which self-learning shares among its rounds."""
        check_number("n_estimators", self.n_estimators, 1, whole=True)
        self.classes_, self.n_features_in_, self.encoder_ = labels.classes, table.X.shape[1], None
        n_classes = len(labels.classes)
        self.stumps_ = [
            boost(table, np.where(labels.codes == code, 1.0, -1.0), weights, self.n_estimators)
            for code in ([1] if n_classes == 2 else range(n_classes))
        ]
        return self

    def _votes(self, X: Matrix) -> np.ndarray:
        def vote(rows: slice) -> np.ndarray:
            part = X[rows]
            return np.column_stack([_vote(stumps, part) for stumps in self.stumps_])

        return np.vstack(in_threads(vote, batches(X.shape[0], _BATCH_CELLS // self.n_estimators)))

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        votes = self._votes(X)
        if len(self.classes_) == 2:
            return np.hstack([1 - votes, 1 + votes]) / 2
        return softmax(_SHARPNESS * votes, axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _vote(stumps: Stumps, X: Matrix) -> np.ndarray:
    columns = stumps.columns
    # The compiled loop checks no index, and the stumps may come from a file.
    same_length = columns.shape == stumps.thresholds.shape == stumps.weights.shape
    if not same_length or np.any((columns < 0) | (columns >= X.shape[1])):
        raise ValueError("The stumps do not fit the table's columns.")
    if sparse.issparse(X):
        X, columns = X[:, columns].toarray(), np.arange(len(columns))
    total = _sum_votes(np.require(X, float, ["C", "W"]), columns, stumps.thresholds, stumps.weights)
    return np.clip(total / (np.abs(stumps.weights).sum() or 1), -1, 1)


@kernel
def _sum_votes(
    X: np.ndarray, columns: np.ndarray, thresholds: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    totals = np.empty(len(X))
    for row in range(len(X)):
        total = 0.0
        for t in range(len(columns)):
            total += weights[t] * (2 * (X[row, np.uint64(columns[t])] > thresholds[t]) - 1)
        totals[row] = total
    return totals

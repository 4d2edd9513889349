"""Naive Bayes for counts, fitted to labeled and unlabeled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags

from fewlabel.errors import check_number
from fewlabel.methods.generative import GenerativeClassifier
from fewlabel.numerics.em import Family
from fewlabel.numerics.matrix import Matrix


@dataclass(frozen=True)
class Multinomials:
    log_frequencies: np.ndarray
    """Columns by classes."""

    def __call__(self, X: Matrix) -> np.ndarray:
        return np.ascontiguousarray((X @ self.log_frequencies).T)


@dataclass(frozen=True)
class MultinomialFamily(Family):
    alpha: float

    def sums(self, X: Matrix, memberships: np.ndarray) -> np.ndarray:
        return X.T @ memberships.T

    def estimate(self, mass: np.ndarray, sums: np.ndarray, fixed: Any) -> Multinomials:
        counts = sums + self.alpha
        return Multinomials(np.log(counts / counts.sum(axis=0)))

    def shared_terms(self, densities: Multinomials, fixed: Any) -> float:
        return self.alpha * float(densities.log_frequencies.sum())

    def batch_rows(self, X: Matrix) -> int:
        # Each batch gives sums as wide as the vocabulary, so there should be few of them.
        return max(5000, X.shape[0] // 8)


class MultinomialEMClassifier(GenerativeClassifier):
    """Each class draws its words, or other counts, from its own frequencies (Nigam et al. 2000).

    X holds counts or frequencies, dense or sparse. With no unlabeled rows, this is multinomial
    naive Bayes.

    Parameters
    ----------
    alpha : float
        Added to each count in each class.
    unlabeled_weight, class_shares, n_init, tol, max_iter
        See `GenerativeClassifier`.
    features : list of str or None
        The columns of a data frame to use. Text is always read as word counts.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None
    """

    # An encoder's vectors are not counts, so text is read as words, and pictures are not read.
    text_model = image_model = None

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        unlabeled_weight: float = 1.0,
        class_shares: Any = "auto",
        n_init: int = 1,
        tol: float = 1e-4,
        max_iter: int = 500,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.unlabeled_weight = unlabeled_weight
        self.class_shares = class_shares
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _family(self, X: Matrix) -> MultinomialFamily:
        check_number("alpha", self.alpha, strict=True)
        return MultinomialFamily(self.alpha)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # On scikit-learn's test blobs, which are no counts.
        return tags

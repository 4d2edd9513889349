"""Self-learning: a classifier that teaches itself with the labels that it is surest of."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, get_tags

from fewlabel.base import SemiSupervisedClassifier, check_weights
from fewlabel.bounds import gibbs_risk
from fewlabel.bounds.knapsack import most_wrong, safest_cut
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError, check_choice, check_number
from fewlabel.features.inputs import read_matrix, reading_as
from fewlabel.methods.common.learners import Learner, class_probabilities, learner_for, read_for
from fewlabel.methods.common.shares import class_shares
from fewlabel.methods.common.voting import VoteLearner
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import stated_shares

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Round:
    """One fit, and the rows that it labeled.

    Attributes
    ----------
    threshold : float or array
        The margin that a row needed; with more than two classes, one for each predicted class.
    bound : float
        The worst-case error among the added rows if the Gibbs risk is 0.5 (with more classes, if
        the votes are the true probabilities). It ranks thresholds and is no guarantee.
    added : int
        The rows that got a pseudo-label. The last round adds none; its threshold and bound are NaN.
    predictions, margins : array of shape (n_rows,)
        The fit's class, as a position in `classes_`, and its margin, on every row.
    labeled_gibbs_risk : float
        The Gibbs risk on the labeled rows. NaN with more than two classes.
    """

    threshold: float | np.ndarray
    bound: float
    added: int
    predictions: np.ndarray
    margins: np.ndarray
    labeled_gibbs_risk: float


class SelfLearningClassifier(SemiSupervisedClassifier):
    """SLA* of Amini, Laviolette and Usunier (2008), around any classifier.

    Each round fits the classifier, gives the unlabeled rows whose margin reaches a threshold
    their predicted label for good, and repeats until no row is left or none is added. SLA* takes
    the threshold that minimizes the bound on the error of the added rows. With more than two
    classes, each class has its own (Feofanov, Devijver and Amini 2019).

    A margin is |2p − 1| for two classes, and otherwise the probability of the predicted class.

    Parameters
    ----------
    estimator : classifier or None
        Any scikit-learn classifier or pipeline; X reaches it as it is. None is a vote over all
        decision stumps, weighted by their edge and cut at the class shares. It takes NaN as lower
        than every number. The paper's own learner is `StumpBoostClassifier()`.
    threshold : "bound" or float
        "bound" is SLA*. A margin from 0 to 1 is SLA, which keeps that threshold.
    weighting : {"paper", "confidence", "uniform"}
        "paper" gives the pseudo-labeled rows together the weight of the labeled ones.
        "confidence" weighs each by its margin when it was added. "uniform" weighs all rows alike.
    max_rounds : int
        The most rounds that add rows.
    class_shares : "auto", None, list or dict
        The share of each class among the unlabeled rows, for the default `estimator` only. The
        values are as for `GraphClassifier`.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`. If set, they are passed on
        to `estimator`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None
        Seeds every part of `estimator` that has no seed of its own.

    Attributes
    ----------
    estimator_ : classifier
        The last fit.
    rounds_ : list of Round
        The first is the fit on the labeled rows alone.
    labeled_round_ : array of shape (n_rows,)
        0 for a given label, r for a row added by the r-th round, −1 for a row never added.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low", None, None, None, None, "high"]
    >>> SelfLearningClassifier().fit(X, y).transduction_.tolist()
    ['low', 'low', 'low', 'high', 'high', 'high']
    """

    def __init__(
        self,
        estimator: Any = None,
        threshold: str | float = "bound",
        *,
        weighting: str = "paper",
        max_rounds: int = 100,
        class_shares: Any = "auto",
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.weighting = weighting
        self.max_rounds = max_rounds
        self.class_shares = class_shares
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from all rows. `sample_weight` multiplies the weights of `weighting`."""
        return self._fit_and_label(X, y, sample_weight=sample_weight)

    def margins(self, X: Any) -> np.ndarray:
        """The margins of the last fit on X. With two classes, they feed `fewlabel.bounds`."""
        return _margins(self.predict_proba(X))

    def _read(self, X: Any, labels: Labels | None = None) -> Any:
        if self.estimator is None:
            return read_matrix(self, X, labels)
        base = self.estimator if labels is None else reading_as(self, self.estimator)
        return read_for(self, base, X, labels)

    def _learner(self, X: Any, labels: Labels, weights: np.ndarray) -> Learner:
        if self.estimator is None:
            rows = np.flatnonzero(weights)
            shares = class_shares(X[rows], labels.take(rows), self.class_shares, scaled=False)
            return VoteLearner(X, labels, weights, shares)
        if not np.isnan(stated_shares(labels, self.class_shares)).all():
            raise InputError("Only the default estimator is held to class_shares. Leave one out.")
        return learner_for(reading_as(self, self.estimator), X, weights, self.random_state)

    def _fit(self, X: Any, labels: Labels, sample_weight: Any = None) -> np.ndarray:
        if self.threshold != "bound":
            check_number("threshold, unless it is 'bound',", self.threshold, 0, 1)
        check_choice("weighting", self.weighting, ("paper", "confidence", "uniform"))
        check_number("max_rounds", self.max_rounds, 0, whole=True)
        given_weights = check_weights(sample_weight, labels.codes >= 0)
        learn = self._learner(X, labels, given_weights)
        codes, confidence = labels.codes.copy(), np.ones(len(labels.codes))
        self.labeled_round_ = np.where(codes >= 0, 0, -1)
        self.rounds_: list[Round] = []
        while True:
            weights = given_weights * self._weights(given_weights, confidence)
            fit = learn(Labels(labels.classes, codes), weights)
            self.estimator_, votes = fit.classifier, fit.probabilities
            left = np.flatnonzero((codes < 0) & (given_weights > 0))
            logger.info("Self-learning, round %d: %d rows left", len(self.rounds_) + 1, len(left))
            added = self._close_round(votes, labels, left)
            if not len(added):
                return votes
            codes[added] = self.rounds_[-1].predictions[added]
            confidence[added] = self.rounds_[-1].margins[added]
            self.labeled_round_[added] = len(self.rounds_)

    def _weights(self, given_weights: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        weights = (self.labeled_round_ >= 0).astype(float)
        pseudo = self.labeled_round_ > 0
        if self.weighting == "paper" and pseudo.any():
            labeled_total = given_weights[self.labeled_round_ == 0].sum()
            weights[pseudo] = labeled_total / given_weights[pseudo].sum()
        return weights * confidence if self.weighting == "confidence" else weights

    def _close_round(self, votes: np.ndarray, labels: Labels, left: np.ndarray) -> np.ndarray:
        """Record the round, and give the rows that it adds."""
        predictions, margins = votes.argmax(axis=1), _margins(votes)
        threshold, bound, chosen = self._choose(margins[left], predictions[left], votes.shape[1])
        added = left[chosen]
        if len(added) and len(self.rounds_) == self.max_rounds:
            warnings.warn(
                f"Self-learning was still adding rows after {self.max_rounds} rounds. "
                "Raise max_rounds to let it finish.",
                ConvergenceWarning,
                stacklevel=6,
            )
            added = added[:0]
        if not len(added):
            threshold = bound = np.nan
        risk = np.nan
        if votes.shape[1] == 2:
            risk = gibbs_risk(margins[labels.labeled], predictions[labels.labeled] != labels.given)
        compact = predictions.astype(np.min_scalar_type(votes.shape[1]))
        self.rounds_.append(Round(threshold, bound, len(added), compact, margins, risk))
        return added

    def _choose(
        self, margins: np.ndarray, predictions: np.ndarray, n_classes: int
    ) -> tuple[float | np.ndarray, float, np.ndarray]:
        """The threshold, the bound, and the mask of the rows to add."""
        binary = n_classes == 2
        groups = np.zeros_like(predictions) if binary else predictions
        thresholds = np.full(1 if binary else n_classes, np.nan)
        chosen, wrong = np.zeros(len(margins), bool), 0.0
        for group in np.unique(groups):
            own = margins[groups == group]
            # The total margin of the wrong rows: Lemma 3 at G = 0.5, or what the votes expect.
            budget = own.sum() / 2 if binary else own @ (1 - own)
            fixed = self.threshold != "bound"
            thresholds[group] = self.threshold if fixed else safest_cut(own, budget)
            accepted = (own >= thresholds[group]) & (own > 0)
            chosen[groups == group] = accepted
            wrong += most_wrong(np.sort(own[accepted]), budget)[0]
        return float(thresholds[0]) if binary else thresholds, wrong / max(1, chosen.sum()), chosen

    def _predict_proba(self, X: Any) -> np.ndarray:
        return class_probabilities(self.estimator_, X, self.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        if self.estimator is not None:
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _margins(votes: np.ndarray) -> np.ndarray:
    margins = np.abs(votes[:, 1] - votes[:, 0]) if votes.shape[1] == 2 else votes.max(axis=1)
    return np.minimum(margins, 1)

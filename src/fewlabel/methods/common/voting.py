"""Self-learning's own learner: a vote over all stumps, cut at the class shares."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr, softmax

from fewlabel.methods.common.learners import Fit
from fewlabel.methods.common.plain import PlainClassifier
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.stump_vote import StumpVote, learn_cuts, weigh_stumps
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares

_FOLDS = 4
# The log odds that a unit of score counts for where the vote pulls against the shares.
_SHARPNESS = 6
# Soft votes understate how rare a class is, so its share is read from sharper ones.
_TRUST = 2
# Pseudo-labels spread the scores further than the held-out labels show, so the slope has a cap.
_SLOPES = 1, 8


@dataclass(frozen=True)
class _Calibration:
    """On held-out labels, slope · (scores − middle) are the log odds of equally common classes."""

    slope: float
    middle: np.ndarray
    error: float


class VoteLearner:
    """Fits votes to one table, which is cut into bins once. Rows with no weight play no part."""

    def __init__(self, X: Matrix, labels: Labels, weights: np.ndarray, shares: Shares) -> None:
        self.cuts = learn_cuts(X, np.flatnonzero(weights))
        self.bins, self.crossings = self.cuts(X), self.cuts.crossings()
        self.unlabeled = np.flatnonzero(weights * (labels.codes < 0))
        weights = weights * (labels.codes >= 0)
        totals = weights[labels.labeled] @ labels.one_hot
        self.present, self.slope = totals > 0, float(_SHARPNESS)
        estimated = np.isfinite(shares.firmness)
        values = (totals if estimated and not len(self.unlabeled) else shares.values)[self.present]
        self.shares = replace(shares, values=values / values.sum())
        if len(self.unlabeled) and (calibration := self._calibrate(labels, weights)):
            self.slope = float(np.clip(calibration.slope, *_SLOPES))
            if estimated:
                scores = self._vote(labels, weights)(self.bins)[self.unlabeled]
                values = _likely_shares(self.shares.values, scores, calibration)
                self.shares = replace(shares, values=values)

    def __call__(self, labels: Labels, weights: np.ndarray) -> Fit:
        vote, priors = self._vote(labels, weights), np.log(self.shares.values)
        scores = vote(self.bins)
        shifts = priors + self.shares.offsets(_SHARPNESS * scores[self.unlabeled] + priors)
        shifts /= _SHARPNESS
        linear = Linear(self.slope * vote.coefficients, self.slope * (vote.intercepts + shifts))
        classifier = PlainClassifier(
            labels.classes[self.present], StumpVote(self.cuts, linear), None
        )
        probabilities = np.zeros((len(scores), len(labels.classes)))
        probabilities[:, self.present] = softmax(self.slope * (scores + shifts), axis=1)
        return Fit(classifier, probabilities)

    def _one_hot(self, labels: Labels, rows: np.ndarray) -> np.ndarray:
        return np.eye(len(labels.classes))[:, self.present][labels.codes[rows]]

    def _vote(self, labels: Labels, weights: np.ndarray) -> Linear:
        rows = np.flatnonzero(weights)
        one_hot = self._one_hot(labels, rows)
        return weigh_stumps(self.bins[rows], self.crossings, one_hot, weights[rows])

    def _calibrate(self, labels: Labels, weights: np.ndarray) -> _Calibration | None:
        """Linear discriminant analysis of held-out scores, if two classes can spare a label."""
        counts = np.bincount(labels.codes[weights > 0], minlength=len(labels.classes))
        rows = np.flatnonzero((weights > 0) & (counts[labels.codes] > 1))
        judged = counts[self.present] > 1
        if judged.sum() < 2:
            return None
        rows = rows[np.argsort(labels.codes[rows], kind="stable")]
        held_out = np.empty((len(rows), len(judged)))
        for fold in range(_FOLDS):
            kept = weights.copy()
            kept[rows[fold::_FOLDS]] = 0
            held_out[fold::_FOLDS] = self._vote(labels, kept)(self.bins[rows[fold::_FOLDS]])
        one_hot = self._one_hot(labels, rows)[:, judged]
        means = one_hot.T @ held_out / one_hot.sum(axis=0)[:, None]
        lead = np.trace(means[:, judged]) - means[:, judged].sum() / len(means)
        variance = np.sum((held_out - one_hot @ means)[:, judged] ** 2) / (len(rows) - len(means))
        middle = np.where(judged, means.mean(axis=0), 1 / len(judged))
        error = np.mean((held_out - middle)[:, judged].argmax(axis=1) != one_hot.argmax(axis=1))
        return _Calibration(max(0, lead) / (variance + 1e-3), middle, float(error))


def _likely_shares(shares: np.ndarray, scores: np.ndarray, calibration: _Calibration) -> np.ndarray:
    """The shares that the vote finds in the unlabeled rows, unless its mistakes explain them.

    Four labels of each class say nothing of how rare a class is, but a vote that parts the classes
    well does. Mistakes move the shares by no more than the error, and tend to even them out.
    """
    odds = _TRUST * calibration.slope * (scores - calibration.middle) + np.log(shares)
    found = (softmax(odds, axis=1).sum(axis=0) + shares) / (len(scores) + 1)
    moved = np.abs(found - shares).sum() / 2
    more_unequal = entr(found).sum() < entr(shares).sum()
    # The fewer the classes, the more of the mistakes cancel each other.
    explained = calibration.error * (1 - 1 / len(shares))
    return found if more_unequal and moved > explained else shares

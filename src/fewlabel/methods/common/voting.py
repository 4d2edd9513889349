"""Self-learning's own learner: a vote over all stumps, cut at the class shares."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from fewlabel.methods.common.learners import Fit
from fewlabel.methods.common.plain import PlainClassifier
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.trees.stump_vote import StumpVote, learn_cuts, weigh_stumps
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares

_FOLDS = 4
# The log odds that a unit of score counts for where the vote pulls against the shares.
_SHARPNESS = 6
# Pseudo-labels spread the scores further than the held-out labels show, so the slope has a cap.
_SLOPES = 1, 8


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
        if len(self.unlabeled):
            self.slope = self._slope(labels, weights)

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

    def _slope(self, labels: Labels, weights: np.ndarray) -> float:
        """The log odds in a unit of score, by linear discriminant analysis of held-out labels."""
        weighted = labels.without(np.flatnonzero(weights == 0))
        judged = weighted.counts[self.present] > 1
        if judged.sum() < 2:
            return _SHARPNESS
        folds, scores = weighted.folds(_FOLDS), []
        for fold in folds:
            kept = weights.copy()
            kept[fold] = 0
            scores.append(self._vote(labels, kept)(self.bins[fold]))
        rows, held_out = np.concatenate(folds), np.vstack(scores)
        one_hot = self._one_hot(labels, rows)[:, judged]
        means = one_hot.T @ held_out / one_hot.sum(axis=0)[:, None]
        lead = np.trace(means[:, judged]) - means[:, judged].sum() / len(means)
        variance = np.sum((held_out - one_hot @ means)[:, judged] ** 2) / (len(rows) - len(means))
        return float(np.clip(lead / (variance + 1e-3), *_SLOPES))

"""What the labels achieve alone: a second, small vote that never sees an unlabeled row."""

from dataclasses import dataclass

import numpy as np

from fewlabel.auto.judging.estimate import HeldOut
from fewlabel.auto.judging.habits import Separation
from fewlabel.auto.members.roster import members_alone
from fewlabel.auto.task import Task
from fewlabel.auto.vote import softmax
from fewlabel.features.encoder import Parts
from fewlabel.numerics.threads import in_threads
from fewlabel.representation.representation import Representation
from fewlabel.targets.labels import Labels

_LEAST_JUDGES, _MANY_JUDGES = 10, 50
_SMALL_GAIN = 0.04


@dataclass(frozen=True)
class Alone:
    """Held-out probabilities for `rows`, which are positions among the labeled rows."""

    rows: np.ndarray
    truth: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of(cls, labeled: Parts, labels: Labels, may_be_words: bool, seed: int) -> Alone:
        """Even the columns' scales are learned from the labeled rows only."""
        task = Task(Representation(labeled, may_be_words, seed), labels)
        rows, truth = task.anchors[task.judges], labels.codes[task.anchors[task.judges]]
        if not len(rows):
            return cls(rows, truth, np.empty((0, task.n_classes)))
        ballots = in_threads(lambda member: member.fit(task, member.view), members_alone(task))
        scores = np.array([ballot.held_out[task.judges] for ballot in ballots])
        scores -= scores.mean(axis=1, keepdims=True)
        scores /= np.sqrt((scores**2).sum(axis=2).mean(axis=1))[:, None, None] + 1e-9
        fits = Separation.of(scores, np.eye(task.n_classes)[truth])
        strengths = 2 * np.sqrt(len(rows)) * fits.correlation(task.n_classes)
        weights = softmax(strengths - strengths.max())
        # This scale makes each member's scores the logits of a linear discriminant.
        gains = np.maximum(fits.gap, 0) * np.sqrt(task.n_classes - 1) / fits.noise
        logits = np.tensordot(weights * gains, scores, 1) + np.log(task.shares)
        return cls(rows, truth, HeldOut.of(logits, truth).probabilities)

    @property
    def error(self) -> float:
        """One made-up row that is guessed at keeps a few lucky labels from promising no error."""
        guessing = 1 - 1 / self.probabilities.shape[1]
        wrong = np.sum(self.probabilities.argmax(axis=1) != self.truth)
        return float((wrong + guessing) / (len(self.truth) + 1))

    def is_beaten_by(self, probabilities: np.ndarray) -> bool | None:
        """A paired test on the Brier scores of the same rows. None if it cannot tell."""
        if len(self.truth) < _LEAST_JUDGES:
            return None
        one_hot = np.eye(probabilities.shape[1])[self.truth]
        gains = ((self.probabilities - one_hot) ** 2 - (probabilities - one_hot) ** 2).sum(axis=1)
        # The margin never vanishes, since a few labels can all happen to be easy.
        margin = 1.65 * gains.std(ddof=1) / np.sqrt(len(gains)) + 0.5 / len(gains)
        if gains.mean() > margin:
            return True
        return False if gains.mean() + margin < _SMALL_GAIN and len(gains) >= _MANY_JUDGES else None

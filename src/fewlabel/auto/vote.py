"""A settled vote: all that is needed to turn rows into probabilities, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewlabel.auto.lifting import lifted
from fewlabel.auto.task import Scorer
from fewlabel.representation.representation import Rows


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over the last axis. A product sums a few classes far faster than a reduction does."""
    odds = np.exp(np.clip(scores, -80, 80))
    return odds / (odds @ np.ones(odds.shape[-1], odds.dtype))[..., None]


def below_peak(logits: np.ndarray) -> np.ndarray:
    """Each row less its largest value, so that no exponential of it overflows."""
    return logits.astype(float) - logits.max(axis=1, keepdims=True)


def scores_of(scorers: dict[str, Scorer], rows: Rows) -> np.ndarray:
    return np.sum([score(rows.named(view)) for view, score in scorers.items()], axis=0)


@dataclass(frozen=True)
class Vote:
    """Member m has the logits gains[m] · scores + biases[m], and the weight weights[m].

    The vote's logits are `offsets`, plus `sharpness` times the logarithm of the members' mean
    probability, plus `pooling` times their mean logits. `temperature` then scales those, so that
    the mean doubt of the probabilities is the estimated error. `lifts` let small classes win
    some rows; see `lifted`.
    """

    scorers: tuple[dict[str, Scorer], ...]
    gains: np.ndarray
    biases: np.ndarray
    weights: np.ndarray
    sharpness: float
    offsets: np.ndarray
    temperature: float = 1.0
    pooling: float = 0.0
    floor: float = 1e-3
    lifts: np.ndarray | float = 0.0

    @property
    def views(self) -> set[str]:
        return {view for scorers in self.scorers for view in scorers}

    def __call__(self, rows: Rows, hinted: np.ndarray | float = 0) -> np.ndarray:
        return self.probabilities([scores_of(scorers, rows) for scorers in self.scorers], hinted)

    def probabilities(
        self, scores: Sequence[np.ndarray] | np.ndarray, hinted: np.ndarray | float = 0
    ) -> np.ndarray:
        """`hinted` is added to the vote's logits."""
        mean = pooled = np.zeros(1)
        for weight, gain, own, bias in zip(
            self.weights, self.gains, scores, self.biases, strict=True
        ):
            logits = gain * own.astype(float) + bias
            mean, pooled = mean + weight * softmax(logits), pooled + weight * logits
        logits = self.sharpness * np.log(mean + self.floor / len(self.offsets))
        logits = self.temperature * (logits + self.pooling * pooled + self.offsets + hinted)
        return softmax(lifted(below_peak(logits), self.lifts))

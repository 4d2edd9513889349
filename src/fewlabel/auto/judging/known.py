"""What is known of the classes' shares from outside the scores: stated shares and random labels."""

from dataclasses import dataclass, replace

import numpy as np

from fewlabel.auto.judging.habits import Reading
from fewlabel.auto.judging.weighing import Weighing
from fewlabel.auto.vote import below_peak, softmax
from fewlabel.targets.shares import with_stated

_MISS_OF_ONE_ROW = 0.4
"""n random rows miss a share p by this times 2·√(p(1 − p)/n), on average."""


@dataclass(frozen=True)
class Known:
    """`stated` is the user's share of each class, or NaN. `sampled` counts random rows' labels."""

    stated: np.ndarray
    sampled: np.ndarray

    def among(self, classes: np.ndarray, share: float) -> Known:
        """For a vote on some of the classes, which together have this share of the table."""
        stated = self.stated[classes]
        whole = max(share, 1.01 * np.nansum(stated)) if np.isnan(stated).any() else stated.sum()
        return Known(stated / whole, self.sampled[classes])

    def correct(self, reading: Reading) -> np.ndarray:
        """The estimated shares count for as many random rows as would leave the same doubt."""
        shares = reading.shares * self._worth(float(reading.doubt) + 0.02) + self.sampled
        return with_stated(shares, self.stated).astype("f4")

    def left_of(self, miss: float) -> float:
        """How much is left of the estimated shares' expected miss."""
        if np.isnan(self.stated).sum() < 2:
            return 0.0
        unstated, worth = 1 - np.nansum(self.stated), self._worth(miss)
        return float(unstated * miss * np.sqrt(worth / (worth + self.sampled.sum())))

    def hold(self, weighing: Weighing) -> Weighing:
        """Move the vote until the stated classes have their shares of its predictions."""
        is_stated, moves = ~np.isnan(self.stated), np.zeros(len(self.stated))
        if not is_stated.any():
            return weighing
        logits = below_peak(weighing.open)
        for _ in range(200):
            ratios = weighing.shares / (softmax(2 * (logits + moves)).mean(axis=0) + 1e-12)
            moves += np.where(is_stated, np.log(ratios), 0) / 2
        moved = {name: getattr(weighing, name) + moves for name in ("offsets", "open")}
        return replace(weighing, **moved)

    def _worth(self, miss: float) -> float:
        return (len(self.stated) - 1) * (_MISS_OF_ONE_ROW / miss) ** 2

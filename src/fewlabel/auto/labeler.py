"""What a fit leaves behind: all that is needed to label rows, as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.auto.familiarity import Familiarity
from fewlabel.auto.hints.matching import Match, total
from fewlabel.auto.vote import Vote, below_peak, softmax
from fewlabel.base import doubted
from fewlabel.features.encoder import Parts
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import even_batches, in_threads
from fewlabel.representation.preparation import Preparation, view_width
from fewlabel.representation.representation import Rows
from fewlabel.representation.views import Step


@dataclass(frozen=True)
class Labeler:
    """Familiar rows go to `vote`. The others get the guess of `supervised`, doubted.

    Both get the logits of the `hints` too.
    """

    preparation: Preparation
    steps: dict[str, Step]
    vote: Vote
    supervised: Vote
    familiarity: Familiarity
    hints: tuple[Match, ...] = ()

    def __call__(self, parts: Parts) -> np.ndarray:
        each = even_batches(len(parts), self.batch_rows(parts))
        return np.vstack(in_threads(lambda rows: self.label(parts[rows])[0], each))

    def label(
        self, parts: Parts, nodes: Matrix = None, linked: np.ndarray | bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, and the mask of familiar rows.

        Rows of the user's graph come with their `nodes`, and whether they are `linked` to a label.
        """
        rows = Rows(self.preparation(parts), self.steps, nodes)
        familiar = self.familiarity(rows) | linked
        hinted = total(self.hints, parts)
        return self.guess_unfamiliar(rows, familiar, self.vote(rows, hinted), hinted), familiar

    def guess_unfamiliar(
        self, rows: Rows, familiar: np.ndarray, probabilities: np.ndarray, hinted: Any
    ) -> np.ndarray:
        if not familiar.all():
            guesses = self.supervised(Rows(rows.parts[~familiar], self.steps))
            probabilities[~familiar] = doubted(guesses)
            if self.hints:
                logits = np.log(doubted(guesses)) + self.vote.temperature * hinted[~familiar]
                probabilities[~familiar] = softmax(below_peak(logits))
        return probabilities

    def batch_rows(self, parts: Parts) -> int:
        """So many rows that all their views and scores take a few hundred megabytes at most."""
        return 2_000_000 // (150 + view_width(parts) + 3 * len(self.vote.offsets))

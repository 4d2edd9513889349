"""What a fit leaves behind: all that is needed to label rows, as plain data."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from fewlabel.auto.familiarity import Familiarity
from fewlabel.auto.task import Predictor
from fewlabel.auto.vote import Vote
from fewlabel.features.encoder import Parts
from fewlabel.methods.common.unreached import doubted
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches, in_threads
from fewlabel.representation.preparation import Preparation, view_width
from fewlabel.representation.views import Step, Views


@dataclass(frozen=True)
class Committee:
    """A vote with its members. `temperature` makes their mean doubt the estimated error."""

    vote: Vote
    predictors: tuple[Predictor, ...]
    temperature: float

    @property
    def views(self) -> set[str]:
        return {view for predictor in self.predictors for view in predictor.scorers}

    def __call__(self, views: Views) -> np.ndarray:
        return self.probabilities([predictor(views) for predictor in self.predictors])

    def probabilities(self, scores: list[np.ndarray] | np.ndarray) -> np.ndarray:
        return softmax(self.temperature * self.vote.logits(scores), axis=1)


@dataclass(frozen=True)
class Labeler:
    """Familiar rows go to `committee`. The others get the guess of `labels_only`, doubted."""

    preparation: Preparation
    steps: dict[str, Step]
    committee: Committee
    labels_only: Committee
    familiarity: Familiarity

    def __call__(self, parts: Parts) -> np.ndarray:
        size = batch_rows(parts, len(self.committee.vote.offsets))
        return np.vstack(in_threads(lambda p: self.label(parts[p])[0], batches(len(parts), size)))

    def label(
        self, parts: Parts, nodes: Matrix = None, linked: np.ndarray | bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, and the mask of familiar rows.

        Rows of the user's graph come with their `nodes`, and whether they are `linked` to a label.
        """
        views = Views(self.preparation(parts), self.steps, nodes)
        familiar = self.familiarity(views) | linked
        return self.guess_unfamiliar(views, familiar, self.committee(views)), familiar

    def guess_unfamiliar(
        self, views: Views, familiar: np.ndarray, probabilities: np.ndarray
    ) -> np.ndarray:
        if not familiar.all():
            guesses = self.labels_only(Views(views.parts[~familiar], self.steps))
            probabilities[~familiar] = doubted(guesses)
        return probabilities


def batch_rows(parts: Parts, n_classes: int) -> int:
    """So many rows that all their views and scores take a few hundred megabytes at most."""
    return 2_000_000 // (150 + view_width(parts) + 3 * n_classes)

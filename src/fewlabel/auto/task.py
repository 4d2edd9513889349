"""What a member is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from fewlabel.numerics.matrix import Matrix
from fewlabel.representation.views import LearningViews, Views
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import estimate_shares

Scorer: TypeAlias = Callable[[Matrix], np.ndarray]
"""From the rows of a view to a score for each class."""

FOLDS = 5
ANCHORS = 3000
"""The most labeled rows in a square matrix."""


@dataclass(frozen=True)
class Links:
    """The user's graph over all rows, with the views that are smoothed along it."""

    weights: sparse.csr_array
    view: Callable[[str], Matrix]


@dataclass(frozen=True)
class Predictor:
    """The sum of a scorer for each of some views."""

    scorers: dict[str, Scorer]

    def __call__(self, views: Views) -> np.ndarray:
        return np.sum([score(views[name]) for name, score in self.scorers.items()], axis=0)


@dataclass(frozen=True)
class Opinion:
    """A fitted member, and its scores for `Task.anchors` when each one's label is held out."""

    predictor: Predictor
    held_out: np.ndarray


@dataclass(frozen=True)
class Task:
    views: LearningViews
    labels: Labels
    links: Links | None = None

    @cached_property
    def shares(self) -> np.ndarray:
        return estimate_shares(self.labels.counts)

    @cached_property
    def anchors(self) -> np.ndarray:
        """The labeled rows that kernels are built on and that judge the members, by class."""
        rows = self.labels.sample_labeled(ANCHORS, self.views.rng("anchors"))
        return rows[np.argsort(self.labels.codes[rows], kind="stable")]

    @cached_property
    def judges(self) -> np.ndarray:
        """The mask of the anchors that can be held out: those not alone in their class."""
        return self.labels.counts[self.labels.codes[self.anchors]] > 1

    @cached_property
    def folds(self) -> list[np.ndarray]:
        """Positions among the anchors, with each class dealt out evenly."""
        judges = np.flatnonzero(self.judges)
        return [judges[fold::FOLDS] for fold in range(min(FOLDS, len(judges)))]

    def targets(self, rows: np.ndarray) -> np.ndarray:
        """What a regression aims at. It is zero for a row of which nothing is known."""
        return np.eye(len(self.shares))[self.labels.codes[rows]] - self.shares

    def cross_fit(self, view: str, fit: Callable[[Labels], Scorer]) -> np.ndarray:
        """The anchors' scores, each from a fit without its fold."""
        held_out = np.zeros((len(self.anchors), len(self.shares)))
        for fold in self.folds:
            scorer = fit(self.labels.without(self.anchors[fold]))
            held_out[fold] = scorer(self.views[view][self.anchors[fold]])
        return held_out

    def opinion(self, view: str, fit: Callable[[Labels], Scorer]) -> Opinion:
        """Judge `fit` by cross-validation, and keep its fit to all labels."""
        return Opinion(Predictor({view: fit(self.labels)}), self.cross_fit(view, fit))

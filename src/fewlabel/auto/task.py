"""What a member is, what it is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from fewlabel.graph.filters import Filter
from fewlabel.numerics.matrix import Matrix
from fewlabel.representation.representation import Representation
from fewlabel.representation.views import View
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import estimate_shares

type Scorer = Callable[[Matrix], np.ndarray]
"""From the rows of a view to a score for each class."""

FOLDS = 5
ANCHORS = 3000
"""The most labeled rows in a square matrix."""
MANY_LABELS = 500
"""Beyond this many, the labels and not the rows decide what a member costs."""


@dataclass(frozen=True)
class Links:
    """The user's graph over all rows of the table, and a way to get a view of all those rows."""

    filter: Filter
    positions: Matrix
    view: Callable[[View], Matrix]


@dataclass(frozen=True)
class Ballot:
    """A fitted member. Its scores are the sum of `scorers`, each on the view that it is keyed by.

    `held_out` has its scores for `Task.anchors`, each from a fit without that row's label. `shares`
    is its own idea of how common each class is, if it has one.
    """

    scorers: dict[str, Scorer]
    held_out: np.ndarray
    shares: np.ndarray | None = None


@dataclass(frozen=True)
class Task:
    """The rows that the members learn from, and their labels."""

    table: Representation
    labels: Labels
    links: Links | None = None

    @property
    def n_classes(self) -> int:
        return len(self.labels.classes)

    @cached_property
    def shares(self) -> np.ndarray:
        """The classes' shares if the labels were a sample. The vote finds out whether they are."""
        return estimate_shares(self.labels.counts)

    @cached_property
    def anchors(self) -> np.ndarray:
        """The labeled rows that kernels are built on and that judge the members, by class."""
        rows = self.labels.sample_labeled(ANCHORS, self.table.rng("anchors"))
        return rows[np.argsort(self.labels.codes[rows], kind="stable")]

    @cached_property
    def judges(self) -> np.ndarray:
        """The mask of the anchors that can be held out: those not alone in their class."""
        return self.labels.counts[self.labels.codes[self.anchors]] > 1

    def folds(self) -> Iterator[tuple[np.ndarray, Labels]]:
        """Each fold's positions among the anchors, and the labels without that fold."""
        for fold in self.labels.take(self.anchors).folds(FOLDS):
            yield fold, self.labels.without(self.anchors[fold])

    def targets(self, rows: np.ndarray) -> np.ndarray:
        """What a regression aims at. It is zero for a row of which nothing is known."""
        return np.eye(self.n_classes)[self.labels.codes[rows]] - self.shares

    def cross_fit(self, view: View, fit: Callable[[Labels], Scorer]) -> Ballot:
        """Judge `fit` by cross-validation, and keep its fit to all labels."""
        held_out = np.zeros((len(self.anchors), self.n_classes))
        for fold, labels in self.folds():
            held_out[fold] = fit(labels)(self.table[view][self.anchors[fold]])
        return Ballot({self.table.name(view): fit(self.labels)}, held_out)


class Role(Enum):
    """What a member learns from, besides the labeled rows."""

    SUPERVISED = auto()
    """Only how the columns are scaled."""
    STRUCTURE = auto()
    """The shape of the unlabeled rows."""
    LINKS = auto()
    """The user's graph, which new rows do not have."""


@dataclass(frozen=True)
class Member:
    """A method of the vote: `fit` gets the task and the `view`."""

    name: str
    role: Role
    view: View
    fit: Callable[[Task, View], Ballot]

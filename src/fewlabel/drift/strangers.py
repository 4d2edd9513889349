"""Single rows that are unlike the fitted ones."""

from dataclasses import dataclass

import numpy as np

from fewlabel.drift.space import Space, Span
from fewlabel.graph.neighbors import MOST_COLUMNS, NeighborIndex, build_index
from fewlabel.numerics.matrix import Matrix

BY_CHANCE = 0.02
"""This share of the rows from the fitted source is taken for unfamiliar too."""
_NEIGHBORS = 3


@dataclass(frozen=True)
class Strangers:
    """A row is unfamiliar if it is farther from the reference than nearly all of its own rows."""

    space: Space
    index: NeighborIndex
    limit: float

    @classmethod
    def of(cls, reference: Matrix, spans: list[Span]) -> Strangers:
        points = (space := Space.of(reference, spans))(reference)
        # An approximate index of wide rows drops directions along which a new kind of row may lie.
        index = build_index(points, exact=points.shape[1] > MOST_COLUMNS)
        distances = np.sort(index.search(points, _NEIGHBORS + 1)[1][:, 1:].sum(axis=1))
        place = int(np.ceil((1 - BY_CHANCE) * (len(distances) + 1))) - 1
        return cls(space, index, float(distances[place]) if place < len(distances) else np.inf)

    def __call__(self, X: Matrix) -> np.ndarray:
        return self.index.search(self.space(X), _NEIGHBORS)[1].sum(axis=1) > self.limit

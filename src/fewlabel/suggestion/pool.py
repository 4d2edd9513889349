"""The rows that may be asked about, and the ways to take some of them."""

import numpy as np

from fewlabel.auto.vote import Vote
from fewlabel.numerics.matrix import distinct_rows, sample_rows
from fewlabel.representation.core import Core
from fewlabel.representation.representation import Rows
from fewlabel.representation.views import RELATED
from fewlabel.suggestion.selection import medoids, opinions

_MOST_ROWS = 10_000
_CANDIDATES = 8
"""The doubtful rows that are looked at for each one that is taken."""


class Pool:
    """Holds the core's rows, because answers on those leave the kept representation valid.

    Other rows join only if the core has too few free ones. All positions are among `rows`.
    """

    def __init__(self, core: Core, taken: np.ndarray, count: int, rng: np.random.Generator) -> None:
        self.rows, self.points, self.count, self.rng = core.rows, core.table[RELATED], count, rng
        self.table: Rows = core.table
        if np.sum(~taken[core.rows]) < 2 * count and len(core.rows) < len(taken):
            others = rng.permutation(np.setdiff1d(np.flatnonzero(~taken), core.rows))
            self.rows = np.union1d(core.rows, others[: _CANDIDATES * count])
            self.table = Rows(core.table.preparation(core.parts[self.rows]), core.table.steps)
            self.points = self.table.named(core.table.name(RELATED))
        self.taken = taken[self.rows]
        self.chosen: list[int] = []
        self.drawn: list[int] = []

    @property
    def left(self) -> int:
        return self.count - len(self.chosen) - len(self.drawn)

    @property
    def free(self) -> np.ndarray:
        return np.flatnonzero(~self.taken)

    def draw(self, count: int) -> None:
        self.drawn = self.rng.permutation(self.free)[:count].tolist()
        self.taken[self.drawn] = True

    def take_typical(self, count: int, among: np.ndarray | bool = True) -> None:
        """Rows at the centers of the regions, within the mask `among`, that no taken row covers."""
        count = min(count, self.left)
        rows = self.rng.permutation(np.flatnonzero(~self.taken & among))
        rows = rows[: max(_MOST_ROWS, _CANDIDATES * count)]
        if count > 0 and len(rows):
            known = self.points[self._known()]
            self._take(rows[medoids(self.points[rows], count, known, self.rng)])

    def take_doubtful(self, margins: np.ndarray, vote: Vote) -> None:
        """Of the rows with the smallest margins, one for each way in which the members differ."""
        rows = self.rng.permutation(self.free)
        rows = rows[np.argsort(margins[rows], kind="stable")[: _CANDIDATES * self.left]]
        if len(rows):
            points = opinions(vote, self.table, np.r_[rows, self._known()], self.rng)
            self._take(rows[medoids(points[: len(rows)], self.left, points[len(rows) :], self.rng)])

    def _take(self, rows: np.ndarray) -> None:
        """A copy of a row that is spoken for would ask the same question again."""
        known = self._known()
        first = distinct_rows(self.points[np.r_[known, rows]].round(9))[0] - len(known)
        rows = rows[first[first >= 0]]
        self.taken[rows] = True
        self.chosen += rows.tolist()

    def _known(self) -> np.ndarray:
        return sample_rows(np.flatnonzero(self.taken), _MOST_ROWS)

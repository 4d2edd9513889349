"""Views of a table: recipes that turn its parts into a matrix, and use no label.

A view is a chain of steps. `RANKS.related().axes()` ranks the columns, weighs them by how related
they are, and takes the principal axes. Dense views are centered, with a total variance of 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabel.graph.rows import RowGraph, row_graph
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.projection import learn_projection
from fewlabel.representation import directions, scales
from fewlabel.representation.mixtures import learn_mixtures

if TYPE_CHECKING:
    from fewlabel.representation.representation import Representation

type Step = Callable[[Any], Matrix]
_MOST_AXES = 50
_FINE_ROWS = 2500
_MOST_CLASSES = 64


class Clusters(Enum):
    """Families of Gaussian mixtures, with their shrinkage and the softness of their memberships."""

    FEW = 0.1, 2
    MANY = 0.3, 2
    SOFT = 0.4, 3
    TIED = 0.5, 2

    def sizes(self, c: int) -> list[tuple[int, int]]:
        """For c classes, each mixture's number of clusters and of principal axes."""
        few = [(2, 3), (4, 3), (3, 5), (4, 5), (6, 3), (8, 5), (c, 2), (c + 1, 4)]
        many = [(c, 10), (2 * c, 10), (16, 10), (32, 10), (2 * c, 20), (8, 20), (c, 5), (3 * c, 6)]
        soft = [*many[:7], (3 * c, 15), (4, 3), (6 * c, 8)]
        tied = [(c, 20), (2 * c, 20), (3 * c, 50), (2 * c, 50), (4 * c, 20), (c + 1, 50), (c, 5)]
        return {self.FEW: few, self.MANY: many, self.SOFT: soft}.get(self, [*tied, (2 * c, 3)])


@dataclass(frozen=True)
class Neighbors:
    """The step that gives a row as weights on the nodes of a graph."""

    graph: RowGraph

    def __call__(self, X: np.ndarray) -> Matrix:
        return self.graph.links(X, snap=True)


@dataclass(frozen=True)
class View:
    """`learn` makes this view's last step from its `parent`, or from the parts if it has none."""

    step: str
    learn: Callable[[Any, Representation], Step] | None = field(default=None, compare=False)
    parent: View | None = None

    @property
    def name(self) -> str:
        """Fitted steps are stored under this name, which says which step comes before."""
        return f"{self.parent.name}/{self.step}" if self.parent else self.step

    def without_columns(self) -> View:
        """With no columns to scale, all scales give one view."""
        if self.parent:
            return replace(self, parent=self.parent.without_columns())
        return VECTORS if self in SCALES else self

    def related(self) -> View:
        return View("related", lambda X, _: directions.related(X), self)

    def axes(self) -> View:
        return View("axes", lambda X, _: learn_projection(X, _MOST_AXES), self)

    def first(self, count: int) -> View:
        return View(f"first{count}", lambda X, _: directions.first(X, count), self)

    def white(self) -> View:
        return View("white", lambda X, _: directions.white(X), self)

    def unit(self) -> View:
        """Rows of length 1, so that only the angles between them count."""
        return View("unit", lambda X, _: directions.UnitRows(), self)

    def locally_white(self) -> View:
        def learn(X: np.ndarray, table: Representation) -> Step:
            graph = table.graph(self.neighbors(7))
            return directions.locally_white(X[graph.rows], graph.weights)

        return View("local", learn, self)

    def neighbors(self, count: int) -> View:
        def learn(X: np.ndarray, _: Representation) -> Step:
            return Neighbors(row_graph(X, len(X), None, count, None, rough=len(X) > _FINE_ROWS))

        return View(f"neighbors{count}", learn, self)

    def clusters(self, family: Clusters, n_classes: int) -> View:
        """Each row's memberships in about ten mixtures."""
        n_classes, kind = min(n_classes, _MOST_CLASSES), family.name.lower()

        def learn(X: np.ndarray, table: Representation) -> Step:
            (shrinkage, softness), rng = family.value, table.rng(f"{self.name}/{kind}")
            sizes, tied = family.sizes(n_classes), family is Clusters.TIED
            return learn_mixtures(X, sizes, rng, tied=tied, shrinkage=shrinkage, softness=softness)

        return View(f"{kind}{n_classes}", learn, self)


def _scale(name: str, scale: Any, with_vectors: bool = True) -> View:
    return View(name, lambda parts, _: scales.learn_blend(parts, scale, with_vectors))


SCALED, STANDARD = _scale("scaled", scales.scaled), _scale("standard", scales.standard)
RANGES, RANKS = _scale("range", scales.by_range), _scale("rank", scales.ranks)
LOGS = _scale("log", scales.logs)
SCALES = SCALED, STANDARD, RANGES, RANKS, LOGS
VECTORS, COLUMNS = _scale("vectors", None), _scale("columns", scales.scaled, with_vectors=False)
AXES, RELATED = SCALED.axes(), SCALED.related().axes()
WORDS = View("words")
NUMBERS = View("numbers")
"""All features side by side, with the columns in their own units."""
POSITIONS = View("position")
"""Each row as a node of the user's graph."""

"""Rows that are unlike every labeled row, such as those of a class that nobody has labeled."""

from dataclasses import dataclass

import numpy as np

from fewlabel.auto.task import Task
from fewlabel.graph.neighbors import NeighborIndex, build_index
from fewlabel.graph.propagation import reached
from fewlabel.representation.representation import Rows
from fewlabel.representation.views import AXES

# Two random rows of a view are about 1.4 apart.
_LEAST_RADIUS = 0.4


@dataclass(frozen=True)
class Familiarity:
    """A row is familiar if a labeled row lies within `radius` of it."""

    index: NeighborIndex
    radius: float
    view: str

    def __call__(self, rows: Rows) -> np.ndarray:
        return self.index.search(rows.named(self.view), 1)[1][:, 0] <= self.radius**2


def learn_familiarity(task: Task) -> Familiarity:
    """The radius is well beyond the rows that a chain of neighbors ties to a label."""
    X, graph = task.table[AXES], task.table.graph(AXES.neighbors(7))
    index = build_index(X[task.anchors])
    nearest = index.search(X, 2)[1]
    nearest[task.anchors, 0] = nearest[task.anchors, 1]
    tied = reached(graph.weights, graph.nodes[task.labels.labeled])[graph.nodes]
    if tied[task.labels.unlabeled].sum() >= len(task.anchors):
        tied[task.anchors] = False
    radius = 1.5 * np.sqrt(np.quantile(nearest[tied, 0], 0.99))
    return Familiarity(index, max(float(radius), _LEAST_RADIUS), task.table.name(AXES))

"""Members that follow a graph: ridge regressions whose kernel is a function of its Laplacian."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Self

import numpy as np

from fewlabel.auto.members.ridge import center_kernel, solve_ridge
from fewlabel.auto.task import MANY_LABELS, Ballot, Task
from fewlabel.graph.filters import LANES, series_of
from fewlabel.numerics.inverse import precision_for
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix, sum_by
from fewlabel.numerics.threads import batches
from fewlabel.representation.views import AXES, POSITIONS, View

_TOLERANCE = 0.1
"""The share by which a kernel's eigenvalues may be off."""
_FAR = 6
_REACH_A_ROW = 10
_KEPT_CELLS = 2_500_000


@dataclass
class _Kernel:
    """A kernel between all nodes, which can only be multiplied by, scaled to a unit diagonal.

    `factors` do that scaling, and `means` has each node's mean kernel with all rows. `columns`
    keeps those of the labeled nodes where there is room, so a later fit pays only for new labels.
    """

    times: Callable[[np.ndarray], np.ndarray]
    factors: np.ndarray
    center: np.ndarray
    means: np.ndarray
    columns: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, times: Callable[[np.ndarray], np.ndarray], roots: np.ndarray, rows: Matrix) -> Self:
        """`roots` are random vectors whose covariance is the kernel, so they give its diagonal."""
        factors = (np.mean(roots**2, axis=1) + 1e-12) ** -0.5
        center = factors * rows.mean(axis=0)
        return cls(times, factors, center, times(center[:, None])[:, 0])

    def at(self, nodes: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """The kernel between these nodes, and a function that spreads their values to all nodes."""
        size, has_room = len(self.means), len(self.means) * len(nodes) <= _KEPT_CELLS
        known = self.columns if has_room else {}
        new = np.array([node for node in nodes if node not in known], int)
        for part in batches(len(new), 2 * LANES):
            sources = np.zeros((size, len(new[part])), "f4")
            sources[new[part], np.arange(sources.shape[1])] = 1
            block = self.times(sources)[slice(None) if has_room else nodes]
            known |= zip(new[part], block.T.astype("f4", order="C"), strict=True)
        self.columns = {node: known[node] for node in nodes} if has_room else {}
        columns = np.array([known[node] for node in nodes])
        if has_room:
            return columns[:, nodes], lambda values: columns.T @ values.astype("f4")
        return columns, lambda values: self.times(sum_by(nodes, values, size))


def diffusion(task: Task, view: View, reach: float, power: int = 1, ridge: float = 0.03) -> Ballot:
    """The kernel (L + 1/reach)^−power. Labels carry for about √reach links."""
    name, links = task.table.name(view), task.links if view == POSITIONS else None
    rows, run = (
        (links.positions, links.filter) if links else (task.table[view], task.table.filter(view))
    )
    # Where labels lie close together, a longer reach costs time and tells nothing more.
    rows_a_label = len(run.order) / len(task.anchors)
    if len(task.anchors) > MANY_LABELS:
        reach = min(reach, _REACH_A_ROW * 2 ** math.ceil(math.log2(max(1, rows_a_label))))

    def make() -> _Kernel:
        noise = task.table.rng(name).standard_normal((len(run.order), LANES))
        roots = run(_decay(reach, power / 2), noise)
        return _Kernel.of(partial(run, _decay(reach, power)), roots, rows)

    kernel = make() if links else task.table.made.once((name, reach, power, ridge), make)
    return _on_nodes(task, name, rows, kernel, ridge)


@cache
def _decay(reach: float, power: float) -> np.ndarray:
    return series_of(lambda L: (L + 1 / reach) ** -power, _TOLERANCE, relative=True)


def is_stretched(task: Task) -> bool:
    """Whether many rows are many links from any label, as they are on long, thin shapes."""
    graph = task.table.graph(AXES.neighbors(7))
    near = np.isin(np.arange(len(graph.rows)), graph.nodes[task.labels.labeled])
    for _ in range(_FAR):
        near |= graph.weights @ near > 0
    return bool(near.mean() < 0.9)


def smoothed(task: Task, view: View, reach: float, ridge: float) -> Ballot:
    """A linear kernel on a view whose rows are averaged along the user's links."""
    assert task.links
    X = task.links.view(view)
    center = X.mean(axis=0)
    smooth = partial(task.links.filter, series_of(lambda L: 1 / (1 + reach * L), 0.003))

    def scores(weights: np.ndarray) -> np.ndarray:
        return smooth(X @ weights - center @ weights)

    def kernel(B: np.ndarray) -> np.ndarray:
        B = smooth(B.astype(float))
        return scores(X.T @ B - np.outer(center, B.sum(axis=0)))

    noise = task.table.rng(view.name).standard_normal((X.shape[1], 2 * LANES))
    rows = task.links.positions
    return _on_nodes(task, POSITIONS.name, rows, _Kernel.of(kernel, scores(noise), rows), ridge)


def _on_nodes(task: Task, name: str, rows: Matrix, kernel: _Kernel, ridge: float) -> Ballot:
    """Ridge regression on the view of this `name`, in which each of `rows` is one node."""
    nodes, node_of = np.unique(rows.indices[task.anchors], return_inverse=True)
    (products, spread), factors = kernel.at(nodes), kernel.factors.copy()
    factors[nodes] = np.maximum(np.diag(products), 1e-12) ** -0.5
    mean, anchors = kernel.center @ kernel.means, nodes[node_of]
    variance = max(1 - mean, 1e-2)
    K = ((products + products.T) / 2)[node_of].take(node_of, axis=1)
    K = K.astype(precision_for(len(anchors)), copy=False)
    scales = (factors[anchors] / np.sqrt(variance)).astype(K.dtype)
    K *= scales
    K *= scales[:, None]
    center_kernel(K, (kernel.means * factors)[anchors] / variance, mean / variance)
    solution = solve_ridge(task, K, ridge)
    sources = factors[nodes, None] * sum_by(node_of, solution.coefficients, len(nodes))
    scores = (
        spread(sources) - np.outer(kernel.means, solution.coefficients.sum(axis=0))
    ) / variance
    return solution.ballot({name: Linear(factors[:, None] * scores, -kernel.center @ scores)})

"""Members that follow a graph: ridge regressions whose kernel is a function of its Laplacian."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from fewlabel.auto.members.ridge import centered, solve_ridge
from fewlabel.auto.task import Ballot, Task
from fewlabel.graph.filters import LANES
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix, dense, one_hot_rows, sum_by
from fewlabel.numerics.threads import batches
from fewlabel.representation.views import AXES, POSITIONS, View

# The kernels' eigenvalues are at least a quarter, so an error this large leaves them positive.
_TOLERANCE = 0.2
_FAR = 6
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
            block = self.times(dense(one_hot_rows(new[part], size)).T).T.astype("f4")
            known |= zip(new[part], block if has_room else block[:, nodes], strict=True)
        self.columns = {node: known[node] for node in nodes} if has_room else {}
        columns = np.array([known[node] for node in nodes])
        if has_room:
            return columns[:, nodes].astype(float), lambda values: columns.T @ values
        return columns.astype(float), lambda values: self.times(sum_by(nodes, values, size))


def diffusion(task: Task, view: View, reach: float, power: int = 1, ridge: float = 0.03) -> Ballot:
    """The kernel (L + 1/reach)^−power. Labels carry for about √reach links."""
    name, links = task.table.name(view), task.links if view == POSITIONS else None
    rows, run = (
        (links.positions, links.filter) if links else (task.table[view], task.table.filter(view))
    )

    def make() -> _Kernel:
        noise = task.table.rng(name).standard_normal((len(run.order), LANES))
        roots = run(partial(_decay, reach, power / 2), noise, _TOLERANCE)
        return _Kernel.of(partial(run, partial(_decay, reach, power), tol=_TOLERANCE), roots, rows)

    kernel = make() if links else task.table.made.once((name, reach, power, ridge), make)
    return _on_nodes(task, name, rows, kernel, ridge)


def _decay(reach: float, power: float, eigenvalues: np.ndarray) -> np.ndarray:
    return (eigenvalues + 1 / reach) ** -power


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
    X, run = task.links.view(view), task.links.filter
    center = X.mean(axis=0)

    def smooth(B: np.ndarray) -> np.ndarray:
        return run(lambda L: 1 / (1 + reach * L), B, 0.003)

    def scores(weights: np.ndarray) -> np.ndarray:
        return smooth(X @ weights - center @ weights)

    def kernel(B: np.ndarray) -> np.ndarray:
        B = smooth(B)
        return scores(X.T @ B - np.outer(center, B.sum(axis=0)))

    noise = task.table.rng(view.name).standard_normal((X.shape[1], 2 * LANES))
    rows = task.links.positions
    return _on_nodes(task, POSITIONS.name, rows, _Kernel.of(kernel, scores(noise), rows), ridge)


def _on_nodes(task: Task, name: str, rows: Matrix, kernel: _Kernel, ridge: float) -> Ballot:
    """Ridge regression on the view of this `name`, in which each of `rows` is one node."""
    nodes, node_of = np.unique(rows.indices[task.anchors], return_inverse=True)
    (products, spread), factors = kernel.at(nodes), kernel.factors.copy()
    factors[nodes] = np.maximum(np.diag(products), 1e-12) ** -0.5
    K, mean = products * np.outer(factors[nodes], factors[nodes]), kernel.center @ kernel.means
    K, variance = (
        centered((K + K.T) / 2, (kernel.means * factors)[nodes], mean),
        max(1 - mean, 1e-2),
    )
    solution = solve_ridge(task, K[np.ix_(node_of, node_of)] / variance, ridge)
    sources = factors[nodes, None] * sum_by(node_of, solution.coefficients, len(nodes))
    scores = (
        spread(sources) - np.outer(kernel.means, solution.coefficients.sum(axis=0))
    ) / variance
    return solution.ballot({name: Linear(factors[:, None] * scores, -kernel.center @ scores)})

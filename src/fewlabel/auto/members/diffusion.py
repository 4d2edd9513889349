"""Members that follow a graph: ridge regressions whose kernel is a function of its Laplacian."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.auto.members.ridge import centered, solve_ridge
from fewlabel.auto.task import Ballot, Task
from fewlabel.graph.filters import LANES
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import dense, one_hot_rows, sum_by
from fewlabel.numerics.threads import batches
from fewlabel.representation.views import AXES, POSITIONS, View

Kernel = Callable[[np.ndarray], np.ndarray]
"""Multiplies the kernel between all nodes by some columns."""

# The kernels' eigenvalues are at least a quarter, so an error this large leaves them positive.
_TOLERANCE = 0.2
_FAR = 6


def diffusion(task: Task, view: View, reach: float, power: int = 1, ridge: float = 0.03) -> Ballot:
    """The kernel (L + 1/reach)^−power. Labels carry for about √reach links."""
    name, links = task.table.name(view), task.links if view == POSITIONS else None
    run = links.filter if links else task.table.filter(view)

    def roots() -> np.ndarray:
        noise = task.table.rng(name).standard_normal((len(run.order), LANES))
        return run(lambda L: (L + 1 / reach) ** (-power / 2), noise, _TOLERANCE)

    kernel = partial(run, lambda L: (L + 1 / reach) ** -power, tol=_TOLERANCE)
    kept: dict = {} if links else task.table.kept.once(f"{name} {reach} {power}", dict)
    return _on_nodes(task, view, kernel, roots, ridge, kept)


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
    return _on_nodes(task, POSITIONS, kernel, lambda: scores(noise), ridge, {})


def _on_nodes(
    task: Task,
    view: View,
    kernel: Kernel,
    roots: Callable[[], np.ndarray],
    ridge: float,
    kept: dict[str, np.ndarray],
) -> Ballot:
    """Ridge regression with a kernel that can only be multiplied by, scaled to a unit diagonal.

    `roots` gives random vectors whose covariance is the kernel, so their squares give its diagonal.
    What a later fit with more labels can use again goes into `kept`.
    """
    rows = task.links.positions if task.links and view == POSITIONS else task.table[view]
    mass = rows.mean(axis=0)
    if "factors" not in kept:
        kept["factors"] = (np.mean(roots() ** 2, axis=1) + 1e-12) ** -0.5
    factors, center = kept["factors"].copy(), kept["factors"] * mass
    nodes, node_of = np.unique(rows.indices[task.anchors], return_inverse=True)
    products = _between(nodes, center, kernel, kept)
    factors[nodes] = np.maximum(np.diag(products), 1e-12) ** -0.5
    means, mean = kept["means"][nodes] * factors[nodes], center @ kept["means"]
    K, variance = products * np.outer(factors[nodes], factors[nodes]), max(1 - mean, 1e-2)
    K = centered(K, means, mean)[np.ix_(node_of, node_of)] / variance
    solution = solve_ridge(task, K, ridge)
    sources = factors[:, None] * sum_by(nodes[node_of], solution.coefficients, len(mass))
    scores = kernel(sources - np.outer(center, solution.coefficients.sum(axis=0))) / variance
    return solution.ballot(
        {task.table.name(view): Linear(factors[:, None] * scores, -center @ scores)}
    )


def _between(
    nodes: np.ndarray, center: np.ndarray, kernel: Kernel, kept: dict[str, np.ndarray]
) -> np.ndarray:
    """The kernel between these nodes. Only those that an earlier fit did not have cost any work."""
    earlier, products = kept.get("nodes", nodes[:0]), np.empty((len(nodes), len(nodes)))
    _, now, then = np.intersect1d(nodes, earlier, return_indices=True)
    if len(now):
        products[np.ix_(now, now)] = kept["products"][np.ix_(then, then)]
    new = np.delete(np.arange(len(nodes)), now)
    # The last column gives each node's mean kernel with all rows.
    starts = sparse.vstack(
        [one_hot_rows(nodes[new], len(center)), sparse.csr_array(center[None])], "csr"
    )
    for part in batches(len(new) + 1, 2 * LANES):
        columns = kernel(dense(starts[part]).T)
        products[:, new[part]] = columns[nodes, : len(new[part])]
    products[new] = products[:, new].T
    kept.update(nodes=nodes, products=(products + products.T) / 2, means=columns[:, -1].copy())
    return kept["products"]

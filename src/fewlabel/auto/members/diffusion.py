"""Members that follow a graph: ridge regressions whose kernel is a function of its Laplacian."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.auto.members.ridge import centered, solve_ridge
from fewlabel.auto.task import Opinion, Predictor, Task
from fewlabel.graph.filters import LANES, Filter
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import dense, one_hot_rows, sum_by
from fewlabel.numerics.threads import batches

# The kernels' eigenvalues are at least a quarter, so an error this large leaves them positive.
_TOLERANCE = 0.2
_FAR = 6


def graph_filter(task: Task, view: str) -> Filter:
    """Of a view of neighbors, or of the user's graph for the view "position"."""
    links = task.links if view == "position" else None
    weights = links.weights if links else task.views.graph(view).weights
    return task.views.once(("filter", task.views.canonical(view)), lambda: Filter(weights))


def diffusion(task: Task, view: str, reach: float, power: int = 1) -> Opinion:
    """The kernel (L + 1/reach)^−power. Labels carry for about √reach links."""
    run = graph_filter(task, view)
    noise = task.views.rng(view).standard_normal((len(run.order), LANES))
    roots = run(lambda L: (L + 1 / reach) ** (-power / 2), noise, _TOLERANCE)
    kernel = partial(run, lambda L: (L + 1 / reach) ** -power, tol=_TOLERANCE)
    return _on_nodes(task, view, kernel, roots, ridge=0.03)


def is_stretched(task: Task) -> bool:
    """Whether many rows are many links from any label, as they are on long, thin shapes."""
    graph = task.views.graph("scaled/axes/neighbors7")
    near = np.isin(np.arange(len(graph.rows)), graph.nodes[task.labels.labeled])
    for _ in range(_FAR):
        near |= graph.weights @ near > 0
    return bool(near.mean() < 0.9)


def smoothed(task: Task, view: str, reach: float, ridge: float) -> Opinion:
    """A linear kernel on a view whose rows are averaged along the user's links."""
    assert task.links
    X, run = task.links.view(view), graph_filter(task, "position")
    center = X.mean(axis=0)

    def smooth(B: np.ndarray) -> np.ndarray:
        return run(lambda L: 1 / (1 + reach * L), B, 0.003)

    def scores(weights: np.ndarray) -> np.ndarray:
        return smooth(X @ weights - center @ weights)

    def kernel(B: np.ndarray) -> np.ndarray:
        B = smooth(B)
        return scores(X.T @ B - np.outer(center, B.sum(axis=0)))

    noise = task.views.rng(view).standard_normal((X.shape[1], 2 * LANES))
    return _on_nodes(task, "position", kernel, scores(noise), ridge)


def _on_nodes(
    task: Task,
    view: str,
    kernel: Callable[[np.ndarray], np.ndarray],
    roots: np.ndarray,
    ridge: float,
) -> Opinion:
    """Ridge regression with a kernel that can only be multiplied by, scaled to a unit diagonal.

    `roots` are random vectors whose covariance is the kernel, so their squares give its diagonal.
    """
    rows: sparse.csr_array = task.views[view]
    mass, factors = rows.mean(axis=0), (np.mean(roots**2, axis=1) + 1e-12) ** -0.5
    nodes, node_of = np.unique(rows.indices[task.anchors], return_inverse=True)
    # The last column gives each node's mean kernel with all rows.
    center, blocks = factors * mass, []
    starts = sparse.vstack([one_hot_rows(nodes, len(mass)), sparse.csr_array(center[None])], "csr")
    for part in batches(len(nodes) + 1, 2 * LANES):
        columns = kernel(dense(starts[part]).T)
        blocks.append(columns[nodes])
    products, mean = np.hstack(blocks), center @ columns[:, -1]
    factors[nodes] = np.maximum(np.diag(products), 1e-12) ** -0.5
    products *= factors[nodes, None]
    K, variance = products[:, :-1] * factors[nodes], max(1 - mean, 1e-2)
    K = centered((K + K.T) / 2, products[:, -1], mean)[np.ix_(node_of, node_of)] / variance
    coefficients, held_out = solve_ridge(K, task.targets(task.anchors), ridge)
    sources = factors[:, None] * sum_by(nodes[node_of], coefficients, len(mass))
    scores = kernel(sources - np.outer(center, coefficients.sum(axis=0))) / variance
    linear = Linear(factors[:, None] * scores, -center @ scores)
    return Opinion(Predictor({view: linear}), held_out)

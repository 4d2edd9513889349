"""Three ways to carry labels along a graph.

Each takes Y, the number of labels of each class on each node, and gives a score for each class
on each node. Every connected part of the graph must hold a label.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewlabel.graph.solver import Solver
from fewlabel.graph.spectral import inverse_roots
from fewlabel.numerics.matrix import sum_by


def harmonic(W: sparse.csr_array, Y: np.ndarray, solve: Solver) -> np.ndarray:
    """Each unlabeled node is the weighted mean of its neighbors (Zhu et al. 2003)."""
    free = np.flatnonzero(~Y.any(axis=1))
    scores = Y / np.maximum(Y.sum(axis=1, keepdims=True), 1)
    links = W[free]
    scores[free] = solve(links.sum(axis=1), links[:, free], links @ scores)
    return scores


def spreading(W: sparse.csr_array, Y: np.ndarray, solve: Solver, alpha: float) -> np.ndarray:
    """F = (I − alpha D^−½ W D^−½)⁻¹ Y (Zhou et al. 2004)."""
    roots = 1 / inverse_roots(W.sum(axis=1))
    return roots[:, None] * solve(roots**2, alpha * W, roots[:, None] * Y)


def poisson(W: sparse.csr_array, Y: np.ndarray, solve: Solver) -> np.ndarray:
    """LU = B, where B is each label less the mean label (Calder et al. 2020).

    The mean is taken in each connected part. A class with no label in a part scores −∞ there.
    """
    parts = connected_components(W, directed=False)[1]
    totals = sum_by(parts, Y, parts.max() + 1)
    means = (totals / totals.sum(axis=1, keepdims=True))[parts]
    scores = solve(W.sum(axis=1), W, Y - Y.sum(axis=1, keepdims=True) * means)
    return np.where(means > 0, scores, -np.inf)


def reached(W: sparse.csr_array, labeled: np.ndarray) -> np.ndarray:
    """The mask of the nodes from which a path leads to one of the `labeled` nodes."""
    parts = connected_components(W, directed=False)[1]
    return np.isin(parts, parts[labeled])

"""The graph that an estimator works on, and how a new row joins it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from fewlabel.errors import check_number
from fewlabel.graph.building import as_links, check_graph, exponents, link_neighbors, other_rows
from fewlabel.graph.neighbors import NeighborIndex, build_index
from fewlabel.numerics.matrix import Matrix, distinct_rows


@dataclass(frozen=True)
class RowGraph:
    """Weights between nodes. Row i is node `nodes[i]`, and node j first stands in `rows[j]`.

    In a built graph, identical rows are one node: as separate nodes, they would have only each
    other for neighbors and no label could reach them.
    """

    weights: sparse.csr_array
    nodes: np.ndarray
    rows: np.ndarray
    index: NeighborIndex | None
    n_neighbors: int
    gamma: float | None

    def __post_init__(self) -> None:
        if self.index is not None and len(self.index.rows) != len(self.rows):
            raise ValueError("The graph's index does not match its nodes.")

    def links(self, X: Matrix, snap: bool = False) -> sparse.csr_array:
        """For each new row, weights that sum to 1 on its nearest nodes.

        With `snap`, a row that equals a node is linked to that node alone.
        """
        assert self.index is not None
        nodes, distances = self.index.search(X, self.n_neighbors)
        weights = softmax(-exponents(distances, self.gamma), axis=1)
        if snap:
            weights[distances[:, 0] < self.index.blur**2] = np.eye(nodes.shape[1])[0]
        return as_links(nodes, weights, len(self.rows))


def row_graph(
    X: Matrix | None,
    n_rows: int,
    given: Any,
    n_neighbors: int,
    gamma: float | None,
    rough: bool = False,
) -> RowGraph:
    """The user's graph if one is `given`, and otherwise the nearest-neighbor graph of X."""
    check_number("n_neighbors", n_neighbors, 1, whole=True)
    if gamma is not None:
        check_number("gamma", gamma)
    if given is not None:
        weights, rows = check_graph(given, n_rows), np.arange(n_rows)
        index = None if X is None else build_index(X)
        return RowGraph(weights, rows, rows, index, n_neighbors, gamma)
    assert X is not None
    rows, nodes = distinct_rows(X)
    distinct = X if len(rows) == n_rows else X[rows]
    index = build_index(distinct, rough=rough)
    weights = link_neighbors(*other_rows(index, distinct, n_neighbors), gamma)
    return RowGraph(weights, nodes, rows, index, n_neighbors, gamma)

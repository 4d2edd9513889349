"""Weighted graphs over rows: nearest neighbors, ε-neighborhoods, or the user's own."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from fewlabel.errors import InputError, check_number
from fewlabel.graph.neighbors import NeighborIndex, build_index
from fewlabel.numerics.matrix import Matrix


def knn_graph(
    X: Any, n_neighbors: int = 10, *, gamma: float | None = None, exact: bool | None = None
) -> sparse.csr_array:
    """Link each row to its nearest rows, by Euclidean distance on X as it is.

    Parameters
    ----------
    X : array or sparse matrix
        Scale the columns first if their units differ.
    n_neighbors : int
    gamma : float or None
        A link weighs exp(−gamma · d²). None tunes the width to each row: exp(−4 d²/d_k²), where
        d_k is the distance to its last neighbor.
    exact : bool or None
        By default the search is exact up to 10,000 rows, and approximate above.

    Returns
    -------
    The symmetric weights (W + Wᵀ)/2, with no link from a row to itself.
    """
    X = _checked(X, gamma)
    check_number("n_neighbors", n_neighbors, 1, whole=True)
    return link_neighbors(*other_rows(build_index(X, exact=exact), X, n_neighbors), gamma)


def epsilon_graph(X: Any, epsilon: float, *, gamma: float | None = None) -> sparse.csr_array:
    """Link the rows that are at most `epsilon` apart. The search is always exact.

    A link weighs exp(−gamma · d²); by default gamma is 4/epsilon².
    """
    from sklearn.neighbors import NearestNeighbors  # Slow to import, and needed only here.

    X = _checked(X, gamma)
    check_number("epsilon", epsilon, strict=True)
    W = sparse.csr_array(
        NearestNeighbors(radius=epsilon).fit(X).radius_neighbors_graph(mode="distance")
    )
    W.data = np.exp(-(4 / epsilon**2 if gamma is None else gamma) * W.data**2)
    return symmetrized(W)


def check_graph(graph: Any, n_rows: int | None = None) -> sparse.csr_array:
    """A user's weights as a sparse, symmetric matrix with no link from a row to itself."""
    shape = np.shape(graph)
    if len(shape) != 2 or shape[0] != shape[1] or n_rows not in (None, shape[0]):
        wanted = "square" if n_rows is None else f"({n_rows}, {n_rows})"
        raise InputError(
            f"The graph has shape {shape}, but it must be {wanted}: "
            "a row and a column for each row, labeled or not."
        )
    W = sparse.csr_array(graph if sparse.issparse(graph) else np.asarray(graph), dtype=float)
    if not np.isfinite(W.data).all():
        raise InputError("The graph has weights that are NaN or infinite. Use 0 for no link.")
    if (W.data < 0).any():
        raise InputError("The graph has negative weights. Use similarities, with 0 for no link.")
    return symmetrized(W - sparse.diags_array(W.diagonal()))


def symmetrized(W: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((W + W.T) / 2)


def other_rows(index: NeighborIndex, X: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each indexed row, its nearest other rows and their squared distances."""
    rows, distances = index.search(X, count + 1)
    itself = rows == np.arange(len(rows))[:, None]
    itself[~itself.any(axis=1), -1] = True  # Its own copies crowded it out.
    return rows[~itself].reshape(len(rows), -1), distances[~itself].reshape(len(rows), -1)


def link_neighbors(
    rows: np.ndarray, distances: np.ndarray, gamma: float | None = None
) -> sparse.csr_array:
    return symmetrized(as_links(rows, np.exp(-exponents(distances, gamma)), len(rows)))


def exponents(distances: np.ndarray, gamma: float | None) -> np.ndarray:
    """−log of each link's weight, from squared distances in ascending order."""
    if gamma is not None:
        return gamma * distances
    widths = distances[:, -1:]
    return 4 * distances / np.where(widths > 0, widths, 1)


def as_links(rows: np.ndarray, weights: np.ndarray, n_columns: int) -> sparse.csr_array:
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return sparse.csr_array((weights.ravel(), rows.ravel(), starts), shape=(len(rows), n_columns))


def _checked(X: Any, gamma: float | None) -> Matrix:
    if gamma is not None:
        check_number("gamma", gamma)
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], input_name="X")
    return sparse.csr_array(X) if sparse.issparse(X) else X

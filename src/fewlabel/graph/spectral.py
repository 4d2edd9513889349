"""The graph Laplacian, the smoothness that it measures, and its spectrum."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from fewlabel.errors import InputError, check_number
from fewlabel.graph.building import check_graph

_DENSE_ROWS = 500


def laplacian(W: Any, *, normalized: bool = False) -> sparse.csr_array:
    """L = D − W, or D^−½ L D^−½ if `normalized`. D holds each row's total weight."""
    W = check_graph(W)
    degrees = W.sum(axis=1)
    if normalized:
        return sparse.csr_array(sparse.diags_array((degrees > 0) * 1.0) - normalize(W))
    return sparse.csr_array(sparse.diags_array(degrees) - W)


def normalize(W: sparse.csr_array, degrees: np.ndarray | None = None) -> sparse.csr_array:
    """D^−½ W D^−½."""
    roots = inverse_roots(W.sum(axis=1) if degrees is None else degrees)
    data = W.data * np.repeat(roots, np.diff(W.indptr)) * roots[W.indices]
    return sparse.csr_array((data, W.indices, W.indptr), shape=W.shape)


def inverse_roots(degrees: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(np.where(degrees > 0, degrees, 1))


def smoothness(W: Any, y: Any) -> float:
    """yᵀLy = ½ Σ w_ij (y_i − y_j)², summed over the columns of y. Smaller is smoother.

    >>> W = [[0, 2, 3, 0], [2, 0, 1, 0], [3, 1, 0, 1], [0, 0, 1, 0]]
    >>> smoothness(W, [1, 1, 1, 0]), smoothness(W, [0, 1, 1, 0])
    (1.0, 6.0)
    """
    y = np.asarray(y)
    if y.ndim not in (1, 2) or y.dtype.kind not in "biuf" or not np.isfinite(y).all():
        raise InputError("y must hold a number for every row. Encode classes as one-hot columns.")
    links, y = check_graph(W, len(y)).tocoo(), y.astype(float)
    return float(np.sum(links.data @ (y[links.row] - y[links.col]) ** 2) / 2)


def spectrum(W: Any, n_components: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """The smallest eigenvalues of the normalized Laplacian, and their eigenvectors as columns.

    The eigenvectors are the smoothest functions on the graph, and so a representation of the rows
    that follows its clusters. Each connected part gives one eigenvalue of zero.
    """
    L = laplacian(W, normalized=True)
    check_number("n_components", n_components, 1, L.shape[0], whole=True)
    # Lanczos misses repeated eigenvalues, so each part is solved alone, the largest first.
    parts = connected_components(L, directed=False)[1]
    largest = np.argsort(-np.bincount(parts), kind="stable")[:n_components]
    found = []
    for part in largest:
        rows = np.flatnonzero(parts == part)
        count = min(len(rows), n_components - len(largest) + 1)
        values, vectors = _smallest(L[rows][:, rows], count)
        found += [(max(v, 0), rows, vector) for v, vector in zip(values, vectors.T, strict=True)]
    found = sorted(found, key=lambda each: each[0])[:n_components]
    embedding = np.zeros((L.shape[0], n_components))
    for column, (_, rows, vector) in enumerate(found):
        embedding[rows, column] = vector
    return np.array([each[0] for each in found], dtype=float), embedding


def _smallest(L: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    n_rows = L.shape[0]
    if n_rows <= max(_DENSE_ROWS, 3 * count):
        return linalg.eigh(L.toarray(), subset_by_index=(0, count - 1))
    start = np.random.default_rng(0).normal(size=n_rows)
    values, vectors = eigsh(sparse.eye_array(n_rows) - L, count, which="LA", v0=start, tol=1e-8)
    return 1 - values, vectors

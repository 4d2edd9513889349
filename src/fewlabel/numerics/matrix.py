"""Small operations that work alike on dense and sparse matrices."""

from typing import Any

import numpy as np
from scipy import sparse

type Matrix = Any
"""A dense array or a CSR array of floats, with a row for each row of the table."""

DENSE_CELLS = 50_000_000
"""Beyond this many cells, a matrix that is mostly zeros stays sparse."""


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def squared_norms(X: Matrix) -> np.ndarray:
    return (X * X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def unit_rows(X: Matrix) -> Matrix:
    """Each row divided by its length. Rows of zeros stay as they are."""
    lengths = np.sqrt(squared_norms(X))
    factors = 1 / np.where(lengths > 0, lengths, 1)
    return sparse.diags_array(factors) @ X if sparse.issparse(X) else X * factors[:, None]


def squared_distances(A: Matrix, B: Matrix) -> np.ndarray:
    distances = dense(A @ (-2 * B).T)
    distances += squared_norms(A)[:, None]
    distances += squared_norms(B)
    return distances.clip(0, np.inf, out=distances)


def sample_rows(X: Matrix, most: int) -> Matrix:
    """At most this many rows, for statistics that need no more. Always the same ones."""
    if X.shape[0] <= most:
        return X
    return X[np.sort(np.random.default_rng(0).choice(X.shape[0], most, replace=False))]


def distinct_rows(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of identical rows, and each row's position among those."""
    direction = np.random.default_rng(0).normal(size=X.shape[1])
    # BLAS would round a row's sum differently depending on where the row is.
    keys = X @ direction if sparse.issparse(X) else np.einsum("ij,j->i", X, direction)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[group]


def one_hot_rows(positions: np.ndarray, width: int) -> sparse.csr_array:
    count = len(positions)
    return sparse.csr_array((np.ones(count), positions, np.arange(count + 1)), (count, width))


def sum_by(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """The sum of the rows of `values` in each group."""
    return one_hot_rows(groups, n_groups).T @ values

"""The inverse of a large symmetric matrix, as a triangular factor.

NumPy inverts in double precision and ignores the symmetry, which takes six times as long. SciPy's
Cholesky routines hold the interpreter, so two threads could not run them at once.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewlabel.numerics.threads import batches

_BLOCK = 128
_SMALL = 256


def precision_for(n_rows: int) -> type[np.floating]:
    """A small matrix is so quick to work with that it keeps double precision."""
    return np.float64 if n_rows <= _SMALL else np.float32


@dataclass(frozen=True)
class Inverse:
    """The inverse is `factor`ᵀ `factor`, where `factor` is the inverse of the Cholesky factor."""

    factor: np.ndarray

    @classmethod
    def of(cls, K: np.ndarray) -> Self:
        """For a positive definite K. Each block of rows is bordered onto those before it."""
        factor, blocks = np.zeros(K.shape, K.dtype), batches(len(K), _BLOCK)
        for number, rows in enumerate(blocks):
            left, earlier = np.empty((rows.stop - rows.start, rows.start), K.dtype), blocks[:number]
            for each in earlier:
                left[:, each] = K[rows, : each.stop] @ factor[each, : each.stop].T
            factor[rows, rows] = _inverse_root(K[rows, rows] - left @ left.T)
            left = -factor[rows, rows] @ left
            for each in earlier:
                factor[rows, each] = left[:, each.start :] @ factor[each.start : rows.start, each]
        return cls(factor)

    def __matmul__(self, B: np.ndarray) -> np.ndarray:
        return (self.factor.T @ (self.factor @ B.astype(self.factor.dtype))).astype(float)

    def diagonal(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.factor, self.factor).astype(float)


def _inverse_root(block: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.inv(np.linalg.cholesky(block))
    except np.linalg.LinAlgError:  # Rounding has taken an eigenvalue below zero.
        values, vectors = np.linalg.eigh(block)
        return (vectors / np.sqrt(np.maximum(np.abs(values), np.median(np.abs(values))))).T

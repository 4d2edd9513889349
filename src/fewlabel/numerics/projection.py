"""A wide table in its leading principal components."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd

from fewlabel.numerics.matrix import Matrix, sample_rows

_SAMPLE_ROWS = 20_000
_EXACT_COLUMNS = 1000


@dataclass(frozen=True)
class Projection:
    components: np.ndarray
    offset: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        return X @ self.components - self.offset


def learn_projection(X: Matrix, n_components: int) -> Projection:
    """At most `n_components` directions, largest variance first. Sparse X is never made dense."""
    X = sample_rows(X, _SAMPLE_ROWS)
    mean, n_components = X.mean(axis=0), min(n_components, *X.shape)
    if sparse.issparse(X):
        used = np.unique(X.indices)
        components = np.zeros((X.shape[1], min(n_components, max(1, len(used)))))
        if len(used):
            components[used] = _leading(X[:, used], n_components)
    elif X.shape[1] > _EXACT_COLUMNS:
        components = _leading(X - mean, n_components)
    else:
        centered = X - mean
        components = linalg.eigh(centered.T @ centered, driver="evd")[1][:, ::-1]
        components = np.ascontiguousarray(components[:, :n_components])
    return Projection(components, mean @ components)


def _leading(X: Matrix, count: int) -> np.ndarray:
    return randomized_svd(X, min(count, *X.shape), n_iter=4, random_state=0)[2].T

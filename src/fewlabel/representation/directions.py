"""Which columns and directions deserve weight, judged without labels."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from fewlabel.numerics.matrix import sample_rows, unit_rows
from fewlabel.numerics.projection import Projection
from fewlabel.representation.scaling import two_valued

_PARTNERS = 1000
_FLOOR = 0.1


@dataclass(frozen=True)
class Weighted:
    """The first columns, each times its factor."""

    factors: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X[:, : len(self.factors)] * self.factors


@dataclass(frozen=True)
class UnitRows:
    def __call__(self, X: np.ndarray) -> np.ndarray:
        return unit_rows(X)


def first(X: np.ndarray, count: int) -> Weighted:
    return Weighted(np.ones(min(count, X.shape[1])))


def related(X: np.ndarray) -> Weighted:
    """Columns that the class drives are correlated with each other, and noise columns are not."""
    X = sample_rows(X, 4000)
    spreads = X.std(axis=0)
    Z = (X - X.mean(axis=0)) / np.where(spreads > 1e-12, spreads, np.inf)
    partners = sample_rows(np.arange(X.shape[1]), _PARTNERS)
    correlations = Z.T @ Z[:, partners] / len(Z)
    excess = correlations**2 - 1 / len(Z)
    excess[partners, np.arange(len(partners))] = 0
    # The one-hot columns of a category exclude each other whatever the class.
    binary = two_valued(X)
    excess[np.outer(binary, binary[partners]) & (correlations < 0)] = 0
    strengths = np.sqrt(np.maximum(excess.sum(axis=1), 0))
    return Weighted(np.sqrt(np.minimum(strengths / (strengths.mean() or 1), 2) + 0.01))


def white(axes: np.ndarray) -> Weighted:
    """Principal components with about the same variance each."""
    variances = axes.var(axis=0)
    return Weighted(1 / np.sqrt(variances + (_FLOOR * variances.mean() or 1)))


def locally_white(nodes: np.ndarray, W: sparse.csr_array) -> Projection:
    """Neighbors mostly share a class, so the directions in which they differ matter least."""
    ends = sample_rows(np.column_stack(sparse.triu(W).nonzero()), 20_000)
    steps = nodes[ends[:, 0]] - nodes[ends[:, 1]]
    values, vectors = linalg.eigh(steps.T @ steps, driver="evd")
    spreads = np.sqrt(np.abs(values) + (_FLOOR * values.mean() or 1))
    return Projection(vectors / spreads, np.zeros(len(values)))

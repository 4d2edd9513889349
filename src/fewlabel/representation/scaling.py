"""Columns on one scale, so that distances and penalties treat them fairly."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.numerics.matrix import (
    DENSE_CELLS,
    Matrix,
    dense,
    sample_rows,
    squared_norms,
    unit_rows,
)

_MANY_COLUMNS = 30
_NARROW = 500
_WILD = 5
"""A value is wild if it lies this many ranges beyond the range of the middle 98% of its column."""
# Far beyond any real value, and small enough that its square is still a float32.
_LIMIT = 1e12


@dataclass(frozen=True)
class Scaling:
    """(X − center) / spread. With no center, X is wide and sparse, and stays sparse."""

    center: np.ndarray | None
    spread: np.ndarray
    to_unit_length: bool = False

    def __call__(self, X: Matrix) -> Matrix:
        if self.center is not None:
            scaled = dense(X) - self.center
            scaled /= self.spread
            return np.clip(scaled, -_LIMIT, _LIMIT, out=scaled)
        scaled = sparse.csr_array(X, dtype=float, copy=True)
        scaled.data = np.clip(scaled.data / self.spread[scaled.indices], -_LIMIT, _LIMIT)
        return unit_rows(scaled) if self.to_unit_length else scaled


def learn_scaling(X: Matrix, scale: bool | str = "auto") -> Scaling:
    """How to scale X. True standardizes each column, and False leaves X as it is.

    "auto" standardizes too, unless many columns share one unit, as pixels, embeddings and
    principal components do. Those keep their proportions. Wide sparse rows that share a unit,
    such as word counts, are scaled to length 1.
    """
    n_rows, n_columns = X.shape
    stays_sparse = is_wide_sparse(X)
    if scale is False:
        return Scaling(None if stays_sparse else np.zeros(n_columns), np.ones(n_columns))
    X = X if stays_sparse else dense(X)
    ranges = np.subtract(dense(X.max(axis=0)), dense(X.min(axis=0)), dtype=float)
    ranges_or_one = np.where(ranges > 0, ranges, 1)
    if stays_sparse:
        full = np.bincount(X.indices, minlength=n_columns) > n_rows / 2
        counts = scale == "auto" and not full.any()
        if counts and np.all(ranges <= 1000 * np.median(ranges_or_one)):
            return Scaling(None, np.ones(n_columns), to_unit_length=True)
        return Scaling(None, ranges_or_one)
    center = X.mean(axis=0, dtype=float)
    deviations = np.sqrt(squared_norms((X - center).T) / n_rows)
    if scale == "auto" and share_one_unit(ranges):
        # A column far smaller than the rest is in another unit after all.
        typical = np.median(ranges[ranges > 0])
        spread = np.where(ranges < typical / 20, ranges_or_one / typical, 1)
        return Scaling(center, spread * np.sqrt(np.mean((deviations / spread) ** 2)))
    if scale == "auto":  # Standardizing would make an outlier of each row in a rare category.
        deviations = np.where(two_valued(X), ranges / 2, deviations)
    return Scaling(center, np.where((ranges > 0) & (deviations > 0), deviations, 1))


def learn_limits(X: Matrix) -> np.ndarray | None:
    """Bounds for the columns that hold wild values, such as 99999 for "unknown", or None.

    One such value would make a column's spread so large that all its other values look alike.
    """
    if is_wide_sparse(X):
        return None
    X = dense(X)
    sample = np.sort(sample_rows(X, 5000).T)
    skipped = -(-len(sample.T) // 100) * (len(sample.T) > 10)
    low, high = sample[:, skipped], sample[:, -1 - skipped]
    reach = np.where(high > low, _WILD * (high - low), np.inf)
    limits = np.array([low - reach, high + reach])
    return limits if np.any((X.min(axis=0) < limits[0]) | (X.max(axis=0) > limits[1])) else None


def is_wide_sparse(X: Matrix) -> bool:
    n_rows, n_columns = X.shape
    return sparse.issparse(X) and (n_columns > _NARROW or n_rows * n_columns > DENSE_CELLS)


def two_valued(X: np.ndarray) -> np.ndarray:
    """The mask of the columns with at most two values."""
    return ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)


def share_one_unit(ranges: np.ndarray) -> bool:
    varying = ranges[ranges > 0]
    return len(varying) >= _MANY_COLUMNS and bool(varying.max() <= 6 * np.median(varying))

"""A weighted vote over all the stumps of a table.

Boosting with few labels picks a few stumps that fit by chance. Here every stump votes, with a
weight that starts at its edge. A few steps of conjugate gradients on a ridge regression then take
weight from stumps that say the same as others.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import kernel
from fewlabel.numerics.trees.binning import LOWEST, MOST_BINS, assign_bins, sampled, sorted_columns

# Cuts by rank suit a skewed column. Cuts by value find the gap beside a small group of rows.
_CUTS_BY_RANK, _CUTS_BY_VALUE = 4, 12
_RIDGE = 0.4
_STEPS = 6


@dataclass(frozen=True)
class Cuts:
    """Column j is cut at `edges[starts[j]:starts[j + 1]]`, of which the last is infinite."""

    starts: np.ndarray
    edges: np.ndarray

    def __post_init__(self) -> None:
        """The compiled binning checks no index, so cuts from a damaged file must fail here."""
        sizes = np.diff(self.starts)
        covers = self.starts[0] == 0 and self.starts[-1] == len(self.edges)
        fits = covers and sizes.min() >= 1 and sizes.max() <= MOST_BINS
        if not fits or not np.isposinf(self.edges[self.starts[1:] - 1]).all():
            raise ValueError("The cuts do not match their columns.")

    def __call__(self, X: Matrix) -> sparse.csr_array:
        """Rows by bins: 1 in the bin of each cell, unless it is the bin that holds zero."""
        if X.shape[1] != len(self.starts) - 1:
            raise ValueError("The cuts do not fit the table's columns.")
        block = assign_bins(X, self.starts, self.edges)
        cells = np.ones(len(block.bins)), block.bins.view(np.int32), block.row_starts.view(np.int64)
        return sparse.csr_array(cells, (X.shape[0], len(self.edges)))

    def crossings(self) -> sparse.csr_array:
        """Bins by stumps: 1 where the stump parts the bin from its column's bin of zero.

        A stump has the position of its edge. The rows' bins times this are the stumps' answers,
        which would take many times the memory and the time if they were written out.
        """
        zeros = self.starts[:-1] + np.add.reduceat(self.edges < 0, self.starts[:-1], dtype=int)
        bins, zeros = np.arange(len(self.edges)), np.repeat(zeros, np.diff(self.starts))
        counts = np.abs(bins - zeros)
        bounds = np.append(0, np.cumsum(counts))
        stumps = np.arange(bounds[-1]) + np.repeat(np.minimum(bins, zeros) - bounds[:-1], counts)
        return sparse.csr_array((np.ones(len(stumps)), stumps, bounds), (len(bins), len(bins)))


@dataclass(frozen=True)
class StumpVote:
    """`linear` holds the summed votes of the stumps for each bin and class."""

    cuts: Cuts
    linear: Linear

    def __call__(self, X: Matrix) -> np.ndarray:
        return softmax(self.linear(self.cuts(X)), axis=1)


def learn_cuts(X: Matrix, rows: np.ndarray) -> Cuts:
    """Cut each column halfway between distinct values of these rows, at even steps along it."""
    values, bounds = sorted_columns(X[sampled(rows)])
    return Cuts(*_even_edges(values, bounds, _CUTS_BY_RANK, _CUTS_BY_VALUE, LOWEST))


@kernel
def _even_edges(
    values: np.ndarray, bounds: np.ndarray, by_rank: int, by_value: int, missing: float
) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(len(bounds), np.int64)
    edges = np.empty(min(len(values), (by_rank + by_value + 2) * len(bounds)))
    count = 0
    for column in range(len(bounds) - 1):
        first, end = bounds[column] + 1, bounds[column + 1]
        gaps, span = 0, 0.0
        for i in range(first, end):
            gaps += values[i] != values[i - 1]
            span += values[i] / 2 - values[i - 1] / 2 if values[i - 1] > missing else 0
        # The first gap always gets a cut, because it sets NaN, or a column's many zeros, apart.
        position, due = 0.0, 0.0
        for i in range(first, end):
            below, above = values[i - 1], values[i]
            if above == below:
                continue
            position += by_rank / gaps
            if below > missing and span > 0:
                position += by_value * ((above / 2 - below / 2) / span)
            if position > due:
                middle = below / 2 + above / 2
                edges[count] = middle if middle < above else below
                count += 1
                due = np.floor(position) + 1 + 1e-9
        edges[count] = np.inf
        count += 1
        starts[column + 1] = count
    return starts, edges[:count]


def weigh_stumps(
    bins: sparse.csr_array, crossings: sparse.csr_array, one_hot: np.ndarray, weights: np.ndarray
) -> Linear:
    """Scores of the bins that near 1 for a row's own class and 0 for the others.

    All classes count the same, whatever their total weight.
    """
    n_classes, ridge = one_hot.shape[1], _RIDGE / weights.sum()
    weights = (weights / (one_hot @ (weights @ one_hot)) / n_classes)[:, None]
    # With two classes, the first one's scores mirror those of the second.
    targets = (one_hot[:, 1:] if n_classes == 2 else one_hot) - 1 / n_classes
    if bins.nnz < bins.shape[1]:  # A few rows of a wide table leave most stumps untouched.
        crossings = crossings[:, np.unique((bins @ crossings).indices)]
    bins_by_rows, stumps_by_bins = bins.T, crossings.T

    def edges(values: np.ndarray) -> np.ndarray:
        """Each stump's covariance with each column of `values`."""
        return stumps_by_bins @ (bins_by_rows @ (weights * (values - weights.T @ values)))

    residuals, means = edges(targets), stumps_by_bins @ (bins_by_rows @ weights)
    variances = means * (1 - means)
    # A stump with a larger edge is penalized less, so that one telling column is not drowned.
    freedom = np.cbrt(np.mean(residuals**2, axis=1, keepdims=True) / (variances + 0.01) + 1e-12)
    freedom /= np.vdot(freedom, variances) + 1e-12
    votes, direction, size = np.zeros_like(residuals), np.zeros_like(residuals), np.inf
    for _ in range(_STEPS):
        step = freedom * residuals
        before, size = size, np.einsum("ij,ij->j", residuals, step) + 1e-30
        direction = step + size / before * direction
        effect = edges(bins @ (crossings @ direction)) + ridge / freedom * direction
        length = size / (np.einsum("ij,ij->j", direction, effect) + 1e-30)
        votes += length * direction
        residuals -= length * effect
    if n_classes == 2:
        votes = np.hstack([-votes, votes])
    return Linear(crossings @ votes, 1 / n_classes - means[:, 0] @ votes)

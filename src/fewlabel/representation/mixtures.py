"""Clusters found without labels: several Gaussian mixtures, and each row's place in them.

A Gaussian's log density is linear in the products of the entries of [1, x], and its estimate needs
only their weighted sums. Each half of an EM step is thus one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fewlabel.numerics.em import Family, run_em
from fewlabel.numerics.gaussians import GaussianFamily
from fewlabel.numerics.kmeans import k_means
from fewlabel.numerics.matrix import sample_rows
from fewlabel.numerics.threads import batches
from fewlabel.targets.shares import Shares

_SAMPLE_ROWS = 2000
_BATCH_ROWS = 1000
_MOST_CLUSTERS = 64
_MEANS_STEPS, _EM_STEPS = 4, 7


@dataclass(frozen=True)
class Mixtures:
    """For each mixture, the coefficients of its clusters' log densities on the first `_terms`."""

    coefficients: tuple[np.ndarray, ...]
    n_axes: int
    tied: bool
    softness: float

    def __call__(self, axes: np.ndarray) -> np.ndarray:
        """All memberships side by side, with length 1 in each mixture."""
        softened = [each / self.softness for each in self.coefficients]
        ends = np.cumsum([len(each) for each in softened])
        memberships = np.empty((ends[-1], len(axes)))
        for rows in batches(len(axes), _BATCH_ROWS):
            terms = _terms(axes[rows, : self.n_axes], self.tied)
            for each, out in zip(softened, np.split(memberships[:, rows], ends[:-1]), strict=True):
                scores = each @ terms[: each.shape[1]]
                scores -= scores.max(axis=0)
                odds = scores.astype("f4")  # Single precision has a far quicker exponential.
                out[:] = np.exp(odds.clip(-40, 0, out=odds), out=odds)
                out *= np.einsum("ij,ij->j", out, out) ** -0.5
        return memberships.T


def learn_mixtures(
    axes: np.ndarray,
    sizes: Sequence[tuple[int, int]],
    rng: np.random.Generator,
    *,
    tied: bool = False,
    shrinkage: float,
    softness: float,
) -> Mixtures:
    """`sizes` gives each mixture's number of clusters and of principal components."""
    n_axes = min(axes.shape[1], max(width for _, width in sizes))
    X = sample_rows(axes, _SAMPLE_ROWS)[:, :n_axes]
    terms, most = _terms(X.astype("f4"), tied), max(2, min(_MOST_CLUSTERS, len(X) // 12))
    found = (
        _fit(X[:, :width], terms, min(count, most, len(X)), tied, shrinkage, rng)
        for count, width in sizes
    )
    return Mixtures(tuple(found), n_axes, tied, softness)


def _terms(X: np.ndarray, tied: bool) -> np.ndarray:
    """Terms by rows, ordered so that the terms of the first columns of X come first."""
    width = X.shape[1] + 1
    ones = np.ones((width, len(X)), X.dtype)
    ones[1:] = X.T
    if tied:
        return ones
    terms = np.empty((width * (width + 1) // 2, len(X)), X.dtype)
    for i, row in enumerate(ones):
        np.multiply(ones[: i + 1], row, out=terms[i * (i + 1) // 2 :][: i + 1])
    return terms


@cache
def _layout(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each product's position among the terms, and the matrix that adds products into terms."""
    positions = np.zeros((width + 1, width + 1), int)
    pairs = np.tril_indices(width + 1)
    positions[pairs] = positions.T[pairs] = np.arange(len(pairs[0]))
    return positions, np.eye(len(pairs[0]))[positions[1:, 1:].ravel()]


@dataclass(frozen=True)
class _LogDensities:
    coefficients: np.ndarray

    def __call__(self, terms: np.ndarray) -> np.ndarray:
        return self.coefficients.astype("f4") @ terms.T


class _GaussiansOnTerms(Family):
    """Gaussians on the columns of X, for an EM that is given the rows' terms instead of X."""

    def __init__(self, X: np.ndarray, tied: bool, shrinkage: float) -> None:
        width, kind = X.shape[1], "tied" if tied else "full"
        self.family = GaussianFamily(kind, shrinkage * width, X.var(axis=0).mean() or 1, width)
        self.scatter = self.family.fixed_sums(X)
        self.positions: np.ndarray = np.arange(width + 1)[None] if tied else _layout(width)[0]
        self.adder = None if tied else _layout(width)[1]

    def sums(self, X: np.ndarray, memberships: np.ndarray) -> np.ndarray:
        return (memberships @ X).astype(float)

    def estimate(self, mass: np.ndarray, sums: np.ndarray, fixed: Any) -> _LogDensities:
        count, products = len(sums), sums[:, self.positions]
        moments = np.hstack([products[:, 0, 1:], products[:, 1:, 1:].reshape(count, -1)])
        gaussians = self.family.estimate(sums[:, 0] + 1e-3, moments, self.scatter)
        coefficients = np.zeros(sums.shape)
        if self.adder is not None:
            coefficients -= gaussians.precisions.reshape(count, -1) @ self.adder / 2
        coefficients[:, 0] = gaussians.constants
        coefficients[:, self.positions[0, 1:]] = gaussians.linear
        return _LogDensities(coefficients)

    def shared_terms(self, densities: Any, fixed: Any) -> float:
        return 0.0  # The number of steps is fixed, so the objective decides nothing.

    def batch_rows(self, X: np.ndarray) -> int:
        return len(X)


def _fit(
    X: np.ndarray,
    terms: np.ndarray,
    count: int,
    tied: bool,
    shrinkage: float,
    rng: np.random.Generator,
) -> np.ndarray:
    family, points = _GaussiansOnTerms(X, tied, shrinkage), X.astype("f4")
    rows = terms[: family.positions.max() + 1].T
    clusters = k_means(points, points[rng.choice(len(X), count, replace=False)], _MEANS_STEPS)
    # Every row belongs a little to every cluster, so that an empty one has a prior above zero.
    guesses = (np.eye(count, dtype="f4") + 1e-9).take(clusters.assigned, axis=1).T
    mixture = run_em(
        family,
        rows[:0],
        guesses[:0],
        rows,
        weight=1,
        shares=Shares(np.full(count, 1 / count), 0),
        start=np.arange(0),
        guesses=guesses,
        tol=0,
        max_iter=_EM_STEPS,
    )
    assert isinstance(mixture.densities, _LogDensities)
    coefficients = mixture.densities.coefficients
    coefficients[:, 0] += mixture.log_priors
    return coefficients

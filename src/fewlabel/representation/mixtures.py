"""Clusters found without labels: several Gaussian mixtures, and each row's place in them.

A Gaussian's log density is linear in the products of the entries of [1, x], and its estimate needs
only their weighted sums. Each half of an EM step is thus one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from fewlabel.numerics.em import posteriors
from fewlabel.numerics.gaussians import GaussianFamily
from fewlabel.numerics.matrix import sample_rows

_SAMPLE_ROWS = 2000
_MOST_CLUSTERS = 64
_MEANS_STEPS, _EM_STEPS = 4, 8


@dataclass(frozen=True)
class Mixtures:
    """For each mixture, the coefficients of its clusters' log densities on the first `_terms`."""

    coefficients: tuple[np.ndarray, ...]
    n_axes: int
    tied: bool
    softness: float

    def __call__(self, axes: np.ndarray) -> np.ndarray:
        """All memberships side by side, with length 1 in each mixture."""
        terms, blocks = _terms(axes[:, : self.n_axes], self.tied), []
        for each in self.coefficients:
            scores = (each / self.softness) @ terms[: each.shape[1]]
            scores -= scores.max(axis=0)
            np.exp(np.maximum(scores, -50, out=scores), out=scores)
            scores /= np.sqrt(np.einsum("ij,ij->j", scores, scores))
            blocks.append(scores)
        return np.vstack(blocks).T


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
    ones = np.vstack([np.ones(len(X), X.dtype), X.T])
    return ones if tied else np.vstack([ones[: i + 1] * row for i, row in enumerate(ones)])


@cache
def _layout(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each product's position among the terms, and the matrix that adds products into terms."""
    positions = np.zeros((width + 1, width + 1), int)
    pairs = np.tril_indices(width + 1)
    positions[pairs] = positions.T[pairs] = np.arange(len(pairs[0]))
    return positions, np.eye(len(pairs[0]))[positions[1:, 1:].ravel()]


def _fit(
    X: np.ndarray,
    terms: np.ndarray,
    count: int,
    tied: bool,
    shrinkage: float,
    rng: np.random.Generator,
) -> np.ndarray:
    width = X.shape[1]
    kind = "tied" if tied else "full"
    family = GaussianFamily(kind, shrinkage * width, X.var(axis=0).mean() or 1, width)
    positions, adder = (np.arange(width + 1)[None], np.empty(0)) if tied else _layout(width)
    terms, fixed = terms[: positions.max() + 1], family.fixed_sums(X)
    memberships = _k_means(X.astype("f4"), count, rng)
    for _ in range(_EM_STEPS):
        sums = (memberships @ terms.T).astype(float)[:, positions]
        mass = sums[:, 0, 0] + 1e-3
        moments = np.hstack([sums[:, 0, 1:], sums[:, 1:, 1:].reshape(count, -1)])
        gaussians = family.estimate(mass, moments, fixed)
        coefficients = np.zeros((count, len(terms)))
        if not tied:
            coefficients -= gaussians.precisions.reshape(count, -1) @ adder / 2
        coefficients[:, positions[0]] = np.c_[gaussians.constants + np.log(mass), gaussians.linear]
        memberships = posteriors(coefficients.astype("f4") @ terms, np.zeros(count, "f4"))[0]
    return coefficients


def _k_means(X: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Hard memberships, clusters by rows."""
    centers = X[rng.choice(len(X), count, replace=False)]
    for _ in range(_MEANS_STEPS):
        nearest = (X @ centers.T - (centers**2).sum(axis=1) / 2).argmax(axis=1)
        memberships = np.eye(count, dtype="f4")[nearest].T
        centers = memberships @ X / np.maximum(memberships.sum(axis=1, keepdims=True), 1)
    return memberships

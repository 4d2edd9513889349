"""k-means: Lloyd's rounds from any start, and a start that is spread over the rows."""

from dataclasses import dataclass

import numpy as np

from fewlabel.numerics.matrix import squared_distances, squared_norms
from fewlabel.numerics.threads import batches, kernel

_BLOCK_CELLS = 250_000
_TRIES = 8


@dataclass(frozen=True)
class Clusters:
    """Each center is the mean of its rows. `assigned` is −1 for a row that joined no cluster."""

    centers: np.ndarray
    sizes: np.ndarray
    assigned: np.ndarray


def k_means(
    X: np.ndarray, start: np.ndarray, rounds: int, reach: np.ndarray | None = None
) -> Clusters:
    """Move the centers `start` to the means of their rows. A center with no row stays put.

    A row joins a cluster only if its squared distance to the center is below its `reach`.
    """
    centers = start.copy()
    for _ in range(rounds):
        assigned = nearest_centers(X, centers)
        if reach is not None:
            assigned[squared_norms(X - centers[assigned]) >= reach] = -1
        sizes = _move_to_means(centers, X, assigned)
    return Clusters(centers, sizes, assigned)


def nearest_centers(X: np.ndarray, centers: np.ndarray) -> np.ndarray:
    halves = squared_norms(centers) / 2
    blocks = batches(len(X), _BLOCK_CELLS // len(centers))
    return np.concatenate([_closest(X[rows] @ centers.T, halves) for rows in blocks])


def spread_out(
    X: np.ndarray, count: int, reach: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++: of a few far rows, take the one that brings the most rows closer."""
    chosen = []
    nearest = np.minimum(reach, 4 * squared_distances(X, X[:1]).max())
    for _ in range(count):
        odds = nearest + 1e-12
        tried = rng.choice(len(X), _TRIES, p=odds / odds.sum())
        after = np.minimum(nearest, squared_distances(X[tried], X))
        best = after.sum(axis=1).argmin()
        chosen.append(tried[best])
        nearest = after[best]
    return X[chosen]


@kernel
def _closest(products: np.ndarray, halves: np.ndarray) -> np.ndarray:
    nearest = np.zeros(len(products), np.int64)
    for row in range(len(products)):
        best = products[row, 0] - halves[0]
        for center in range(1, len(halves)):
            closeness = products[row, center] - halves[center]
            if closeness > best:
                best, nearest[row] = closeness, center
    return nearest


@kernel
def _move_to_means(centers: np.ndarray, X: np.ndarray, assigned: np.ndarray) -> np.ndarray:
    sums, sizes = np.zeros(centers.shape), np.zeros(len(centers), np.int64)
    for row, center in enumerate(assigned):
        if center >= 0:
            sizes[center] += 1
            for column in range(X.shape[1]):
                sums[center, column] += X[row, column]
    for center in range(len(centers)):
        for column in range(X.shape[1] if sizes[center] else 0):
            centers[center, column] = sums[center, column] / sizes[center]
    return sizes

"""Which rows to label next, from their positions and the model's margins."""

import numpy as np

from fewlabel.numerics.kmeans import k_means, nearest_centers, spread_out
from fewlabel.numerics.matrix import squared_distances, squared_norms

_ROUNDS = 10
_CANDIDATES = 10


def medoids(
    points: np.ndarray, count: int, taken: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Distinct rows at the centers of `count` clusters, away from the points already `taken`.

    This is k-means in which the taken points are centers that cannot move. The largest cluster's
    row comes first.
    """
    count = min(count, len(points))
    if count in (0, len(points)):
        return np.arange(count)
    to_taken = np.full(len(points), np.inf)
    if len(taken):
        to_taken = squared_norms(points - taken[nearest_centers(points, taken)])
    clusters = k_means(points, spread_out(points, count, to_taken, rng), _ROUNDS, to_taken)
    distances, chosen = squared_distances(clusters.centers, points), []
    for cluster in np.argsort(-clusters.sizes, kind="stable"):
        chosen.append(distances[cluster].argmin())
        distances[:, chosen[-1]] = np.inf
    return np.array(chosen)


def doubtful(
    points: np.ndarray, margins: np.ndarray, count: int, taken: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Typical rows among those with the smallest margins, so that no two answers say the same."""
    candidates = np.argsort(margins, kind="stable")[: _CANDIDATES * count]
    return candidates[medoids(points[candidates], count, taken, rng)]

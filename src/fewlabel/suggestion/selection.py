"""Which rows to label next, from their positions and the model's margins."""

import numpy as np

from fewlabel.numerics.matrix import squared_distances, sum_by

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
    to_taken = _to_nearest(points, taken)
    centers = _spread_out(points, count, to_taken, rng)
    for _ in range(_ROUNDS):
        distances = squared_distances(points, centers)
        free = distances.min(axis=1) < to_taken
        clusters = distances.argmin(axis=1)[free]
        sizes = np.bincount(clusters, minlength=count)
        centers[sizes > 0] = (
            sum_by(clusters, points[free], count)[sizes > 0] / sizes[sizes > 0, None]
        )
    distances, chosen = squared_distances(centers, points), []
    for cluster in np.argsort(-sizes, kind="stable"):
        chosen.append(distances[cluster].argmin())
        distances[:, chosen[-1]] = np.inf
    return np.array(chosen)


def doubtful(
    points: np.ndarray, margins: np.ndarray, count: int, taken: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Typical rows among those with the smallest margins, so that no two answers say the same."""
    candidates = np.argsort(margins, kind="stable")[: _CANDIDATES * count]
    return candidates[medoids(points[candidates], count, taken, rng)]


def _to_nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    nearest = np.full(len(points), np.inf)
    for start in range(0, len(others), 500):
        nearest = np.minimum(nearest, squared_distances(points, others[start : start + 500]).min(1))
    return nearest


def _spread_out(
    points: np.ndarray, count: int, nearest: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Greedy k-means++: of a few far rows, take the one that brings the most rows closer."""
    chosen = []
    nearest = np.minimum(nearest, 4 * squared_distances(points, points[:1]).max())
    for _ in range(count):
        odds = nearest + 1e-12
        tried = rng.choice(len(points), 8, p=odds / odds.sum())
        after = np.minimum(nearest, squared_distances(points[tried], points))
        best = after.sum(axis=1).argmin()
        chosen.append(tried[best])
        nearest = after[best]
    return points[chosen]

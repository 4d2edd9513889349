"""Which rows to label next, from their positions and the members' opinions."""

import numpy as np

from fewlabel.auto.vote import Vote, softmax
from fewlabel.numerics.kmeans import k_means, nearest_centers, spread_out
from fewlabel.numerics.matrix import sample_rows, squared_distances, squared_norms
from fewlabel.numerics.projection import learn_projection
from fewlabel.representation.representation import Rows

_ROUNDS = 10
_DIRECTIONS, _AXES = 16, 30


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


def opinions(vote: Vote, table: Rows, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows as points that lie close if each member gives them about the same probabilities.

    One answer settles such rows together, whichever columns, clusters or graphs the vote trusts.
    """
    n_classes, blocks = len(vote.offsets), []
    # Random directions keep the distances, and keep many classes from being slow.
    directions = np.linalg.qr(rng.normal(size=(n_classes, min(n_classes, _DIRECTIONS))))[0]
    for weight, gain, bias, scorers in zip(
        vote.weights, vote.gains, vote.biases, vote.scorers, strict=True
    ):
        scores = sum(score(table.named(view)[rows]) for view, score in scorers.items())
        blocks.append(np.sqrt(weight) * softmax(gain * scores + bias) @ directions)
    points = np.hstack(blocks)
    return learn_projection(sample_rows(points, 1000), _AXES)(points)

"""Members that are ridge regressions. Their leave-one-out scores cost no second fit.

Each kernel is centered over all rows, labeled or not, and scaled to a mean diagonal of 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from fewlabel.auto.task import Opinion, Predictor, Scorer, Task
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import dense, sample_rows, squared_distances, squared_norms
from fewlabel.numerics.threads import batches

_REFERENCE_ROWS = 200


def solve_ridge(K: np.ndarray, Y: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's coefficients, and its scores from a fit to the other rows."""
    inverse = np.linalg.inv(K + ridge * np.eye(len(K)))
    coefficients = inverse @ Y
    return coefficients, Y - coefficients / np.diag(inverse)[:, None]


def centered(K: np.ndarray, means: np.ndarray, mean: float) -> np.ndarray:
    """`means` holds each row's mean kernel with all rows, and `mean` the mean of all those."""
    return K - means[:, None] - means + mean


def linear(task: Task, *views: str, ridge: float) -> Opinion:
    """Scores that are linear in the views, each of which counts alike."""
    blocks = {view: task.views[view] for view in views}
    X = blocks[views[0]]
    if len(views) == 1 and not sparse.issparse(X) and X.shape[1] < len(task.labels.labeled):
        return _narrow(task, views[0], ridge)
    K, centers, factors = np.zeros((len(task.anchors),) * 2), {}, {}
    for view, X in blocks.items():
        center, rows = X.mean(axis=0), X[task.anchors]
        variance = squared_norms(X).mean() - center @ center
        centers[view], factors[view] = center, 1 / (len(views) * max(variance, 1e-9))
        K += factors[view] * centered(dense(rows @ rows.T), rows @ center, center @ center)
    coefficients, held_out = solve_ridge(K, task.targets(task.anchors), ridge)
    scorers: dict[str, Scorer] = {}
    for view, X in blocks.items():
        weights = X[task.anchors].T @ coefficients
        weights = factors[view] * (weights - np.outer(centers[view], coefficients.sum(axis=0)))
        scorers[view] = Linear(weights, -centers[view] @ weights)
    return Opinion(Predictor(scorers), held_out)


def _narrow(task: Task, view: str, ridge: float) -> Opinion:
    """With fewer columns than labels, the same fit needs only a columns-by-columns matrix."""
    X, anchors = task.views[view][task.labels.labeled], task.views[view][task.anchors]
    inverse = np.linalg.inv(X.T @ X + ridge * np.eye(X.shape[1]))
    weights = inverse @ (X.T @ task.targets(task.labels.labeled))
    leverage = np.sum(anchors @ inverse * anchors, axis=1, keepdims=True)
    held_out = (anchors @ weights - leverage * task.targets(task.anchors)) / (1 - leverage)
    return Opinion(Predictor({view: Linear(weights, np.zeros(weights.shape[1]))}), held_out)


@dataclass(frozen=True)
class Nearness:
    """A weighted sum of exp(−distance) to some landmarks, or of exp(−distance²/2) if `smooth`.

    Distances are taken after `metric`: a factor for each column, or a matrix.
    """

    metric: np.ndarray
    smooth: bool
    landmarks: np.ndarray
    linear: Linear

    def __call__(self, X: np.ndarray) -> np.ndarray:
        X = _measured(X, self.metric)
        parts = batches(len(X), 200_000 // len(self.landmarks))
        return np.vstack([self.linear(_near(X[p], self.landmarks, self.smooth)) for p in parts])


def nearness(task: Task, view: str, *, smooth: bool = False, ridge: float = 0.03) -> Opinion:
    """Rows score by how near they are to each labeled row."""
    X = task.views[view]
    scorer, K = _nearness_kernel(X, task.anchors, np.ones(X.shape[1]), smooth)
    coefficients, held_out = solve_ridge(K, task.targets(task.anchors), ridge)
    return Opinion(Predictor({view: scorer(coefficients)}), held_out)


def fit_nearness(task: Task, X: np.ndarray, codes: np.ndarray, metric: np.ndarray) -> Nearness:
    """The same under a metric that was learned from `codes`, and so cannot leave one out."""
    rows = task.anchors[codes[task.anchors] >= 0]
    spread = np.sqrt(_measured(sample_rows(X, _REFERENCE_ROWS), metric).var(axis=0).sum())
    scorer, K = _nearness_kernel(X, rows, metric / max(spread, 1e-9), smooth=False)
    factor = linalg.cho_factor(K + 0.03 * np.eye(len(K)), check_finite=False)
    return scorer(linalg.cho_solve(factor, task.targets(rows), check_finite=False))


def _nearness_kernel(X: np.ndarray, rows: np.ndarray, metric: np.ndarray, smooth: bool) -> tuple:
    """A function from coefficients to a scorer, and the kernel between `rows`."""
    landmarks = _measured(np.vstack([X[rows], sample_rows(X, _REFERENCE_ROWS)]), metric)
    K, count = _near(landmarks, landmarks, smooth), len(rows)
    means, mean = K[:count, count:].mean(axis=1), K[count:, count:].mean()
    variance = max(1 - mean, 1e-2)

    def scorer(coefficients: np.ndarray) -> Nearness:
        coefficients = coefficients / variance
        others = np.tile(-coefficients.sum(axis=0) / (len(K) - count), (len(K) - count, 1))
        weights = Linear(np.vstack([coefficients, others]), (mean - means) @ coefficients)
        return Nearness(metric, smooth, landmarks, weights)

    return scorer, centered(K[:count, :count], means, mean) / variance


def _measured(X: np.ndarray, metric: np.ndarray) -> np.ndarray:
    return X * metric if metric.ndim == 1 else X @ metric


def _near(A: np.ndarray, B: np.ndarray, smooth: bool) -> np.ndarray:
    distances = squared_distances(A, B)
    if smooth:
        distances *= -0.5
    else:  # The root would magnify rounding errors near zero.
        distances += 1e-6
        np.negative(np.sqrt(distances, out=distances), out=distances)
    return np.exp(distances, out=distances)

"""Members that are ridge regressions. Their leave-one-out scores cost no second fit.

Each kernel is centered over all rows, labeled or not, and scaled to a mean diagonal of 1. So the
regression's intercept is its mean over the table, which is an estimate of the classes' shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.auto.task import Ballot, Scorer, Task
from fewlabel.numerics.inverse import Inverse, precision_for
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix, dense, sample_rows, squared_distances, squared_norms
from fewlabel.numerics.threads import batches
from fewlabel.representation.views import View

REFERENCE_ROWS = 200
_RIDGE = 0.03
_INTERCEPT = 1.0
"""The prior variance of the intercept, beside the kernel's 1."""


@dataclass(frozen=True)
class Solution:
    """The anchors' coefficients and held-out scores, less the intercept, which gives `shares`."""

    coefficients: np.ndarray
    held_out: np.ndarray
    shares: np.ndarray

    def ballot(self, scorers: dict[str, Scorer]) -> Ballot:
        return Ballot(scorers, self.held_out, self.shares)


def solve_ridge(task: Task, K: np.ndarray, ridge: float) -> Solution:
    """For a kernel between the task's anchors, which is overwritten."""
    inverse, Y = _invert(K, ridge), task.targets(task.anchors)
    coefficients, pulls = np.hsplit(inverse @ np.c_[Y, np.ones(len(Y))], [-1])
    misses, intercept = coefficients / inverse.diagonal()[:, None], _INTERCEPT * coefficients.sum(0)
    intercepts = intercept - _INTERCEPT * pulls * misses
    return Solution(coefficients, Y - misses - intercepts, task.shares + intercept)


def _invert(K: np.ndarray, ridge: float) -> Inverse:
    K += _INTERCEPT
    K[np.diag_indices_from(K)] += ridge
    return Inverse.of(K)


def center_kernel(K: np.ndarray, means: np.ndarray, mean: float) -> np.ndarray:
    """In place. `means` holds each row's mean kernel with all rows, and `mean` their mean."""
    halves = (means - mean / 2).astype(K.dtype)
    K -= halves
    K -= halves[:, None]
    return K


def linear(task: Task, view: View, ridge: float, beside: Sequence[View] = ()) -> Ballot:
    """Scores that are linear in one or more views, each of which counts alike."""
    table, X = task.table, task.table[view]
    if not beside and not sparse.issparse(X) and X.shape[1] < len(task.labels.labeled):
        return _narrow(task, view, ridge)
    blocks = {table.name(each): table[each] for each in (view, *beside)}
    count, centers, factors = len(task.anchors), {}, {}
    K = np.zeros((count, count), precision_for(count))
    for name, X in blocks.items():
        center, variance = table.made.once(("moments", name), partial(_moments, X))
        centers[name], factors[name] = center, 1 / (len(blocks) * max(variance, 1e-9))
        root = np.sqrt(factors[name])
        rows, middle = (X[task.anchors] * root).astype(K.dtype), center * root
        K += center_kernel(dense(rows @ rows.T), rows @ middle, middle @ middle)
    solution, scorers = solve_ridge(task, K, ridge), dict[str, Scorer]()
    for name, X in blocks.items():
        weights = X[task.anchors].T @ solution.coefficients
        weights = factors[name] * (weights - np.outer(centers[name], solution.coefficients.sum(0)))
        scorers[name] = Linear(weights, -centers[name] @ weights)
    return solution.ballot(scorers)


def _moments(X: Matrix) -> tuple[np.ndarray, float]:
    center = X.mean(axis=0)
    return center, squared_norms(X).mean() - center @ center


def _narrow(task: Task, view: View, ridge: float) -> Ballot:
    """With fewer columns than labels, the same fit needs only a columns-by-columns matrix."""
    unit, labeled = np.sqrt(_INTERCEPT), task.labels.labeled
    X, anchors = (
        np.c_[task.table[view][r], np.full(len(r), unit)] for r in (labeled, task.anchors)
    )
    inverse = np.linalg.inv(X.T @ X + ridge * np.eye(X.shape[1]))
    weights, pulls = inverse @ (X.T @ task.targets(labeled)), anchors @ inverse
    leverage, Y = np.sum(pulls * anchors, axis=1, keepdims=True), task.targets(task.anchors)
    misses = (Y - anchors @ weights) / (1 - leverage)
    held_out = Y - misses - unit * (weights[-1] - pulls[:, -1:] * misses)
    scorer = Linear(weights[:-1], np.zeros(task.n_classes))
    return Ballot({task.table.name(view): scorer}, held_out, task.shares + unit * weights[-1])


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


class _NearnessKernel:
    """The centered kernel between some rows of X. A sample of all rows stands for the table."""

    def __init__(self, X: np.ndarray, rows: np.ndarray, metric: np.ndarray, smooth: bool) -> None:
        self.metric, self.smooth, count = metric, smooth, len(rows)
        self.landmarks = _measured(np.vstack([X[rows], sample_rows(X, REFERENCE_ROWS)]), metric)
        points = self.landmarks.astype(precision_for(count))
        K = _near(points, points, smooth)
        np.fill_diagonal(K, 1)
        self.means, self.mean = K[:count, count:].mean(axis=1), K[count:, count:].mean()
        self.variance = max(1 - self.mean, 1e-2)
        self.K = center_kernel(K[:count, :count], self.means, self.mean)
        self.K /= self.variance

    def scorer(self, coefficients: np.ndarray) -> Nearness:
        coefficients, others = coefficients / self.variance, len(self.landmarks) - len(self.K)
        weights = np.vstack(
            [coefficients, np.tile(-coefficients.sum(axis=0) / others, (others, 1))]
        )
        linear = Linear(weights, (self.mean - self.means) @ coefficients)
        return Nearness(self.metric, self.smooth, self.landmarks, linear)


def nearness(
    task: Task,
    view: View,
    smooth: bool = False,
    ridge: float = _RIDGE,
    metric: np.ndarray | None = None,
) -> Ballot:
    """Rows score by how near they are to each labeled row."""
    X = task.table[view]
    kernel = _NearnessKernel(
        X, task.anchors, np.ones(X.shape[1]) if metric is None else metric, smooth
    )
    solution = solve_ridge(task, kernel.K, ridge)
    return solution.ballot({task.table.name(view): kernel.scorer(solution.coefficients)})


def fit_nearness(task: Task, X: np.ndarray, codes: np.ndarray, metric: np.ndarray) -> Nearness:
    """The same under a metric that was learned from `codes`, and so cannot leave one out."""
    rows = task.anchors[codes[task.anchors] >= 0]
    kernel = _NearnessKernel(X, rows, metric, smooth=False)
    return kernel.scorer(_invert(kernel.K, _RIDGE) @ task.targets(rows))


def _measured(X: np.ndarray, metric: np.ndarray) -> np.ndarray:
    return X * metric if metric.ndim == 1 else X @ metric


def _near(A: np.ndarray, B: np.ndarray, smooth: bool) -> np.ndarray:
    """Roots and exponentials are several times as quick in single precision."""
    distances = squared_distances(A, B).astype("f4", copy=False)
    if smooth:
        distances *= -0.5
    else:  # The root would magnify rounding errors near zero.
        distances += 1e-6
        np.negative(np.sqrt(distances, out=distances), out=distances)
    return np.exp(distances, out=distances).astype(A.dtype, copy=False)

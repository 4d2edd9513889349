"""Linear scores fitted to any smooth loss, with a ridge penalty."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from fewlabel.numerics.matrix import Matrix
from fewlabel.process import one_blas_thread
from fewlabel.targets.labels import Labels

type Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""From the scores of all rows to their total loss and its gradient. It may overwrite the scores."""


@dataclass(frozen=True)
class Linear:
    """Scores X @ coefficients + intercepts, and whether the fit that gave them converged."""

    coefficients: np.ndarray
    intercepts: np.ndarray
    iterations: int = 0
    converged: bool = True

    @classmethod
    def zeros(cls, n_columns: int, n_scores: int) -> Linear:
        return cls(np.zeros((n_columns, n_scores)), np.zeros(n_scores))

    def __call__(self, X: Matrix) -> np.ndarray:
        return X @ self.coefficients + self.intercepts


@dataclass(frozen=True)
class Softmax:
    linear: Linear

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return softmax(self.linear(X), axis=1)


def fit_linear(
    X: Matrix,
    loss: Loss,
    C: float,
    start: Linear,
    tol: float = 1e-6,
    max_iter: int = 1000,
    rough: bool = False,
) -> Linear:
    """Minimize ½‖coefficients‖² + C · loss by L-BFGS, until a step gains under `tol` of it.

    A `rough` fit computes the scores in single precision.
    """
    from scipy.optimize import minimize  # Slow to import, and the default does without it.

    precision = np.float32 if rough else float
    X = X.astype(precision, copy=False)
    width, transposed, ones = len(start.intercepts), X.T, np.ones(X.shape[0], precision)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat[:-width].reshape(-1, width)
        scores = X @ coefficients.astype(precision, copy=False)
        scores += flat[-width:].astype(precision, copy=False)
        value, slopes = loss(scores)
        gradient = np.append(coefficients + C * (transposed @ slopes), C * (ones @ slopes))
        # The logarithm makes the solver's stopping rule relative, however small the objective.
        total = flat[:-width] @ flat[:-width] / 2 + C * value + 1e-12
        return np.log(total), gradient / total

    with one_blas_thread():
        result = minimize(
            objective,
            np.append(start.coefficients, start.intercepts),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": max_iter, "ftol": tol, "gtol": 0},
        )
    coefficients = result.x[:-width].reshape(-1, width)
    return Linear(coefficients, result.x[-width:], result.nit, converged=result.status != 1)


def cross_entropy(scores: np.ndarray, one_hot: np.ndarray) -> tuple[float, np.ndarray]:
    """A row counts for the sum of its row of `one_hot`."""
    logs = scores - scores.max(axis=1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    return -float(np.vdot(one_hot, logs)), np.exp(logs) * one_hot.sum(axis=1)[:, None] - one_hot


def fit_logistic(
    X: Matrix,
    labels: Labels,
    C: float = 1.0,
    *,
    class_weights: np.ndarray | float = 1.0,
    tol: float = 1e-6,
    max_iter: int = 1000,
) -> Linear:
    """Multinomial logistic regression on the labeled rows, each with the weight of its class."""
    loss = partial(cross_entropy, one_hot=labels.one_hot * class_weights)
    start = Linear.zeros(X.shape[1], len(labels.classes))
    return fit_linear(X[labels.labeled], loss, C, start, tol, max_iter)

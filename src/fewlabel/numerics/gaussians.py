"""Gaussian densities for EM, with four kinds of covariance.

Each covariance is shrunk toward v·I, as if `shrinkage` more rows had the table's mean variance v
in every direction. That is the mode under a prior, so EM still never loses likelihood.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.numerics.em import Family

COVARIANCE_TYPES = ("tied", "spherical", "diagonal", "full")


@dataclass(frozen=True)
class Gaussians:
    """log density = constant + linear · x − ½ xᵀPx, where P is the inverse covariance.

    `precisions` has one matrix for each class ("full"), one diagonal for each class, or a single
    matrix ("tied"). A tied xᵀPx is the same for all classes, and is left out.
    """

    kind: str
    means: np.ndarray
    precisions: np.ndarray
    log_determinants: np.ndarray
    linear: np.ndarray

    @property
    def constants(self) -> np.ndarray:
        return (self.log_determinants - np.sum(self.linear * self.means, axis=1)) / 2

    def __call__(self, X: np.ndarray) -> np.ndarray:
        scores = self.linear @ X.T
        scores += self.constants[:, None]
        if self.kind == "full":
            for score, precision in zip(scores, self.precisions, strict=True):
                score -= np.einsum("ij,ij->i", X @ precision, X) / 2
        elif self.kind == "diagonal":
            scores -= (self.precisions / 2) @ (X * X).T
        elif self.kind == "spherical":
            scores -= np.outer(self.precisions[:, 0] / 2, np.einsum("ij,ij->i", X, X))
        return scores


@dataclass(frozen=True)
class GaussianFamily(Family):
    kind: str
    shrinkage: float
    variance: float
    n_columns: int

    def sums(self, X: np.ndarray, memberships: np.ndarray) -> np.ndarray:
        """For each class, Σ x and then the part of Σ xxᵀ that its covariance needs."""
        second: Any = np.empty((len(memberships), 0))
        if self.kind == "full":
            second = [_scatter(X, weights).ravel() for weights in memberships]
        elif self.kind == "diagonal":
            second = memberships @ (X * X)
        elif self.kind == "spherical":
            second = memberships @ np.einsum("ij,ij->i", X, X)[:, None] / X.shape[1]
        return np.hstack([memberships @ X, second])

    def fixed_sums(self, X: np.ndarray) -> Any:
        return X.T @ X if self.kind == "tied" else 0.0

    def estimate(self, mass: np.ndarray, sums: np.ndarray, fixed: Any) -> Gaussians:
        n_columns = self.n_columns
        first, second = sums[:, :n_columns], sums[:, n_columns:]
        means, prior = first / mass[:, None], self.shrinkage * self.variance
        floor = 1e-9 * self.variance  # Keeps a covariance invertible without shrinkage.
        if self.kind in ("spherical", "diagonal"):
            explained = first * means
            if self.kind == "spherical":
                explained = np.tile(explained.mean(axis=1, keepdims=True), n_columns)
            variances = (second - explained + prior) / (mass[:, None] + self.shrinkage)
            precisions = 1 / np.maximum(variances, floor)
            logs = np.log(precisions).sum(axis=1)
            return Gaussians(self.kind, means, precisions, logs, precisions * means)
        if self.kind == "tied":
            scatters, rows = (fixed - first.T @ means)[None], mass.sum(keepdims=True)
        else:
            scatters = second.reshape(-1, n_columns, n_columns) - first[:, :, None] * means[:, None]
            rows = mass
        identity = np.eye(n_columns)
        covariances = (scatters + prior * identity) / (rows + self.shrinkage)[:, None, None]
        covariances += floor * identity
        precisions, logs = np.linalg.inv(covariances), -np.linalg.slogdet(covariances)[1]
        return Gaussians(
            self.kind, means, precisions, logs, (precisions @ means[:, :, None])[..., 0]
        )

    def shared_terms(self, densities: Gaussians, fixed: Any) -> float:
        P = densities.precisions
        trace = P.sum() if P.ndim == 2 else np.einsum("kii", P).sum()
        prior = self.shrinkage * (densities.log_determinants.sum() - self.variance * trace)
        return float(prior - (np.vdot(P[0], fixed) if self.kind == "tied" else 0)) / 2


def _scatter(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    members = weights > 1e-14  # Most rows are far from most classes, and add nothing.
    scaled = X[members] * np.sqrt(weights[members])[:, None]
    return scaled.T @ scaled

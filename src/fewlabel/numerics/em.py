"""Expectation-maximization for any model of how each class generates its rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches, in_threads
from fewlabel.targets.shares import Shares

# Rows go through the E-step and into the sums while they are still in the processor's cache.
_BATCH_CELLS = 100_000


class Densities(Protocol):
    """The fitted density of each class."""

    def __call__(self, X: Matrix) -> np.ndarray:
        """Log densities, classes by rows, up to a term that is the same for all classes."""


class Family(ABC):
    """A kind of density, and how to estimate it."""

    @abstractmethod
    def sums(self, X: Matrix, memberships: np.ndarray) -> np.ndarray:
        """What the estimate needs to know of some rows; sums of different rows add up."""

    def fixed_sums(self, X: Matrix) -> Any:
        """Sums that do not depend on the memberships, and so are taken only once."""
        return 0.0

    @abstractmethod
    def estimate(self, mass: np.ndarray, sums: np.ndarray, fixed: Any) -> Any:
        """The M-step: `Densities`, from each class's total membership and the sums."""

    @abstractmethod
    def shared_terms(self, densities: Any, fixed: Any) -> float:
        """The log prior of the parameters, plus the likelihood that the densities leave out."""

    def batch_rows(self, X: Matrix) -> int:
        return max(500, _BATCH_CELLS // X.shape[1])


@dataclass(frozen=True)
class Mixture:
    """A fit, with the penalized log-likelihood at the start of each iteration."""

    densities: Densities
    log_priors: np.ndarray
    objectives: list[float]
    converged: bool

    def __call__(self, X: Matrix) -> np.ndarray:
        """The probability of each class, rows by classes."""
        parts = in_threads(
            lambda rows: posteriors(self.densities(X[rows]), self.log_priors)[0].T,
            batches(X.shape[0], 5000),
        )
        return np.vstack(parts)


def posteriors(log_densities: np.ndarray, log_priors: np.ndarray) -> tuple[np.ndarray, float]:
    """The E-step, in place: memberships (classes by rows), and the rows' log-likelihood."""
    scores = log_densities
    scores += log_priors.astype(scores.dtype)[:, None]
    peaks = scores.max(axis=0)
    scores -= peaks
    # Smaller memberships change nothing, and would fill later products with slow subnormals.
    floor = -200 if scores.dtype == np.float64 else -30
    np.exp(scores.clip(floor, 0, out=scores), out=scores)
    totals = scores.sum(axis=0)
    scores /= totals
    return scores, float(peaks.sum() + np.log(totals).sum())


def run_em(
    family: Family,
    labeled: Matrix,
    one_hot: np.ndarray,
    unlabeled: Matrix,
    *,
    weight: float,
    shares: Shares,
    start: np.ndarray,
    tol: float,
    max_iter: int,
    guesses: np.ndarray | None = None,
) -> Mixture:
    """Start from the labeled rows at the positions `start`, and alternate the two steps.

    Clustering has no labeled row. It starts from `guesses`, the unlabeled rows' memberships.
    """
    n_unlabeled = unlabeled.shape[0] if weight else 0
    parts = [unlabeled[rows] for rows in batches(n_unlabeled, family.batch_rows(unlabeled))]
    counts, labeled_sums = one_hot.sum(axis=0), family.sums(labeled, one_hot.T)
    rows, first = (labeled[start], one_hot[start].T) if guesses is None else (unlabeled, guesses.T)
    densities = family.estimate(
        first.sum(axis=1), family.sums(rows, first), family.fixed_sums(rows)
    )
    sizes = counts if guesses is None else first.sum(axis=1)
    if not parts:
        return Mixture(densities, np.log(sizes / sizes.sum()), [], True)
    fixed = family.fixed_sums(labeled) + weight * family.fixed_sums(unlabeled)
    log_priors = np.log(shares.values if shares.firmness else sizes / sizes.sum())
    offsets = np.zeros(len(counts))
    objectives: list[float] = []

    def expect(part: Matrix) -> tuple[np.ndarray, np.ndarray, float]:
        memberships, likelihood = posteriors(densities(part), log_priors + offsets)
        return memberships.sum(axis=1), family.sums(part, memberships), likelihood

    for _ in range(max_iter):
        totals: Any = map(sum, zip(*in_threads(expect, parts), strict=True))
        mass, sums, likelihood = totals
        objective = weight * likelihood + family.shared_terms(densities, fixed)
        if len(one_hot):
            objective += np.vdot(densities(labeled), one_hot.T) + counts @ log_priors
        objectives.append(float(objective))
        densities = family.estimate(counts + weight * mass, labeled_sums + weight * sums, fixed)
        if shares.firmness:
            offsets = shares.adjust(offsets, mass)
        else:
            log_priors = np.log((counts + weight * mass) / (counts.sum() + weight * n_unlabeled))
        if (
            len(objectives) > 1
            and abs(objectives[-1] - objectives[-2]) < tol * weight * n_unlabeled
        ):
            return Mixture(densities, log_priors + offsets, objectives, True)
    return Mixture(densities, log_priors + offsets, objectives, False)

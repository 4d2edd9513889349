"""Ways to put a table's columns on one scale. Which one suits the classes is for the vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewlabel.features.encoder import Parts
from fewlabel.representation.scaling import Scaling, learn_scaling, share_one_unit, two_valued

type Scale = Callable[[np.ndarray], np.ndarray]
_CLIP = 5.0
_QUANTILES = 100


@dataclass(frozen=True)
class Clipped:
    scaling: Scaling
    limit: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.scaling(X).clip(-self.limit, self.limit)


@dataclass(frozen=True)
class Ranks:
    """Each value's place among its column's `quantiles`, which are columns by steps."""

    quantiles: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        ranks, places = np.empty(X.shape[::-1]), np.linspace(0, 1, self.quantiles.shape[1])
        for rank, values, knots in zip(ranks, X.T.copy(), self.quantiles, strict=True):
            first, last = np.searchsorted(knots, knots), np.searchsorted(knots, knots, "right") - 1
            rank[:] = np.interp(values, knots, (places[first] + places[last]) / 2)
        return ranks.T


@dataclass(frozen=True)
class Logs:
    """Linear near the median and logarithmic far from it, which tames skewed columns."""

    inner: Scaling
    outer: Scaling

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.outer(np.arcsinh(self.inner(X))).clip(-_CLIP, _CLIP)


def scaled(X: np.ndarray) -> Scale:
    return Clipped(learn_scaling(X), 100 if share_one_unit(np.ptp(X, axis=0)) else _CLIP)


def standard(X: np.ndarray) -> Scale:
    return Clipped(learn_scaling(X, True), _CLIP)


def by_range(X: np.ndarray) -> Scale:
    ranges = np.ptp(X, axis=0)
    return Clipped(Scaling(X.min(axis=0), np.where(ranges > 0, ranges, 1)), 2)


def ranks(X: np.ndarray) -> Scale:
    return Ranks(np.sort(X.T)[:, np.linspace(0, len(X) - 1, _QUANTILES + 1).round().astype(int)])


def logs(X: np.ndarray) -> Scale:
    medians = np.sort(X.T)[:, len(X) // 2]
    gaps = np.sort(np.abs(X - medians).T)
    typical = gaps[np.arange(len(gaps)), (len(X) - 1 + (gaps == 0).sum(axis=1)) // 2]
    inner = Scaling(medians, np.where(typical > 0, typical, 1) / 2)
    logged = np.arcsinh(inner(X))
    spreads = np.where(two_valued(X), np.ptp(logged, axis=0) / 2, logged.std(axis=0))
    return Logs(inner, Scaling(logged.mean(axis=0), np.where(spreads > 1e-9, spreads, 1)))


@dataclass(frozen=True)
class Blend:
    """The scaled columns beside the vectors, each times its factor. A factor of 0 drops them."""

    scale: Scale | None
    column_factor: float
    vector_factor: float

    def __call__(self, parts: Parts) -> np.ndarray:
        blocks = [self.scale(parts.columns) * self.column_factor] if self.scale else []
        blocks += [parts.vectors * self.vector_factor] if self.vector_factor else []
        return np.hstack(blocks) if len(blocks) > 1 else blocks[0]


def learn_blend(
    parts: Parts, learn: Callable[[np.ndarray], Scale] | None, with_vectors: bool = True
) -> Blend:
    """A few columns get a small part of the variance, so that they cannot drown a text."""
    n_columns = parts.columns.shape[1]
    scale = learn(parts.columns) if learn and n_columns else None
    if not (scale and with_vectors and parts.vectors.shape[1]):
        return Blend(scale, 1.0, float(not scale))
    share = min(0.5, n_columns / (n_columns + 30))
    variances = [block.var(axis=0).sum() or 1 for block in (scale(parts.columns), parts.vectors)]
    return Blend(scale, *np.sqrt(np.divide([share, 1 - share], variances)).tolist())

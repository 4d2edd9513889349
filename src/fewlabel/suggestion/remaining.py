"""How many rows of a class a hunt has yet to find.

A hunt labels the rows that score highest, so its labels say nothing of the class's share as they
stand. They do say how the class's odds fall with the score, and that curve is carried on to the
unlabeled rows. Every curve on a grid is weighed by how well it explains the labels.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from fewlabel.targets.labels import Labels

_BANDS, _DRAWS = 40, 4000
_PICKED = np.array([0, 0.3, 1])
"""The shares of the class's labeled rows that a person may have picked for being of that class."""


@dataclass(frozen=True)
class Remaining:
    """An estimate of the number of unlabeled rows of a class, and its 90% interval."""

    estimate: int
    low: int
    high: int


@dataclass(frozen=True)
class Prior:
    """What hunts are like. `python -m benchmarks.finding --fit` gives these values.

    The log odds rise by `slope` for each unit of score. Some rows of the class look like none that
    was found: about `hidden` times the root of the number of unlabeled rows. Both are log-normal
    with their spreads. A curve's count is off by a log-normal factor with the spread `misfit`.
    A hunt's rows come in clumps of like ones, so each counts for only `trust` of a random row.
    """

    slope: float = 9.6
    slope_spread: float = 0.51
    hidden: float = 0.025
    hidden_spread: float = 2.0
    misfit: float = 0.8
    trust: float = 0.3


@dataclass(frozen=True)
class Bands:
    """The rows in each band of scores, counted by kind. Those drawn at random are apart.

    `scores` are measured from the best unlabeled row's.
    """

    scores: np.ndarray
    unlabeled: np.ndarray
    hits: np.ndarray
    misses: np.ndarray
    drawn_hits: np.ndarray
    drawn_misses: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, labels: Labels, sampled: Any = None) -> Self:
        """From held-out `scores`, and `labels` in which 1 is the class and 0 any other."""
        drawn = np.zeros(len(scores), bool)
        if sampled is not None and len(sampled):
            drawn[np.asarray(sampled)] = True
        edges = np.linspace(scores.min(), scores.max(), _BANDS + 1)[1:-1]
        band = np.unique(np.digitize(scores, edges), return_inverse=True)[1]
        hit, miss, unlabeled = labels.codes == 1, labels.codes == 0, labels.codes < 0
        kinds = unlabeled, hit & ~drawn, miss & ~drawn, hit & drawn, miss & drawn
        means = np.bincount(band, scores) / np.bincount(band)
        return cls(means - scores[unlabeled].max(), *(np.bincount(band, kind) for kind in kinds))


def remaining(bands: Bands, prior: Prior = Prior()) -> Remaining:
    n_unlabeled, n_hits = bands.unlabeled.sum(), bands.hits.sum()
    steps = np.linspace(-2, 2, 7)
    grid = np.meshgrid(np.linspace(-14, 8, 67), steps, steps)
    height, steepness, rarity = (each.reshape(-1, 1) for each in grid)
    slope = prior.slope * np.exp(prior.slope_spread * steepness)
    floor = prior.hidden * np.exp(prior.hidden_spread * rarity) / np.sqrt(n_unlabeled)
    odds = np.exp(np.minimum(height + slope * bands.scores, 30)) + floor
    counts = odds / (1 + odds) @ bands.unlabeled

    # A row that was picked for its class is a hit however few of the rows around it were read.
    unread = bands.unlabeled / (bands.misses + 0.05)
    picked = _PICKED[:, None] * n_hits / (n_hits + counts)
    fits = prior.trust * _fit(odds * (1 + picked[..., None] * unread), bands.hits, bands.misses)
    fits += _fit(odds, bands.drawn_hits, bands.drawn_misses)
    weights = softmax(fits - (steepness**2 + rarity**2).ravel() / 2).sum(axis=0)

    rng = np.random.default_rng(0)
    means = rng.choice(counts, _DRAWS, p=weights) * rng.lognormal(0, prior.misfit, _DRAWS)
    left = np.minimum(rng.poisson(means), n_unlabeled)
    return Remaining(*np.quantile(left, [0.5, 0.05, 0.95]).round().astype(int).tolist())


def _fit(odds: np.ndarray, hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """The log-likelihood of each curve."""
    return np.log(odds) @ hits - np.log1p(odds) @ (hits + misses)

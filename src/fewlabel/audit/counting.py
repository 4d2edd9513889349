"""What an audit says about each class: how many rows it has, and how well they were found.

For each class, the rows fall into two groups: those predicted as it, and the others. In each, the
model's probabilities are summed over all rows and then corrected by the checked rows' residuals,
which is prediction-powered inference (Angelopoulos and others 2023).

Normal intervals fail where a class is rare, since a sample that meets no missed row shows no
variance. These come from a Bayesian bootstrap with one more, made-up row that is as bad as a row
can be (Gaffke 2005). With no model, that is the exact interval of Clopper and Pearson.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fewlabel.audit.aiming import Checks
from fewlabel.audit.chances import Chances
from fewlabel.numerics.threads import batches

_DRAWS = 4000
_BATCH_ROWS = 500
_PRIOR_SPREAD = 1.0
"""A class's own slope counts for half once its probabilities' squared deviations sum to this."""
_SLACK = 1e-6


@dataclass(frozen=True)
class Figures:
    """A value for each class, or NaN where there is none, with the ends of its interval."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def within(cls, value: np.ndarray, low: np.ndarray, high: np.ndarray) -> Figures:
        return cls(value.clip(low, high), low, high)


@dataclass(frozen=True)
class ClassFigures:
    """The classes' `total` rows, and the `precision` and `recall` of the predictions.

    `found` is a lower bound on the share of each total that is given, answered or predicted as
    the class.
    """

    total: Figures
    precision: Figures
    recall: Figures
    found: np.ndarray


@dataclass(frozen=True)
class _Group:
    """For each class, the mask of the checked rows in its group, and facts of all its rows.

    `heaviest` is the most rows that a checked one of the group could have stood for, and its
    probability is between `lowest` and `highest`.
    """

    members: np.ndarray
    size: np.ndarray
    probability: np.ndarray
    heaviest: np.ndarray
    lowest: float
    highest: float


@dataclass(frozen=True)
class _Count:
    """How many rows of a group belong to each class: those `seen`, a best guess, and draws.

    `low` takes rows with no answer to be of another class, and `high` of this one. `lower` and
    `higher` are those with the made-up row.
    """

    seen: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    lower: np.ndarray
    higher: np.ndarray


def count_classes(
    chances: Chances, checks: Checks, answers: np.ndarray, given: np.ndarray, confidence: float
) -> ClassFigures:
    """`answers` has each checked row's class code, or −1, and `given` each class's given labels.

    A row with no answer may be of any class, so it widens every interval.
    """
    n_classes, own, weights = chances.n_classes, chances[checks.rows], checks.weights
    truth, predicted = (each[:, None] == np.arange(n_classes) for each in (answers, own.predicted))
    sizes, sums = np.bincount(chances.predicted, minlength=n_classes), chances.predicted_totals()
    probabilities, heaviest = own.dense(), np.full(n_classes, weights.max())
    slopes = _slopes(probabilities, truth, predicted, weights * (answers >= 0))
    in_strata = heaviest.copy()
    if checks.aimed is not None and predicted[:, checks.aimed].any():  # They have their own strata.
        in_strata[checks.aimed] = weights[predicted[:, checks.aimed]].max()
    hits, misses = (
        _count(group, slopes * probabilities, slopes, truth, answers < 0, weights)
        for group in (
            _Group(predicted, sizes, sums, in_strata, 1 / n_classes, 1),
            _Group(~predicted, len(chances) - sizes, chances.totals() - sums, heaviest, 0, 0.5),
        )
    )
    return _figures(hits, misses, sizes, given, 1 - confidence)


def _count(
    group: _Group,
    expected: np.ndarray,
    slopes: np.ndarray,
    truth: np.ndarray,
    unanswered: np.ndarray,
    weights: np.ndarray,
) -> _Count:
    members, blank = group.members, group.members & unanswered[:, None]
    residuals = members * (truth - expected)
    sums = _weighted_sums(np.hstack([members, residuals, residuals + blank]), weights)
    mass, low, high = np.split(sums, 3, axis=1)
    seen, most = (members & truth).sum(axis=0), group.size - (members & ~truth & ~blank).sum(axis=0)

    def count(residual: np.ndarray, mass: np.ndarray, unchecked: np.ndarray) -> np.ndarray:
        counts = slopes * group.probability + group.size * residual / np.maximum(mass, _SLACK)
        return np.where(members.any(axis=0), counts.clip(seen, most), unchecked)

    # Downward, the worst row is one that the model took for the class. Upward, one that it did not.
    luck = _exponentials(0)
    extra, likeliest = luck * _spreads(group.heaviest), slopes * group.highest
    none, every = np.zeros(mass.shape), np.broadcast_to(group.size, mass.shape)
    return _Count(
        seen=seen,
        value=count(weights @ residuals, weights @ members, group.probability),
        low=count(low, mass, none),
        high=count(high, mass, every),
        lower=count(low - extra * likeliest, mass + extra, none),
        higher=count(high + extra * (1 - slopes * group.lowest), mass + extra, every),
    )


def _figures(
    hits: _Count, misses: _Count, sizes: np.ndarray, given: np.ndarray, risk: float
) -> ClassFigures:
    """Each end of an interval has the made-up row in the group where it does more harm."""

    def lowest(*options: np.ndarray, tail: float = risk / 2) -> np.ndarray:
        return np.quantile(options, tail, axis=1).min(axis=0)

    def highest(*options: np.ndarray) -> np.ndarray:
        return np.quantile(options, 1 - risk / 2, axis=1).max(axis=0)

    def share(part: np.ndarray, rest: np.ndarray, of_none: float) -> np.ndarray:
        return np.where(part + rest > 0, part / np.maximum(part + rest, _SLACK), of_none)

    worst = (hits.lower, misses.high), (hits.low, misses.higher)
    best = (hits.higher, misses.low), (hits.high, misses.lower)
    least = np.floor(lowest(hits.lower + misses.low, hits.low + misses.lower) + _SLACK)
    most = np.ceil(highest(hits.higher + misses.high, hits.high + misses.higher) - _SLACK)
    fewest_hits = np.floor(lowest(hits.lower) + _SLACK)
    most_hits = np.ceil(highest(hits.higher) - _SLACK)
    known = given + misses.seen
    return ClassFigures(
        total=Figures.within(given + hits.value + misses.value, given + least, given + most),
        precision=Figures.within(
            share(hits.value, sizes - hits.value, np.nan),
            share(fewest_hits, sizes - fewest_hits, 0),
            share(most_hits, sizes - most_hits, 1),
        ),
        recall=Figures.within(
            share(hits.value, misses.value, np.nan),
            lowest(*(share(*pair, 0) for pair in worst)),
            highest(*(share(*pair, 1) for pair in best)) * (sizes > 0),
        ),
        found=lowest(*(share(known + h, m - misses.seen, 1) for h, m in worst), tail=risk),
    )


def _slopes(
    probabilities: np.ndarray, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """How far to trust each class's probabilities: 0 if they are useless, 1 if calibrated."""
    weights, deviations = weights / max(weights.max(), 1), probabilities.astype(float)
    for members in (predicted, ~predicted):
        deviations -= members * (weights @ (members * probabilities) / (weights @ members + _SLACK))
    together, spread = (weights**2 @ (deviations * each) for each in (truth, deviations))
    shared = together.sum() / (spread.sum() + _PRIOR_SPREAD)
    return np.clip((together + shared * _PRIOR_SPREAD) / (spread + _PRIOR_SPREAD), 0, 1)


def _weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Draws of the columns' sums. Each row counts for a random number of rows around its weight."""
    spreads = _spreads(weights)
    sums = (weights - spreads) @ values
    for number, rows in enumerate(batches(len(values), _BATCH_ROWS), 1):
        part = spreads[rows, None] * values[rows]
        sums = sums + _exponentials(number)[:, : len(part)] @ part
    return sums


def _spreads(weights: np.ndarray) -> np.ndarray:
    """Those of sampling without replacement. A row that stands for itself alone has none."""
    return np.sqrt(weights * (weights - 1))


@lru_cache(maxsize=2)
def _exponentials(number: int) -> np.ndarray:
    """Each column has the same evenly spaced quantiles, in an order that is random but fixed."""
    quantiles = -np.log((np.arange(_DRAWS) + 0.5) / _DRAWS)
    columns = np.tile(quantiles, (_BATCH_ROWS if number else 1, 1))
    return np.random.default_rng(number).permuted(columns, axis=1).T

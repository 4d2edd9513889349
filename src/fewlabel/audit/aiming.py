"""Draw an audit's rows so that they tell most about one class."""

from dataclasses import dataclass

import numpy as np

from fewlabel.audit.chances import Chances

_EDGES = 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9
_UNSEEN = 3.7
"""A sample that meets no row of a kind, at 95% confidence, may still have expected this many."""
_LEAST_CHECKS = 4


@dataclass(frozen=True)
class Checks:
    """The positions of the rows to check, in random order.

    Each stands for `weights` rows. Those in the mask `uniform` are by themselves a uniform sample.
    `aimed` is the code of the class that the others were drawn for.
    """

    rows: np.ndarray
    weights: np.ndarray
    uniform: np.ndarray
    aimed: int | None = None

    @classmethod
    def even(cls, rows: np.ndarray, population: int) -> Checks:
        return cls(rows, np.full(len(rows), population / len(rows)), np.ones(len(rows), bool))


@dataclass(frozen=True)
class Aim:
    """Rows in `strata` by the probability of one class, and the `shares` of each to check.

    `uniform` of the `rows` are drawn from all strata alike, and give the bound on the error.
    """

    code: int
    strata: np.ndarray
    shares: np.ndarray
    rows: int
    uniform: int

    @classmethod
    def of(cls, predictions: Chances, code: int, rows: int, least: int) -> Aim:
        """At least `least` of the rows are uniform.

        This is Neyman's allocation, but with no stratum taken to be free of surprises, since the
        intervals must allow for them.
        """
        chances, predicted = predictions.of_class(code), predictions.predicted == code
        rows, strata = min(rows, len(chances)), np.searchsorted(_EDGES, chances)
        variances = chances * (1 - chances) + _UNSEEN / rows
        strata = np.where(predicted, strata + len(_EDGES) + 1, strata)
        spreads = np.sqrt(variances)
        strata = _merged(strata, rows * spreads / spreads.sum())
        sizes = np.bincount(strata)
        shares = np.sqrt(np.bincount(strata, variances) / sizes)
        shares *= rows / (shares @ sizes)
        uniform = min(max(int(shares.min() * len(strata)), least), rows)
        return cls(code, strata, shares, rows, rows if rows == len(strata) else uniform)

    def draw(self, rng: np.random.Generator) -> Checks:
        """A uniform sample, and then more rows from the strata that are short of their share.

        How many more depends on the strata's counts alone, so each has a uniform sample too.
        """
        order = rng.permutation(len(self.strata))
        strata, sizes = self.strata[order], np.bincount(self.strata)
        counts = self._filled(np.bincount(strata[: self.uniform], minlength=len(sizes)))
        places = rng.permutation(
            np.concatenate([np.flatnonzero(strata == s)[:n] for s, n in enumerate(counts)])
        )
        own = strata[places]
        return Checks(order[places], sizes[own] / counts[own], places < self.uniform, self.code)

    def _filled(self, counts: np.ndarray) -> np.ndarray:
        """The strata's `counts` once each other row has gone where it is most lacking."""
        sizes, counts = np.bincount(self.strata), counts.copy()
        for _ in range(self.rows - counts.sum()):
            counts[np.where(counts < sizes, counts / (self.shares * sizes), np.inf).argmin()] += 1
        return counts


def _merged(strata: np.ndarray, checks: np.ndarray) -> np.ndarray:
    """Join neighboring strata until each expects a few `checks`. The predicted rows stay apart."""
    expected, names, name, held = np.bincount(strata, checks), [], 0, 0.0
    first_predicted = len(_EDGES) + 1
    for stratum, own in enumerate(expected):
        end = first_predicted if stratum < first_predicted else len(expected)
        if stratum == first_predicted or min(held, expected[stratum:end].sum()) >= _LEAST_CHECKS:
            name, held = name + 1, 0.0
        names.append(name)
        held += own
    used = np.unique(np.array(names)[expected > 0])
    return np.searchsorted(used, names)[strata]

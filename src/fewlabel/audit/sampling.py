"""What errors in a uniform sample without replacement say about all rows."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from math import lgamma

import numpy as np

from fewlabel.errors import check_number


def error_bound(errors: int, checked: int, population: int, confidence: float = 0.95) -> float:
    """At most this share of the population is wrong, if `errors` of `checked` random rows are.

    >>> error_bound(0, 59, 10_000)
    0.0493
    """
    check_number("population", population, 1, whole=True)
    check_number("checked", checked, 0, population, whole=True)
    check_number("errors", errors, 0, checked, whole=True)
    check_number("confidence", confidence, 0, 1, strict=True)
    return Sample(population, checked).most_wrong(errors, 1 - confidence) / population


@dataclass(frozen=True)
class Sample:
    """`checked` rows drawn from `population`."""

    population: int
    checked: int

    @lru_cache(maxsize=100_000)  # noqa: B019
    def most_wrong(self, errors: int, risk: float) -> int:
        """The most wrong rows for which a sample with so few errors has a chance above `risk`."""
        candidates = range(errors, self.population - (self.checked - errors) + 1)
        # A chance that equals the risk but for rounding is not above it.
        above = bisect_left(
            candidates, True, key=lambda w: self._cdf(errors, w) <= risk * (1 + 1e-9)
        )
        return errors + max(0, above - 1)

    def accepted(self, ranks: np.ndarray, max_error: float, risk: float) -> int:
        """How many top rows hold at most `max_error` wrong ones, given the `ranks` of the errors.

        This is fixed-sequence testing: it starts where a third of the errors that could ever pass
        are allowed, and stops at the first failure. `max_error` must be fixed before the draw.
        """
        allowed = self.errors_allowed(max_error, risk)
        if allowed < 0:
            return 0
        ranks, passed = np.append(np.sort(ranks), self.population), 0
        start = self._needed(allowed // 3, max_error, risk)
        errors = int(np.sum(ranks < start))
        while self._needed(errors, max_error, risk) <= start:
            passed = int(ranks[errors])  # No test fails before the next error.
            if passed == self.population:
                break
            start, errors = passed + 1, errors + 1
        return passed

    def accepted_afterwards(self, ranks: np.ndarray, max_error: float, risk: float) -> int:
        """The same for a `max_error` chosen after the draw, by a bound that holds for all sizes."""
        level, ends = self.level_for_all(risk), [*np.sort(ranks).tolist(), self.population]
        passing = (end for k, end in enumerate(ends) if self._needed(k, max_error, level) <= end)
        return max(passing, default=0)

    def errors_allowed(self, max_error: float, risk: float) -> int:
        """The most errors with which all rows still pass, or −1 if even none is too many."""

        def fails(errors: int) -> bool:
            return self._needed(errors, max_error, risk) > self.population

        return bisect_left(range(self.checked + 1), True, key=fails) - 1

    @lru_cache(maxsize=100)  # noqa: B019
    def level_for_all(self, risk: float) -> float:
        """The largest level at which the chance that any prefix's bound fails is at most `risk`."""
        low, high = risk / (self.checked + 1), risk
        while high > 1.002 * low:
            middle = float(np.sqrt(low * high))
            low, high = (middle, high) if self._fails_anywhere(middle) <= risk else (low, middle)
        return low

    def _needed(self, errors: int, max_error: float, risk: float) -> int:
        return max(1, int(np.ceil(self.most_wrong(errors, risk) / max_error - 1e-9)))

    def _cdf(self, errors: int, wrong: int) -> float:
        N, n = self.population, self.checked
        # Counts further below hold no chance that matters.
        least = max(0, n - (N - wrong), errors - 10 * int(np.sqrt(n) + 1))
        logs = _log_ways(wrong, least, errors) + _log_ways(N - wrong, n - errors, n - least)[::-1]
        return float(np.exp(logs - _log_ways(N, n, n)).sum())

    def _fails_anywhere(self, level: float) -> float:
        """In the worst case every row is wrong, and the bound fails where a prefix has few draws.

        Rows are taken to be drawn independently, and the paths with the right total are kept.
        """
        N, n = self.population, self.checked
        if n == N:
            return 0.0
        paths, reached = np.eye(1, n + 1)[0], 0
        for errors in range(n):
            end = self.most_wrong(errors, level) + 1
            paths = np.convolve(paths, _binomial(end - reached, n / N, n))[: n + 1]
            paths[: errors + 1], reached = 0, end
        last = np.convolve(paths, _binomial(N - reached, n / N, n))[n]
        return float(1 - last / _binomial_between(N, n / N, n, n)[0])


def _log_ways(total: int, least: int, most: int) -> np.ndarray:
    """The logarithm of the ways to choose from `total`, for each count from `least` to `most`."""
    first = lgamma(total + 1) - lgamma(least + 1) - lgamma(total - least + 1)
    counts = np.arange(least, most)
    return first + np.cumulative_sum(np.log((total - counts) / (counts + 1)), include_initial=True)


def _binomial_between(trials: int, chance: float, least: int, most: int) -> np.ndarray:
    counts = np.arange(least, most + 1)
    logs = counts * np.log(chance) + (trials - counts) * np.log1p(-chance)
    return np.exp(_log_ways(trials, least, most) + logs)


def _binomial(trials: int, chance: float, most: int) -> np.ndarray:
    """The chances of 0 to `most` successes, up to where they are too small to matter."""
    return _binomial_between(trials, chance, 0, min(trials, most, int(3 * trials * chance) + 60))

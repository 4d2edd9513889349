"""AdaBoost over the decision stumps of a binned table.

Each bin keeps the sum of weight × sign of its rows. A round changes the weights of the wrong rows
only, so only those rows are visited again.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from fewlabel.numerics.threads import in_threads, kernel
from fewlabel.numerics.trees.binning import BinnedTable, Block

# Sums of weights this close are equal, so that rounding never picks the stump.
_TIE = 1e-10
# A stump with no error would get an infinite weight. It is weighed as if it had this one.
_LEAST_ERROR = 0.01


@dataclass(frozen=True)
class Stumps:
    """Stump t votes `weights[t]` where `X[:, columns[t]] > thresholds[t]`, else its negative."""

    columns: np.ndarray
    thresholds: np.ndarray
    weights: np.ndarray


def boost(table: BinnedTable, signs: np.ndarray, weights: np.ndarray, rounds: int) -> Stumps:
    """Minimize Σ weights · exp(−signs · H) greedily, one stump a round."""
    signed = signs * weights / weights.sum()
    active = np.flatnonzero(signed)
    searches = [_Search(block) for block in table.blocks]
    changed, added, scale = active, signed[active], 1.0
    found: list[tuple[int, float, float]] = []
    separated = False
    for _ in range(rounds):
        balance = signed.sum()
        step = partial(_Search.step, rows=changed, added=added, scale=scale, balance=balance)
        offers = in_threads(step, searches)
        best = max(abs(offer[0]) for offer in offers)
        winner = next(i for i, offer in enumerate(offers) if abs(offer[0]) >= best - _TIE)
        edge, column, threshold = offers[winner]
        if abs(balance) > best + _TIE:  # Voting for one class everywhere beats every cut.
            edge, threshold = -balance, math.inf
        error = (1 - abs(edge)) / 2
        if abs(edge) < _TIE or (separated and error >= _TIE):
            break
        if separated := error < _TIE:
            # The weights stay as they are, so the same column would win every later round.
            searches[winner].retire(column)
            error = _LEAST_ERROR
        odds = (1 - error) / error
        found.append((column, threshold, math.copysign(math.log(odds) / 2, edge)))
        changed, scale = _reweigh(table.column(column), threshold, edge, odds, active, signed)
        added = signed[changed] * (1 - 1 / odds)
    columns, thresholds, votes = np.array(found).reshape(-1, 3).T
    return Stumps(columns.astype(np.int64), thresholds.copy(), votes.copy())


class _Search:
    """The sums over one block's bins."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.sums = np.zeros(len(block.edges))
        self.open = np.ones(len(block.zero_bins), bool)

    def retire(self, column: int) -> None:
        self.open[column - self.block.first_column] = False

    def step(
        self, rows: np.ndarray, added: np.ndarray, scale: float, balance: float
    ) -> tuple[float, int, float]:
        """Update the sums; give the best stump's Σ weight · sign · vote, column and threshold."""
        block = self.block
        _add_rows(self.sums, block.row_starts, block.bins, rows, added, scale)
        edge, column, first, last = _best_cut(
            self.sums, block.starts, block.zero_bins, self.open, balance, _TIE
        )
        # Cuts across empty bins are all as good. The middle one leaves the widest berth.
        cuts = block.edges[first : last + 1]
        cut = cuts[np.abs(cuts - cuts[0] / 2 - cuts[-1] / 2).argmin()] if last > first else cuts[0]
        return edge, block.first_column + column, cut


@kernel
def _add_rows(
    sums: np.ndarray,
    row_starts: np.ndarray,
    bins: np.ndarray,
    rows: np.ndarray,
    added: np.ndarray,
    scale: float,
) -> None:
    for i in range(len(sums)):
        sums[i] *= scale
    for i in range(len(rows)):
        row, amount = rows[i], added[i]
        for cell in range(row_starts[row], row_starts[row + 1]):
            sums[bins[cell]] += amount


@kernel
def _best_cut(
    sums: np.ndarray,
    starts: np.ndarray,
    zero_bins: np.ndarray,
    is_open: np.ndarray,
    balance: float,
    tie: float,
) -> tuple[float, int, int, int]:
    """The best stump's score and column, and the first and last bin that it can cut after."""
    best, best_column, best_cut = 0.0, 0, 0
    for column in range(len(zero_bins)):
        if not is_open[column]:
            continue
        first, end = np.uint64(starts[column]), np.uint64(starts[column + 1])
        rest = balance
        for cut in range(first, end):
            rest -= sums[cut]
        sums[zero_bins[column]] += rest
        edge, bar = balance, abs(best) + tie
        for cut in range(first, end - np.uint64(1)):
            edge -= 2 * sums[cut]
            if abs(edge) > bar:
                best, best_column, best_cut, bar = edge, column, int(np.int64(cut)), abs(edge) + tie
    last = best_cut
    while last + 2 < starts[best_column + 1] and abs(sums[last + 1]) < tie:
        last += 1
    return best, best_column, best_cut, last


@kernel
def _reweigh(
    values: np.ndarray,
    threshold: float,
    edge: float,
    odds: float,
    active: np.ndarray,
    signed: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Raise the wrong rows' weights and rescale all to sum to 1. Gives those rows and the scale."""
    wrong = np.empty(len(active), np.int64)
    count, total = 0, 0.0
    for row in active:
        is_wrong = (values[row] > threshold) != (signed[row] * edge > 0)
        wrong[count] = row
        count += is_wrong
        signed[row] *= 1 + is_wrong * (odds - 1)
        total += abs(signed[row])
    for row in active:
        signed[row] /= total
    return wrong[:count], 1 / total

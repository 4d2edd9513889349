"""The most rows that can be wrong when their margins may sum to at most a budget.

This is a fractional knapsack: the worst case calls the smallest margins wrong first.
"""

import numpy as np
from numpy.typing import ArrayLike

from fewlabel.errors import InputError

ROUNDING = 1e-12


def check_margins(margins: ArrayLike) -> np.ndarray:
    values = np.asarray(margins, dtype=float)
    if values.ndim != 1 or not len(values):
        raise InputError(f"margins must be a flat, non-empty array, not of shape {values.shape}.")
    if not (values.min() >= 0 and values.max() <= 1 + ROUNDING):
        raise InputError(
            "margins must lie between 0 and 1. Take the absolute value of the vote, "
            "divided by the voters' total weight."
        )
    return values


def most_wrong(ascending: np.ndarray, budget: float, starts: ArrayLike = (0,)) -> np.ndarray:
    """For each start, the most rows of `ascending[start:]` that can be wrong. Margins are > 0."""
    starts = np.asarray(starts)
    if budget == 0:
        return np.zeros(len(starts))
    spent = np.concatenate([[0.0], np.cumsum(ascending)])
    reach = spent[starts] + budget
    whole = np.searchsorted(spent, reach, side="right") - 1
    next_margin = np.append(ascending, np.inf)[whole]
    return whole - starts + (reach - spent[whole]) / next_margin


def safest_cut(margins: np.ndarray, budget: float) -> float:
    """The threshold with the smallest worst-case share of wrong rows above it.

    Equal shares go to the most rows. The threshold lies between two margins, so it selects the
    same rows with > as with ≥. If no margin is positive, no row is above it.
    """
    ascending = np.sort(margins)
    ascending = ascending[np.searchsorted(ascending, 0, side="right") :]
    if not len(ascending):
        return 0.0
    starts = np.flatnonzero(np.diff(ascending, prepend=0))
    shares = most_wrong(ascending, budget, starts) / (len(ascending) - starts)
    start = starts[np.argmax(shares <= shares.min() + ROUNDING)]
    below, above = ascending[start - 1] if start else 0.0, ascending[start]
    middle = (below + above) / 2
    return float(middle if middle < above else below)

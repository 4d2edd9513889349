"""Theorem 1 of Amini, Laviolette and Usunier (2008).

Voters give ±1 and have weights Q. A row's margin is m = |E_Q h|, between 0 and 1. The Gibbs risk
G is the error of one voter drawn from Q. All shares are of the rows whose margins are passed.
Since G = mean(m · wrong) + (1 − mean m)/2, an upper bound on G limits the total margin of the
rows that the vote gets wrong. Each bound here is the worst case under that limit, and holds
whenever `gibbs_risk` is at least the true G.
"""

import numpy as np
from numpy.typing import ArrayLike

from fewlabel.bounds.knapsack import ROUNDING, check_margins, most_wrong, safest_cut
from fewlabel.errors import InputError, check_number


def risk_bound(margins: ArrayLike, gibbs_risk: float) -> float:
    """An upper bound on the share of rows that the vote gets wrong. Tied votes count as wrong.

    >>> risk_bound([0.5, 1.0, 1.0, 1.0], gibbs_risk=0.125)
    0.125
    """
    values = check_margins(margins)
    return min(1.0, float(np.mean(values == 0)) + joint_risk_bound(values, gibbs_risk, 0.0))


def joint_risk_bound(margins: ArrayLike, gibbs_risk: float, threshold: float) -> float:
    """An upper bound on the share of rows that are wrong and have a margin above `threshold`."""
    values = check_margins(margins)
    check_number("threshold", threshold, 0, 1)
    above = np.sort(values[values > threshold])
    wrong = most_wrong(above, _budget(values, gibbs_risk))
    return float(wrong[0] / len(values))


def conditional_risk_bound(margins: ArrayLike, gibbs_risk: float, threshold: float) -> float:
    """An upper bound on the error among rows with a margin above `threshold`, or 0 if none."""
    values = check_margins(margins)
    joint = joint_risk_bound(values, gibbs_risk, threshold)
    return min(1.0, joint / float(np.mean(values > threshold))) if joint else 0.0


def best_threshold(margins: ArrayLike, gibbs_risk: float = 0.5) -> float:
    """The threshold with the smallest `conditional_risk_bound`, among all that keep a row.

    Equal bounds go to the threshold that keeps the most rows. It lies between two margins, so
    `margins > threshold` and `margins >= threshold` both give the rows that the bound is for.

    With the paper's `gibbs_risk=0.5` the bound is never below 0.5: it ranks thresholds, and is
    no guarantee.
    """
    values = check_margins(margins)
    return safest_cut(values, _budget(values, gibbs_risk))


def _budget(margins: np.ndarray, gibbs_risk: float) -> float:
    """The most that the margins of the wrong rows can sum to (Lemma 3)."""
    check_number("gibbs_risk", gibbs_risk, 0, 1)
    least = (1 - float(margins.mean())) / 2
    if gibbs_risk < least - ROUNDING:
        raise InputError(
            f"gibbs_risk={gibbs_risk:g} is impossible: with these margins the voters' "
            f"disagreement alone makes it at least {least:g}. Pass an upper bound for these rows."
        )
    return max(0.0, gibbs_risk - least) * len(margins)

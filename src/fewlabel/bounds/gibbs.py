"""The Gibbs risk: the error of a single voter, drawn by its weight."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import rel_entr

from fewlabel.bounds.knapsack import check_margins
from fewlabel.errors import InputError, check_number

_FEWEST_ROWS = 20


def gibbs_risk(margins: ArrayLike, wrong: ArrayLike) -> float:
    """The Gibbs risk of a two-class vote, from its margins and the rows where it is wrong."""
    values = check_margins(margins)
    if np.shape(wrong) != values.shape:
        raise InputError(f"wrong must hold one boolean for each of the {len(values)} margins.")
    return float(np.mean(values * np.asarray(wrong, dtype=bool)) + (1 - values.mean()) / 2)


def gibbs_risk_bound(
    labeled_risk: float, n_labeled: int, n_rows: int, kl: float = 0.0, delta: float = 0.05
) -> float:
    """An upper bound on the Gibbs risk of the unlabeled rows, true with probability 1 − delta.

    This is Corollary 7 of Bégin, Germain, Laviolette and Roy (2014). The labeled rows must be a
    uniform draw from all rows, and the prior over voters must not depend on any label.

    Parameters
    ----------
    labeled_risk : float
        The Gibbs risk on the labeled rows.
    n_labeled, n_rows : int
        The labeled rows, and all rows. At least 20 must be labeled and 20 unlabeled.
    kl : float
        KL(Q‖P), in nats, from the voters' weights Q to their prior P.
    delta : float
        The chance that the bound fails.

    Examples
    --------
    >>> round(gibbs_risk_bound(0.1, 100, 1500), 5)
    0.26348
    """
    check_number("labeled_risk", labeled_risk, 0, 1)
    check_number("n_rows", n_rows, 2 * _FEWEST_ROWS, whole=True)
    check_number("n_labeled", n_labeled, _FEWEST_ROWS, n_rows - _FEWEST_ROWS, whole=True)
    check_number("kl", kl)
    check_number("delta", delta, 0, 1, strict=True)
    share = n_labeled / n_rows
    complexity = 3 * math.log(n_labeled) * math.sqrt(n_labeled * (1 - share))
    allowed = (kl + math.log(complexity / delta)) / n_labeled

    def excess(unlabeled_risk: float) -> float:
        overall = share * labeled_risk + (1 - share) * unlabeled_risk
        unlabeled_part = (1 - share) / share * _binary_kl(unlabeled_risk, overall)
        return _binary_kl(labeled_risk, overall) + unlabeled_part - allowed

    return 1.0 if excess(1.0) <= 0 else float(brentq(excess, labeled_risk, 1.0, xtol=1e-14))


def _binary_kl(p: float, q: float) -> float:
    return float(rel_entr(p, q) + rel_entr(1 - p, 1 - q))

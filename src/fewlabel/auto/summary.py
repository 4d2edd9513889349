"""What a fit can say about its own result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_SUSPECT_CHANCE = 0.05
_SURE = 0.7
_LEAST_JUDGES, _MANY_JUDGES = 10, 50
_SMALL_GAIN = 0.04


@dataclass(frozen=True)
class SuspectLabel:
    """A given label that the other rows speak against. `row` is its position in X."""

    row: int
    given: Any
    likelier: Any
    confidence: float


@dataclass(frozen=True)
class Summary:
    """These figures are estimates and can be off. Only an audit gives a guarantee.

    Attributes
    ----------
    estimated_error : float
        The share of the predicted labels that are wrong.
    estimated_error_interval : (float, float)
        Holds the true share in about nine fits of ten.
    labels_only_error : float
        The same estimate for a vote that learns nothing from the unlabeled rows.
    unlabeled_helped : bool or None
        Whether the unlabeled rows made held-out labels clearly easier to predict. None means that
        there are too few labels to tell.
    weights : dict
        The weight of each member that has a say, largest first.
    suspect_labels : list of SuspectLabel
        The likeliest mistake first.
    unfamiliar_rows : array of int
        The positions of the rows unlike any labeled row. Their labels are guesses.
    """

    estimated_error: float
    estimated_error_interval: tuple[float, float]
    labels_only_error: float
    unlabeled_helped: bool | None
    weights: dict[str, float]
    suspect_labels: list[SuspectLabel]
    unfamiliar_rows: np.ndarray


def did_help(full: np.ndarray, labels_only: np.ndarray, truth: np.ndarray) -> bool | None:
    """A paired test on the Brier scores of two votes' held-out probabilities."""
    if len(truth) < _LEAST_JUDGES:
        return None
    one_hot = np.eye(full.shape[1])[truth]
    gains = ((labels_only - one_hot) ** 2 - (full - one_hot) ** 2).sum(axis=1)
    # The margin never vanishes, since a few labels can all happen to be easy.
    margin = 1.65 * gains.std(ddof=1) / np.sqrt(len(gains)) + 0.5 / len(gains)
    if gains.mean() > margin:
        return True
    return False if gains.mean() + margin < _SMALL_GAIN and len(gains) >= _MANY_JUDGES else None


def find_suspects(
    held_out: np.ndarray, truth: np.ndarray, rows: np.ndarray, classes: np.ndarray
) -> list[SuspectLabel]:
    own, best = held_out[np.arange(len(truth)), truth], held_out.argmax(axis=1)
    suspects = np.flatnonzero((own < _SUSPECT_CHANCE) & (held_out.max(axis=1) > _SURE))
    names = classes.tolist()
    return [
        SuspectLabel(int(rows[i]), names[truth[i]], names[best[i]], float(held_out[i, best[i]]))
        for i in suspects[np.argsort(own[suspects], kind="stable")]
    ]

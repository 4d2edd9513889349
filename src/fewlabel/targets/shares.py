"""How common each class is, and how a model is held to that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

from fewlabel.errors import InputError, listing
from fewlabel.targets.labels import Labels

PRIOR_STRENGTHS = 2.0 ** np.arange(-1, 8)
LOOSE = 1.5
"""The firmness for a method that refits to its own labels, and so amplifies any push."""


@dataclass(frozen=True)
class Shares:
    """The share of each class among the unlabeled rows, and how firmly to hold a model to it.

    Shares from labels can be far off, as when people label as many rare rows as common ones. Each
    factor of e by which a model disagrees may move its scores by `firmness`, so a model that is
    sure of its rows keeps them.
    """

    values: np.ndarray
    firmness: float

    def offsets(self, scores: np.ndarray) -> np.ndarray:
        """What to add to each class's score so that the mean of the softmax nears the shares."""
        offsets = np.zeros(len(self.values))
        if not len(scores) or not self.firmness:
            return offsets
        odds = softmax(scores[:: len(scores) // 20_000 + 1], axis=1) + 1e-100
        for _ in range(500):
            factors = np.exp(offsets - offsets.max())
            before = offsets
            offsets = self.adjust(offsets, factors * ((1 / (odds @ factors)) @ odds))
            if np.abs(offsets - before).max() < 1e-5:
                break
        return offsets

    def expected(self, scores: np.ndarray) -> np.ndarray | None:
        """The shares on which the labels and a model's scores agree; None if they are not held."""
        if not 0 < self.firmness < np.inf:
            return self.values if self.firmness else None
        return softmax(scores + self.offsets(scores), axis=1).mean(axis=0)

    def adjust(self, offsets: np.ndarray, mass: np.ndarray) -> np.ndarray:
        """One step of Sinkhorn scaling, given each class's total probability under `offsets`."""
        step = np.log(self.values) - np.log(mass / mass.sum() + 1e-12)
        moved = (offsets + step) / (1 + 1 / self.firmness)
        return moved - moved.mean()


def class_shares(labels: Labels, given: Any = "auto", firmness: float = 5.0) -> Shares:
    """Shares from the labels ("auto"), from the user (held exactly), or not held at all (None)."""
    if given is None or (isinstance(given, str) and given == "auto"):
        return Shares(estimate_shares(labels.counts), 0 if given is None else firmness)
    classes = labels.classes.tolist()
    if isinstance(given, Mapping):
        given = [given[name] for name in classes] if set(given) == set(classes) else []
    values = np.asarray([] if isinstance(given, str) else given, dtype=float)
    if values.shape != (len(classes),) or not np.all((values > 0) & np.isfinite(values)):
        raise InputError(
            "class_shares must be 'auto', None, or a positive number for each of the classes "
            f"{listing(classes)}, as a list or a dict."
        )
    return Shares(values / values.sum(), np.inf)


def estimate_shares(counts: np.ndarray, leaning: Any = 0.0) -> np.ndarray:
    """The labeled counts, shrunk toward equal as far as they look like a draw from equal shares.

    This is the posterior mean under a Dirichlet prior whose strength is itself uncertain.
    `leaning` is the log prior of each strength in `PRIOR_STRENGTHS`.
    """
    strengths = PRIOR_STRENGTHS[:, None]
    totals = len(counts) * strengths
    evidence = gammaln(totals) - gammaln(totals + counts.sum())
    evidence += (gammaln(strengths + counts) - gammaln(strengths)).sum(axis=1, keepdims=True)
    return softmax(evidence[:, 0] + leaning) @ ((counts + strengths) / (counts.sum() + totals))

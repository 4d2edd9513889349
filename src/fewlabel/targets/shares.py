"""How common each class is, and how a model is held to that."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

from fewlabel.errors import InputError, listing
from fewlabel.targets.labels import Labels

_PRIOR_STRENGTHS = 2.0 ** np.arange(-1, 8)
LOOSE = 1.5
"""The firmness for a method that refits to its own labels, and so amplifies any push."""


@dataclass(frozen=True)
class Shares:
    """The share of each class among the unlabeled rows, and how firmly to hold a model to it.

    Estimated shares can be far off. Each factor of e by which a model disagrees may move its scores
    by `firmness`, so a model that is sure of its rows keeps them.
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


def stated_shares(labels: Labels, given: Any) -> np.ndarray:
    """The user's share of each class, or NaN where there is none."""
    classes = labels.classes.tolist()
    if given is None or (isinstance(given, str) and given == "auto"):
        return np.full(len(classes), np.nan)
    values, is_named = np.empty(0), isinstance(given, Mapping)
    with suppress(TypeError, ValueError):
        values = np.array(list(given.values()) if is_named else given, dtype=float)
    fits = set(given) <= set(classes) if is_named else values.shape == (len(classes),)
    if not (fits and len(values) and np.all((values > 0) & np.isfinite(values))):
        raise InputError(
            "class_shares must be 'auto', None, or a positive number for each of the classes "
            f"{listing(classes)}, as a list or a dict. A dict may leave some out."
        )
    if len(values) < len(classes) and values.sum() >= 1:
        raise InputError(
            f"The stated shares add up to {values.sum():g}, which leaves nothing for the other "
            "classes. Write them as fractions of 1, such as 0.03."
        )
    values = values / values.sum() if len(values) == len(classes) else values
    by_name = dict(zip(given if is_named else classes, values, strict=True))
    return np.array([by_name.get(name, np.nan) for name in classes])


def with_stated(shares: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """The classes with no stated share keep their proportions, and divide what is left."""
    is_open = np.isnan(stated)
    return np.where(
        is_open, shares * (1 - np.nansum(stated)) / (shares[is_open].sum() or 1), stated
    )


def estimate_shares(counts: np.ndarray) -> np.ndarray:
    """The labeled counts, shrunk toward equal as far as they look like a draw from equal shares.

    This is the posterior mean under a Dirichlet prior whose strength is itself uncertain.
    """
    strengths = _PRIOR_STRENGTHS[:, None]
    totals = len(counts) * strengths
    evidence = gammaln(totals) - gammaln(totals + counts.sum())
    evidence += (gammaln(strengths + counts) - gammaln(strengths)).sum(axis=1, keepdims=True)
    return softmax(evidence[:, 0]) @ ((counts + strengths) / (counts.sum() + totals))

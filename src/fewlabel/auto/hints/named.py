"""Listed classes that have no label yet. Only the hints can speak for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from fewlabel.auto.hints.matching import Match, total
from fewlabel.auto.hints.trust import Hint
from fewlabel.auto.judging.estimate import moved
from fewlabel.auto.summary import Summary
from fewlabel.features.encoder import Parts
from fewlabel.graph.neighbors import NeighborIndex, build_index
from fewlabel.numerics.matrix import sample_rows
from fewlabel.numerics.threads import batches
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares, estimate_shares, with_stated

_ROWS, _NEIGHBORS = 5000, 10


@dataclass(frozen=True)
class Named:
    """The hints give each class its probability. The vote then redivides those of the `voted`.

    Those classes have about this `share` of the table. With an `index` of some rows' vectors, half
    of a row's probabilities are those of its neighbors, which `around` holds.
    """

    matches: tuple[Match, ...]
    offsets: np.ndarray
    voted: np.ndarray
    share: float = 1.0
    index: NeighborIndex | None = None
    around: Any = None

    def __call__(self, parts: Parts, votes: np.ndarray | None) -> np.ndarray:
        chances = np.empty((len(parts), len(self.offsets)))
        for rows in batches(len(parts), _ROWS):
            own = softmax(total(self.matches, parts[rows]) + self.offsets, axis=-1)
            if self.index:
                near = self.index.search(self.texts(parts[rows]), _NEIGHBORS)[0]
                own = (own + self.around[near].mean(axis=1)) / 2
            chances[rows] = own
        if votes is not None:
            chances[:, self.voted] = votes * chances[:, self.voted].sum(axis=1, keepdims=True)
        return chances

    def doubt(self, parts: Parts) -> float:
        """The error that the hints alone expect."""
        sample = parts[sample_rows(np.arange(len(parts)), _ROWS)]
        return float(1 - self(sample, None).max(axis=1).mean())

    def texts(self, parts: Parts) -> np.ndarray:
        """The vectors that the names speak of."""
        return parts.vectors[:, self.matches[0].weights.any(axis=1)]


def learn_named(hints: Sequence[Hint], parts: Parts, labels: Labels, stated: np.ndarray) -> Named:
    voted = np.flatnonzero(labels.counts)
    if not hints:
        return Named((), np.where(labels.counts > 0, 0, -np.inf), voted)
    # Several hints mostly repeat each other, so their sum would be too sure.
    matches = tuple(hint.match.times(len(hints) ** -0.5) for hint in hints)
    sample = parts[sample_rows(np.arange(len(parts)), _ROWS)]
    scores = total(matches, sample)
    # A class may lack labels because it is rare, or because nobody has come to it yet.
    offsets = np.log(estimate_shares(labels.counts * (len(voted) > 1))) / 2
    if not np.isnan(stated).all():
        held = with_stated(softmax(scores + offsets, axis=1).mean(axis=0), stated)
        offsets = Shares(held, np.inf).offsets(scores)
    chances = softmax(scores + offsets, axis=1)
    named = Named(matches, offsets, voted, float(chances.mean(axis=0)[voted].sum()))
    # Neighbors tell of a row's class only where the classes have that many rows.
    if len(sample) < _NEIGHBORS * len(offsets) or any(m.part != "vectors" for m in matches):
        return named
    return replace(named, index=build_index(named.texts(sample)), around=chances.astype("f4"))


def summarize(
    voted: Summary | None, hints: Sequence[Hint], labels: Labels, chances: np.ndarray, most: float
) -> Summary:
    """The summary of the vote, if there is one, for all classes.

    `chances` are those of `Named`, and `most` is the error of the hints alone.
    """
    chances = chances[labels.unlabeled] if len(labels.unlabeled) else chances
    shares = dict(zip(labels.classes.tolist(), chances.mean(axis=0).tolist(), strict=True))
    if voted is None:
        weights = {hint.name: 1 / len(hints) for hint in hints}
        return Summary(None, None, None, None, weights, [], np.arange(0), shares, True)
    if not hints:
        return replace(voted, class_shares=dict.fromkeys(shares, 0.0) | voted.class_shares)
    assert voted.estimated_error is not None
    assert voted.estimated_error_interval
    # The vote's estimate counts every row of a class with no label as wrong. Its width is kept.
    error = min(float(1 - chances.max(axis=1).mean()), most)
    interval = moved(voted.estimated_error_interval, voted.estimated_error, error)
    return replace(
        voted, estimated_error=error, estimated_error_interval=interval, class_shares=shares
    )

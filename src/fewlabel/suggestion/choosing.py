"""The rows most worth labeling next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state

from fewlabel.auto.classifier import AutoClassifier, neighborhoods
from fewlabel.defaults import TEXT_MODEL
from fewlabel.errors import check_number
from fewlabel.features.encoder import Parts
from fewlabel.graph.building import check_graph
from fewlabel.numerics.matrix import distinct_rows
from fewlabel.process import settings_kept
from fewlabel.representation.points import Points
from fewlabel.representation.preparation import may_be_words
from fewlabel.suggestion.selection import doubtful, medoids
from fewlabel.targets.labels import Labels, as_vector, is_labeled, settle_marker

_EXPLORED = 40
_POOL = 10_000


@settings_kept()
def suggest(
    X: Any,
    y: Any = None,
    rows: int = 20,
    *,
    graph: Any = None,
    exclude: Sequence[int] | np.ndarray = (),
    text_model: str | None = TEXT_MODEL,
    features: Sequence[str] | None = None,
    unlabeled: Any = "auto",
    random_state: int | None = None,
) -> np.ndarray:
    """The positions of the unlabeled rows whose labels would help most.

    The first labels go to typical rows of regions that have none. Later ones go to rows unlike any
    labeled row, and then to varied rows on which `AutoClassifier` is most in doubt.

    Parameters
    ----------
    X, y, graph
        As for `AutoClassifier.fit`. y may be None, or hold no label at all.
    rows : int
        How many to give, or fewer if fewer are left.
    exclude : list of int
        Rows not to give, such as those that someone is already working on.
    text_model, features, unlabeled, random_state
        As for `AutoClassifier`.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [9.0], [9.1], [9.2]]
    >>> sorted(suggest(X, rows=2, random_state=0).tolist())
    [1, 4]
    """
    check_number("rows", rows, 1, whole=True)
    model = AutoClassifier(
        warm_start=True,
        text_model=text_model,
        features=features,
        unlabeled=unlabeled,
        random_state=random_state,
    )
    return choose(model, X, y, rows, graph, exclude).rows


@dataclass(frozen=True)
class Choice:
    """The rows to ask about, and the mask of those among them that were drawn at random."""

    rows: np.ndarray
    random: np.ndarray


def choose(
    model: AutoClassifier,
    X: Any,
    y: Any,
    rows: int,
    graph: Any,
    exclude: Sequence[int] | np.ndarray,
    sampled: Any = None,
) -> Choice:
    """As `suggest`, with a warm `model`. `sampled` is as for its `fit`."""
    X = neighborhoods(check_graph(graph)) if X is None and graph is not None else X
    y = np.full(np.shape(X)[0], np.nan) if y is None else as_vector(y, X)
    check_consistent_length(X, y)
    labeled = is_labeled(y, settle_marker(y, model.unlabeled))
    taken = labeled.copy()
    taken[np.asarray(exclude, int)] = True
    if taken.all():
        return Choice(np.arange(0), np.zeros(0, bool))
    rng = np.random.default_rng(check_random_state(model.random_state).randint(2**31))
    # Only which rows are labeled matters to the encoder.
    parts = model._read(X, Labels(np.zeros(1), labeled - 1))
    pool = _Pool(parts, may_be_words(model.encoder_), taken, rng)

    n_classes = len(set(y[labeled].tolist()))
    explore = rows if n_classes < 2 else np.clip(_EXPLORED - taken.sum(), 0, rows)
    pool.take_typical(np.arange(len(y)), int(explore))
    if len(pool.chosen) < rows and n_classes > 1:
        model.fit(X, y, graph=graph, sampled=sampled)
        unfamiliar = model.summary_.unfamiliar_rows
        share = len(unfamiliar) / (~labeled).sum()
        wanted = min(round(4 * share * rows + 0.4), (rows - len(pool.chosen) + 1) // 2)
        pool.take_typical(unfamiliar, wanted)
        top = np.sort(model.label_distributions_, axis=1)
        margins = top[:, -1] - top[:, -2]
        margins[unfamiliar] = 1
        pool.take_doubtful(margins, rows - len(pool.chosen))
    rest = rng.permutation(np.flatnonzero(~pool.taken))  # Only if too few rows differ.
    chosen = np.concatenate([pool.chosen, rest])[:rows].astype(int)
    return Choice(chosen, np.zeros(len(chosen), bool))


class _Pool:
    """Rows as points in one view, and which of them are spoken for."""

    def __init__(
        self, parts: Parts, wordy: bool, taken: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.parts, self.taken, self.rng = parts, taken, rng
        self.chosen: list[int] = []
        self.points = Points(parts[np.sort(rng.permutation(len(parts))[:_POOL])], wordy)

    def take_typical(self, among: np.ndarray, count: int) -> None:
        rows = self.rng.permutation(among[~self.taken[among]])[: max(_POOL, 10 * count)]
        if count and len(rows):
            self._take(rows[medoids(self._points(rows), count, self._known(), self.rng)])

    def take_doubtful(self, margins: np.ndarray, count: int) -> None:
        rows = self.rng.permutation(np.flatnonzero(~self.taken))[: max(_POOL, 10 * count)]
        if count and len(rows):
            points = self._points(rows)
            self._take(rows[doubtful(points, margins[rows], count, self._known(), self.rng)])

    def _take(self, rows: np.ndarray) -> None:
        """A copy of a row that is spoken for would ask the same question again."""
        known = self._known()
        first = distinct_rows(np.vstack([known, self._points(rows)]).round(9))[0] - len(known)
        rows = rows[first[first >= 0]]
        self.taken[rows] = True
        self.chosen += rows.tolist()

    def _known(self) -> np.ndarray:
        rows = np.flatnonzero(self.taken)
        return self._points(rows[:: len(rows) // _POOL + 1])

    def _points(self, rows: np.ndarray) -> np.ndarray:
        return self.points(self.parts[rows])

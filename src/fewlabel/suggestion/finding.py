"""How much each row of a table looks like one class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from fewlabel.features.columns import Text
from fewlabel.features.encoder import Parts, TableEncoder
from fewlabel.features.encoders.words import Vocabulary, learn_vocabulary
from fewlabel.features.parsing.cells import as_cells, as_text
from fewlabel.graph.filters import Filter, series_of
from fewlabel.numerics.matrix import (
    Matrix,
    sample_rows,
    squared_distances,
    squared_norms,
    unit_rows,
)
from fewlabel.numerics.threads import batches, in_threads
from fewlabel.numerics.trees.growing import grow_forest
from fewlabel.representation.core import Core
from fewlabel.representation.preparation import Preparation
from fewlabel.representation.representation import Representation, Rows
from fewlabel.representation.views import AXES, RANKS, SCALED, Step
from fewlabel.targets.labels import Labels

_BACKGROUND = 100
_MOST_OF_A_SIDE = 1000
_FOLDS, _TREES = 5, 100
_REACH = 10
_BATCH = 2000


@dataclass(frozen=True)
class _Points:
    """Rows as the learners see them: `columns` for the trees, and the rest for distances."""

    columns: np.ndarray
    values: np.ndarray
    words: Matrix

    def distances(self, other: _Points) -> np.ndarray:
        distances = squared_distances(self.values, other.values)
        if self.words.shape[1]:
            distances += squared_distances(self.words, other.words)
        return distances


@dataclass(frozen=True)
class JoinedWords:
    """The single words of all text columns together, with the `matrix` of the table's own rows.

    What a word in a title has taught then holds for that word in an abstract too. Pairs of words
    are left out because, in a long text, they outweigh the words that tell its subject.
    """

    vocabulary: Vocabulary
    matrix: Matrix

    @classmethod
    def of(cls, X: Any, encoder: TableEncoder | None) -> JoinedWords | None:
        if not (texts := _joined_texts(X, encoder)):
            return None
        known = learn_vocabulary(texts)
        single = [i for i, term in enumerate(known.terms) if " " not in term.strip()]
        known = replace(
            known, terms=tuple(known.terms[i] for i in single), rarity=known.rarity[single]
        )
        return cls(known, known(texts))


def _joined_texts(X: Any, encoder: TableEncoder | None) -> list[str]:
    if encoder is None:
        return []
    columns = nw.from_native(X, eager_only=True).iter_columns()
    columns = (each for each in columns if isinstance(encoder.columns_.get(str(each.name)), Text))
    cells = [as_text(as_cells(each.to_native())).to_list() for each in columns]
    return [" ".join(row) for row in zip(*cells, strict=True)]


@dataclass(frozen=True)
class _Lens:
    """Rows as points, in which values, words and links count alike."""

    preparation: Preparation
    steps: dict[str, Step]
    views: list[str]
    word_factor: float
    joined_factor: float

    @classmethod
    def of(cls, table: Representation, joined: JoinedWords | None) -> _Lens:
        table[SCALED], table[RANKS]  # This learns the views' steps.
        views = list(dict.fromkeys(table.name(view) for view in (SCALED, RANKS)))
        # Without vectors, the words are only rare categories and the parts of codes.
        share = 1 if joined is None and table.parts.vectors.shape[1] else 0.25
        factors = (
            _factor(table.parts.words, share),
            _factor(joined.matrix, 1 - share) if joined else 0,
        )
        return cls(table.preparation, table.steps_behind(views), views, *factors)

    def __call__(self, parts: Parts, joined: Matrix, linked: Matrix, rows: Any) -> _Points:
        """Only these `rows` are made, to save memory. A table may lack `joined` and `linked`."""
        own = Rows(self.preparation(parts[rows]), self.steps)
        values = [own.named(name) / np.sqrt(len(self.views)) for name in self.views]
        values += [] if linked is None else [linked[rows]]
        words = [own.parts.words * self.word_factor]
        words += [] if joined is None else [joined[rows] * self.joined_factor]
        return _Points(
            values[0] if own.parts.columns.shape[1] else own.parts.columns,
            np.hstack(values, dtype="f4"),
            sparse.hstack(words, format="csr", dtype="f4"),
        )


@dataclass(frozen=True)
class Likeness:
    """The `scores` of the table's rows, in which no row's own label has a part.

    `ranker` gives those of another frame with the same columns and no links.
    """

    scores: np.ndarray
    ranker: Callable[[Any], np.ndarray]


def likeness(
    core: Core,
    encoder: TableEncoder | None,
    joined: JoinedWords | None,
    graph: sparse.csr_array | None,
    labels: Labels,
    rng: np.random.Generator,
) -> Likeness:
    """How much each row looks like class 1.

    A few random unlabeled rows stand in as class 0, which most of them are. So one example is
    enough, and the near misses that a hunt turns up are not all that is known of the other rows.
    """
    lens, vocabulary = _Lens.of(core.table, joined), joined.vocabulary if joined else None
    linked = None if graph is None else _along_links(core.on_all_rows(AXES), graph)
    space = partial(lens, core.parts, joined.matrix if joined else None, linked)
    sides = [rng.permutation(np.flatnonzero(labels.codes == code)) for code in (1, 0)]
    background = rng.permutation(labels.unlabeled)[:_BACKGROUND]
    anchors = np.concatenate([*(side[:_MOST_OF_A_SIDE] for side in sides), background])
    known, points = Labels(labels.classes, labels.codes[anchors].clip(0)), space(anchors)
    weights = (len(anchors) / 2 / known.counts)[known.codes]
    fits = [_ridge(points, known, weights, space(sample_rows(core.rows, 300)))]
    fits += [_trees(points, known, weights, rng)] if points.columns.shape[1] else []

    def scores_in(space: Callable[[slice], _Points], n_rows: int) -> np.ndarray:
        def score(rows: slice) -> np.ndarray:
            each = space(rows)
            return np.mean([fit.scorer(each) for fit in fits], axis=0)

        return np.concatenate(in_threads(score, batches(n_rows, _BATCH)))

    def ranker(X: Any) -> np.ndarray:
        assert encoder
        words = vocabulary(_joined_texts(X, encoder)) if vocabulary else None
        return scores_in(partial(lens, encoder.parts(X), words, None), len(X))

    scores = scores_in(space, len(labels.codes))
    scores[anchors] = np.mean([fit.held_out for fit in fits], axis=0)
    return Likeness(scores, ranker)


@dataclass(frozen=True)
class _Fit:
    scorer: Callable[[_Points], np.ndarray]
    held_out: np.ndarray


def _ridge(points: _Points, labels: Labels, weights: np.ndarray, typical: _Points) -> _Fit:
    """Kernel ridge regression. The RBF kernel is as wide as `typical` rows are far apart.

    A row also gains by its nearness to the nearest hit. Otherwise a few misses around a lone hit
    would bury the others of its kind.
    """
    distances, is_hit = typical.distances(typical), labels.codes == 1
    width = max(float(distances.mean()), 1e-9)
    variance = max(1 - float(np.exp(-distances / width).mean()), 1e-2)

    def kernel(rows: _Points) -> np.ndarray:
        return np.exp(rows.distances(points) / -width) / variance

    K, targets = kernel(points), 2 * labels.codes - 1
    inverse = np.linalg.inv(K + 1 + np.diag(1 / weights))
    coefficients = inverse @ targets

    def scorer(rows: _Points) -> np.ndarray:
        K = kernel(rows)
        return K @ coefficients + coefficients.sum() + K[:, is_hit].max(axis=1) / 2

    np.fill_diagonal(K, 0)
    return _Fit(scorer, targets - coefficients / np.diag(inverse) + K[:, is_hit].max(axis=1) / 2)


def _trees(points: _Points, labels: Labels, weights: np.ndarray, rng: np.random.Generator) -> _Fit:
    """Extremely randomized trees, which find the few columns that matter among many that don't."""
    X, folds = points.columns, labels.folds(_FOLDS, rng)
    by_fold = np.tile(weights, (_FOLDS, 1))
    for own, fold in zip(by_fold, folds, strict=False):
        own[fold] = 0
    by_tree, tried = np.repeat(by_fold, _TREES // _FOLDS, axis=0), min(X.shape[1] // 2 or 1, 100)
    trees = grow_forest(X, labels.codes, by_tree, 2, tried, int(rng.integers(2**31)))
    held_out = trees(X)
    for fold, roots in zip(folds, np.split(trees.roots, _FOLDS), strict=False):
        held_out[fold] = replace(trees, roots=roots)(X[fold])
    return _Fit(lambda rows: trees(rows.columns) @ [-1, 1], held_out @ [-1, 1])


def _along_links(X: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """Each row averaged with those that it is linked to, at a length that ignores their number."""
    return unit_rows(Filter(graph)(series_of(lambda L: 1 / (1 + _REACH * L), 0.003), X))


def _factor(words: Matrix, share: float) -> float:
    """What gives the words this share of the variance that a view has."""
    words = sample_rows(words, 4000)
    center = words.mean(axis=0)
    variance = squared_norms(words).mean() - center @ center
    return float(np.sqrt(share / variance)) if variance > 1e-9 else 1.0

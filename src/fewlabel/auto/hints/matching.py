"""How well each row matches each class's name, in its texts or in a column of guesses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import softmax

from fewlabel.features.columns import Text
from fewlabel.features.encoder import Parts, TableEncoder
from fewlabel.features.parsing.categories import as_category
from fewlabel.features.strictness import lenient
from fewlabel.numerics.matrix import Matrix, dense, sample_rows, unit_rows

_ROWS = 5000


@dataclass(frozen=True)
class Match:
    """A score for each class, which is linear in one `part` of a table's `Parts`.

    A row with the `blank` scores of an empty text speaks for no class.
    """

    part: str
    weights: Matrix
    intercepts: np.ndarray
    blank: np.ndarray

    def __call__(self, parts: Parts) -> np.ndarray:
        scores = dense(getattr(parts, self.part) @ self.weights)
        is_blank = np.isclose(scores, self.blank, atol=1e-4).all(axis=1, keepdims=True)
        return np.where(is_blank, 0, scores + self.intercepts)

    def times(self, factor: float) -> Match:
        return Match(
            self.part, factor * self.weights, factor * self.intercepts, factor * self.blank
        )

    def of(self, classes: np.ndarray) -> Match:
        return Match(
            self.part, self.weights[:, classes], self.intercepts[classes], self.blank[classes]
        )


def total(matches: Sequence[Match], parts: Parts) -> Any:
    return sum(match(parts) for match in matches)


def match_names(
    encoder: TableEncoder, parts: Parts, texts: list[str], settings: Mapping[str, Any], steps: int
) -> Match | None:
    """None if the table has no text, or nothing in it tells the names apart."""
    columns = [name for name, each in encoder.used_columns().items() if isinstance(each, Text)]
    if not columns or not any(texts):
        return None
    names = _as_rows(encoder, columns, texts)
    # Other vectors, such as those of pictures, form groups of which the names say nothing.
    if (of_texts := np.ptp(names.vectors, axis=0) > 0).any():
        part, X = "vectors", sample_rows(parts.vectors, _ROWS) * of_texts
        weights = follow_groups(X, names.vectors * of_texts, settings, steps)
    else:
        part, X = "words", sample_rows(parts.words, _ROWS)
        weights = follow_groups(X, dense(names.words), settings, steps)
    blank = (getattr(_as_rows(encoder, columns, [None]), part) @ weights)[0]
    return Match(part, weights, -X.mean(axis=0) @ weights, blank) if weights.any() else None


def follow_groups(
    X: Matrix, names: np.ndarray, settings: Mapping[str, Any], steps: int
) -> np.ndarray:
    """Weights whose scores have a variance of 1: soft k-means on the rows, held near the names.

    A name is seldom at the center of its rows, but it is mostly nearer to them than to others.
    """
    center = X.mean(axis=0)

    def scores(weights: np.ndarray) -> np.ndarray:
        return X @ weights - center @ weights

    def standard(weights: np.ndarray) -> np.ndarray:
        weights = (weights - weights.mean(axis=1, keepdims=True)).astype(X.dtype)
        spread = scores(weights).std()
        return weights / spread if spread > 1e-6 else 0 * weights

    weights = named = standard(names.T)
    for _ in range(steps if named.any() else 0):
        chances = softmax(settings["sharpness"] * scores(weights), axis=1).astype(X.dtype)
        groups = standard(unit_rows((X.T @ chances).T - np.outer(chances.sum(axis=0), center)).T)
        weights = standard(groups + settings["pull"] * (named - groups))
    return weights


def match_guesses(encoder: TableEncoder, classes: list[Any]) -> Iterator[tuple[str, Match]]:
    """For each column that holds at least two of the names, 1 for the class that a cell names."""
    if not all(isinstance(name, str) for name in classes):
        return
    values = set(as_category(pl.Series(classes, dtype=pl.String)))
    for name, column in encoder.used_columns().items():
        if len(values.intersection(column.known())) > 1:
            rows = _as_rows(encoder, [name], [*classes, None])
            marks = {part: _beyond_last(getattr(rows, part)) for part in ("columns", "words")}
            part = "words" if marks["words"].nnz else "columns"  # Only words hold rare values.
            weights = sparse.csr_array(marks[part].T / np.maximum(marks[part].sum(axis=1), 1))
            yield name, Match(part, weights, *np.zeros((2, len(classes))))


def _as_rows(encoder: TableEncoder, columns: list[str], cells: list[Any]) -> Parts:
    """The features of rows that hold these cells in these columns, and nothing in the others."""
    filled, blank = (pl.Series(each, dtype=pl.String) for each in (cells, [None] * len(cells)))
    frame = {name: filled if name in columns else blank for name in encoder.used_columns()}
    with lenient():
        return encoder.parts(pl.DataFrame(frame))


def _beyond_last(rows: Matrix) -> sparse.csr_array:
    """The features that each row has and the last one lacks."""
    rows = sparse.csr_array(rows)
    return sparse.csr_array(rows[:-1] > rows[[-1] * (rows.shape[0] - 1)], dtype=float)

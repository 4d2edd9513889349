"""Encoded rows as points whose distances mean something, with as little as possible learned.

Rows that a projection or a vocabulary was learned from sit in it otherwise than new rows from the
same source do, which would look like drift. So the default's own views are not used here.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy import sparse

from fewlabel.features.columns import Category, Code, Date, Number, Time
from fewlabel.features.encoder import TableEncoder
from fewlabel.numerics.matrix import Matrix, dense, unit_rows

_LEAST_ROWS, _MOST_ROWS, _CELLS = 500, 3000, 5_000_000
_COMMON = 10
"""A value or word in fewer rows than this may be known only because the fit happened to meet it."""
_FAR = 6


class Kind(Enum):
    NUMBERS = auto()
    MARKS = auto()
    """Ones for a column's values, or for their parts."""
    VECTORS = auto()
    """Features that mean something only together, such as a text's."""


@dataclass(frozen=True)
class Span:
    """The features that one column has in an encoder's matrix."""

    name: str
    kind: Kind
    features: np.ndarray


def spans_of(encoder: TableEncoder) -> list[Span]:
    """Dates are left out, since those of a later file are always later."""
    spans, start = [], 0
    for name, column in encoder.used_columns().items():
        features = np.arange(start, start := start + len(column.suffixes()))
        if isinstance(column, Number | Time):
            spans.append(Span(name, Kind.NUMBERS, features))
        elif isinstance(column, Category | Code):
            spans.append(Span(name, Kind.MARKS, features))
        elif not isinstance(column, Date):
            spans.append(Span(name, Kind.VECTORS, features))
    return spans


def reference_rows(encoder: TableEncoder) -> int:
    """How many fitted rows are kept for comparison."""
    return int(np.clip(_CELLS // len(encoder.get_feature_names_out()), _LEAST_ROWS, _MOST_ROWS))


def as_reference(matrix: Matrix) -> Matrix:
    """Sparse if that takes less room, as words do."""
    is_thin = (matrix != 0).sum() < np.prod(matrix.shape) / 10
    return sparse.csr_array(matrix) if is_thin else dense(matrix)


def common_features(X: Matrix, span: Span) -> np.ndarray:
    if span.kind is Kind.NUMBERS:
        return span.features
    return span.features[(X[:, span.features] != 0).sum(axis=0) >= _COMMON]


@dataclass(frozen=True)
class Space:
    """A number counts in standard deviations. A column of vectors weighs as much as all others."""

    plain: np.ndarray
    centers: np.ndarray
    spreads: np.ndarray
    vectors: list[np.ndarray]

    @classmethod
    def of(cls, X: Matrix, spans: list[Span]) -> Space:
        own = [(span.kind, common_features(X, span)) for span in spans]
        plain = [(kind, each) for kind, features in own for each in features]
        plain = [(kind, each) for kind, each in plain if kind is not Kind.VECTORS]
        features = np.array([each for _, each in plain], int)
        values, is_mark = dense(X[:, features]), [kind is Kind.MARKS for kind, _ in plain]
        spreads = np.where(is_mark, 1, values.std(axis=0))
        vectors = [features for kind, features in own if kind is Kind.VECTORS and len(features)]
        columns = sum(kind is not Kind.VECTORS for kind, _ in own)
        spreads = np.where(spreads > 0, spreads, 1) * np.sqrt(max(columns, 1))
        return cls(features, values.mean(axis=0), spreads, vectors)

    def __call__(self, X: Matrix) -> np.ndarray:
        plain = (dense(X[:, self.plain]) - self.centers) / self.spreads
        vectors = (unit_rows(dense(X[:, each])) for each in self.vectors)
        return np.hstack([plain.clip(-_FAR, _FAR), *vectors, np.zeros((X.shape[0], 1))])

"""Any input as dense columns, dense vectors and sparse words, with no gaps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewlabel.features.encoder import Parts, TableEncoder
from fewlabel.features.encoders.words import rarity, weigh_counts
from fewlabel.numerics.matrix import Matrix, dense, unit_rows
from fewlabel.numerics.projection import Projection, learn_projection
from fewlabel.representation.scaling import Scaling, learn_scaling

_WIDE = 500
_TOPICS = 100
_LIMIT = 1e30


@dataclass(frozen=True)
class Preparation:
    """`kept` columns stay columns. The others become words, by `weights` or else `scaling`.

    Words that come with no vectors get their `topics` (latent semantic analysis) as vectors.
    """

    kept: np.ndarray
    medians: np.ndarray
    weights: np.ndarray | None = None
    scaling: Scaling | None = None
    topics: Projection | None = None

    def __call__(self, parts: Parts) -> Parts:
        columns, vectors, words = parts.columns, parts.vectors, parts.words
        if not self.kept.all():
            rest = _without_gaps(columns[:, ~self.kept])
            if self.weights is not None:
                rest = weigh_counts(abs(rest), self.weights)
            rest = self.scaling(rest) if self.scaling else rest
            columns, words = columns[:, self.kept], sparse.hstack([words, rest], format="csr")
        columns = dense(columns)
        columns = np.where(np.isnan(columns), self.medians, columns).clip(-_LIMIT, _LIMIT)
        if self.topics:
            vectors = unit_rows(self.topics(words))
        return Parts(columns, vectors.astype(float), words)


def view_width(parts: Parts) -> int:
    """About how many dense columns a row takes. Of a very wide table, most become words."""
    return min(parts.columns.shape[1], 5000) + parts.vectors.shape[1]


def may_be_words(encoder: TableEncoder | None) -> bool:
    """False where a table is wide only because its categories are one-hot."""
    return encoder is None or len(encoder.used_columns()) > _WIDE


def learn_preparation(parts: Parts, may_be_words: bool) -> Preparation:
    """Many columns that are mostly zero are read as words."""
    columns = parts.columns
    filled = (columns != 0).sum(axis=0) / len(parts)
    wordy = may_be_words and len(filled) > _WIDE and np.median(filled) < 0.05
    stays_sparse = sparse.issparse(columns) and len(filled) > 10 * _WIDE
    kept = filled > 0.9 if wordy or (may_be_words and stays_sparse) else np.ones(len(filled), bool)
    values = dense(columns[:, kept]).astype(float)
    values[0, np.isnan(values).all(axis=0)] = 0
    # Medians are slow to find, and matter only where there are gaps.
    found = Preparation(kept, np.nanmedian(values[:: len(values) // 4000 + 1], axis=0))
    found = replace(found, medians=np.nan_to_num(found.medians))
    if not kept.all():
        rest = _without_gaps(columns[:, ~kept])
        if np.all((rest.data >= 1) & (rest.data % 1 == 0)):
            found = replace(found, weights=rarity(rest))
        else:
            found = replace(found, scaling=learn_scaling(rest))
    words = found(parts).words if not kept.all() else parts.words
    # A category adds one word to each row, and has no topics.
    is_text = words.nnz > 4 * len(parts) or not kept.any()
    if words.shape[1] and is_text and not parts.vectors.shape[1]:
        return replace(found, topics=learn_projection(words, _TOPICS))
    return found


def _without_gaps(X: Matrix) -> sparse.csr_array:
    X = sparse.csr_array(X, dtype=float, copy=True)
    X.data = np.nan_to_num(X.data).clip(-_LIMIT, _LIMIT)
    X.eliminate_zeros()
    return X

"""Text as weighted counts of words and pairs of words (TF-IDF)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from fewlabel.features.matrix import Matrix, unit_rows

_MOST_TERMS = 100_000
_SAMPLE_ROWS = 50_000
# Scripts that put no space between words are read by the character. Digits count one by one too,
# so that texts with long numbers resemble each other.
_TOKEN = r"[^\W\d\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\S"


@dataclass(frozen=True)
class Vocabulary:
    terms: tuple[str, ...]
    rarity: np.ndarray

    def __call__(self, texts: Sequence[str]) -> Matrix:
        if not self.terms:
            return sparse.csr_array((len(texts), 0))
        return weigh_counts(_counter(vocabulary=self.terms).transform(texts), self.rarity)


def learn_vocabulary(texts: Sequence[str]) -> Vocabulary:
    """The terms that at least two texts share."""
    texts = texts[:: len(texts) // _SAMPLE_ROWS + 1]
    counter = _counter(min_df=2, max_features=_MOST_TERMS)
    try:
        counts = counter.fit_transform(texts)
    except ValueError:  # They share none.
        return Vocabulary((), np.empty(0))
    return Vocabulary(tuple(counter.get_feature_names_out()), rarity(counts))


def rarity(counts: Matrix) -> np.ndarray:
    """Each column's inverse document frequency."""
    rows = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + rows))


def weigh_counts(counts: Matrix, weights: np.ndarray) -> Matrix:
    weighted = sparse.csr_array(counts, dtype=float, copy=True)
    weighted.data = (1 + np.log(weighted.data)) * weights[weighted.indices]
    return unit_rows(weighted)


def _counter(**settings: Any) -> CountVectorizer:
    return CountVectorizer(ngram_range=(1, 2), token_pattern=_TOKEN, **settings)

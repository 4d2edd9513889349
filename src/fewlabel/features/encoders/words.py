"""Text as terms: weighted words or pieces of words (TF-IDF)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.numerics.matrix import Matrix, unit_rows

_MOST_TERMS = 100_000
_SAMPLE_ROWS = 50_000
_FEW_WORDS = 6
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Scripts that put no space between words are read by the character. Digits count one by one too,
# so that texts with long numbers resemble each other.
_TOKEN = r"[^\W\d\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\S"


@dataclass(frozen=True)
class Vocabulary:
    """Words and pairs of words, or else `pieces` of two to five characters."""

    terms: tuple[str, ...]
    rarity: np.ndarray
    pieces: bool = False

    def __call__(self, texts: Sequence[str]) -> Matrix:
        if not self.terms:
            return sparse.csr_array((len(texts), 0))
        counts = _counter(self.pieces, vocabulary=self.terms).transform(texts)
        return weigh_counts(counts, self.rarity)


def learn_vocabulary(texts: Sequence[str]) -> Vocabulary:
    """The terms that at least two texts share."""
    texts = texts[:: len(texts) // _SAMPLE_ROWS + 1]
    # Short strings, such as merchants' names, are cut off and run together, and share few words.
    words = [sum(map(str.isalpha, re.findall(_TOKEN, text))) for text in texts if text]
    pieces = sum(words) <= _FEW_WORDS * len(words)
    counter = _counter(pieces, min_df=2, max_features=_MOST_TERMS)
    try:
        counts = counter.fit_transform(texts)
    except ValueError:  # They share none.
        return Vocabulary((), np.empty(0))
    return Vocabulary(tuple(counter.get_feature_names_out()), rarity(counts), pieces)


def rarity(counts: Matrix) -> np.ndarray:
    """Each column's inverse document frequency."""
    rows = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + rows))


def weigh_counts(counts: Matrix, weights: np.ndarray) -> Matrix:
    weighted = sparse.csr_array(counts, dtype=float, copy=True)
    weighted.data = (1 + np.log(weighted.data)) * weights[weighted.indices]
    return unit_rows(weighted)


def _counter(pieces: bool, **settings: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    if pieces:
        return CountVectorizer(ngram_range=(2, 5), analyzer="char_wb", **settings)
    return CountVectorizer(ngram_range=(1, 2), token_pattern=_TOKEN, **settings)

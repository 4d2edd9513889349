"""Text as terms: weighted words or pieces of words (TF-IDF), categories, and parts of codes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from fewlabel.features.parsing.cells import Cells, as_text
from fewlabel.numerics.matrix import Matrix, unit_rows

_MOST_TERMS = 100_000
_SAMPLE_ROWS = 50_000
_FEW_WORDS = 6
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Scripts that put no space between words are read by the character. Digits count one by one too,
# so that texts with long numbers resemble each other.
_TOKEN = r"[^\W\d\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\S"
_MIXED = r"[a-z\d]*(?:[a-z]\d|\d[a-z])[a-z\d]*"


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


def as_category(cells: Cells) -> Cells:
    """Yes and YES are one value. Single letters are codes, in which case may matter."""
    text = as_text(cells)
    distinct = text.unique()
    plain = distinct.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    plain = plain.str.to_lowercase().zip_with(plain.str.len_chars() > 1, plain)
    return text.replace_strict(distinct, plain)


def code_parts(text: Cells) -> Cells:
    """For each cell, the list of its runs of letters and of digits, and itself after a "="."""
    runs = text.str.extract_all(r"\p{Han}|[\p{L}\p{M}--\p{Han}]+|\d+")
    return runs.list.concat(("=" + text).reshape((-1, 1)).arr.to_list()).list.unique()


def shared_parts(text: Cells) -> pl.DataFrame:
    """Each `part` that some of the distinct cells share but not all, with its `share` of them."""
    text = text.gather_every(len(text) // _SAMPLE_ROWS + 1)
    mixed = text.str.extract_all(_MIXED).explode(empty_as_null=False)
    layouts = mixed.str.replace_all(r"\d+", "0").str.replace_all(r"\D+", "a")
    # A code keeps to a layout. A hash does not, and its parts are shared only by chance.
    varied = len(mixed) and layouts.unique_counts().to_numpy().max() < len(mixed) / 2
    if varied and mixed.str.len_chars().to_numpy().mean() >= 5:
        text = text.str.replace_all(rf"{_MIXED}|_", " ").str.replace_all(r"\b\w\w?\b", " ")
    parts = code_parts(text.str.replace_all(r"[a-z\d]*(\d+[a-z]+){3}[a-z\d]*", " "))
    counts = parts.explode().alias("part").value_counts(name="cells")
    # Numbers, such as those of houses, often meet by chance.
    least = pl.when(pl.col("part").str.contains(r"^\d")).then(max(5, len(text) / 50)).otherwise(2)
    shared = pl.col("cells").is_between(least, len(text) - max(2, len(text) / 100))
    counts = counts.filter(shared, ~pl.col("part").str.starts_with("="))
    counts = counts.sort(["cells", "part"], descending=[True, False]).head(_MOST_TERMS)
    return counts.select("part", share=pl.col("cells") / len(text))


def _counter(pieces: bool, **settings: Any) -> CountVectorizer:
    if pieces:
        return CountVectorizer(ngram_range=(2, 5), analyzer="char_wb", **settings)
    return CountVectorizer(ngram_range=(1, 2), token_pattern=_TOKEN, **settings)

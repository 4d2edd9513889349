"""The kinds of column, and how each becomes numbers."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.errors import InputError
from fewlabel.features.cells import Cells, parse_numbers, parse_vectors, real_values
from fewlabel.features.dates import parse_dates
from fewlabel.features.sentences import SentenceEncoder
from fewlabel.features.words import Vocabulary

Blocks: TypeAlias = dict[Literal["columns", "vectors", "words"], Any]
"""What a column adds to each of the table's `Parts`: matrices with a row for each cell."""

_COMMON_VALUES = 200


class Column(Protocol):
    @property
    def use(self) -> str:
        """How the column is used, in words."""

    def encode(self, cells: Cells) -> Blocks: ...


@dataclass(frozen=True)
class LeftOut:
    reason: str

    @property
    def use(self) -> str:
        return f"left out ({self.reason})"

    def encode(self, cells: Cells) -> Blocks:
        return {}


@dataclass(frozen=True)
class Number:
    """A gap gets the median. Where gaps are common, a second column marks them."""

    name: str
    decimal_mark: str
    median: float
    unreadable: int
    marks_gaps: bool

    @property
    def use(self) -> str:
        return "number (other text counts as missing)" if self.unreadable else "number"

    def encode(self, cells: Cells) -> Blocks:
        numbers = parse_numbers(cells, self.decimal_mark)
        if not numbers.count() and cells.dtype == pl.String and len(real_values(cells)):
            raise InputError(
                f"Column {self.name!r} held numbers when the model was fitted, but now holds "
                f"{real_values(cells)[0]!r}. Write it as it was."
            )
        if numbers.is_infinite().any():
            raise InputError(f"Column {self.name!r} holds infinity. Blank or correct those cells.")
        block = numbers.fill_null(self.median).to_numpy()[:, None]
        return {"columns": np.c_[block, numbers.is_null().to_numpy()] if self.marks_gaps else block}


@dataclass(frozen=True)
class Date:
    """A point in time, and its place in the year, the week and the day."""

    format: str | None
    median: float
    use = "date"

    def encode(self, cells: Cells) -> Blocks:
        days = as_days(cells, self.format).fill_null(self.median).to_numpy()
        turns = 2 * np.pi * (days[:, None] % [365.2425, 7, 1]) / [365.2425, 7, 1]
        return {"columns": np.column_stack([days, np.sin(turns), np.cos(turns)]).round(9)}


@dataclass(frozen=True)
class Category:
    """One-hot, the most common value first. A gap is a value; a new value is all zeros.

    The common values count as columns. If there are more, all of them also count as words.
    """

    values: tuple[str, ...]
    use = "category"

    def encode(self, cells: Cells) -> Blocks:
        width = len(self.values)
        codes = as_category(cells).replace_strict(self.values, range(width), default=-1).to_numpy()
        rows = np.flatnonzero(codes >= 0)
        block = sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(cells), width))
        if width > _COMMON_VALUES:
            return {"columns": block[:, :_COMMON_VALUES], "words": block}
        return {"columns": block}


@dataclass(frozen=True)
class Embedding:
    """Lists of numbers, all of one length. A gap gets their mean."""

    name: str
    mean: np.ndarray
    spread: float
    use = "embedding"

    def encode(self, cells: Cells) -> Blocks:
        block = np.zeros((len(cells), len(self.mean)), np.float32)
        filled, vectors = parse_vectors(self.name, cells, len(self.mean))
        block[filled] = np.nan_to_num((vectors - self.mean) / self.spread)
        return {"vectors": block}


@dataclass(frozen=True)
class Text:
    vocabulary: Vocabulary
    model: SentenceEncoder | None

    @property
    def use(self) -> str:
        return "text (meaning and words)" if self.model else "text (words)"

    def encode(self, cells: Cells) -> Blocks:
        texts = as_text(cells).to_list()
        blocks: Blocks = {"words": self.vocabulary(texts)}
        if self.model:
            blocks["vectors"] = self.model(texts)
        return blocks


def as_text(cells: Cells) -> Cells:
    """Cells as a CSV would have them, so that 7, 7.0 and "7" are one value."""
    if cells.dtype == pl.Float64:
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.normalize("NFC").str.replace_all("\r\n", "\n").fill_null("")


def as_category(cells: Cells) -> Cells:
    """Yes and YES are one value. Single letters are codes, in which case may matter."""
    text = as_text(cells)
    distinct = text.unique()
    plain = distinct.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    plain = plain.str.to_lowercase().zip_with(plain.str.len_chars() > 1, plain)
    return text.replace_strict(distinct, plain)


def as_days(cells: Cells, pattern: str | None) -> Cells:
    return parse_dates(cells, pattern).dt.epoch("s") / 86_400

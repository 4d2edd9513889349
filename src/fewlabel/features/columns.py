"""The kinds of column, and how each becomes numbers."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.features.encoders.words import Vocabulary, as_category, code_parts
from fewlabel.features.parsing.cells import Cells, as_text, only
from fewlabel.features.parsing.dates import parse_dates, parse_times
from fewlabel.features.parsing.numbers import LIMIT, parse_numbers, parse_quantities
from fewlabel.features.parsing.vectors import parse_vectors
from fewlabel.features.strictness import Seen

Blocks: TypeAlias = dict[Literal["columns", "vectors", "words"], Any]
"""What a column adds to each of the table's `Parts`: matrices with a row for each cell."""

COMMON_VALUES = 200


@dataclass(frozen=True, kw_only=True)
class Column:
    """A kind reads cells as values, and encodes those as numbers. Neither step refuses a cell."""

    seen: Seen | None = None
    held: ClassVar[str] = ""
    """What every cell must hold, for a message. Empty for a kind that takes any text."""

    @property
    def use(self) -> str:
        """How the column is used, in words."""
        notes = self.seen and self.seen.notes
        return type(self).__name__.lower() + (" (other text counts as missing)" if notes else "")

    def read(self, cells: Cells) -> Cells:
        """Each cell's value, or null where it has none."""
        return cells

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        return {}

    def suffixes(self) -> list[str]:
        """What follows the column's name, for each feature of its first block."""
        return []


@dataclass(frozen=True)
class LeftOut(Column):
    reason: str

    @property
    def use(self) -> str:
        return f"left out ({self.reason})"


@dataclass(frozen=True)
class Number(Column):
    """A gap gets the median. Where gaps are common, a second column marks them.

    With `extremes`, <0.5 is read as 0.5 and <LOD as the lowest value, and a last column marks
    such cells with −1 or 1. With no `units` recorded, any currency or time unit is taken as is.
    """

    name: str
    decimal_mark: str
    median: float
    unreadable: int
    marks_gaps: bool
    units: tuple[str, ...] | None = None
    thousands: bool = True
    extremes: tuple[float, float] | None = None
    held = "numbers"

    def __post_init__(self) -> None:
        if self.units is None and not self.seen:  # Format 1 recorded only this much of the fit.
            share, notes = 0 if self.marks_gaps else 0.95, self.unreadable > 0
            object.__setattr__(self, "seen", Seen(share, notes, None if notes else ()))

    def read(self, cells: Cells) -> Cells:
        if self.units is None and cells.dtype not in (pl.Datetime, pl.List):
            return parse_numbers(cells, self.decimal_mark)
        if not self.extremes or cells.dtype != pl.String:
            return parse_quantities(cells, self.decimal_mark, self.units or (), self.thousands)
        bare = cells.str.replace(LIMIT, "")
        numbers = parse_quantities(bare, self.decimal_mark, self.units or (), self.thousands)
        ends = _sides(cells).replace_strict([-1, 1], self.extremes, default=None)
        return numbers.fill_null(only(ends, ~cells.str.contains(r"\d")))

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        block = [values.fill_null(self.median).to_numpy()]
        block += [values.is_null().to_numpy()] if self.marks_gaps else []
        block += [_sides(cells).to_numpy()] if self.extremes else []
        return {"columns": np.column_stack(block) if len(block) > 1 else block[0][:, None]}

    def suffixes(self) -> list[str]:
        return ["", *["[gap]"] * self.marks_gaps, *["[limit]"] * bool(self.extremes)]


@dataclass(frozen=True)
class Date(Column):
    """A point in time, and its place in the year, the week and the day."""

    format: str | None
    median: float
    serials: bool = False
    held = "dates"

    def read(self, cells: Cells) -> Cells:
        return parse_dates(cells, self.format, self.serials).dt.epoch("s") / 86_400

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        return _with_cycles(values.fill_null(self.median).to_numpy(), [365.2425, 7, 1])

    def suffixes(self) -> list[str]:
        return ["", *(f"[{f} {turn}]" for f in ("sin", "cos") for turn in ("year", "week", "day"))]


@dataclass(frozen=True)
class Time(Column):
    """A time of day in hours, and its place on the clock."""

    median: float
    held = "times of day"

    def read(self, cells: Cells) -> Cells:
        return parse_times(cells) / 3600

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        return _with_cycles(values.fill_null(self.median).to_numpy(), [24])

    def suffixes(self) -> list[str]:
        return ["", "[sin day]", "[cos day]"]


@dataclass(frozen=True)
class Category(Column):
    """One-hot, the most common value first. A gap is a value; a new value is all zeros."""

    values: tuple[str, ...]

    def read(self, cells: Cells) -> Cells:
        return _positions(as_category(cells), self.values)

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        return _marks(np.ones(len(cells), int), values, len(self.values), COMMON_VALUES)

    def suffixes(self) -> list[str]:
        return [f"={value}" for value in self.values[:COMMON_VALUES]]


@dataclass(frozen=True)
class Code(Column):
    """Marks the parts of a code, an address or a name. The first `common` count as columns."""

    parts: tuple[str, ...]
    common: int
    use = "code or name (its parts)"

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        parts = code_parts(as_category(cells))
        found = _positions(parts.explode(empty_as_null=False), self.parts)
        return _marks(parts.list.len().to_numpy(), found, len(self.parts), self.common)

    def suffixes(self) -> list[str]:
        return [f"[{part}]" for part in self.parts[: self.common]]


@dataclass(frozen=True)
class Embedding(Column):
    """Lists of numbers, all of one length. A gap gets their mean."""

    name: str
    mean: np.ndarray
    spread: float
    held = "lists of numbers, all of one length,"

    def read(self, cells: Cells) -> Cells:
        lists = parse_vectors(cells)
        return only(lists, lists.list.len() == len(self.mean))

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        block = np.zeros((len(cells), len(self.mean)), np.float32)
        vectors = values.drop_nulls().list.to_array(len(self.mean)).to_numpy()
        scaled = (vectors.reshape(-1, len(self.mean)) - self.mean) / self.spread
        block[values.is_not_null().to_numpy()] = np.nan_to_num(scaled)
        return {"vectors": block}

    def suffixes(self) -> list[str]:
        return [f"[{place}]" for place in range(len(self.mean))]


@dataclass(frozen=True)
class Text(Column):
    vocabulary: Vocabulary
    model: SentenceEncoder | None

    @property
    def use(self) -> str:
        return "text (meaning and words)" if self.model else "text (words)"

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        texts = as_text(cells).to_list()
        blocks: Blocks = {"words": self.vocabulary(texts)}
        if self.model:
            blocks["vectors"] = self.model(texts)
        return blocks

    def suffixes(self) -> list[str]:
        terms = range(self.model([""]).shape[1]) if self.model else self.vocabulary.terms
        return [f"[{term}]" for term in terms]


def _sides(cells: Cells) -> Cells:
    """−1 for a cell that says "less than", 1 for "more than", and 0 for any other."""
    signs = as_text(cells).str.head(1)
    return signs.replace_strict({"<": -1, "≤": -1, ">": 1, "≥": 1}, default=0)


def _with_cycles(values: np.ndarray, periods: list[float]) -> Blocks:
    turns = 2 * np.pi * (values[:, None] % periods) / periods
    return {"columns": np.column_stack([values, np.sin(turns), np.cos(turns)]).round(9)}


def _positions(text: Cells, known: tuple[str, ...]) -> Cells:
    return text.replace_strict(known, range(len(known)), default=None, return_dtype=pl.Int64)


def _marks(counts: np.ndarray, positions: Cells, width: int, common: int) -> Blocks:
    """Ones at the positions, of which each row has `counts`. Rare ones count only as words."""
    rows = np.repeat(np.arange(len(counts)), counts)[positions.is_not_null().to_numpy()]
    places = rows, positions.drop_nulls().to_numpy()
    block = sparse.csr_array((np.ones(len(rows)), places), (len(counts), width))
    return {"columns": block[:, :common], "words": block} if width > common else {"columns": block}

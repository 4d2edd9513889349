"""The kinds of column, how each is recognized, and how it becomes numbers."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.errors import InputError
from fewlabel.features.cells import Cells, number_shares, parse_numbers, real_values
from fewlabel.features.dates import date_format, parse_dates

_MOST_CATEGORIES = 200
# A column is still numbers if a few cells hold something else, such as "ask Sales".
_MOSTLY = 0.9
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|key|index|uuid)$|[a-z](Id|ID)$|^Unnamed: 0$")


class Column(Protocol):
    @property
    def use(self) -> str:
        """How the column is used, in words."""

    def encode(self, cells: Cells) -> Any:
        """A dense or sparse block, with a row for each cell."""


@dataclass(frozen=True)
class LeftOut:
    reason: str

    @property
    def use(self) -> str:
        return f"left out ({self.reason})"

    def encode(self, cells: Cells) -> np.ndarray:
        return np.empty((len(cells), 0))


@dataclass(frozen=True)
class Number:
    name: str
    decimal_mark: str
    median: float
    unreadable: int

    @property
    def use(self) -> str:
        return "number (other text counts as missing)" if self.unreadable else "number"

    def encode(self, cells: Cells) -> np.ndarray:
        numbers = parse_numbers(cells, self.decimal_mark)
        if not numbers.count() and cells.dtype == pl.String and len(real_values(cells)):
            raise InputError(
                f"Column {self.name!r} held numbers when the model was fitted, but now holds "
                f"{real_values(cells)[0]!r}. Write it as it was."
            )
        if numbers.is_infinite().any():
            raise InputError(f"Column {self.name!r} holds infinity. Blank or correct those cells.")
        return numbers.fill_null(self.median).to_numpy()[:, None]


@dataclass(frozen=True)
class Date:
    """A point in time, and its place in the year, the week and the day."""

    format: str | None
    median: float
    use = "date"

    def encode(self, cells: Cells) -> np.ndarray:
        days = _days(parse_dates(cells, self.format)).fill_null(self.median).to_numpy()
        turns = 2 * np.pi * (days[:, None] % [365.2425, 7, 1]) / [365.2425, 7, 1]
        return np.column_stack([days, np.sin(turns), np.cos(turns)])


@dataclass(frozen=True)
class Category:
    """One column for each common value; a gap is a value. Rare and new values are all zeros."""

    values: tuple[str, ...]
    use = "category"

    def encode(self, cells: Cells) -> Any:
        width = len(self.values)
        codes = _as_text(cells).replace_strict(self.values, range(width), default=-1).to_numpy()
        rows = np.flatnonzero(codes >= 0)
        return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(cells), width))


def learn_column(name: str, cells: Cells, mark: str, labeled: np.ndarray | None) -> Column:
    """Decide how to read a column. `mark` is the table's usual decimal mark."""
    if not cells.count():
        return LeftOut("empty")
    if labeled is not None and _is_labelers_note(cells, labeled):
        return LeftOut("filled only where the label is")
    if cells.dtype == pl.Datetime:
        return _learn_date(cells, None)
    if cells.dtype != pl.String:
        return _learn_number(name, cells, mark)
    shares = number_shares(cells)
    mark = max(shares, key=lambda each: (shares[each], each == mark))
    if shares[mark] >= _MOSTLY:
        return _learn_number(name, cells, mark)
    if pattern := date_format(name, cells, _MOSTLY):
        return _learn_date(cells, pattern)
    return _learn_category(cells)


def _is_labelers_note(cells: Cells, labeled: np.ndarray) -> bool:
    """Whether no unlabeled row is filled, though chance would have filled several."""
    filled = cells.is_not_null().to_numpy()
    return not filled[~labeled].any() and filled[labeled].mean() * (~labeled).sum() >= 3


def _learn_number(name: str, cells: Cells, mark: str) -> Column:
    numbers = parse_numbers(cells, mark)
    known = numbers.drop_nulls().to_numpy()
    if known.min() == known.max():
        gaps = len(known) < len(cells)
        return _learn_category(cells) if gaps else LeftOut("constant")
    if len(known) == len(cells) and _is_identifier(name, known):
        return LeftOut("identifier")
    has_text = cells.dtype == pl.String and len(known) < cells.count()
    unreadable = len(real_values(cells.filter(numbers.is_null()))) if has_text else 0
    return Number(name, mark, float(np.median(known)), unreadable)


def _is_identifier(name: str, values: np.ndarray) -> bool:
    """Distinct whole numbers that are named like a key, or that count the rows."""
    if (values != values.round()).any():
        return False
    counts_rows = len(values) >= 30 and np.ptp(values) < 1.1 * len(values)
    return bool(counts_rows or _ID_NAME.search(name)) and len(np.unique(values)) == len(values)


def _learn_date(cells: Cells, pattern: str | None) -> Column:
    known = _days(parse_dates(cells, pattern)).drop_nulls().to_numpy()
    return Date(pattern, float(np.median(known))) if np.ptp(known) else LeftOut("constant")


def _learn_category(cells: Cells) -> Column:
    counts = _as_text(cells).alias("value").value_counts(name="rows")
    if len(counts) == 1:
        return LeftOut("constant")
    common = counts.filter(pl.col("rows") > 1).sort(["rows", "value"], descending=[True, False])
    if common["rows"].sum() < len(cells) / 10:
        return LeftOut("identifier or free text")
    return Category(tuple(common["value"][:_MOST_CATEGORIES]))


def _as_text(cells: Cells) -> Cells:
    return cells.cast(pl.String).fill_null("")


def _days(dates: Cells) -> Cells:
    return dates.dt.epoch("s") / 86_400

"""The kinds of column, and how each becomes numbers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.errors import InputError
from fewlabel.features.encoders.words import Vocabulary
from fewlabel.features.parsing.categories import as_category, code_parts
from fewlabel.features.parsing.cells import Cells, as_text, is_real, only
from fewlabel.features.parsing.dates import AROUND, parse_dates, parse_times
from fewlabel.features.parsing.numbers import LIMIT, either_way, parse_numbers, parse_quantities
from fewlabel.features.parsing.vectors import parse_vectors
from fewlabel.features.strictness import FEW_ROWS, Seen

if TYPE_CHECKING:
    from fewlabel.features.encoders.sentences import SentenceEncoder

type Blocks = dict[Literal["columns", "vectors", "words"], Any]
"""What a column adds to each of the table's `Parts`: matrices with a row for each cell."""

COMMON_VALUES = 200
_FAR = 30  # Short of the 100 between cents and dollars, and beyond what prices or counts drift.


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
        return only(cells, is_real(cells))

    def check(self, name: str, cells: Cells, values: Cells) -> None:
        """Refuse a column that, as a whole, is unlike the fitted one."""
        if self.seen:
            self.seen.check_column(name, cells, values, self.known())

    def known(self) -> tuple[str, ...]:
        """The fitted values of a kind that also takes new ones."""
        return ()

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


LABELERS_NOTE = LeftOut("filled only where the label is")


@dataclass(frozen=True)
class Number(Column):
    """A gap gets the median. Where gaps are common, a second column marks them.

    With `extremes`, <0.5 is read as 0.5 and <LOD as the lowest value, and a last column marks
    such cells with −1 or 1. With no `units` recorded, any currency or time unit is taken as is.
    Without `thousands`, 1,234 is not read, and without `decimals`, 1.234 is not: each could be
    the other. `sizes` are the least and greatest that the fit saw, without sign or zero.
    """

    name: str
    decimal_mark: str
    median: float
    unreadable: int
    marks_gaps: bool
    units: tuple[str, ...] | None = None
    thousands: bool = True
    decimals: bool = True
    sizes: tuple[float, float] = (0, np.inf)
    extremes: tuple[float, float] | None = None
    held = "numbers"

    def __post_init__(self) -> None:
        if self.units is None and not self.seen:  # Format 1 recorded only this much of the fit.
            share, notes = 0 if self.marks_gaps else 0.95, self.unreadable > 0
            object.__setattr__(self, "seen", Seen(share, notes, None if notes else ()))

    def read(self, cells: Cells) -> Cells:
        if cells.dtype == pl.String and not (self.thousands and self.decimals):
            mark = self.decimal_mark if self.thousands else ".,".replace(self.decimal_mark, "")
            cells = only(cells, ~either_way(cells, mark))
        if self.units is None and cells.dtype not in (pl.Datetime, pl.List):
            return parse_numbers(cells, self.decimal_mark)
        if not self.extremes or cells.dtype != pl.String:
            return parse_quantities(cells, self.decimal_mark, self.units or ())
        bare = cells.str.replace(LIMIT, "")
        numbers = parse_quantities(bare, self.decimal_mark, self.units or ())
        ends = _sides(cells).replace_strict([-1, 1], self.extremes, default=None)
        return numbers.fill_null(only(ends, ~cells.str.contains(r"\d")))

    def check(self, name: str, cells: Cells, values: Cells) -> None:
        super().check(name, cells, values)
        (low, high), sizes = self.sizes, only(values.abs(), values != 0)
        far, large = (sizes < low) | (sizes > high), sizes.quantile(0.9) or 0
        near = max(low, abs(self.median)) / _FAR <= large <= high * _FAR
        if far.sum() >= max(FEW_ROWS, 0.9 * sizes.count()) and not near:
            raise InputError(
                f"Column {name!r} held numbers between {low:.12g} and {high:.12g} in size when the "
                f"model was fitted, and now nearly all are far from those, such as "
                f"{as_text(cells.filter(far))[0]!r}. Check its unit and decimal mark, or fit again."
            )

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        block = [values.fill_null(self.median).to_numpy()]
        block += [values.is_null().to_numpy()] if self.marks_gaps else []
        block += [_sides(cells).to_numpy()] if self.extremes else []
        return {"columns": np.column_stack(block) if len(block) > 1 else block[0][:, None]}

    def suffixes(self) -> list[str]:
        return ["", *["[gap]"] * self.marks_gaps, *["[limit]"] * bool(self.extremes)]


@dataclass(frozen=True)
class Date(Column):
    """A point in time, and its place in the year, the week and the day.

    `late_days` is the share of the fitted days that were after the 12th of their month. A year of
    two digits is the one nearest to `middle_year`.
    """

    format: str | None
    median: float
    serials: bool = False
    late_days: float = 0
    middle_year: int = AROUND
    held = "dates"

    def read(self, cells: Cells) -> Cells:
        return (
            parse_dates(cells, self.format, self.serials, self.middle_year).dt.epoch("s") / 86_400
        )

    def check(self, name: str, cells: Cells, values: Cells) -> None:
        """Early days of one month, read in the wrong order, become early days of many months."""
        super().check(name, cells, values)
        if not self.late_days or cells.dtype != pl.String:
            return
        unclear = cells.str.contains(r"^\d\d?[/-]\d\d?[/-]")
        days = values.filter(unclear).drop_nulls().floor().cast(pl.Int32).unique().cast(pl.Date)
        unlikely = (days.dt.day() <= 12).all() and (1 - self.late_days) ** len(days) < 1e-3
        if unlikely and len(cells) >= FEW_ROWS and days.dt.month().n_unique() > 2:
            raise InputError(
                f"In column {name!r}, dates such as {cells.filter(unclear)[0]!r} seem to have the "
                "day and the month swapped since the model was fitted. Write them as YYYY-MM-DD."
            )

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
        text = as_category(cells)
        if not self.seen:  # Format 1 rounded whole numbers that were typed and very long.
            rounded = as_text(only(text, text.str.contains(r"^-?\d{16,}$")).cast(pl.Float64))
            text = rounded.zip_with(rounded.is_in(self.values) & (rounded != ""), text)
        return _positions(text, self.values)

    def known(self) -> tuple[str, ...]:
        return self.values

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

    def read(self, cells: Cells) -> Cells:
        """The positions of each cell's known parts."""
        text = as_category(cells)
        found = code_parts(text).list.eval(_positions(pl.element(), self.parts)).list.drop_nulls()
        # Where a number such as the year is the commonest part, new ones are to be expected.
        familiar = (found.list.len() > 0) | self.parts[0].isdigit()
        return only(found, (familiar & is_real(cells)) | ("=" + text).is_in(self.parts))

    def known(self) -> tuple[str, ...]:
        return tuple(part.removeprefix("=") for part in self.parts)

    def encode(self, cells: Cells, values: Cells) -> Blocks:
        found = values.drop_nulls().explode(empty_as_null=False)
        return _marks(
            values.list.len().fill_null(0).to_numpy(), found, len(self.parts), self.common
        )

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
        return f"text (words, and meaning by {self.model.name})" if self.model else "text (words)"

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


def _positions(text: Any, known: tuple[str, ...]) -> Any:
    return text.replace_strict(known, range(len(known)), default=None, return_dtype=pl.Int64)


def _marks(counts: np.ndarray, positions: Cells, width: int, common: int) -> Blocks:
    """Ones at the positions, of which each row has `counts`. Rare ones count only as words."""
    rows = np.repeat(np.arange(len(counts)), counts)[positions.is_not_null().to_numpy()]
    places = rows, positions.drop_nulls().to_numpy()
    block = sparse.csr_array((np.ones(len(rows)), places), (len(counts), width))
    return {"columns": block[:, :common], "words": block} if width > common else {"columns": block}

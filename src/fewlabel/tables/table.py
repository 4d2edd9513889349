"""What every file format gives: named columns, and a way to write them back with results."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError, unknown_column
from fewlabel.limits import CELL_CHARACTERS

RESULT_PREFIX = "fewlabel_"
HEAD_ROWS = 50
"""The header is among this many first rows."""
_PATTERN = r"(?s)\*|\^.*\$"
"""polars would take a name like this for a choice of columns."""
_TOTAL = r"(?i)^\s*(grand )?(total|sum)s?:?\s*$"


class NoRows(InputError):
    """An error for a whole table, but not for one of its partitions."""


class Table(ABC):
    """A file's cells as they are, under unique column names.

    Attributes
    ----------
    header : list
        The column names as the file has them.
    cells : DataFrame
        Every row below the header, without the results of an earlier run.
    results : DataFrame
        Those results: the columns whose names start with `RESULT_PREFIX`.
    rows : array
        The positions of the records: all rows but empty ones and a closing total.
    notes : list of str
        What the user should know about how the file was read.
    """

    def __init__(self, header: Sequence[str | None], cells: pl.DataFrame) -> None:
        own = [i for i, name in enumerate(header) if not (name or "").startswith(RESULT_PREFIX)]
        self.header = [header[i] for i in own]
        names = _unique_names(self.header)
        self.cells = cells.select(pl.nth(i).alias(name) for i, name in zip(own, names, strict=True))
        earlier = {
            name: i for i, name in enumerate(header) if (name or "").startswith(RESULT_PREFIX)
        }
        self.results = cells.select(pl.nth(i).alias(str(name)) for name, i in earlier.items())
        self.notes: list[str] = []
        self.rows = self._find_records()
        self._check_lengths()

    @abstractmethod
    def _write(self, path: Path, results: pl.DataFrame) -> None:
        """Write the file again with `results`, which has a row for each row of `cells`."""

    def write(self, path: Path, results: pl.DataFrame) -> None:
        """Write the file again with more columns. `results` has a row for each record."""
        record = pl.Series(np.full(len(self.cells), -1)).scatter(self.rows, range(len(self.rows)))
        try:
            self._write(path, results.select(pl.all().gather(record.replace(-1, None))))
        except UnicodeEncodeError as error:
            raise InputError(
                f"A label has the character {error.object[error.start]!r}, which the file's "
                "encoding lacks. Save the file in UTF-8."
            ) from error

    @property
    def records(self) -> pl.DataFrame:
        return self.cells if len(self.rows) == len(self.cells) else self.cells[self.rows]

    def find(self, name: str) -> str:
        """The column that a user means by `name`: letter case counts only where it has to."""
        pairs = list(zip(self.cells.columns, self.header, strict=True))
        found = [column for column, raw in pairs if (raw or "").strip() == name.strip()]
        found = found or [column for column in self.cells.columns if same_name(column, name)]
        if not found:
            raise unknown_column(name, self.cells.columns)
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}. Rename all but one.")
        return found[0]

    def has(self, name: str) -> bool:
        return any(same_name(each, name) for each in [*self.header, *self.cells.columns])

    def typed_like(self, column: str, names: Sequence[str]) -> pl.Series:
        """Class names in the type of a column, if they all have a value of that type."""
        text = pl.Series(names, dtype=pl.String)
        kind = self.cells[self.find(column)].dtype if self.has(column) else pl.String()
        if kind == pl.Boolean:
            typed = text.str.to_lowercase().replace_strict(
                ["true", "false"], [True, False], default=None
            )
        else:
            typed = text.cast(kind, strict=False) if kind.is_numeric() else text
        return text if typed.has_nulls() else typed

    def _check_lengths(self) -> None:
        for column in self.cells.select(pl.col(pl.String)).iter_columns():
            if (column.str.len_bytes() > CELL_CHARACTERS).any():
                too_long = (column.str.len_chars() > CELL_CHARACTERS).arg_true()
                if len(too_long):
                    raise InputError(
                        f"Row {too_long[0] + 1:,} of column {column.name!r} has more than the "
                        f"limit of {CELL_CHARACTERS:,} characters. Shorten it."
                    )

    def _find_records(self) -> np.ndarray:
        rows = np.arange(len(self.cells))
        for column in self.cells.iter_columns():  # The first columns rule out nearly every row.
            cells = column.gather(rows)
            if cells.dtype == pl.String:
                cells = cells.str.strip_chars().replace("", None)
            if not len(rows := rows[cells.is_null().to_numpy()]):
                break
        rows = np.delete(np.arange(len(self.cells)), rows)
        if not len(rows):
            raise NoRows("The file has a header but no rows. Export it again.")
        last = self.cells.row(int(rows[-1]))
        first = self.cells[:, next(i for i, cell in enumerate(last) if cell not in (None, ""))]
        if first.dtype == pl.String and _is_only_total(first, int(rows[-1])):
            self.notes.append("The last row is a total, so it gets no label.")
            return rows[:-1]
        return rows


def _is_only_total(cells: pl.Series, row: int) -> bool:
    return bool(re.match(_TOTAL, cells[row])) and cells.str.contains(_TOTAL).sum() == 1


def same_name(cell: object, name: str) -> bool:
    return isinstance(cell, str) and cell.strip().casefold() == name.strip().casefold()


def find_header(rows: Sequence[Sequence[object]], target: str | None) -> int:
    """The position of the header among a file's first rows: the widest that names the target.

    If none does, it is the first row that is about as full as any.
    """
    filled = [sum(cell not in (None, "") for cell in row) for row in rows]
    named = [i for i, row in enumerate(rows) if target and any(same_name(c, target) for c in row)]
    fullest = max((filled[i] for i in named), default=max(filled))
    return next(i for i in named or range(len(rows)) if filled[i] >= 0.75 * fullest)


def _unique_names(header: Sequence[str | None]) -> list[str]:
    names = [(name or "").strip() for name in header]
    counts = Counter(name for name in names if name and not re.fullmatch(_PATTERN, name))
    return [
        name if counts[name] == 1 else f"{name} (column {position})".strip()
        for position, name in enumerate(names, 1)
    ]

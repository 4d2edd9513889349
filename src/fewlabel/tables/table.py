"""What every file format gives: named columns, and a way to write them back with results."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl

from fewlabel.errors import InputError, listing, unknown_column
from fewlabel.limits import CELL_CHARACTERS
from fewlabel.tables.records import rows_like, same_name

RESULT_PREFIX = "fewlabel_"
KEY = f"{RESULT_PREFIX}key"
_PATTERN = r"(?s)\*|\^.*\$"
"""polars would take a name like this for a choice of columns."""


class NoRows(InputError):
    """An error for a whole table, but not for one of its partitions."""


class SeveralSheets(InputError):
    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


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
        The positions of the records: all rows but empty ones, more headers, totals and footnotes.
    notes : list of str
        What the user should know about how the file was read.
    """

    runs_formulas: ClassVar[bool] = False
    """Whether a spreadsheet that opens such a file would run a text like =1+1."""

    def __init__(
        self, header: Sequence[str | None], cells: pl.DataFrame, first_line: int = 2
    ) -> None:
        own = [i for i, name in enumerate(header) if not (name or "").startswith(RESULT_PREFIX)]
        self.header = [header[i] for i in own]
        names = _unique_names(self.header)
        self.cells = cells.select(pl.nth(i).alias(name) for i, name in zip(own, names, strict=True))
        earlier = {
            name: i for i, name in enumerate(header) if (name or "").startswith(RESULT_PREFIX)
        }
        self.results = cells.select(pl.nth(i).alias(str(name)) for name, i in earlier.items())
        self.notes: list[str] = []
        self.first_line = first_line
        own_and_key = cells.select(
            pl.nth([*own, *(i for name, i in earlier.items() if name == KEY)])
        )
        self.rows = np.arange(len(own_and_key))
        self._leave_out(rows_like(own_and_key, [None] * own_and_key.width))
        self._check_lengths()

    @abstractmethod
    def _write(self, path: Path, results: pl.DataFrame) -> None:
        """Write the file again with `results`, which has a row for each row of `cells`."""

    def write(self, path: Path, results: pl.DataFrame) -> None:
        """Write the file again with more columns. `results` has a row for each record."""
        if len(self.rows) < len(self.cells):
            record = pl.Series(np.full(len(self.cells), -1)).scatter(self.rows, range(len(results)))
            results = results.select(pl.all().gather(record.replace(-1, None)))
        try:
            self._write(path, results)
        except UnicodeEncodeError as error:
            raise InputError(
                f"A label has the character {error.object[error.start]!r}, which the file's "
                "encoding lacks. Save the file in UTF-8."
            ) from error

    @property
    def records(self) -> pl.DataFrame:
        return self.cells if len(self.rows) == len(self.cells) else self.cells[self.rows]

    @property
    def plain_records(self) -> pl.DataFrame:
        """The records with each list that the file holds as text given as that text."""
        return self.records

    def line(self, record: int) -> int:
        """The number of a record's row in a spreadsheet, or of its line in JSON Lines."""
        return self.first_line + int(self.rows[record])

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

    def get(self, name: str) -> str | None:
        """As `find`, or None if there is no such column."""
        return self.find(name) if self.has(name) else None

    def typed_like(self, column: str, names: Sequence[str]) -> pl.Series:
        """Class names in the type of a column."""
        kind = self.cells[found].dtype if (found := self.get(column)) else pl.String()
        return typed_as(pl.Series(names, dtype=pl.String), kind)

    def _check_lengths(self) -> None:
        for column in self.cells.select(pl.col(pl.String)).iter_columns():
            if (column.str.len_bytes() > CELL_CHARACTERS).any():
                too_long = (column.str.len_chars() > CELL_CHARACTERS).arg_true()
                if len(too_long):
                    raise InputError(
                        f"Row {too_long[0] + self.first_line:,} of column {column.name!r} has more "
                        f"than the limit of {CELL_CHARACTERS:,} characters. Shorten it."
                    )

    def _leave_out(self, rows: np.ndarray, reason: str | None = None) -> None:
        """Take these rows of `cells` for no records."""
        out = np.isin(self.rows, rows)
        if reason and out.any():
            lines = (self.rows[out] + self.first_line).tolist()
            subject = (
                f"Row {lines[0]} gets" if len(lines) == 1 else f"Rows {listing(lines, 100)} get"
            )
            self.notes.append(f"{subject} no label, being {reason}.")
        self.rows = self.rows[~out]
        if not len(self.rows):
            raise NoRows("The file has a header but no rows. Export it again.")


def typed_as(text: pl.Series, kind: pl.DataType) -> pl.Series:
    """Class names as numbers or booleans, if that changes none of them."""
    if kind == pl.Boolean:
        typed = text.replace_strict(["true", "false"], [True, False], default=None)
    else:
        typed = text.cast(kind, strict=False) if kind.is_numeric() else text
    back = typed.fill_nan(None) if kind.is_float() else typed
    back = back.cast(pl.String).replace(["inf", "-inf"], None)
    same = back.eq_missing(text) | back.str.strip_suffix(".0").eq_missing(text)
    return typed if same.all() and typed.n_unique() == text.n_unique() else text


def _unique_names(header: Sequence[str | None]) -> list[str]:
    names = [(name or "").strip() for name in header]
    counts = Counter(name for name in names if name and not re.fullmatch(_PATTERN, name))
    return [
        name if counts[name] == 1 else f"{name} (column {position})".strip()
        for position, name in enumerate(names, 1)
    ]

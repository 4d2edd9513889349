"""What every file format gives: named columns, and a way to write them back with results."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError, unknown_column

RESULT_PREFIX = "fewlabel_"
_TOTAL = r"(?i)^\s*(grand )?(total|sum)s?:?\s*$"


class Table(ABC):
    """A file's cells as they are, under unique column names.

    Attributes
    ----------
    header : list
        The column names as the file has them.
    cells : DataFrame
        Every row below the header, without the results of an earlier run.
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
        self.notes: list[str] = []
        self.rows = self._find_records()

    @abstractmethod
    def _write(self, path: Path, results: pl.DataFrame) -> None:
        """Write the file again with `results`, which has a row for each row of `cells`."""

    def write(self, path: Path, results: pl.DataFrame) -> None:
        """Write the file again with more columns. `results` has a row for each record."""
        record = pl.Series(np.full(len(self.cells), -1)).scatter(self.rows, range(len(self.rows)))
        self._write(path, results.select(pl.all().gather(record.replace(-1, None))))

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

    def _find_records(self) -> np.ndarray:
        rows = np.arange(len(self.cells))
        for column in self.cells.iter_columns():  # The first columns rule out nearly every row.
            cells = column.gather(rows)
            if cells.dtype == pl.String:
                cells = cells.str.strip_chars().replace("", None)
            rows = rows[cells.is_null().to_numpy()]
        rows = np.delete(np.arange(len(self.cells)), rows)
        if not len(rows):
            raise InputError("The file has a header but no rows. Export it again.")
        last = self.cells.row(int(rows[-1]))
        first = self.cells.to_series(
            next(i for i, cell in enumerate(last) if cell not in (None, ""))
        )
        if first.dtype == pl.String and first.str.contains(_TOTAL).arg_true().to_list() == [
            rows[-1]
        ]:
            self.notes.append("The last row is a total, so it gets no label.")
            return rows[:-1]
        return rows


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
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} (column {position})".strip()
        for position, name in enumerate(names, 1)
    ]

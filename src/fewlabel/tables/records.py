"""How rows and cells are compared, in telling records from headers and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

HEAD_ROWS = 50
"""The header is among this many first rows."""
_NUMBER = re.compile(r"\W*\d")
"""How numbers start, with or without a sign or a unit, and most dates."""


def same_name(cell: object, name: str | None) -> bool:
    return isinstance(cell, str) and bool(name) and folded(cell) == folded(name)


def folded(cell: object) -> str:
    return "" if cell is None else str(cell).strip().casefold()


def is_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell))


def rows_like(cells: pl.DataFrame, texts: Sequence[str | None]) -> np.ndarray:
    """The rows whose cells are these texts, where None is a blank."""
    same = np.arange(len(cells))
    for column, text in zip(cells, texts, strict=True):  # The first ones rule out nearly every row.
        part = column if len(same) == len(cells) else column.gather(same)
        if part.dtype != pl.String:
            found = part.is_null() & (not text)
        else:
            found = (part == text if text else part.str.strip_chars() == "").fill_null(not text)
        if not len(same := same[found.to_numpy()]):
            break
    return same


def filled_cells(cells: pl.DataFrame) -> list[dict[str, str]]:
    """The text of each row's cells that are not blank, by column."""
    rows = cells.cast(pl.String).iter_rows(named=True)
    return [{name: c.strip() for name, c in row.items() if c and c.strip()} for row in rows]


def occurs(cell: str, column: pl.Series) -> bool:
    return (column.cast(pl.String).str.strip_chars().str.to_lowercase() == cell.lower()).any()

"""Which rows of a spreadsheet are not records: titles, headers and units.

Each test asks for evidence that a record would not give. In doubt, a row is a record.
"""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

HEAD_ROWS = 50
"""The header is among this many first rows."""
_EXTRA_HEADERS = 3
_NUMBER = re.compile(r"\W*\d")
"""How numbers start, with or without a sign or a unit, and most dates."""
_GAP = r"(?i)\W*(n\W?[ad]|nan|nat|null|none|unknown|missing|tbd|inf|lo[dq])\W*|[-\u2013?.]+"
_IMPORT_ID = '{"ImportId":'
"""How Qualtrics starts each cell of its last header."""


def same_name(cell: object, name: str | None) -> bool:
    return isinstance(cell, str) and bool(name) and _folded(cell) == _folded(name)


def _folded(cell: object) -> str:
    return "" if cell is None else str(cell).strip().casefold()


def is_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell))


def find_header(head: Sequence[Sequence[object]], target: str | None) -> int:
    """The position of the header among a file's first rows: the widest that names the target.

    If none does, or only a record, it is the first row that is about as full as any.
    """
    rows = [[_folded(cell) for cell in row] for row in head]
    filled = [sum(map(bool, row)) for row in rows]

    def first_full(among: Sequence[int]) -> int:
        return next(i for i in among if filled[i] >= 0.75 * max(filled[j] for j in among))

    first = first_full(range(len(rows)))
    if not (naming := [i for i, row in enumerate(rows) if target and _folded(target) in row]):
        return first
    named = first_full(naming)
    if named <= first or any(map(is_number, rows[first])):
        return named
    cells = {(place, cell) for place, cell in enumerate(rows[named]) if cell}
    others = (row for row in rows[first + 1 :] if row != rows[named])
    is_record = (
        any(map(is_number, rows[named]))
        or any(cells.intersection(enumerate(row)) for row in others)
        or (named - first > _EXTRA_HEADERS and min(filled[first:named]) >= filled[named])
    )
    return first if is_record else named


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


def count_extra_headers(cells: pl.DataFrame, target: str | None) -> int:
    """How many of the first rows hold units or more names: words, above columns of numbers."""
    head = filled_cells(cells.head(HEAD_ROWS))
    for count, row in enumerate(head[:_EXTRA_HEADERS], 1):
        if sum(cell.startswith(_IMPORT_ID) for cell in row.values()) > len(row) / 2:
            return count
    for count in range(min(_EXTRA_HEADERS, len(cells) - 3), 0, -1):
        below = {name: [row[name] for row in head[count:] if name in row] for name in cells.columns}
        numeric = {name for name, c in below.items() if len(c) >= 3 and all(map(is_number, c))}
        if all(_is_header(row, numeric, target) for row in head[:count]) and not any(
            occurs(cell, cells[name][count:]) for row in head[:count] for name, cell in row.items()
        ):
            return count
    return 0


def _is_header(row: dict[str, str], numeric: set[str], target: str | None) -> bool:
    words = {cell for name, cell in row.items() if name in numeric}
    if not words or any(is_number(word) or re.fullmatch(_GAP, word) for word in words):
        return False
    if target in row:  # A class is given up only if the row repeats it, or a column's name.
        repeats = any(_letters(row[target]) in map(_letters, word.split()) for word in words)
        return repeats or any(
            len(name) > 2 and _letters(name) in _letters(row[name]) for name in row
        )
    return len(words) > 1 or row.keys() <= numeric


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold()) or text


def occurs(cell: str, column: pl.Series) -> bool:
    return (column.cast(pl.String).str.strip_chars().str.to_lowercase() == cell.lower()).any()

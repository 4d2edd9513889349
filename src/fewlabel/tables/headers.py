"""Which of a spreadsheet's first rows is the header, and which are titles or units.

Each test asks for evidence that a record would not give. In doubt, a row is a record.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from fewlabel.tables.records import HEAD_ROWS, filled_cells, folded, is_number, occurs

type Head = Sequence[Sequence[object]]
"""A file's first rows."""

_EXTRA_HEADERS = 3
_GAP = r"(?i)\W*(n\W?[ad]|nan|nat|null|none|unknown|missing|tbd|inf|lo[dq])\W*|[-\u2013?.]+"
_IMPORT_ID = '{"ImportId":'
"""How Qualtrics starts each cell of its last header."""


@dataclass(frozen=True)
class Header:
    """Its position among the rows, and what else it may be where it does not name the target."""

    row: int
    may_be_title: bool = False
    may_be_record: bool = False


def find_header(head: Head, target: str | None) -> Header:
    """The widest row that names the target.

    If none does, or only a record, it is the first row that is about as full as any, and no title.
    """
    rows = [[folded(cell) for cell in row] for row in head]
    first = _first_full(rows, range(len(rows)))
    if not target:
        return Header(first)
    if naming := [number for number, row in enumerate(rows) if folded(target) in row]:
        named = _first_full(rows, naming)
        if not _is_record(rows, named, first):
            return Header(named)
    while (below := _next_names(head, rows, first)) is not None:
        signs = _reads_like_title(head[first], head[below]), _heads_numbers(rows, below)
        if not all(signs):
            break
        first = below
    may_be_title = below is not None and any(signs)
    return Header(first, may_be_title, may_be_record=any(map(any, rows[:first])))


def is_spaced(row: Sequence[object]) -> bool:
    """Whether a space follows each separator, as it does the commas of a sentence."""
    later = [str(cell) for cell in row[1:] if folded(cell)]
    return bool(later) and all(cell.startswith(" ") for cell in later)


def _filled(row: Sequence[object]) -> int:
    return sum(bool(folded(cell)) for cell in row)


def _first_full(rows: list[list[str]], among: Sequence[int]) -> int:
    filled = {number: _filled(rows[number]) for number in among}
    return next(number for number in among if filled[number] >= 0.75 * max(filled.values()))


def _is_record(rows: list[list[str]], named: int, first: int) -> bool:
    """Whether a row that names the target is a record below the header, which is row `first`."""
    if named <= first or any(map(is_number, rows[first])):
        return False
    is_far = named - first > _EXTRA_HEADERS
    return not _could_be_names(rows, named, first) or (
        is_far and min(map(_filled, rows[first:named])) >= _filled(rows[named])
    )


def _could_be_names(rows: list[list[str]], number: int, first: int) -> bool:
    """Whether a row has no number, and no cell that another row below `first` has too."""
    cells = {(place, cell) for place, cell in enumerate(rows[number]) if cell}
    others = (row for row in rows[first + 1 :] if row != rows[number])
    repeats = any(cells.intersection(enumerate(row)) for row in others)
    return not repeats and not any(map(is_number, rows[number]))


def _next_names(head: Head, rows: list[list[str]], first: int) -> int | None:
    """The next row that is as full as row `first` and no sentence, if it could be the header."""
    full = [n for n in range(first + 1, len(rows)) if _filled(rows[n]) >= _filled(rows[first])]
    below = next((n for n in full[:_EXTRA_HEADERS] if not is_spaced(head[n])), None)
    return below if below and _could_be_names(rows, below, first) else None


def _reads_like_title(row: Sequence[object], below: Sequence[object]) -> bool:
    """It is a sentence cut at its commas, a caption with a date, or ends before the row below."""
    cells, others = (
        {place: folded(cell) for place, cell in enumerate(each) if folded(cell)}
        for each in (row, below)
    )
    is_dated = len(cells) == 2 and is_number(cells[max(cells)])
    ends_early = max(cells, default=0) < max(others, default=0)
    return is_spaced(row) or is_dated or ends_early


def _heads_numbers(rows: list[list[str]], number: int) -> bool:
    """Whether a row has a word above a column of numbers."""
    for place, cell in enumerate(rows[number]):
        column = [row[place] for row in rows[number + 1 :] if place < len(row) and row[place]]
        if cell and not re.fullmatch(_GAP, cell) and _are_numbers(column):
            return True
    return False


def _are_numbers(cells: list[str]) -> bool:
    return len(cells) >= 3 and all(map(is_number, cells))


def count_extra_headers(cells: pl.DataFrame, target: str | None) -> int:
    """How many of the first rows hold units or more names: words, above columns of numbers."""
    head = filled_cells(cells.head(HEAD_ROWS))
    for count, row in enumerate(head[:_EXTRA_HEADERS], 1):
        if sum(cell.startswith(_IMPORT_ID) for cell in row.values()) > len(row) / 2:
            return count
    for count in range(min(_EXTRA_HEADERS, len(cells) - 3), 0, -1):
        below = {name: [row[name] for row in head[count:] if name in row] for name in cells.columns}
        numeric = {name for name, column in below.items() if _are_numbers(column)}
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

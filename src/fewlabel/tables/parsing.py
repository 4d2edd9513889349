"""Delimited text to cells, with a refusal wherever the parser would lose or shift one."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from fewlabel.errors import InputError

_BLOCK = 2**20
_OPEN_QUOTE = r'"[^"]*+(?:""[^"]*+)*+'
_QUOTE_FIX = 'Put such a cell in quotes and write its own quotes twice ("")'


@dataclass(frozen=True)
class Shape:
    """What a file's header tells of its rows. They have `width` cells, or at least `least`."""

    separator: str
    width: int
    least: int
    header_line: int


@dataclass(frozen=True)
class Parsed:
    """`cells` starts with the header. `quoted` is false where a quote is an ordinary character."""

    cells: pl.DataFrame
    quoted: bool
    notes: list[str]


def parse(body: bytes, shape: Shape) -> Parsed:
    separator = shape.separator.encode()
    edge = rf"[^{shape.separator}\r\n]"
    header = re.match(rb"[^\r\n]*", body)[0]  # type: ignore[index]
    if header.count(separator + b" ") == header.count(separator) > 0:  # As people type a list.
        body = re.sub(rf'(?<!{edge}) *({_OPEN_QUOTE}")?'.encode(), rb"\1", body)
    if b'"' not in body:
        return Parsed(_cells(body, shape, quoted=False), True, [])
    if not _quotes_pair_up(body, separator):
        if separator == b"\t":
            return Parsed(_cells(body, shape, quoted=False), False, [])
        # A quote inside a cell, as in 5" nail, is text. One that starts a cell must also end it.
        for cell in re.finditer(rf'(?<!{edge}){_OPEN_QUOTE}("(?!{edge}))?'.encode(), body):
            if not cell[1]:
                line = shape.header_line + len(body[: cell.start() + 1].splitlines()) - 1
                raise InputError(
                    f"The row at line {line:,} has an unmatched quote. {_QUOTE_FIX}, and check "
                    "that the file is whole."
                )
    cells = _cells(body, shape, quoted=True)
    if not len(joined := _joined_rows(cells, shape)):
        return Parsed(cells, True, [])
    if separator == b"\t":
        return Parsed(_cells(body, shape, quoted=False), False, [])
    row, separators = joined.sort("separators").row(-1)
    problem = (
        f"A quote at line {_line(cells, row, shape):,} makes one cell of several lines, though "
        f"each looks like a row. If the quote is part of the text: {_QUOTE_FIX.lower()}."
    )
    if separators > 2:  # Fewer are as likely to be the commas of a letter.
        raise InputError(f"{problem} If not, save the table as .xlsx.")
    return Parsed(cells, True, [problem])


def _quotes_pair_up(body: bytes, separator: bytes) -> bool:
    """Whether every quote starts a cell, ends one or is doubled, as programs write them."""
    data, seen = np.frombuffer(body, np.uint8), 0
    for start in range(0, len(data), _BLOCK):
        quotes = np.flatnonzero(data[start : start + _BLOCK] == ord('"')) + start
        quotes[seen % 2 :: 2] -= 1  # Look before an opening quote, and after a closing one.
        quotes[1 - seen % 2 :: 2] += 1
        if data.take(quotes, mode="clip").tobytes().translate(None, separator + b'"\r\n'):
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _joined_rows(cells: pl.DataFrame, shape: Shape) -> pl.DataFrame:
    """The cells that are whole rows between two stray quotes, with their count of separators."""
    broken = pl.concat(
        pl.DataFrame({"row": rows, "text": column.gather(rows)})
        for column in cells
        for rows in [column.str.contains(r"[\r\n]").arg_true()]
    )
    text, cell, last = pl.col("text"), rf"[^{shape.separator}\r\n]*", shape.width - 1
    # Joining the last line to the first must give a whole row too.
    lines = text.str.replace(r"(?s)\A([^\r\n]*)(.*[\r\n])([^\r\n]*)\z", "${3}${1}${2}")
    separators = lines.str.extract_all(r"[^\r\n]+").list.eval(
        pl.element().str.replace_all(cell, "").str.len_bytes()
    )
    joined = broken.select("row", separators=separators).filter(
        pl.col("separators").list.min() == last, pl.col("separators").list.max() == last
    )
    # Among many cells of several lines, a few have that shape by chance.
    chance = 2 * len(joined) <= len(broken)
    return joined.clear() if chance else joined.with_columns(pl.col("separators").list.sum())


def _cells(body: bytes, shape: Shape, *, quoted: bool) -> pl.DataFrame:
    """The header and every row below it, blank ones too."""
    try:
        return _read(body, shape, quoted)
    except pa.ArrowInvalid:
        uneven: list[csv.InvalidRow] = []
    try:
        even = _read(body, shape, quoted, uneven)
    except pa.ArrowInvalid as error:
        raise InputError("A row is far longer than the limit for a cell. Shorten it.") from error
    places = np.array([row.number - 1 for row in uneven])
    kept = np.delete(np.arange(len(even) + len(places)), places)
    # If the one short row is the last and has no line end, the file was cut off.
    cut = len(places) == 1 and places[0] == len(even) and not body.endswith((b"\n", b"\r"))
    mended = []
    for count, row in enumerate(uneven):
        text = row.text.rstrip(f"{shape.separator} ")
        width = row.actual_columns - row.text.count(shape.separator, len(text))
        short = row.actual_columns < (shape.width if cut else shape.least)
        if width > shape.width or (short and text.strip()):
            raise InputError(
                f"Line {_line(even, row.number - 1 - count, shape) + count:,} has "
                f"{row.actual_columns} cells, but the header has {shape.width}. Put quotes around "
                f"cells that hold {shape.separator!r}, and check the file is whole."
            )
        mended.append(text + shape.separator * (shape.width - width) + "\n")
    cells = pl.concat([even, _read("".join(mended).encode(), shape, quoted)])
    return cells[np.concatenate([kept, places]).argsort()]


def _read(
    body: bytes, shape: Shape, quoted: bool, uneven: list[csv.InvalidRow] | None = None
) -> pl.DataFrame:
    """Rows of another width go to `uneven` if it is given. Only one thread can number them."""
    names = [str(place) for place in range(shape.width)]
    table = csv.read_csv(
        pa.BufferReader(body),
        csv.ReadOptions(
            column_names=names,
            use_threads=uneven is None,
            block_size=4 * _BLOCK if uneven is None else 256 * _BLOCK,
        ),
        csv.ParseOptions(
            delimiter=shape.separator,
            quote_char=quoted and '"',
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=None if uneven is None else lambda r: uneven.append(r) or "skip",
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return pl.DataFrame(pl.from_arrow(table, rechunk=False))


def _line(cells: pl.DataFrame, row: int, shape: Shape) -> int:
    """The line of the file at which a row starts."""
    breaks = sum(column.str.count_matches(r"\r\n?|\n").sum() for column in cells.head(row))
    return shape.header_line + row + int(breaks)

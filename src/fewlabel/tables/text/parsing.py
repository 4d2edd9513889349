"""Delimited text to cells.

polars is the parser. It pads short rows and follows a stray quote across rows without a word, so
the text is first measured line by line.
"""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.errors import InputError, counted
from fewlabel.numerics.threads import in_threads

_BLOCK = 2**18
_OPEN_QUOTE = r'"[^"]*+(?:""[^"]*+)*+'
_QUOTE_FIX = 'If a quote is part of the text, write it twice ("") and put its cell in quotes.'
_BACKSLASH_FIX = (
    'It puts a backslash before a quote, but CSV writes the quote twice (""). Export it again so; '
    """in MySQL, with ESCAPED BY '"'."""
)
_ROW_NAMES_FIX = (
    "So has every row. If the first cells are row names, as R writes them, start the header with a "
    "name for them, or export with row.names = FALSE. If the text is Chinese or Japanese, pass "
    "its --encoding."
)
_MANY = 10
_MOST_SPARE_CELLS = 1000


@dataclass(frozen=True)
class Shape:
    """What a file's header tells of its rows. They have `width` cells, or at least `least`."""

    separator: str
    width: int
    least: int
    header_line: int


@dataclass(frozen=True)
class Parsed:
    """`cells` starts with the header. `quoted` is false where a quote is an ordinary character.

    `lone` has the error for each closing row of one cell, which stands unless that is a footnote.
    """

    cells: pl.DataFrame
    quoted: bool
    notes: list[str]
    lone: dict[int, InputError]


@dataclass(frozen=True)
class _Rows:
    """For each row: its first line, its width, and whether stray quotes may have made it."""

    lines: np.ndarray
    widths: np.ndarray
    quoted_separators: np.ndarray
    joined: np.ndarray


def parse(body: bytes, shape: Shape) -> Parsed:
    separator, header = shape.separator.encode(), re.split(rb"[\r\n]", body[:_BLOCK], maxsplit=1)[0]
    if header.count(separator + b" ") == header.count(separator) > 0:  # As people type a list.
        body = re.sub(rf'(?<![^{shape.separator}\r\n]) *({_OPEN_QUOTE}")?'.encode(), rb"\1", body)
    if b"\r" in body and re.search(rb"\r(?!\n)", body):  # polars knows one kind of line end.
        text = rf"[^{shape.separator}\r\n]"
        pattern = rf'((?<!{text}){_OPEN_QUOTE}"(?!{text}))|\r(?!\n)'
        body = re.sub(pattern.encode(), lambda found: found[1] or b"\n", body)
    rows, quoted, notes = _measure(body, shape, quoted=True), True, []
    if rows is None or rows.joined.any():
        quoted = separator != b"\t"
        body = _with_paired_quotes(body, shape) if quoted else body
        rows = _measure(body, shape, quoted=quoted)
    assert rows is not None
    if rows.joined.any():
        row = np.argmax(rows.joined * (rows.quoted_separators + 1))
        notes.append(
            f"A quote at line {rows.lines[row]:,} makes one cell of several lines, though each "
            f"looks like a row. {_QUOTE_FIX}"
        )
        # A few separators may be the commas of a letter, and many such cells a form letter.
        if rows.quoted_separators[row] > 2 and rows.joined.sum() < _MANY:
            raise InputError(f"{notes[0]} If the cell is right, save the table as .xlsx.")
    cells, wrong = _cells(body, shape, rows, quoted=quoted)
    if len(wrong) > _MANY or (len(wrong) and rows.widths[wrong[0] :].max() > 1):
        raise _ragged(shape, rows, wrong[0])
    return Parsed(cells, quoted, notes, {row: _ragged(shape, rows, row) for row in wrong})


def _measure(body: bytes, shape: Shape, *, quoted: bool) -> _Rows | None:
    """None unless every quote starts a cell, ends one or is doubled, as programs write them."""
    separator, newline = shape.separator.encode(), b"\n"
    quote = ord('"') if quoted else 0xFF  # UTF-8 never has this byte.
    blocks = _blocks(body)
    quotes = np.cumsum([0, *in_threads(lambda data: np.count_nonzero(data == quote), blocks)])

    def of_block(number: int) -> tuple[np.ndarray, ...] | None:
        data, is_open = blocks[number], bool(quotes[number] % 2)
        places = np.flatnonzero((data == quote) | (data == ord(separator)) | (data == ord(newline)))
        marks = data.take(places)
        beside = places.compress(marks == quote) + 1
        beside[int(is_open) :: 2] -= 2  # Look before an opening quote, and after a closing one.
        if data.take(beside).tobytes().translate(None, separator + b'"\r\n'):
            return None
        inside = np.logical_xor.accumulate(marks == quote) ^ is_open
        ends, is_separator = np.flatnonzero(marks == ord(newline)), marks == ord(separator)
        counts = [_per_line(is_separator, ends), _per_line(is_separator & inside, ends)]
        blank = np.diff(places[ends], prepend=-1) <= len("\r\n")
        return *counts, (counts[0] == shape.width - 1) | blank, inside[ends]

    lines = in_threads(of_block, range(len(blocks)))
    if quotes[-1] % 2 or not all(lines):
        return None
    separators, within, row_like, continued = map(np.concatenate, zip(*lines, strict=True))
    firsts = np.flatnonzero(np.r_[True, ~continued[:-1]])
    joined = continued[firsts] & np.logical_and.reduceat(row_like, firsts)
    widths, within = (
        np.add.reduceat(separators - within, firsts) + 1,
        np.add.reduceat(within, firsts),
    )
    # Among many cells of several lines, a few short ones look like rows by chance.
    joined &= (2 * joined.sum() > continued[firsts].sum()) | (within >= _MANY)
    return _Rows(firsts + shape.header_line, widths, within, joined)


def _blocks(body: bytes) -> list[np.ndarray]:
    """Runs of whole lines, each with its line end, that are small enough for the CPU's cache."""
    blocks, start = [], 0
    while start < len(body):
        stop = body.find(b"\n", start + _BLOCK) + 1 or len(body)
        data = np.frombuffer(body, np.uint8, stop - start, start)
        blocks.append(data if data[-1] == ord("\n") else np.append(data, np.uint8(ord("\n"))))
        start = stop
    return blocks


def _per_line(found: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.diff(found.cumsum(dtype=np.int32).take(ends), prepend=0)


def _with_paired_quotes(body: bytes, shape: Shape) -> bytes:
    """A quote inside a cell, as in 5" nail, is text. One that starts a cell must also end it."""

    def paired(cell: re.Match[bytes]) -> bytes:
        if not cell[0].startswith(b'"'):
            return b'"' + cell[0].replace(b'"', b'""') + b'"'
        if not cell["end"]:
            line = shape.header_line + len(body[: cell.start() + 1].splitlines()) - 1
            fix = f"{_QUOTE_FIX} Check also that the file is whole."
            fix = _BACKSLASH_FIX if b'\\"' in body[cell.start() : cell.end() + 1] else fix
            raise InputError(f"The row at line {line:,} has an unmatched quote. {fix}")
        return cell[0]

    text, plain = rf"[^{shape.separator}\r\n]", rf'[^{shape.separator}\r\n"]'
    pattern = rf'(?<!{text})(?:{_OPEN_QUOTE}(?P<end>"(?!{text}))?|{plain}++"{text}*)'
    return re.sub(pattern.encode(), paired, body)


def _cells(
    body: bytes, shape: Shape, rows: _Rows, *, quoted: bool
) -> tuple[pl.DataFrame, np.ndarray]:
    """All rows, and the ragged ones. A row may end in spare blank cells, or be all blank."""
    widest = int(min(rows.widths.max(), shape.width + _MOST_SPARE_CELLS))
    # polars takes its width from the first line, and a start such as "x^2" for compression.
    padded = widest > shape.width or body.startswith(b"x")
    cells = pl.read_csv(
        f"a{shape.separator * (widest - 1)}\n".encode() + body if padded else body,
        has_header=False,
        infer_schema=False,
        separator=shape.separator,
        quote_char='"' if quoted else None,
        truncate_ragged_lines=True,
    )[int(padded) :]
    short = rows.widths < shape.least
    # If the one short row is the last and has no line end, the file was cut off.
    if not body.endswith((b"\n", b"\r")) and rows.widths[:-1].min(initial=widest) >= shape.width:
        short = rows.widths < shape.width
    wrong = rows.widths > widest
    for uneven, spare in ((short, cells), (rows.widths > shape.width, cells[:, shape.width :])):
        if uneven.any():
            filled = pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))
            wrong[uneven] |= spare.filter(uneven).select(filled).to_series().to_numpy()
    return cells[:, : shape.width], np.flatnonzero(wrong)


def _ragged(shape: Shape, rows: _Rows, row: int) -> InputError:
    fix = f"Put quotes around cells that hold {shape.separator!r}, and check the file is whole."
    if row == 1 and len(rows.widths) > 2 and (rows.widths[1:] == shape.width + 1).all():
        fix = f"{_ROW_NAMES_FIX} Otherwise, put quotes around cells that hold {shape.separator!r}."
    return InputError(
        f"Line {rows.lines[row]:,} has {counted(rows.widths[row], 'cell')}, but the header has "
        f"{shape.width}. {fix}"
    )

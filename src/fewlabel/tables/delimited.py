"""CSV and TSV, as spreadsheets and databases save them and as people type them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError
from fewlabel.limits import check_columns
from fewlabel.tables.decoding import decode
from fewlabel.tables.table import HEAD_ROWS, Table, find_header, same_name

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 4_000_000
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    """All that a file has besides its cells. `title` is the text above the header."""

    encoding: str
    separator: str
    newline: str
    title: str


class DelimitedTable(Table):
    def __init__(self, cells: pl.DataFrame, layout: Layout) -> None:
        super().__init__(cells.row(0), cells.slice(1))
        self.layout = layout

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        layout = self.layout
        head = io.StringIO()
        writer = csv.writer(head, delimiter=layout.separator, lineterminator=layout.newline)
        writer.writerow([*self.header, *results.columns])
        utf8 = layout.encoding == "utf_8"
        with path.open("wb") if utf8 else io.BytesIO() as file:
            file.write((layout.title + head.getvalue()).encode())
            self.cells.hstack(results).write_csv(
                file,
                include_header=False,
                separator=layout.separator,
                line_terminator=layout.newline,
                decimal_comma=self._has_decimal_commas(),
            )
            if isinstance(file, io.BytesIO):
                path.write_bytes(file.getvalue().decode().encode(layout.encoding))

    def _has_decimal_commas(self) -> bool:
        """A spreadsheet that saves 1,5 would not read a confidence of 0.9 as a number."""
        head = self.cells.head(HEAD_ROWS)
        commas = head.select(pl.any_horizontal(pl.all().str.contains(r"^-?\d+,\d+$").any())).item()
        return self.layout.separator != "," and bool(commas)


def read_delimited(path: Path, target: str | None, encoding: str | None) -> DelimitedTable:
    text = decode(path, encoding)
    head = text.utf8[:_HEAD_BYTES].decode(errors="ignore")
    if not head.strip():
        raise InputError(f"{path} is empty. Export it again.")
    separator, title = _find_layout(head, target)
    line_end = re.search(r"\r\n?|\n", head)
    newline = line_end[0] if line_end else "\n"
    body = text.utf8[len(title.encode()) :]
    spaced = _is_spaced(head[len(title) :], separator)
    cells = None if spaced else _read_regular(body, separator, newline)
    if cells is None:
        cells = _read_typed(body.decode(), separator, target, len(title.splitlines()))
    return DelimitedTable(cells, Layout(text.encoding, separator, newline, text.bom + title))


def _find_layout(head: str, target: str | None) -> tuple[str, str]:
    """The separator that gives the widest header, and the text above that header."""
    lines = list(io.StringIO(head, newline=""))
    options = []
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, ends = zip(
            *((row, reader.line_num) for row in islice(reader, HEAD_ROWS)), strict=True
        )
        index = find_header(rows, target)
        header = rows[index]
        named = any(same_name(cell, target) for cell in header) if target else False
        alike = sum(len(row) == len(header) for row in rows[index:])
        rank = len(header) > 1, named, alike > (len(rows) - index) / 2, len(header)
        options.append((rank, separator, "".join(lines[: ends[index - 1] if index else 0])))
    rank, separator, title = max(options, key=lambda option: option[0])
    check_columns(rank[-1])
    return separator, title


def _is_spaced(text: str, separator: str) -> bool:
    """Whether a space follows every separator in the header, as when a file is typed."""
    header = re.split(r"[\r\n]", text, maxsplit=1)[0]
    return header.count(f"{separator} ") == header.count(separator) > 0


def _read_regular(body: bytes, separator: str, newline: str) -> pl.DataFrame | None:
    """Header and rows, quickly, if all rows are as wide as the header and properly quoted."""
    with suppress(pl.exceptions.ComputeError):
        cells = pl.read_csv(
            body, has_header=False, infer_schema=False, separator=separator, eol_char=newline[-1]
        )
        if not cells.to_series(-1).has_nulls():
            return cells
        # polars pads a short row without a word, so count the separators.
        inside = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())
        between = body.count(separator.encode()) - (
            cells.select(inside).item() if b'"' in body else 0
        )
        if between == len(cells) * (cells.width - 1):
            return cells
    return None


def _read_typed(text: str, separator: str, target: str | None, title_lines: int) -> pl.DataFrame:
    """Header and rows of a file with blank lines, stray quotes or uneven rows, or why it fails."""
    numbered = list(_numbered_rows(text, separator, title_lines))
    header = numbered[0][1]
    width = len(header)
    # People leave off the separator before a blank label at the end of a line.
    least = width - bool(target and same_name(header[-1], target))
    if not text.endswith(("\n", "\r")) and all(len(row) >= width for _, row in numbered[:-1]):
        least = width  # The one short row is the last, so the file was cut off.
    rows = []
    for line, row in numbered:
        filled = [bool(cell.strip()) for cell in row]
        if any(filled[width:]) or (len(row) < least and any(filled)):
            raise InputError(
                f"Line {line:,} has {len(row)} cells, but the header has {width}. "
                f"Put quotes around cells that hold {separator!r}, and check the file is whole."
            )
        rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    return pl.DataFrame(rows, schema={str(i): pl.String for i in range(width)}, orient="row")


def _numbered_rows(text: str, separator: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    spaced = _is_spaced(text, separator)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced, strict=True
    )
    start = 1
    try:
        for row in reader:
            yield offset + start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"The row at line {offset + start:,} has an unmatched quote. Write a quote inside a "
            'quoted cell twice (""), and check that the file is whole.'
        ) from error

"""CSV and TSV, as spreadsheets and databases save them and as people type them."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError, listing
from fewlabel.limits import check_columns
from fewlabel.tables.records import HEAD_ROWS, find_header, same_name
from fewlabel.tables.table import Table
from fewlabel.tables.text.decoding import Encoding, decode
from fewlabel.tables.text.parsing import Shape, parse

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 4_000_000


@dataclass(frozen=True)
class Layout:
    """All that a file has besides its cells. `title` is the text above the header."""

    encoding: Encoding
    separator: str
    newline: str
    title: str
    quoted: bool


class DelimitedTable(Table):
    runs_formulas = True

    def __init__(self, cells: pl.DataFrame, layout: Layout, target: str | None) -> None:
        titles = _first_rows(layout.title, layout.separator)
        super().__init__(cells.row(0), cells.slice(1), len(titles) + 2)
        self._leave_out_layout(target)
        self.layout = layout

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        layout, rows = self.layout, self.cells.hstack(results)
        header = pl.DataFrame([[*self.header, *results.columns]], orient="row")
        quoted = layout.quoted or any(
            column.cast(pl.String).str.contains(r"[\t\r\n]").any() for column in results
        )
        decimal_comma = self._has_decimal_commas()
        with path.open("wb") if layout.encoding.is_utf8 else io.BytesIO() as file:
            file.write(layout.encoding.bom * layout.encoding.is_utf8 + layout.title.encode())
            for part in (header, rows):
                part.write_csv(
                    file,
                    include_header=False,
                    separator=layout.separator,
                    line_terminator=layout.newline,
                    quote_style="necessary" if quoted else "never",
                    decimal_comma=decimal_comma,
                )
            if isinstance(file, io.BytesIO):
                path.write_bytes(layout.encoding.encode(file.getvalue().decode()))

    def _has_decimal_commas(self) -> bool:
        """A spreadsheet that saves 1,5 would not read a confidence of 0.9 as a number."""
        return self.layout.separator != "," and any(
            column.str.contains(r"^-?\d+,\d+$").any() for column in self.cells.head(HEAD_ROWS)
        )


def read_delimited(path: Path, target: str | None, encoding: str | None) -> DelimitedTable:
    text = decode(path, encoding)
    head = text.utf8[:_HEAD_BYTES].decode(errors="ignore")
    if not head.strip():
        raise InputError(f"{path} is empty. Export it again.")
    shape = _find_shape(head, target)
    title = "".join(islice(io.StringIO(head, newline=""), shape.header_line - 1))
    parsed = parse(text.utf8[len(title.encode()) :], shape)
    line_end = re.search(r"\r?\n|\r(?!\r\n)", head)
    newline = line_end[0] if line_end else "\n"
    layout = Layout(text.encoding, shape.separator, newline, title, parsed.quoted)
    if shape.width == 1:  # It was read by a separator that it lacks, and gets the usual one.
        layout = replace(layout, separator=",", quoted=True)
    table = DelimitedTable(parsed.cells, layout, target)
    for row, error in parsed.lone.items():
        if row - 1 in table.rows:
            raise error
    if title.strip() and target and not table.has(target):  # Nothing confirms the header.
        table.notes.append(
            f"Line {shape.header_line} was taken for the header: {listing(table.header, 3)}. "
            "If that is a record, put quotes around the cells that hold a separator."
        )
    table.notes += text.notes + parsed.notes
    return table


def _first_rows(text: str, separator: str) -> list[tuple[list[str], int]]:
    """Each with its last line. They end at a cell that is too long for the csv module."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):
        for row in islice(reader, HEAD_ROWS):
            rows.append((row, reader.line_num))
    return rows


def _is_punctuation(separator: str, head: str, rows: Sequence[list[str]], header: int) -> bool:
    """Whether a file has one column, in whose sentences this mark stands before a space."""
    widths = [len(row) for row in rows[header:] if row]
    is_uneven = len(set(widths)) > 1 or len(widths) - 1 <= sum(len(row) == 1 for row in rows)
    return (
        len(rows[0]) == 1 and is_uneven and 2 * head.count(f"{separator} ") > head.count(separator)
    )


def _find_shape(head: str, target: str | None) -> Shape:
    """The header that is widest under any separator."""
    options = []
    for separator in _SEPARATORS:
        rows, ends = zip(*_first_rows(head, separator) or [([""], 1)], strict=True)
        index = find_header(rows, target)
        header = rows[index] or [""]
        width, named = len(header), any(same_name(cell, target) for cell in header)
        if index and not named and _is_punctuation(separator, head, rows, index):
            continue
        alike = sum(len(row) == width for row in rows[index:])
        rank = width > 1, named, alike > (len(rows) - index) / 2, width
        # People leave off the separator before a blank label at the end of a line.
        least = width - same_name(header[-1], target)
        line = ends[index - 1] + 1 if index else 1
        options.append((rank, Shape(separator, width, least, line)))
    _, shape = max(options, key=lambda option: option[0], default=(None, Shape("\t", 1, 1, 1)))
    check_columns(shape.width)
    return shape

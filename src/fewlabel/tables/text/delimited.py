"""CSV and TSV, as spreadsheets and databases save them and as people type them."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError
from fewlabel.limits import check_columns
from fewlabel.tables.headers import Header, find_header, is_spaced
from fewlabel.tables.records import HEAD_ROWS, same_name
from fewlabel.tables.spreadsheet import Spreadsheet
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


class DelimitedTable(Spreadsheet):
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
    shape, header = _find_shape(head, target)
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
    table.note_header(header, f"Line {shape.header_line}")
    table.notes += text.notes + parsed.notes
    return table


def _first_rows(text: str, separator: str) -> list[tuple[list[str], int]]:
    """Each with its last line. They end at a cell that is too long for the csv module."""
    lines = io.StringIO(text, newline="")
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    rows, spaced = [], f"{separator} "
    with suppress(csv.Error):
        for row in islice(reader, HEAD_ROWS):
            # The reader skips spaces so that a quote may follow them, but they tell of a title.
            written = text[start : (start := lines.tell())]
            skipped = written.count(spaced) - sum(cell.count(spaced) for cell in row)
            space = " " * (skipped >= sum(map(bool, row[1:])))
            rows.append((row[:1] + [space + cell for cell in row[1:]], reader.line_num))
    return rows


def _is_punctuation(separator: str, head: str, rows: Sequence[list[str]], header: int) -> bool:
    """Whether a file has one column, in whose sentences this mark stands before a space."""
    widths = [len(row) for row in rows[header:] if row]
    is_uneven = len(set(widths)) > 1 or len(widths) - 1 <= sum(len(row) == 1 for row in rows)
    return (
        len(rows[0]) == 1 and is_uneven and 2 * head.count(f"{separator} ") > head.count(separator)
    )


def _find_shape(head: str, target: str | None) -> tuple[Shape, Header]:
    """The header that is widest under any separator."""
    options = []
    for separator in _SEPARATORS:
        rows, ends = zip(*_first_rows(head, separator) or [([""], 1)], strict=True)
        header = find_header(rows, target)
        index, names = header.row, rows[header.row] or [""]
        width, named = len(names), any(same_name(cell, target) for cell in names)
        if index and not named and _is_punctuation(separator, head, rows, index):
            continue
        alike = sum(len(row) == width for row in rows[index:])
        rank = width > 1, named, alike > (len(rows) - index) / 2, width, not is_spaced(names)
        # People leave off the separator before a blank label at the end of a line.
        least = width - same_name(names[-1], target)
        line = ends[index - 1] + 1 if index else 1
        options.append((rank, Shape(separator, width, least, line), header))
    one_column = None, Shape("\t", 1, 1, 1), Header(0)
    _, shape, header = max(options, key=itemgetter(0), default=one_column)
    check_columns(shape.width)
    return shape, header

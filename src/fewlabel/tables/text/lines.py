"""A labeled CSV file as it was written, whose results can be replaced with no cell being read."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.tables.table import RESULT_PREFIX, Table

_FIRST_RESULT = f",{RESULT_PREFIX}label,".encode()
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


class LabeledLines(Table):
    """Its one column holds each line up to the results."""

    runs_formulas = True

    def __init__(self, header: bytes, starts: pl.Series) -> None:
        self.start, self.newline = header, "\r\n" if header.endswith(b"\r\n") else "\n"
        # Every line is a record, and was checked when it was labeled.
        self.header, self.cells, self.rows = [None], starts.to_frame(), np.arange(len(starts))

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        own, names = self.start.rpartition(_FIRST_RESULT)[0], ",".join(results.columns)
        with path.open("wb") as file:
            file.write(own + f",{names}{self.newline}".encode())
            self.cells.hstack(results).write_csv(
                file, include_header=False, quote_style="never", line_terminator=self.newline
            )


def read_lines(path: Path, records: int, classes: Iterable[str]) -> LabeledLines | None:
    """None unless the file is UTF-8 with commas, a line is a record, and no result needs quotes."""
    if path.suffix.lower() != ".csv" or any(map(_NEEDS_QUOTES.search, classes)):
        return None
    with path.open("rb") as file, suppress(pl.exceptions.PolarsError, UnicodeError):
        header = file.readline()
        _, found, rest = header.rpartition(_FIRST_RESULT)
        if not found or '"' in header.decode()[-len(rest) :]:
            return None
        file.seek(0)
        lines = pl.read_csv(
            file,
            has_header=False,
            skip_lines=1,
            separator="\x1f",
            quote_char=None,
            infer_schema=False,
        )
        if lines.shape == (records, 1):
            results = rf'(?:,[^,"]*){{{rest.count(b",") + 2}}}$'
            if lines[:, 0].str.contains(results).fill_null(False).all():
                return LabeledLines(header, lines[:, 0].str.replace(results, ""))
    return None

"""The cells behind frozen predictions, from whichever file still has all of those rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.files import digest
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import Naming
from fewlabel.run.folder.record import Piece
from fewlabel.run.options import Source
from fewlabel.run.source.keys import Identity, digests
from fewlabel.run.source.pieces import open_piece, output_suffix
from fewlabel.run.source.target import is_labeled
from fewlabel.run.workers import Map
from fewlabel.tables import Table
from fewlabel.tables.text.lines import read_lines


@dataclass(frozen=True)
class FrozenPiece:
    """A piece, whose predictions are at `rows` of the run's and have these `keys`.

    `output` is its labeled file, which had the digest `written`.
    """

    source: Source
    piece: Piece
    identity: Identity
    output: Path
    written: str
    rows: slice
    keys: pl.DataFrame

    def open(self) -> tuple[Table, np.ndarray]:
        """A table of exactly these rows, and each record's position among their predictions."""
        original = self.source.path / self.piece.name
        for file, expected in ((self.output, self.written), (original, self.piece.sha256)):
            if file.is_file() and digest(file) == expected:
                table = open_piece(file, self.source)
                if len(table.rows) == self.piece.rows:
                    return table, np.arange(self.piece.rows)
        for file in (original, self.output):
            with suppress(InputError):
                table = open_piece(file, self.source)
                if (positions := self._positions(table)) is not None:
                    return table, positions
        raise InputError(
            f"{original} has changed since it was labeled, and so has {self.output}, so the "
            "predictions have lost their rows. Put either file back as it was, or run fewlabel "
            "label again, with --abandon-audit if an audit is open."
        )

    def write(self, naming: Naming, predictions: pl.DataFrame, draft: Path) -> str:
        """Write the labeled file anew in `draft` with these results, and give its digest."""
        table: Table | None = None
        if (
            not self.source.encoding
            and self.output.is_file()
            and digest(self.output) == self.written
        ):
            table = read_lines(self.output, self.piece.rows, (c.name for c in naming.classes))
        if not table:
            table, positions = self.open()
            predictions = predictions[positions]
        return naming.write(table, draft / self.piece.output, predictions)

    def _positions(self, table: Table) -> np.ndarray | None:
        """None unless the table is these rows, perhaps in another order or saved again."""
        if not set(self.identity.columns) <= set(table.cells.columns):
            return None
        now = digests(table.records, self.identity)
        now = now.with_columns(copy=is_labeled(table, self.source))
        telling = self.keys["loose"].n_unique() == self.keys["exact"].n_unique()
        for column in ("exact", "loose") if telling else ("exact",):
            new, old = (
                each.with_row_index().sort(column, "copy", "index") for each in (now, self.keys)
            )
            if new[column].equals(old[column]):
                return old["index"].to_numpy()[new["index"].arg_sort()]
        return None


def new_piece(source: Path, name: str, sha256: str, rows: int) -> Piece:
    """The record of a piece of `source`, with the place of its labeled file in the run folder."""
    return Piece(name, sha256, Path(f"labeled{output_suffix(source)}", name).as_posix(), rows)


def frozen_pieces(folder: RunFolder, predictions: pl.DataFrame) -> Iterator[FrozenPiece]:
    start, source, keys = 0, folder.fitted_source, predictions.select("exact", "loose", "copy")
    for piece in folder.fit.pieces:
        rows = slice(start, start := start + piece.rows)
        output, written = folder.path.resolve() / piece.output, folder.record.files[piece.output]
        yield FrozenPiece(source, piece, folder.fit.identity, output, written, rows, keys[rows])


def frozen_cells(
    folder: RunFolder, predictions: pl.DataFrame, rows: np.ndarray, spread: Map
) -> pl.DataFrame:
    """The rows' own columns, in the order of `rows`."""
    calls, places = list[tuple](), []
    for piece in frozen_pieces(folder, predictions):
        own = np.flatnonzero((rows >= piece.rows.start) & (rows < piece.rows.stop))
        if len(own) or not (len(rows) or calls):  # With no rows, one piece still tells the columns.
            calls.append((piece, rows[own] - piece.rows.start))
            places.append(own)
    cells = pl.concat(spread(_cells_at, calls), how="diagonal_relaxed")
    return cells[np.argsort(np.concatenate(places))]


def _cells_at(piece: FrozenPiece, wanted: np.ndarray) -> pl.DataFrame:
    (table, positions), target = piece.open(), piece.source.target
    records = table.records[np.argsort(positions)[wanted]]
    return records.drop(table.find(target)) if table.has(target) else records

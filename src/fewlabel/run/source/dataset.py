"""A file or a folder of partitions as one table: the keys of all rows, and the cells of some."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.run.options import Source
from fewlabel.run.source.columns import Columns
from fewlabel.run.source.keys import Identity, as_text, with_copies
from fewlabel.run.source.pieces import open_piece, piece_names
from fewlabel.run.source.rows import ID_FIX, Rows, Wanted, read_rows, take_rows
from fewlabel.run.workers import Map, here
from fewlabel.tables import NoRows, Table

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 30_000
"""About this many unlabeled rows of a partitioned data set are learned from."""


@dataclass(frozen=True)
class Place:
    """A record's piece, and its position there."""

    piece: str
    record: int


@dataclass(frozen=True)
class Dataset:
    """Rows are numbered through all pieces. Of a single file, `table`, every row has its cells.

    `keys` has each row's digests, its copy number and whether the source labels it. `digests` has
    those under earlier identities too. `cells` are those of the rows at `positions`.
    """

    source: Source
    table: Table | None
    columns: Columns
    pieces: list[Rows]
    keys: pl.DataFrame
    digests: dict[Identity, pl.DataFrame]
    positions: np.ndarray
    cells: pl.DataFrame

    @property
    def starts(self) -> np.ndarray:
        return _starts(self.pieces)

    def place(self, row: int) -> Place:
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        return Place(self.pieces[number].name, int(row - self.starts[number]))

    def including(self, rows: Sequence[int]) -> Dataset:
        """With cells for these rows too. Any that lack them are copies of a row that has them."""
        absent = np.setdiff1d(np.array(rows, int), self.positions)
        if not len(absent):
            return self
        exact = self.keys["exact"]
        held = {key: place for place, key in enumerate(exact.gather(self.positions))}
        copies = self.cells[[held[key] for key in exact.gather(absent)]].select(self.columns.own)
        positions = np.r_[self.positions, absent]
        cells, order = pl.concat([self.cells, copies], how="diagonal"), np.argsort(positions)
        return replace(self, positions=positions[order], cells=cells[order])

    def thinned(self, most: int, kept: Sequence[int]) -> Dataset:
        """With cells for only a sample of the rows, the labeled ones, and those to be `kept`."""
        # It loads scikit-learn, which the steps that fit nothing can do without.
        from fewlabel.representation.core import sample_order

        sample = sample_order(len(self.keys), self.source.seed)
        mask = self.keys["labeled"].to_numpy()[self.positions] | np.isin(self.positions, kept)
        mask[np.argsort(sample[self.positions])[:most]] = True
        return replace(self, positions=self.positions[mask], cells=self.cells.filter(mask))

    def held(self, rows: Sequence[int]) -> np.ndarray:
        """Where in `cells` some of `positions` are."""
        return np.searchsorted(self.positions, np.array(rows, int))


def read_dataset(
    source: Source,
    sha256: str = "",
    identities: Sequence[Identity] = (),
    digests: Sequence[int] = (),
    spread: Map = here,
) -> Dataset:
    """A row with each of `digests`, under any of `identities`, is sure to come with its cells."""
    logger.info("Reading %s", source.path.name)
    names = piece_names(source.path)
    first, table = _first_table(source, names)
    wanted = Wanted(columns := Columns.of(table, source), identities, digests)
    if first:
        if source.edges:
            raise InputError("--edges needs all rows at once. Pass one file, not a folder.")
        size = sum((source.path / name).stat().st_size for name in names)
        rate = SAMPLE_ROWS * (source.path / first).stat().st_size / (size * len(table.rows))
        shared = replace(source, path=source.path.resolve()), replace(wanted, rate=rate)
        pieces = list(filter(None, spread(read_rows, [(name, *shared) for name in names])))
    else:
        pieces = [take_rows(table, "", sha256, source, wanted)]
    found = {each: pl.concat(p.digests[each] for p in pieces) for each in pieces[0].digests}
    labeled = pl.concat(piece.labeled for piece in pieces)
    starts = zip(_starts(pieces), pieces, strict=False)
    data = Dataset(
        source,
        None if first else table,
        columns,
        pieces,
        with_copies(found[columns.identity].with_columns(labeled=labeled)),
        found,
        np.concatenate([start + piece.positions for start, piece in starts]),
        _stacked([piece.cells for piece in pieces]),
    )
    if source.id and len(repeats := (data.keys["copy"] > 0).arg_true()):
        raise _repeated_id(data, repeats[0])
    return data


def _starts(pieces: list[Rows]) -> np.ndarray:
    return np.cumsum([0, *(len(piece.labeled) for piece in pieces)])


def _first_table(source: Source, names: list[str]) -> tuple[str, Table]:
    for name in names[:-1]:
        with suppress(NoRows):
            return name, open_piece(source.path / name, source)
    return names[-1], open_piece(source.path / names[-1], source)


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    try:
        return pl.concat(frames, how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A column's type differs between the partitions ({error}). Save them alike."
        ) from error


def _repeated_id(data: Dataset, row: int) -> InputError:
    source, exact, places = data.source, data.keys["exact"], []
    for place in map(data.place, (exact == exact[row]).arg_true()[:2]):
        table = data.table or open_piece(source.path / place.piece, source)
        places.append(f"row {table.line(place.record):,} of {place.piece or source.path.name}")
        value = as_text(table.records[data.columns.identity.columns[0]])[place.record]
    return InputError(
        f"Column {source.id!r} repeats {value!r}, in {' and '.join(places)}, so it cannot "
        f"identify the rows. {ID_FIX}"
    )

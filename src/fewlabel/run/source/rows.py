"""The rows that a job takes from each piece of a data set. Workers run this too."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.errors import InputError, listing
from fewlabel.files import digest
from fewlabel.run.options import Source
from fewlabel.run.source.columns import Columns
from fewlabel.run.source.keys import Identity, as_text, digests
from fewlabel.run.source.pieces import open_piece
from fewlabel.run.source.target import is_labeled
from fewlabel.tables import NoRows, Table

ID_FIX = "Give each row an identifier of its own, or pass --forget id to know rows by their cells."


@dataclass(frozen=True)
class Wanted:
    """Every labeled row, a row for each of `digests`, and a share `rate` of all rows."""

    columns: Columns
    identities: Sequence[Identity]
    digests: Sequence[int]
    rate: float = 1


@dataclass(frozen=True)
class Rows:
    """The digests of all of a piece's records, and the cells of those at `positions`."""

    name: str
    sha256: str
    digests: dict[Identity, pl.DataFrame]
    labeled: pl.Series
    positions: np.ndarray
    cells: pl.DataFrame
    notes: list[str]


def take_rows(table: Table, name: str, sha256: str, source: Source, wanted: Wanted) -> Rows:
    columns = wanted.columns
    if differing := sorted(set(table.cells.columns) ^ set(columns.all)):
        raise InputError(
            f"{name} and the first partition differ in the columns {listing(differing)}. "
            "Give all partitions the same columns."
        )
    records, labeled = table.records.select(columns.all), is_labeled(table, source)
    if source.id and len(blank := (as_text(records[columns.identity.columns[0]]) == "").arg_true()):
        raise InputError(
            f"Column {source.id!r} is blank in row {table.line(blank[0]):,} of "
            f"{name or source.path.name}, so it cannot identify the rows. {ID_FIX}"
        )
    usable = (each for each in wanted.identities if set(each.columns) <= set(columns.all))
    found = {each: digests(records, each) for each in {columns.identity, *usable}}
    rows = np.arange(len(records))
    if wanted.rate < 1:
        sought = pl.all().is_in(pl.Series(wanted.digests, dtype=pl.UInt64).implode())
        asked = [each.select(pl.any_horizontal(sought)).to_series() for each in found.values()]
        first = found[columns.identity]["exact"].is_first_distinct().to_numpy()
        rng = np.random.default_rng([source.seed, zlib.crc32(name.encode())])
        sampled = rng.random(len(rows)) < wanted.rate
        rows = rows[sampled | labeled.to_numpy() | (np.any(asked, axis=0) & first)]
        # The copy lets go of the rest of the piece's text.
        records = pl.DataFrame(
            pl.Series(c.name, c.to_list(), c.dtype) if c.dtype == pl.String else c
            for c in records[rows]
        )
    return Rows(name, sha256, found, labeled, rows, records, table.notes)


def read_rows(name: str, source: Source, wanted: Wanted) -> Rows | None:
    """None for a partition with no rows."""
    sha256 = digest(source.path / name)
    try:
        return take_rows(open_piece(source.path / name, source), name, sha256, source, wanted)
    except NoRows:
        return None

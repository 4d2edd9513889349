"""The files of a data set, and the rows that a job takes from each. Workers run this too."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError, listing, unknown_column
from fewlabel.files import digest
from fewlabel.run.options import Source
from fewlabel.run.source.keys import Identity, as_text, digests
from fewlabel.run.source.target import is_labeled
from fewlabel.tables import NoRows, Table, read_table
from fewlabel.tables.picture_folder import DIGEST, PictureFolder, holds_pictures

_PARTITIONS = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson")
ID_FIX = "Give each row an identifier of its own, or pass --forget id to know rows by their cells."


def is_partitioned(path: Path) -> bool:
    return path.is_dir() and not holds_pictures(path)


def output_suffix(path: Path) -> str:
    """That of a source's labeled copy. The copy of partitions is a folder, and has none."""
    return "" if is_partitioned(path) else ".csv" if path.is_dir() else path.suffix


def piece_names(path: Path) -> list[str]:
    """The paths of a folder's partitions within it. Any other source is one piece, named ""."""
    if not is_partitioned(path):
        return [""]
    files = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    # Spark and its like keep their own notes under names that start so.
    data = sorted(file for file in files if not any(p.startswith(("_", ".")) for p in file.parts))
    if others := [file.as_posix() for file in data if file.suffix.lower() not in _PARTITIONS]:
        raise InputError(f"{path} holds {listing(others)}. Leave only Parquet or CSV files in it.")
    if not data:
        raise InputError(f"{path} has no Parquet or CSV files, and no pictures. Check the path.")
    return [file.as_posix() for file in data]


def open_piece(path: Path, source: Source, hint: str | None = None) -> Table:
    """`hint` is a column by which to find the header, where the target may not be one."""
    if path.is_dir():
        return PictureFolder(path, source.target)
    try:
        return read_table(path, hint or source.target, encoding=source.encoding, sheet=source.sheet)
    except InputError as error:
        if path == source.path or path.name in str(error):
            raise
        raise type(error)(f"In {path}: {error}") from error


@dataclass(frozen=True)
class Columns:
    """The part that each column plays. `target` is None if the file has no such column yet."""

    all: list[str]
    target: str | None
    features: list[str]
    left_out: dict[str, str]
    identity: Identity

    @classmethod
    def of(cls, table: Table, source: Source) -> Columns:
        names = table.cells.columns
        target = table.find(source.target) if table.has(source.target) else None
        if not target:  # A near name with few labels is the target, mistyped.
            near = get_close_matches(source.target, names, cutoff=0.75)
            if any(table.cells[name].null_count() > len(table.cells) / 2 for name in near):
                raise unknown_column(source.target, names)
        own = [name for name in names if name != target]
        left_out = {_named(table, name, "ignore"): "--ignore" for name in source.ignore}
        left_out |= {DIGEST: "identifier"} if isinstance(table, PictureFolder) else {}
        identity = Identity(tuple(sorted(own)), is_id=False)
        if source.id:
            identity = Identity((_named(table, source.id, "id"),), is_id=True)
            left_out[identity.columns[0]] = "--id"
        if source.features:
            wanted = {_named(table, name, "features") for name in source.features}
            if clash := wanted & {target, *left_out}:
                raise InputError(
                    f"--features names {listing(clash)}, but it is the target, --id or ignored."
                )
            left_out = {name: "not in --features" for name in own if name not in wanted} | left_out
        features = [name for name in own if name not in left_out]
        if not features and not (source.edges and own):
            raise InputError(
                f"There is no column to learn from besides {source.target!r}. Add one."
            )
        return cls(names, target, features, left_out, identity)

    @property
    def own(self) -> list[str]:
        return [name for name in self.all if name != self.target]


def _named(table: Table, name: str, option: str) -> str:
    try:
        return table.find(name)
    except InputError as error:
        raise InputError(f"{error} Change --{option}, or pass --forget {option}.") from error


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

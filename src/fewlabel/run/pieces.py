"""The files of a data set, and the rows that a job takes from each. Workers run this too."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError, listing, unknown_column
from fewlabel.run.folder import digest
from fewlabel.run.keys import find, row_keys
from fewlabel.run.options import Source
from fewlabel.run.record import Keys
from fewlabel.run.target import as_label_text, is_blank
from fewlabel.tables import NoRows, Table, read_table

_PARTITIONS = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson")


def piece_names(path: Path) -> list[str]:
    """The paths of a folder's partitions within it. A file is its own one piece, named ""."""
    if not path.is_dir():
        return [""]
    files = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    # Spark and its like keep their own notes under names that start so.
    data = sorted(file for file in files if not any(p.startswith(("_", ".")) for p in file.parts))
    if others := [file.as_posix() for file in data if file.suffix.lower() not in _PARTITIONS]:
        raise InputError(f"{path} holds {listing(others)}. Leave only Parquet or CSV files in it.")
    if not data:
        raise InputError(f"{path} has no Parquet or CSV files. Check the path.")
    return [file.as_posix() for file in data]


def open_piece(path: Path, source: Source, hint: str | None = None) -> Table:
    """`hint` is a column by which to find the header, where the target may not be one."""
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
    keys: Keys

    @classmethod
    def of(cls, table: Table, source: Source) -> "Columns":
        names = table.cells.columns
        target = table.find(source.target) if table.has(source.target) else None
        if not target:  # A near name with few labels is the target, mistyped.
            near = get_close_matches(source.target, names, cutoff=0.75)
            if any(table.cells[name].null_count() > len(table.cells) / 2 for name in near):
                raise unknown_column(source.target, names)
        own = [name for name in names if name != target]
        left_out = {table.find(name): "--ignore" for name in source.ignore}
        if source.id:
            left_out[table.find(source.id)] = "--id"
        if source.features:
            wanted = {table.find(name) for name in source.features}
            if clash := wanted & {target, *left_out}:
                raise InputError(
                    f"--features names {listing(clash)}, but it is the target, --id or ignored."
                )
            left_out = {name: "not in --features" for name in own if name not in wanted} | left_out
        features = [name for name in own if name not in left_out]
        if not features and not source.edges:
            raise InputError(
                f"There is no column to learn from besides {source.target!r}. Add one."
            )
        keys = Keys([table.find(source.id)], True) if source.id else Keys(own, False)
        return cls(names, target, features, left_out, keys)

    @property
    def own(self) -> list[str]:
        return [name for name in self.all if name != self.target]

    def check_same(self, table: Table, name: str) -> None:
        if differing := sorted(set(table.cells.columns) ^ set(self.all)):
            raise InputError(
                f"{name} and the first partition differ in the columns {listing(differing)}. "
                "Give all partitions the same columns."
            )


@dataclass(frozen=True)
class Rows:
    """Some of a piece's `count` records: those at `positions`.

    `answered` gives the position among these of each key from the sheets.
    """

    name: str
    sha256: str
    count: int
    positions: np.ndarray
    cells: pl.DataFrame
    keys: np.ndarray
    answered: dict[str, int]
    notes: list[str]


@dataclass(frozen=True)
class Wanted:
    """Every labeled row, every row with one of `keys`, and a share `rate` of all rows."""

    columns: Columns
    ways: Sequence[Keys]
    keys: Sequence[str]
    rate: float
    seed: int


def take_rows(table: Table, name: str, sha256: str, source: Source, wanted: Wanted) -> Rows:
    columns = wanted.columns
    columns.check_same(table, name)
    records = table.records.select(columns.all)
    keys = row_keys(records, columns.keys, name)
    assert keys is not None
    answered = find(keys, wanted.keys)
    for way in (way for way in wanted.ways if way != columns.keys and wanted.keys):
        if (earlier := row_keys(records, way, name)) is not None:
            answered |= find(earlier, wanted.keys)
    if wanted.rate >= 1:
        return Rows(
            name, sha256, len(keys), np.arange(len(keys)), records, keys, answered, table.notes
        )
    rng = np.random.default_rng([wanted.seed, zlib.crc32(name.encode())])
    taken = rng.random(len(keys)) < wanted.rate
    taken[list(answered.values())] = True
    if columns.target:
        texts = as_label_text(records[columns.target])
        labels = [text for text in texts.drop_nulls().unique() if not is_blank(text, source)]
        taken |= texts.is_in(labels).fill_null(False).to_numpy()
    rows = np.flatnonzero(taken)
    answered = {key: int(np.searchsorted(rows, row)) for key, row in answered.items()}
    # The copy lets go of the rest of the piece's text.
    cells = pl.DataFrame(
        pl.Series(c.name, c.to_list(), c.dtype) if c.dtype == pl.String else c
        for c in records[rows]
    )
    return Rows(name, sha256, len(keys), rows, cells, keys[rows], answered, table.notes)


def read_rows(name: str, source: Source, wanted: Wanted) -> Rows | None:
    """None for a partition with no rows."""
    sha256 = digest(source.path / name)
    try:
        return take_rows(open_piece(source.path / name, source), name, sha256, source, wanted)
    except NoRows:
        return None

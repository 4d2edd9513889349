"""The rows of a run of format version 1, each with its old key beside its present one."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from fewlabel.files import digest
from fewlabel.run.answers.sheets import open_sheets, sheet_lines
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.migration.keys_1 import old_keys
from fewlabel.run.source.keys import Identity, digests, parse, with_copies
from fewlabel.run.source.pieces import open_piece, piece_names
from fewlabel.run.source.target import is_labeled
from fewlabel.tables import NoRows, Table


@dataclass(frozen=True)
class Sheets:
    """The answer for each old key, which may be blank, and each sheet's cells beside those keys."""

    answers: dict[str, str]
    rows: list[pl.DataFrame]

    @classmethod
    def of(cls, folder: RunFolder) -> Sheets:
        answers, rows = dict[str, str](), []
        for name, table in open_sheets(folder):
            lines = sheet_lines(folder, name, table)
            answers |= {line.key: line.text or answers.get(line.key, "") for line in lines}
            rows.append(table.records.with_columns(fewlabel_key=pl.Series([a.key for a in lines])))
        return cls(answers, rows)

    def shown(self, identity: Identity) -> dict[str, int]:
        """For each old key, the present digest of the cells that a person saw beside it."""
        found: dict[str, int] = {}
        for rows in self.rows:
            if set(identity.columns) <= set(rows.columns):
                found |= zip(rows["fewlabel_key"], digests(rows, identity)["exact"], strict=True)
        return found


@dataclass(frozen=True)
class Scan:
    """`keys` has the present keys, and the columns `old`, `piece` and `unchanged`.

    `cells` has the rows that were asked about, by their exact digests.
    """

    identity: Identity
    keys: pl.DataFrame
    cells: dict[int, pl.DataFrame]


@dataclass(frozen=True)
class _Piece:
    """`keys` are the table's old keys, where its place in the predictions gives them."""

    name: str
    table: Table
    unchanged: bool = False
    keys: pl.Series | None = None


@dataclass(frozen=True)
class Scanner:
    """Reads the source as it is now or, given the predictions' `frozen` keys, as it was labeled."""

    folder: RunFolder
    sheets: Sheets
    wanted: Collection[str]
    frozen: pl.Series | None = None

    def scan(self, way: dict[str, Any], by_own_columns: bool = False) -> Scan | None:
        """None if the rows lack a column that the old keys were made from."""
        frames, cells, source = [], dict[int, pl.DataFrame](), self.folder.source
        for piece in self._source() if self.frozen is None else self._labeled(self.frozen):
            table, columns = piece.table, set(way["columns"])
            if not columns <= set(table.cells.columns):
                return None
            if by_own_columns:
                columns = set(table.cells.columns) - {table.get(source.target)}
            identity = Identity(tuple(sorted(columns)), way["is_id"] and not by_own_columns)
            keys = digests(table.records, identity).with_columns(
                labeled=is_labeled(table, source),
                piece=pl.lit(piece.name),
                unchanged=piece.unchanged,
            )
            frames.append(keys := keys.with_columns(old=_old(piece, way, keys["exact"])))
            shown = pl.Series(list(self.sheets.shown(identity).values()), dtype=pl.UInt64)
            asked = keys["old"].is_in(parse(list(self.wanted))["exact"].implode()).fill_null(False)
            for row in (asked | keys["exact"].is_in(shown.implode())).arg_true():
                cells.setdefault(keys["exact"][row], table.cells[int(table.rows[row])])
        if not frames:
            return None
        keys = with_copies(pl.concat(frames))
        if identity.is_id and (keys["copy"] > 0).any():  # Version 1 took identifiers that repeat.
            return self.scan(way, by_own_columns=True)
        return Scan(identity, keys, cells)

    def _source(self) -> Iterator[_Piece]:
        source = self.folder.source
        for name in piece_names(source.path) if source.path.exists() else []:
            with suppress(NoRows):
                yield _Piece(name, open_piece(source.path / name, source))

    def _labeled(self, frozen: pl.Series) -> Iterator[_Piece]:
        folder, start = self.folder, 0
        for piece in folder.fit.pieces:
            keys, start = frozen.slice(start, piece.rows), start + piece.rows
            then = {
                folder.source.path / piece.name: piece.sha256,
                folder.path / piece.output: folder.record.files[piece.output],
            }
            files = [file for file in then if file.is_file()]
            same = [file for file in files if digest(file) == then[file]]
            for file in (same or files)[:1]:
                table = open_piece(file, folder.source)
                in_place = same and len(table.rows) == piece.rows
                yield _Piece(piece.name, table, bool(same), keys if in_place else None)


def _old(piece: _Piece, way: dict[str, Any], exact: pl.Series) -> pl.Series:
    """Null for rows that were so alike that only their order, which may have changed, told."""
    if piece.keys is not None:
        return piece.keys
    keys = old_keys(piece.table.plain_records, way, piece.name).with_columns(exact)
    certain = (pl.col("exact").n_unique().over("kin") == 1) | piece.unchanged
    return keys.select(pl.when(certain).then("old")).to_series()

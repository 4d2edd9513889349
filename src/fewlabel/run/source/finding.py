"""How the rows that people were asked about are found again, in a source that may have changed.

A row is found by its exact digest. Failing that, it may have been saved again, and is found by its
loose digest, but only if no other row has ever been seen with that digest, and if the row is now
written in another way. So an answer can lose its row, which is reported, but cannot reach another.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec import Struct

from fewlabel.run.source.dataset import Dataset
from fewlabel.run.source.keys import Identity, marks, parse, shapes, spell
from fewlabel.run.source.renumbering import check_same_records


class Trace(Struct, array_like=True):
    """A row's digests under `RowIndex.identities[identity]`. `loose` is None if it is shared."""

    identity: int
    exact: int
    copy: int
    loose: int | None = None
    shape: int | None = None
    marks: dict[str, int] = {}


@dataclass(frozen=True)
class _Group:
    """The rows with one digest, by their copy numbers, and whether they are all identical."""

    rows: np.ndarray
    identical: bool


class RowIndex(Struct):
    """A trace for each key that was handed out. It is part of the answer store's format."""

    identities: list[Identity] = []
    traces: dict[str, Trace] = {}

    def add(
        self, identity: Identity, keys: pl.DataFrame, rows: Sequence[int], cells: pl.DataFrame
    ) -> list[str]:
        """Remember some `rows` of a table with these `keys`, given their cells, and spell them."""
        spelled = spell(keys[rows])
        for key, trace in zip(spelled, self.traces_of(identity, keys, rows, cells), strict=True):
            self.traces.setdefault(key, trace).marks = trace.marks
        return spelled

    def digests(self, keys: Collection[str]) -> list[int]:
        """Those that the rows with these keys can have."""
        traces = [self.traces[key] for key in keys if key in self.traces]
        own = [each for trace in traces for each in (trace.exact, trace.loose) if each is not None]
        return [*own, *parse(list(keys))["exact"]]

    def find(
        self, keys: Collection[str], data: Dataset, doubted: Collection[str] = ()
    ) -> dict[str, int]:
        """The row of each key that has one. The traces learn what this shows about them.

        The `doubted` keys mean rows that have a label.
        """
        current = self._number(data.columns.identity)
        # A key from another run on the same source says itself which row it means.
        traces = {key: Trace(current, *rest) for key, *rest in parse(list(keys)).rows()}
        traces |= {key: self.traces[key] for key in keys if key in self.traces}
        found: dict[str, int] = {}
        for identity in data.digests:
            number = self._number(identity)
            own = {key: trace for key, trace in traces.items() if trace.identity == number}
            groups = _groups_of(own, identity, data)
            found |= _deal_copies(groups, own, data.keys["labeled"], doubted)

        # A trace follows its row to a new spelling, and to an identifier once there is one.
        rows = list(found.values())
        now = self.traces_of(data.columns.identity, data.keys, rows, _cells(data, rows))
        check_same_records([traces[k].marks for k in found], [t.marks for t in now], rows, data)
        for key, trace in zip(found, now, strict=True):
            if traces[key].identity == current:
                trace.copy = traces[key].copy
            if traces[key].identity == current or data.columns.identity.is_id:
                self.traces[key] = trace
        return found

    def traces_of(
        self, identity: Identity, keys: pl.DataFrame, rows: Sequence[int], cells: pl.DataFrame
    ) -> list[Trace]:
        chosen, number = keys[list(rows)], self._number(identity)
        alike = keys.filter(pl.col("loose").is_in(chosen["loose"].implode()))
        shared = set(alike.filter(pl.col("exact").n_unique().over("loose") > 1)["loose"])
        digests = chosen.select("exact", "copy", "loose").rows()
        each = zip(digests, shapes(cells, identity), marks(cells, identity), strict=True)
        return [
            Trace(number, exact, copy, None if loose in shared else loose, shape, marked)
            for (exact, copy, loose), shape, marked in each
        ]

    def _number(self, identity: Identity) -> int:
        if identity not in self.identities:
            self.identities.append(identity)
        return self.identities.index(identity)


def _groups_of(traces: dict[str, Trace], identity: Identity, data: Dataset) -> dict[str, _Group]:
    """For each key, the identical rows that it stands for."""
    table = data.digests[identity].with_columns(data.keys["copy"], now=data.keys["exact"])
    exact = _groups(table, "exact", [trace.exact for trace in traces.values()])
    loose = _groups(table, "loose", [trace.loose for trace in traces.values()])
    found = {key: exact[trace.exact] for key, trace in traces.items() if trace.exact in exact}
    alike = {key: loose[trace.loose] for key, trace in traces.items() if trace.loose in loose}
    written = shapes(_cells(data, [group.rows[0] for group in alike.values()]), identity)
    for (key, group), shape in zip(alike.items(), written, strict=True):
        if not group.identical or (key not in found and shape == traces[key].shape):
            traces[key].loose = None
        else:
            found.setdefault(key, group)
    return {key: group for key, group in found.items() if group.identical}


def _groups(table: pl.DataFrame, column: str, wanted: list[int | None]) -> dict[int | None, _Group]:
    sought = pl.col(column).is_in(pl.Series(wanted, dtype=pl.UInt64).implode())
    rows = table.with_row_index().filter(sought).sort("copy")
    groups = rows.group_by(column).agg("index", pl.col("now").n_unique() == 1)
    return {key: _Group(rows.to_numpy(), same) for key, rows, same in zip(*groups, strict=True)}


def _deal_copies(
    groups: dict[str, _Group],
    traces: dict[str, Trace],
    labeled: pl.Series,
    doubted: Collection[str],
) -> dict[str, int]:
    """Each key gets the copy with its number or, if that is gone or labeled, one that is free."""
    rows = {k: int(g.rows[min(traces[k].copy, len(g.rows) - 1)]) for k, g in groups.items()}
    for key, group in groups.items():
        lost = traces[key].copy >= len(group.rows) or labeled[rows[key]]
        if len(group.rows) > 1 and lost and key not in doubted:
            taken = {row for other, row in rows.items() if other != key}
            free = (int(row) for row in group.rows if row not in taken and not labeled[int(row)])
            rows[key] = next(free, rows[key])
    return rows


def _cells(data: Dataset, rows: Sequence[int]) -> pl.DataFrame:
    data = data.including(rows)
    return data.cells[data.held(rows)].select(data.columns.own)

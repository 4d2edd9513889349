"""An identifier that now names another record would carry its answer there, so it is refused.

The cells beside an identifier may be corrected. Their `marks`, from before and now, tell a
correction from another record.
"""

from collections import Counter
from math import comb, prod

import numpy as np

from fewlabel.errors import InputError
from fewlabel.run.source.dataset import Dataset
from fewlabel.run.source.keys import as_text, marks

type Marks = dict[str, int]
_FEWEST = 3
_FEWEST_KEPT = 0.25
_RARE = 0.1
_BY_CHANCE = 0.01
_MOST_SOUGHT, _REACH = 20, 50


def check_same_records(
    before: list[Marks], now: list[Marks], rows: list[int], data: Dataset
) -> None:
    """`before` and `now` are the marks of the `rows` that people were asked about."""
    if before == now:
        return
    if _nearly_all_changed(before, now):
        raise InputError(
            f"Nearly all cells have changed in the rows that people were asked about, so column "
            f"{data.source.id!r} seems to give its identifiers to other records now. For new "
            "records, choose another folder with --out. If they are the same records, give the "
            "rewritten columns new names."
        )
    lost = _lost_cells(before, now)
    others = [rows[place] for place, count in lost.items() if count >= _FEWEST]
    changed = {
        row: old for row, old, new in zip(rows, before, now, strict=True) if differ(old, new)
    }
    some = marks(data.cells[: 8 * _REACH].select(data.columns.own), data.columns.identity)
    if len({tuple(each.values()) for each in some}) > (1 - _RARE) * len(some):
        others = others or _moved({rows[place]: before[place] for place in lost}, data)
    if others := others or _shifted(changed, some, data):
        (name,), data = data.columns.identity.columns, data.including(others[:1])
        value = as_text(data.cells[name][data.held(others[:1])])[0]
        raise InputError(
            f"In column {name!r}, {value!r} seems to name another record than when people were "
            "asked about it, as after renumbering. Give each record its earlier identifier. If "
            "it is the same record, give the rewritten columns new names."
        )


def differ(old: Marks, new: Marks) -> bool:
    """In any column that both have."""
    return any(old.get(name, mark) != mark for name, mark in new.items())


def _nearly_all_changed(before: list[Marks], now: list[Marks]) -> bool:
    """Only agreement beyond chance counts, since different records also share common values."""
    kept, possible = 0.0, 0.0
    for name in set().union(*now):
        both = zip(before, now, strict=True)
        pairs = np.array([(old[name], new[name]) for old, new in both if name in old])
        if (rows := len(pairs)) >= _FEWEST:
            same = pairs[:, :1] == pairs[:, 1]
            chance = (same.sum() - same.trace()) / (rows - 1)
            kept, possible = kept + same.trace() - chance, possible + rows - chance
    return possible >= _FEWEST and kept < _FEWEST_KEPT * possible


def _lost_cells(before: list[Marks], now: list[Marks]) -> dict[int, int]:
    """For each row that kept none of its rare cells, how many it had."""
    counts = Counter(cell for old in before for cell in old.items())
    lost = {}
    for place, (old, new) in enumerate(zip(before, now, strict=True)):
        rare = [name for name in old if counts[name, old[name]] <= 1 + _RARE * len(before)]
        if (kept := [old[name] == new[name] for name in rare if name in new]) and not any(kept):
            lost[place] = len(kept)
    return lost


def _moved(changed: dict[int, Marks], data: Dataset) -> list[int]:
    """The changed rows whose earlier cells stand in one row nearby, if most of them do.

    This needs records that seldom repeat. Marks are short, so a search of the whole table would
    find chance matches.
    """
    sought = list(changed)[:_MOST_SOUGHT]
    reach = _REACH * len(sought)
    moved = [row for row in sought if len(_matches(row, changed[row], reach, data)) == 1]
    return moved if 2 * len(moved) > len(sought) else []


def _shifted(changed: dict[int, Marks], some: list[Marks], data: Dataset) -> list[int]:
    """The changed rows whose earlier cells stand equally far away, if chance cannot explain it.

    This finds records that have only common values. A shift is less likely the longer it is.
    `some` are the marks of the table's first rows.
    """
    reach = min(4 * _REACH, len(data.cells) // 2 + 1)
    found = {row: _matches(row, changed[row], reach, data) for row in list(changed)[:_MOST_SOUGHT]}
    for shift in {each for shifts in found.values() for each in shifts}:
        rows = [row for row, shifts in found.items() if shift in shifts]
        # In a sorted table, equal records stand together.
        alike = sum(a == b for a, b in zip(some, some[abs(shift) :], strict=False)) / len(some)
        chances = (max(len(found[row]) / reach, alike) for row in rows)
        if comb(len(found), len(rows)) * prod(chances) * shift**2 < _BY_CHANCE:
            return rows
    return []


def _matches(row: int, old: Marks, reach: int, data: Dataset) -> list[int]:
    """How far from a row, within reach, the rows stand that have these marks."""
    place = int(data.held([row])[0])
    start = max(0, place - reach)
    near = marks(data.cells[start : place + reach].select(data.columns.own), data.columns.identity)
    return [other - place for other, new in enumerate(near, start) if not differ(old, new)]

"""Rows as a person sees them."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from fewlabel.tables import KEY, RESULT_PREFIX
from fewlabel.tables.forms import shown

_LABEL, _WHY = f"{RESULT_PREFIX}label", f"{RESULT_PREFIX}why"
_SENTENCE = 40
"""A longer cell is shown as text to read, and a shorter one as a fact beside its name."""


@dataclass(frozen=True)
class Cell:
    """`kind` is "text" or "fact"."""

    name: str
    kind: str
    value: str


@dataclass(frozen=True)
class Card:
    """In a review, a row comes with its `label` and with `why` it is there."""

    key: str
    cells: list[Cell]
    label: str | None = None
    why: str | None = None


def cards_of(rows: pl.DataFrame, uses: dict[str, str]) -> list[Card]:
    """`rows` have their keys, and `uses` says how the model reads each column."""
    texts = {name for name, use in uses.items() if use.startswith("text")}
    return [
        Card(row[KEY], _cells(row, texts), row.get(_LABEL), row.get(_WHY))
        for row in rows.iter_rows(named=True)
    ]


def _cells(row: dict[str, object], texts: Collection[str]) -> list[Cell]:
    values = {name: shown(v) for name, v in row.items() if not name.startswith(RESULT_PREFIX)}
    return [
        Cell(name, "text" if name in texts or len(value) > _SENTENCE else "fact", value)
        for name, value in values.items()
    ]

"""Rows as a person sees them."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from fewlabel.features.parsing.pictures import Pictures, Source, picture_columns
from fewlabel.run.steps.review import LABEL, WHY
from fewlabel.tables import KEY, RESULT_PREFIX
from fewlabel.tables.forms import shown
from fewlabel.tables.picture_folder import DIGEST

_SENTENCE = 40
"""A longer cell is shown as text to read, and a shorter one as a fact beside its name."""


class Shown:
    """A picture. It is no plain data, so whoever sends a card on must give it an address."""

    def __init__(self, source: Source) -> None:
        self.source = source


@dataclass(frozen=True)
class Cell:
    """`kind` is "text", "picture" or "fact"."""

    name: str
    kind: str
    value: str | Shown


@dataclass(frozen=True)
class Card:
    """In a review, a row comes with its `label` and with `why` it is there."""

    key: str
    cells: list[Cell]
    label: str | None = None
    why: str | None = None


def cards_of(rows: pl.DataFrame, uses: dict[str, str]) -> list[Card]:
    """`rows` have their keys, and `uses` says how the model reads each column."""
    pictures = {name: Pictures(rows[name]) for name in picture_columns(rows)}

    def cells(number: int, row: dict[str, object]) -> Iterator[Cell]:
        for name in (name for name in row if not name.startswith(RESULT_PREFIX) and name != DIGEST):
            if name in pictures and (source := pictures[name][number]):
                yield Cell(name, "picture", Shown(source))
                if isinstance(source, bytes):
                    continue
            value = shown(row[name])
            is_long = len(value) > _SENTENCE and name not in pictures
            is_text = is_long or uses.get(name, "").startswith("text")
            yield Cell(name, "text" if is_text else "fact", value)

    return [
        Card(row[KEY], list(cells(number, row)), row.get(LABEL), row.get(WHY))
        for number, row in enumerate(rows.iter_rows(named=True))
    ]

"""The labeled table, to page through and search, with the reasons for a prediction."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.drift.space import Space, spans_of
from fewlabel.errors import InputError
from fewlabel.features.parsing.pictures import pictures_in
from fewlabel.features.strictness import again
from fewlabel.numerics.matrix import sample_rows, squared_distances
from fewlabel.run.answers.sheets import read_answers
from fewlabel.run.folder.commit import MODEL
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import frozen_cells
from fewlabel.run.folder.predictions import find_rows, open_model, read_predictions
from fewlabel.run.sitting.cards import Card, cards_of
from fewlabel.run.source.keys import as_text, spell
from fewlabel.run.source.pictures import picture_base
from fewlabel.run.steps.finishing import Finished
from fewlabel.run.workers import Map
from fewlabel.tables import KEY

PAGE_ROWS = 25
_MOST_ROWS, _MOST_LABELED = 200_000, 2000
_REASONS = 3


@dataclass(frozen=True)
class Line:
    """`number` counts the table's records from 1. `accepted` is None before a guarantee."""

    card: Card
    number: int
    label: str
    confidence: float
    given: bool
    accepted: bool | None


@dataclass(frozen=True)
class Page:
    """Some of the `matches` among the `searched` rows, of which the table may have more.

    `first` counts the matches before these.
    """

    lines: list[Line]
    first: int
    matches: int
    searched: int
    rows: int


@dataclass(frozen=True)
class Browser:
    """The `cells` of the table's first rows, and the `results` of all. Pictures are in `base`."""

    cells: pl.DataFrame
    results: pl.DataFrame
    classes: list[str]
    uses: dict[str, str]
    model: Any
    base: Path

    @classmethod
    def of(cls, folder: RunFolder, spread: Map) -> Browser:
        predictions = read_predictions(folder)
        finished = Finished.of(folder, predictions, read_answers(folder))
        cells = frozen_cells(folder, predictions, np.arange(len(predictions))[:_MOST_ROWS], spread)
        model = open_model(folder.path / MODEL, folder.record.files[MODEL])
        names = [each.name for each in finished.naming.classes]
        base = picture_base(folder.source.path)
        return cls(cells, finished.results, names, folder.fit.columns, model, base)

    def page(self, number: int, words: str, label: str, hidden: Collection[str]) -> Page:
        """The rows with all of these words, and with this label unless it is ""."""
        kept = self._visible(hidden)
        for word in words.lower().split():
            kept &= self._texts.str.contains(word, literal=True).to_numpy()
        if label:
            code = self.classes.index(label) if label in self.classes else -1
            kept &= self.results["code"].to_numpy()[: len(kept)] == code
        rows = np.flatnonzero(kept)
        lines = self._lines(rows[number * PAGE_ROWS :][:PAGE_ROWS])
        return Page(lines, number * PAGE_ROWS, len(rows), len(kept), len(self.results))

    def reasons(self, key: str, hidden: Collection[str]) -> list[Line]:
        """The rows with a person's label that are most like this one."""
        visible, row = self._visible(hidden), find_rows(self.results, [key]).get(key, -1)
        if not (0 <= row < len(visible) and visible[row]):
            raise InputError("That row cannot be shown now. Search the table again.")
        visible[row] = False
        given = np.flatnonzero(visible & self.results["given"].to_numpy()[: len(visible)])
        if not (len(given) and (encoder := getattr(self.model, "encoder_", None))):
            return []
        given = sample_rows(given, _MOST_LABELED)
        with again(), pictures_in(self.base):
            points = self._space(encoder.matrix(self.cells[np.r_[row, given]]))
        return self._lines(given[squared_distances(points[:1], points[1:])[0].argsort()[:_REASONS]])

    def _visible(self, hidden: Collection[str]) -> np.ndarray:
        """A copy of a hidden row would give its prediction away, so it is hidden too."""
        exact = self.results["exact"]
        secret = exact.gather(list(find_rows(self.results, list(hidden)).values()))
        return ~exact[: len(self.cells)].is_in(secret.implode()).to_numpy()

    def _lines(self, rows: np.ndarray) -> list[Line]:
        results = self.results[rows]
        cells = self.cells[rows].with_columns(pl.Series(KEY, spell(results), pl.String))
        with pictures_in(self.base):
            cards = cards_of(cells, self.uses)
        own = zip(cards, rows.tolist(), results.to_dicts(), strict=True)
        return [
            Line(
                card,
                row + 1,
                self.classes[r["code"]],
                r["confidence"],
                r["given"],
                r.get("accepted"),
            )
            for card, row, r in own
        ]

    @cached_property
    def _texts(self) -> pl.Series:
        plain = (each for each in self.cells if each.dtype not in (pl.Binary, pl.Struct))
        texts = [pl.repeat("", len(self.cells), eager=True), *map(as_text, plain)]
        return pl.select(pl.concat_str(texts, separator="\n").str.to_lowercase()).to_series()

    @cached_property
    def _space(self) -> Space:
        encoder, rows = self.model.encoder_, sample_rows(np.arange(len(self.cells)), 1000)
        return Space.of(encoder.matrix(self.cells[rows]), spans_of(encoder))

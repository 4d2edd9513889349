"""A data set and the answers in its sheets, read into what an estimator takes."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError, counted
from fewlabel.labels import Labels
from fewlabel.run.answers import check_agreement, conflict, tidy_answers, unmatched_note
from fewlabel.run.folder import RunFolder
from fewlabel.run.links import read_links
from fewlabel.run.options import Source
from fewlabel.run.pieces import Columns, Rows, Wanted, open_piece, piece_names, read_rows, take_rows
from fewlabel.run.sheets import Answer
from fewlabel.run.target import as_label_text, class_key, is_blank, read_target
from fewlabel.run.workers import Map, here
from fewlabel.tables import NoRows, Table

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 30_000
"""About this many unlabeled rows of a partitioned data set are learned from."""


@dataclass(frozen=True)
class Problem:
    """All rows of a file, which is then `table`, or a sample of a partitioned data set's."""

    source: Source
    table: Table | None
    columns: Columns
    pieces: list[Rows]
    cells: pl.DataFrame
    labels: Labels
    links: Any
    notes: list[str]

    @property
    def features(self) -> pl.DataFrame | None:
        names = self.columns.features
        return self.cells.select(names) if names else None

    @property
    def forced_features(self) -> list[str] | None:
        """Columns that the user named are used, whatever they look like."""
        return self.columns.features if self.source.features else None

    @property
    def y(self) -> np.ndarray:
        """Each row's position in `labels.classes`, or NaN."""
        return np.where(self.labels.codes < 0, np.nan, self.labels.codes)

    @property
    def keys(self) -> np.ndarray:
        return np.concatenate([piece.keys for piece in self.pieces])

    @property
    def asked(self) -> dict[str, int]:
        """The row of each key in the sheets, answered or not."""
        starts = np.cumsum([0, *(len(piece.keys) for piece in self.pieces)]).tolist()
        pieces = zip(starts, self.pieces, strict=False)
        return {key: start + row for start, p in pieces for key, row in p.answered.items()}

    def place(self, row: int) -> tuple[str, int]:
        """A row's file, and its number among that file's records."""
        for piece in self.pieces:
            if row < len(piece.positions):
                break
            row -= len(piece.positions)
        return piece.name or self.source.path.name, int(piece.positions[row]) + 1


def read_problem(
    source: Source,
    folder: RunFolder | None = None,
    lines: list[Answer] | None = None,
    seed: int = 0,
    run: Map = here,
) -> Problem:
    """`lines` are those of the folder's sheets."""
    logger.info("Reading %s", source.path.name)
    names, lines = piece_names(source.path), lines or []
    first, table = _first_table(source, names)
    columns = Columns.of(table, source)
    ways = folder.record.keys if folder else []
    wanted = Wanted(columns, ways, [line.key for line in lines], 1, seed)
    if first:
        if source.edges:
            raise InputError("--edges needs all rows at once. Pass one file, not a folder.")
        size = sum((source.path / name).stat().st_size for name in names)
        rate = SAMPLE_ROWS * (source.path / first).stat().st_size / (size * len(table.rows))
        everywhere = replace(source, path=source.path.resolve())
        found = run(read_rows, [(name, everywhere, replace(wanted, rate=rate)) for name in names])
        pieces = [rows for rows in found if rows]
    else:
        pieces = [
            take_rows(table, "", folder.record.source_sha256 if folder else "", source, wanted)
        ]
    cells = _stacked([piece.cells for piece in pieces])
    texts = (
        as_label_text(cells[columns.target])
        if columns.target
        else pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    )
    labels, notes = read_target(texts, source)
    notes += dict.fromkeys(note for piece in pieces for note in piece.notes)
    links = read_links(source, cells, columns, notes) if source.edges else None
    problem = Problem(
        source, None if first else table, columns, pieces, cells, labels, links, notes
    )
    return _with_answers(problem, texts, lines) if lines else problem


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


def _with_answers(problem: Problem, texts: pl.Series, lines: list[Answer]) -> Problem:
    source, rows = problem.source, problem.asked
    answers, notes = tidy_answers(lines, problem.labels.classes.tolist(), source)
    notes += unmatched_note([answer for key, answer in answers.items() if key not in rows])
    by_row: dict[int, Answer] = {}
    for row, answer in ((rows[key], each) for key, each in answers.items() if key in rows):
        check_agreement(by_row.setdefault(row, answer), answer)
        own = texts[row] or ""
        keys = {class_key(text, source.keep_case) for text in (own, answer.text)}
        if not is_blank(own, source) and len(keys) > 1:
            file, number = problem.place(row)
            raise conflict(own, f"record {number:,} of {file}", answer)
    if not by_row:
        return replace(problem, notes=problem.notes + notes)
    texts = texts.clone().scatter(list(by_row), [answer.text for answer in by_row.values()])
    labels, spelling_notes = read_target(texts, source)
    notes = [
        *problem.notes,
        *spelling_notes,
        f"The sheets gave {counted(len(by_row), 'label')}.",
        *notes,
    ]
    return replace(problem, labels=labels, notes=list(dict.fromkeys(notes)))

"""The steps that a sitting adds to a run. Each gives rows to ask about."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import polars as pl

from fewlabel.run.answers.sheets import read_answers
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import frozen_cells
from fewlabel.run.folder.predictions import read_predictions, rows_of
from fewlabel.run.learning.findings import column_uses
from fewlabel.run.learning.picking import pick
from fewlabel.run.learning.problem import NoteKind, Problem, read_problem
from fewlabel.run.sitting.cards import Card, cards_of
from fewlabel.run.sitting.progress import Standing
from fewlabel.run.steps.review import review
from fewlabel.run.workers import Map
from fewlabel.suggestion.remaining import Remaining
from fewlabel.tables import KEY
from fewlabel.targets.labels import Labels

BATCH_ROWS = 10
_SPARE_ROWS = 60
"""Random rows follow the chosen ones, for someone who answers faster than the model refits."""
_HUNT_ROWS = BATCH_ROWS + _SPARE_ROWS
"""In a hunt, the next likeliest rows do that."""
_SAMPLE_ROWS = 5000
"""A refit learns from this many unlabeled rows, so that it takes a moment at any size."""
_REVIEW_ROWS = 200


@dataclass(frozen=True)
class Offer:
    """Rows in the order in which to ask. Those with `drawn` keys were drawn at random.

    `answered` are the rows that have an answer, and `left` is what a hunt has yet to find.
    """

    cards: list[Card]
    drawn: Collection[str] = ()
    answered: list[Card] = field(default_factory=list)
    standing: Standing | None = None
    left: Remaining | None = None
    notes: list[str] = field(default_factory=list)


def to_label(
    folder: RunFolder,
    spread: Map,
    memory: dict,
    showing: Collection[str],
    find: str | None,
    with_fit: bool,
) -> Offer:
    """Rows other than those that people are `showing`. With no fit, they are typical ones."""
    answers = read_answers(folder)
    store, standing = answers.store, answers.store.standing()
    withheld = [*folder.record.withheld, *(key for key in showing if key not in standing)]
    most = _SAMPLE_ROWS if find is None else None
    problem = read_problem(folder, answers, spread, withheld, most)
    seen, data = problem if with_fit else _as_one_class(problem), problem.data
    picked = pick(folder, spread, seen, memory, BATCH_ROWS if find is None else _HUNT_ROWS, find)
    rng, count = np.random.default_rng([folder.source.seed, len(standing)]), len(picked.cells)
    # A refit replaces most of a batch unasked, so each kind of row needs a fair chance to be first.
    order = rng.permutation(count) if find is None else np.arange(count)
    free = np.setdiff1d(problem.labels.unlabeled, list(problem.asked.values()))
    free = free[~np.isin(data.positions[free], picked.positions)]
    spare = rng.permutation(free)[: _SPARE_ROWS * (find is None)]
    cells = [picked.cells[order], data.cells[spare].select(data.columns.own)]
    rows = pl.concat(cells, how="vertical_relaxed")
    positions = np.r_[picked.positions[order], data.positions[spare]]
    keys = store.rows.add(data.columns.identity, data.keys, positions, rows)
    with folder.changing() as draft:
        store.write(draft)
    uses = column_uses(picked.model)
    answered = {key: row for key, row in problem.asked.items() if key in standing}
    earlier = data.cells[list(answered.values())].select(data.columns.own)
    return Offer(
        cards=cards_of(_keyed(rows, keys), uses),
        drawn=set(compress(keys, picked.random[order])),
        answered=cards_of(_keyed(earlier, list(answered)), uses),
        standing=Standing.of(problem, getattr(picked.model, "summary_", None)),
        left=picked.left,
        notes=_notes(problem, is_new=not standing),
    )


def to_review(folder: RunFolder, spread: Map) -> Offer:
    """The labeled files must have every answer already."""
    rows = review(folder, spread, _REVIEW_ROWS, None, is_finished=True).rows
    return Offer(cards_of(rows, folder.fit.columns))


def to_check(folder: RunFolder, spread: Map) -> Offer:
    """The rows of the open audit, if there is one. This never draws."""
    if not (audit := folder.record.open_audit):
        return Offer([])
    predictions = read_predictions(folder)
    cells = frozen_cells(folder, predictions, np.array(rows_of(predictions, audit.keys)), spread)
    return Offer(cards_of(_keyed(cells, audit.keys), folder.fit.columns))


def _notes(problem: Problem, is_new: bool) -> list[str]:
    """The page shows the count of answers itself, and a new class beside those that are like it."""
    notes = [note for note, kind in problem.notes.items() if kind is NoteKind.GENERAL]
    return notes + [problem.new_target_note] * (is_new and not problem.data.columns.target)


def _as_one_class(problem: Problem) -> Problem:
    labels = problem.labels
    return replace(problem, labels=Labels(labels.classes[:1], labels.codes.clip(max=0)), listed={})


def _keyed(cells: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return cells.with_columns(pl.Series(KEY, keys, pl.String))

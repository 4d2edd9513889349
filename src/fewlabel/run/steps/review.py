"""Hand out the rows that still need a person, and put their answers into the labeled files."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.run.answers.sheets import Answers, next_sheet, read_answers, write_sheet
from fewlabel.run.answers.store import AnswerStore
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import frozen_cells
from fewlabel.run.folder.predictions import find_rows, read_predictions
from fewlabel.run.folder.record import Fit
from fewlabel.run.results import Review
from fewlabel.run.steps.finishing import Finished
from fewlabel.run.steps.handout import Handout
from fewlabel.run.workers import Map
from fewlabel.tables import KEY, RESULT_PREFIX

MOST_ROWS = 10_000
UNAUDITED_ROWS = 100
"""Before an audit no row is accepted, and all would be too many."""
LABEL, WHY = f"{RESULT_PREFIX}label", f"{RESULT_PREFIX}why"


def review(
    folder: RunFolder, spread: Map, count: int | None, form: str | None, is_finished: bool = False
) -> Handout[Review]:
    """The rows go on a sheet too if it has a `form`. Those that are on one already are left out.

    The answers so far go into the labeled files, unless the run `is_finished` up to them already.
    """
    record, fit, predictions = folder.record, folder.fit, read_predictions(folder)
    answers, doubts = read_answers(folder), _doubts(fit)
    store, finished = answers.store, Finished.of(folder, predictions, answers)
    folder.notes += answers.notes
    queue = _Queue.of(folder, finished, answers, doubts)
    most = MOST_ROWS if record.guarantee else len(doubts) + UNAUDITED_ROWS
    # Taking in a sheet that is half filled must not write another beside it.
    chosen = queue.free[: count or (0 if form and queue.waiting else most)]

    cells, sheet = frozen_cells(folder, predictions, chosen, spread), None
    keys = store.rows.add(fit.identity, predictions, chosen.tolist(), cells)
    rows = _beside(folder, predictions[chosen], [doubts.get(row) for row in chosen], keys)
    for key, row, label in zip(keys, chosen, rows[LABEL], strict=True):
        store.put_up(key, label if row in doubts else "")
    rows = rows.hstack(cells).with_columns(pl.Series(KEY, keys, pl.String))
    with folder.changing() as draft:
        if form and len(rows):
            sheet = next_sheet(folder, store, "review", form)
            write_sheet(draft / sheet, rows, record.target, fit.class_names)
        if is_finished:
            store.write(draft)
        else:
            finished.write(folder, draft, spread)
    result = Review(
        sheet=sheet and str(folder.path / sheet),
        rows=len(chosen),
        doubted=sum(row in doubts for row in chosen),
        waiting=queue.waiting,
        left=queue.left,
        unsettled=queue.unsettled,
        answered=finished.answered,
        corrected=finished.corrected,
        certified=bool(record.guarantee),
        target=record.target,
        output=str(folder.output),
        notes=folder.notes,
    )
    return Handout(rows, result)


@dataclass(frozen=True)
class _Queue:
    """The rows that are `free` to hand out, the most doubtful first, and the counts of `Review`."""

    free: np.ndarray
    waiting: int
    left: int
    unsettled: int

    @classmethod
    def of(
        cls, folder: RunFolder, finished: Finished, answers: Answers, doubts: dict[int, str]
    ) -> _Queue:
        fit, store, predictions = folder.fit, answers.store, finished.predictions

        def mask(rows: Iterable[int]) -> np.ndarray:
            return np.isin(np.arange(len(predictions)), list(rows))

        def having(keys: Iterable[str]) -> np.ndarray:
            return mask(find_rows(predictions, list(keys)).values())

        is_settled, is_open = mask(finished.settled), finished.open_rows.to_numpy()
        is_seen = is_settled | mask(_reviewed_rows(fit, predictions, store, doubts))
        is_disputed = mask(doubts) & having(each.key for each in store.answers[fit.answers :])
        is_blank = having(a.key for a in answers.lines if not a.text and a.key in store.reviewed)
        ranks = np.where(is_open, predictions["rank"], -1)
        wanted = np.r_[list(doubts), np.argsort(-ranks)[: is_open.sum()]].astype(int)
        wanted = wanted[~is_seen[wanted]]
        return cls(
            free=wanted[~(is_blank | having(folder.record.withheld))[wanted]],
            waiting=int(is_blank[wanted].sum()),
            left=len(wanted),
            unsettled=int(np.sum(is_seen & (is_open | (is_disputed & ~is_settled)))),
        )


def _reviewed_rows(
    fit: Fit, predictions: pl.DataFrame, store: AnswerStore, doubts: dict[int, str]
) -> list[int]:
    """A label that a review gave may be doubted in its turn, but one that it confirmed is not."""
    keys = [key for key, given in store.standing().items() if store.is_reviewed(given)]
    names, codes = fit.class_names, predictions["code"]
    return [
        row
        for key, row in find_rows(predictions, keys).items()
        if row not in doubts or store.reviewed[key][-1] == names[codes[row]]
    ]


def _doubts(fit: Fit) -> dict[int, str]:
    """The likelier class of each row whose given label looks wrong, by the row's position."""
    starts = {piece.name: start for piece, start in zip(fit.pieces, fit.starts, strict=True)}
    return {starts.get(each.file, 0) + each.row - 1: each.likelier for each in fit.suspects}


def _beside(
    folder: RunFolder, chosen: pl.DataFrame, likelier: list[str | None], keys: list[str]
) -> pl.DataFrame:
    """Each row's label and why it is here. No answer that an audit may count sees a prediction."""
    record, names = folder.record, folder.fit.class_names
    blind = set(record.audit.keys if record.audit and record.guarantee else keys)
    why = "not accepted" if record.guarantee else "low confidence"
    rows = [
        (names[code], f"given, but looks like {other}")
        if other is not None
        else (None if key in blind else names[code], why)
        for code, other, key in zip(chosen["code"], likelier, keys, strict=True)
    ]
    return pl.DataFrame(rows, {LABEL: pl.String, WHY: pl.String}, orient="row")

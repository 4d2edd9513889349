"""Hand out the rows that still need a person, and put their answers into the labeled files."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.run.answers.sheets import next_sheet, read_answers, write_sheet
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import frozen_cells
from fewlabel.run.folder.predictions import find_rows, read_predictions
from fewlabel.run.folder.record import Fit
from fewlabel.run.results import Review
from fewlabel.run.steps.finishing import Finished
from fewlabel.run.workers import Map
from fewlabel.tables import KEY, RESULT_PREFIX

MOST_ROWS = 10_000
UNAUDITED_ROWS = 100
"""Before an audit no row is accepted, and all would be too many."""
LABEL, WHY = f"{RESULT_PREFIX}label", f"{RESULT_PREFIX}why"


@dataclass(frozen=True)
class Reviewed:
    rows: pl.DataFrame
    result: Review


def review(folder: RunFolder, spread: Map, count: int | None, form: str | None) -> Reviewed:
    """The rows go on a sheet too if it has a `form`. Those that are on one already are left out."""
    record, fit, predictions = folder.record, folder.fit, read_predictions(folder)
    answers = read_answers(folder)
    store, finished = answers.store, Finished.of(folder, predictions, answers)
    folder.notes += answers.notes

    def mask(keys: list[str]) -> np.ndarray:
        return np.isin(np.arange(len(predictions)), list(find_rows(predictions, keys).values()))

    doubts, standing = _doubts(fit), store.standing()
    is_doubted = np.isin(np.arange(len(predictions)), list(doubts))
    reviewed = find_rows(
        predictions, [k for k, given in standing.items() if store.is_reviewed(given)]
    )
    # A label that a review gave may be doubted in its turn, but one that it confirmed is not.
    names, codes = fit.class_names, predictions["code"]
    seen = np.zeros(len(predictions), bool)
    for key, row in reviewed.items():
        seen[row] |= row not in doubts or store.reviewed[key][-1] == names[codes[row]]
    seen[finished.settled] = True
    is_disputed = is_doubted & mask([each.key for each in store.answers[fit.answers :]])
    is_disputed[finished.settled] = False
    blank = mask(
        [line.key for line in answers.lines if not line.text and line.key in store.reviewed]
    )
    is_open = finished.open_rows.to_numpy()
    ranks = np.where(is_open, predictions["rank"], -1)
    wanted = np.r_[list(doubts), np.argsort(-ranks)[: is_open.sum()]].astype(int)
    wanted = wanted[~seen[wanted]]
    elsewhere = blank | mask(record.withheld)
    free = wanted[~elsewhere[wanted]]
    most = MOST_ROWS if record.guarantee else len(doubts) + UNAUDITED_ROWS
    # Taking in a sheet that is half filled must not write another beside it.
    chosen = free[: count or (0 if form and blank[wanted].any() else most)]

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
        finished.write(folder, draft, spread)
    result = Review(
        sheet=sheet and str(folder.path / sheet),
        rows=len(chosen),
        doubted=sum(row in doubts for row in chosen),
        waiting=int(blank[wanted].sum()),
        left=len(wanted),
        unsettled=int(np.sum(seen & (is_open | is_disputed))),
        answered=finished.answered,
        corrected=finished.corrected,
        certified=bool(record.guarantee),
        target=record.target,
        output=str(folder.output),
        notes=folder.notes,
    )
    return Reviewed(rows, result)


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

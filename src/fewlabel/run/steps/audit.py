"""Draw, once, the random rows that a person checks."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from fewlabel.audit import Plan
from fewlabel.errors import InputError
from fewlabel.run.answers.sheets import next_sheet, read_answers, write_sheet
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import FrozenPiece, frozen_pieces
from fewlabel.run.folder.predictions import order_digest, read_predictions, rows_of
from fewlabel.run.folder.record import AuditRecord
from fewlabel.run.reporting import write_report
from fewlabel.run.results import Draw
from fewlabel.run.source.keys import spell
from fewlabel.run.workers import Map
from fewlabel.tables import KEY


@dataclass(frozen=True)
class Drawn:
    rows: pl.DataFrame
    result: Draw


def audit(folder: RunFolder, spread: Map, count: int, max_error: float, form: str | None) -> Drawn:
    """The rows go on a sheet too if it has a `form`."""
    record, fit = folder.record, folder.fit
    if not fit.predicted:
        raise InputError("Every row has a given label, so there is no prediction to audit.")
    predictions, answers, drawn = read_predictions(folder), read_answers(folder), record.audit
    if drawn:
        folder.notes.append(
            f"These predictions already have their one draw, of {len(drawn.keys):,} rows. "
            "A second would void the guarantee."
        )
        drawn.state = "open" if drawn.state == "abandoned" else drawn.state
        plan = Plan.of(fit.predicted, len(drawn.keys), drawn.max_error)
    else:
        plan = Plan.of(fit.predicted, count, max_error)
        drawn = AuditRecord(
            sheet=None,
            drawn=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            predictions=fit.predictions,
            order=order_digest(predictions),
            max_error=float(max_error),
            keys=spell(predictions.filter(~pl.col("given"))[plan.draw(np.random.default_rng())]),
        )
        record.audits.append(drawn)
    positions, store = rows_of(predictions, drawn.keys), answers.store
    cells = _drawn_cells(folder, predictions, np.array(positions), spread)
    store.rows.add(fit.identity, predictions, positions, cells)
    rows = cells.with_columns(pl.Series(KEY, drawn.keys))
    with folder.changing() as draft:
        if form and not (drawn.sheet and (folder.path / drawn.sheet).exists()):
            # A sheet that is written again leaves out the rows that have their answer.
            left = rows.filter(~pl.col(KEY).is_in(list(store.standing()))) if drawn.sheet else rows
            if not drawn.sheet or len(left) < len(rows):
                drawn.sheet = next_sheet(folder, store, "audit", form)
            write_sheet(
                draft / drawn.sheet, left if len(left) else rows, record.target, fit.class_names
            )
        store.write(draft)
        write_report(folder, draft, predictions)
    estimate = fit.estimate[0] if fit.estimate else None
    result = Draw(
        sheet=str(folder.path / (drawn.sheet or "")),
        rows=plan.rows,
        predicted_rows=plan.population,
        target=record.target,
        max_error=plan.max_error,
        best_bound=plan.best_bound,
        errors_allowed=plan.errors_allowed,
        least_rows=plan.least_rows,
        estimated_error=estimate,
        rows_needed=None if estimate is None else plan.rows_needed(estimate),
        notes=folder.notes,
    )
    return Drawn(rows, result)


def _drawn_cells(
    folder: RunFolder, predictions: pl.DataFrame, rows: np.ndarray, spread: Map
) -> pl.DataFrame:
    """The rows' own columns, in the order of the draw."""
    calls, places = [], []
    for piece in frozen_pieces(folder, predictions):
        if len(own := np.flatnonzero((rows >= piece.rows.start) & (rows < piece.rows.stop))):
            calls.append((piece, rows[own] - piece.rows.start))
            places.append(own)
    cells = pl.concat(spread(_cells_at, calls), how="diagonal_relaxed")
    return cells[np.argsort(np.concatenate(places))]


def _cells_at(piece: FrozenPiece, wanted: np.ndarray) -> pl.DataFrame:
    (table, positions), target = piece.open(), piece.source.target
    records = table.records[np.argsort(positions)[wanted]]
    return records.drop(table.find(target)) if table.has(target) else records

"""Draw, once, the random rows that a person checks."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.audit import Plan
from fewlabel.errors import InputError
from fewlabel.run.folder import RunFolder, labeled_run
from fewlabel.run.keys import find, spell
from fewlabel.run.predictions import each_piece, open_frozen, order_digest, read_predictions
from fewlabel.run.record import AuditRecord
from fewlabel.run.report import write_report
from fewlabel.run.sheets import next_sheet, write_sheet
from fewlabel.run.workers import Map, workers


@dataclass(frozen=True)
class Draw:
    """`rows_needed` would prove the tolerance if the estimated error is right; None if none do."""

    sheet: str
    rows: int
    predicted_rows: int
    target: str
    max_error: float
    best_bound: float
    errors_allowed: int
    least_rows: int
    estimated_error: float | None
    rows_needed: int | None
    notes: list[str]


def audit(
    path: Path,
    *,
    rows: int = 300,
    max_error: float = 0.1,
    form: str = "xlsx",
    scheduler: str | None = None,
) -> Draw:
    with labeled_run(path) as folder, workers(scheduler) as run:
        record, summary, notes = folder.record, folder.summary, []
        if not summary.predicted:
            raise InputError("Every row has a given label, so there is no prediction to audit.")
        predictions, drawn = read_predictions(folder), record.audit
        if drawn:
            notes.append(
                f"These predictions already have their one draw, of {len(drawn.keys):,} rows. "
                "A second would void the guarantee."
            )
            drawn.state = "open" if drawn.state == "abandoned" else drawn.state
            plan = Plan.of(summary.predicted, len(drawn.keys), drawn.max_error)
        else:
            plan = Plan.of(summary.predicted, rows, max_error)
            keys = predictions.filter(~pl.col("given"))["key"].to_numpy()
            drawn = AuditRecord(
                sheet=next_sheet(folder, "audit", form),
                drawn=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
                predictions=str(record.predictions),
                order=order_digest(predictions),
                max_error=max_error,
                keys=spell(keys[plan.draw(np.random.default_rng())]),
            )
            record.audits.append(drawn)
        with folder.changing() as draft:
            if not (path / drawn.sheet).exists():
                cells = _drawn_cells(folder, predictions, drawn.keys, run)
                classes = [count.name for count in summary.classes]
                write_sheet(draft / drawn.sheet, cells, drawn.keys, record.target, classes)
            write_report(folder, draft, predictions)
    estimate = summary.estimated_error
    return Draw(
        sheet=str(path / drawn.sheet),
        rows=plan.rows,
        predicted_rows=plan.population,
        target=record.target,
        max_error=plan.max_error,
        best_bound=plan.best_bound,
        errors_allowed=plan.errors_allowed,
        least_rows=plan.least_rows,
        estimated_error=estimate,
        rows_needed=None if estimate is None else plan.rows_needed(estimate),
        notes=notes + folder.notes,
    )


def _drawn_cells(
    folder: RunFolder, predictions: pl.DataFrame, keys: list[str], run: Map
) -> pl.DataFrame:
    """The rows' own columns, in the order of the draw."""
    found = find(predictions["key"].to_numpy(), keys)
    rows, calls, places = np.array([found[key] for key in keys]), [], []
    for part, frozen in each_piece(folder, predictions):
        if len(own := np.flatnonzero((rows >= part.start) & (rows < part.stop))):
            calls.append((frozen, rows[own] - part.start))
            places.append(own)
    cells = pl.concat(run(_cells_at, calls), how="diagonal_relaxed")
    return cells[np.argsort(np.concatenate(places))]


def _cells_at(frozen: tuple, wanted: np.ndarray) -> pl.DataFrame:
    table, positions = open_frozen(*frozen)
    source, piece = frozen[1:3]
    if positions.count() < piece.rows:
        raise InputError(
            f"Rows of {source.path / piece.name} have changed since they were labeled, and so has "
            "the labeled file. Run fewlabel label again."
        )
    records = table.records[positions.arg_sort(nulls_last=True).gather(wanted)]
    return records.drop(table.find(source.target)) if table.has(source.target) else records

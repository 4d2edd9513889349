"""Draw, once, the random rows that a person checks."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import compress

import numpy as np
import polars as pl

from fewlabel.audit import Plan
from fewlabel.audit.aiming import Aim, Checks
from fewlabel.audit.counting import count_classes
from fewlabel.errors import InputError
from fewlabel.run.answers.sheets import next_sheet, read_answers, write_sheet
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import frozen_cells
from fewlabel.run.folder.predictions import (
    chances_of,
    checks_of,
    order_digest,
    read_predictions,
    rows_of,
)
from fewlabel.run.folder.record import AuditRecord
from fewlabel.run.results import Draw
from fewlabel.run.source.keys import spell
from fewlabel.run.source.target import class_key
from fewlabel.run.steps.handout import Handout
from fewlabel.run.telling.reporting import write_report
from fewlabel.run.workers import Map
from fewlabel.tables import KEY
from fewlabel.targets.names import class_position


@dataclass(frozen=True)
class Wish:
    """How many rows to check, at which tolerance, and for which class if for one."""

    rows: int
    max_error: float
    aim: str | None


def plan(folder: RunFolder, _: Map, wish: Wish) -> Draw:
    """What an audit could prove. Its rows are not kept, so no one can pick among draws."""
    predictions = read_predictions(folder)
    return _described(folder, _the_draw(folder, predictions, wish), predictions)


def audit(folder: RunFolder, spread: Map, wish: Wish, form: str | None) -> Handout[Draw]:
    """The rows go on a sheet too if it has a `form`."""
    record, fit = folder.record, folder.fit
    predictions, store = read_predictions(folder), read_answers(folder).store
    drawn = _the_draw(folder, predictions, wish)
    if not record.audit:
        record.audits.append(drawn)
    elif drawn.state == "abandoned":
        drawn.state = "open"
    positions = rows_of(predictions, drawn.keys)
    cells = frozen_cells(folder, predictions, np.array(positions), spread)
    store.rows.add(fit.identity, predictions, positions, cells)
    rows = cells.with_columns(pl.Series(KEY, drawn.keys))
    with folder.changing() as draft:
        if form and not (drawn.sheet and (folder.path / drawn.sheet).exists()):
            # A sheet that is written again leaves out the rows that have their answer.
            left = rows.filter(~pl.col(KEY).is_in(list(store.standing()))) if drawn.sheet else rows
            if not drawn.sheet or len(left) < len(rows):
                drawn.sheet = next_sheet(folder, store, "audit", form)
            shown = left if len(left) else rows
            write_sheet(draft / drawn.sheet, shown, record.target, fit.class_names)
        store.write(draft)
        write_report(folder, draft, predictions)
    return Handout(rows, _described(folder, drawn, predictions))


def _the_draw(folder: RunFolder, predictions: pl.DataFrame, wish: Wish) -> AuditRecord:
    """The one that these predictions have, or else a new one."""
    fit, code = folder.fit, None
    if not fit.predicted:
        raise InputError("Every row has a given label, so there is no prediction to audit.")
    if wish.aim is not None:
        key = partial(class_key, keep_case=folder.fitted_source.keep_case)
        code = class_position(wish.aim, fit.class_names, key)
    aim = None if code is None else fit.class_names[code]
    if drawn := folder.record.audit:
        folder.notes.append(
            f"These predictions already have their one draw, of {len(drawn.keys):,} rows. "
            "A second would void the guarantee."
            + f" It was not aimed at {aim!r}, but gives figures for every class."
            * (aim not in (None, drawn.aim))
        )
        return drawn
    plan, rng = Plan.of(fit.predicted, wish.rows, wish.max_error), np.random.default_rng()
    checks = Checks.even(plan.draw(rng), fit.predicted)  # This refuses too few rows.
    if code is not None:
        chances = chances_of(predictions, len(fit.classes))
        checks = Aim.of(chances, code, plan.rows, plan.least_rows).draw(rng)
    keys = spell(predictions.select("exact", "copy").filter(~predictions["given"])[checks.rows])
    return AuditRecord(
        sheet=None,
        drawn=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        predictions=fit.predictions,
        order=order_digest(predictions),
        max_error=float(wish.max_error),
        keys=keys,
        aim=aim,
        weights=[] if aim is None else checks.weights.tolist(),
        added=list(compress(keys, ~checks.uniform)),
    )


def _described(folder: RunFolder, drawn: AuditRecord, predictions: pl.DataFrame) -> Draw:
    fit, best_found = folder.fit, None
    plan = Plan.of(fit.predicted, len(drawn.uniform_keys), drawn.max_error)
    estimate = fit.estimate[0] if fit.estimate else None
    if drawn.aim is not None:
        chances = chances_of(predictions, len(fit.classes))
        checks = checks_of(drawn, fit, predictions)
        given, agreeing = np.array([c.given for c in fit.classes]), chances.predicted[checks.rows]
        figures = count_classes(chances, checks, agreeing, given, plan.confidence)
        best_found = float(figures.found[fit.class_names.index(drawn.aim)])
    return Draw(
        sheet=str(folder.path / (drawn.sheet or "")),
        rows=len(drawn.keys),
        predicted_rows=plan.population,
        target=folder.record.target,
        max_error=plan.max_error,
        best_bound=plan.best_bound,
        errors_allowed=plan.errors_allowed,
        least_rows=plan.least_rows,
        estimated_error=estimate,
        rows_needed=None if estimate is None else plan.rows_needed(estimate),
        uniform_rows=plan.rows,
        aimed_at=drawn.aim,
        best_found=best_found,
        notes=folder.notes,
    )

"""Add a sheet of the rows most worth labeling."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fewlabel.auto.suggestion import suggest as choose_rows
from fewlabel.errors import InputError
from fewlabel.run.folder import RunFolder, in_folder
from fewlabel.run.keys import spell
from fewlabel.run.options import Source
from fewlabel.run.problem import read_problem
from fewlabel.run.sheets import next_sheet, read_answers, write_sheet
from fewlabel.run.target import check_classes
from fewlabel.run.workers import Map, workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Suggestion:
    sheet: str
    rows: int
    target: str
    notes: list[str]


def suggest(
    source: Source,
    *,
    rows: int = 20,
    form: str = "xlsx",
    out: Path | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Suggestion:
    with workers(scheduler) as run:
        return in_folder(source, out, partial(_suggest, source, rows, form, seed, run))


def _suggest(
    source: Source, count: int, form: str, seed: int, run: Map, folder: RunFolder
) -> Suggestion:
    # An open audit's rows count as asked, but its answers teach nothing yet.
    audit = folder.record.open_audit
    lines = read_answers(folder, withheld=audit.keys if audit else [])
    problem = read_problem(source, folder, lines, seed, run)
    labels, notes, target = problem.labels, problem.notes, problem.columns.target
    if len(labels.classes) > 1:
        check_classes(labels, source)
    if not target and folder.is_new:
        notes.append(
            f"There is no column {source.target!r} yet, so the sheets will hold all labels."
        )
    logger.info("Choosing rows")
    rows = choose_rows(
        problem.features,
        problem.y,
        count,
        graph=problem.links,
        exclude=list(problem.asked.values()),
        text_model=source.text_model,
        features=problem.forced_features,
        unlabeled=None,
        random_state=seed,
    )
    if not len(rows):
        raise InputError("Every row has a label or is on a sheet, so there is none to suggest.")
    own = problem.cells[rows].select(problem.columns.own)
    with folder.changing() as draft:
        folder.record.remember(source, problem.columns.keys)
        sheet = next_sheet(folder, "suggest", form)
        keys = spell(problem.keys[rows])
        write_sheet(draft / sheet, own, keys, folder.record.target, labels.classes.tolist())
    return Suggestion(
        str(folder.path / sheet), len(rows), folder.record.target, notes + folder.notes
    )

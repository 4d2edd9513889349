"""Hand out the rows most worth labeling."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import compress

import polars as pl

from fewlabel.errors import InputError
from fewlabel.run.answers.sheets import next_sheet, read_answers, write_sheet
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.methods import make_estimator
from fewlabel.run.problem import read_problem
from fewlabel.run.remembering import Remembering
from fewlabel.run.results import Suggestion
from fewlabel.run.source.target import check_classes, class_key
from fewlabel.run.workers import Map
from fewlabel.suggestion.choosing import choose
from fewlabel.tables import KEY
from fewlabel.targets.names import class_position

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Suggested:
    rows: pl.DataFrame
    result: Suggestion


def suggest(
    folder: RunFolder, spread: Map, memory: dict, count: int, find: str | None, form: str | None
) -> Suggested:
    """The rows go on a sheet too if it has a `form`."""
    # An open audit's rows count as asked, but its answers teach nothing yet.
    audit, answers, source = folder.record.open_audit, read_answers(folder), folder.source
    problem = read_problem(folder, answers, spread, withheld=audit.keys if audit else [])
    data, labels, notes, store = problem.data, problem.labels, problem.notes, answers.store
    if len(labels.classes) > 1:
        check_classes(labels, source)
    if not data.columns.target and folder.is_new:
        notes.append(f"There is no column {source.target!r} yet, so answers will give all labels.")
    key = partial(class_key, keep_case=source.keep_case)
    code = None if find is None else class_position(find, labels.classes.tolist(), key)
    logger.info("Choosing rows")
    model, remembering = (
        make_estimator("auto", source.seed, **problem.reading),
        Remembering(folder.path, memory),
    )
    if len(labels.classes) > 1:
        with suppress(InputError):  # A class with a stated share may have no label yet.
            model.set_params(class_shares=problem.class_shares)
    remembering.warm(model)
    choice = choose(
        model,
        problem.features,
        problem.y,
        count,
        problem.links,
        list(problem.asked),
        list(problem.sampled),
    )
    chosen = choice.rows
    if not len(chosen):
        raise InputError("Every row has a label or is on a sheet, so there is none to suggest.")
    cells = data.cells[chosen].select(data.columns.own)
    keys = store.rows.add(data.columns.identity, data.keys, data.positions[chosen], cells)
    rows = cells.with_columns(pl.Series(KEY, keys))
    with folder.changing() as draft:
        sheet = next_sheet(folder, store, "suggest", form) if form else ""
        if sheet:
            write_sheet(draft / sheet, rows, source.target, labels.classes.tolist())
        else:
            store.handed_out += keys
        store.drawn += compress(keys, choice.random)
        store.write(draft)
        remembering.keep(model, draft)
    left = getattr(choice, "left", None)
    result = Suggestion(
        sheet=str(folder.path / sheet),
        rows=len(rows),
        target=source.target,
        find=None if code is None else labels.classes[code],
        found=None if code is None else int(labels.counts[code]),
        left=left and left.estimate,
        left_interval=left and [left.low, left.high],
        notes=notes + folder.notes,
    )
    return Suggested(rows, result)

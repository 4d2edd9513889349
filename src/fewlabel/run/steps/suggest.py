"""Hand out the rows most worth labeling."""

from itertools import compress

import polars as pl

from fewlabel.errors import InputError
from fewlabel.run.answers.sheets import next_sheet, read_answers, write_sheet
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.learning.picking import pick
from fewlabel.run.learning.problem import read_problem
from fewlabel.run.learning.remembering import Remembering
from fewlabel.run.results import Suggestion
from fewlabel.run.steps.handout import Handout
from fewlabel.run.workers import Map
from fewlabel.tables import KEY


def suggest(
    folder: RunFolder, spread: Map, memory: dict, count: int, find: str | None, form: str | None
) -> Handout[Suggestion]:
    """The rows go on a sheet too if it has a `form`."""
    # An open audit's rows count as asked, but its answers teach nothing yet.
    answers, source = read_answers(folder), folder.source
    problem = read_problem(folder, answers, spread, withheld=folder.record.withheld)
    data, labels, notes, store = problem.data, problem.labels, list(problem.notes), answers.store
    if not data.columns.target and folder.is_new:
        notes.append(problem.new_target_note)
    picked = pick(folder, spread, problem, memory, count, find)
    code, cells, left = picked.code, picked.cells, picked.left
    if not len(cells):
        raise InputError("Every row has a label or is on a sheet, so there is none to suggest.")
    keys = store.rows.add(data.columns.identity, data.keys, picked.positions.tolist(), cells)
    rows = cells.with_columns(pl.Series(KEY, keys))
    with folder.changing() as draft:
        sheet = next_sheet(folder, store, "suggest", form) if form else ""
        if sheet:
            write_sheet(draft / sheet, rows, source.target, labels.classes.tolist())
        else:
            store.handed_out += keys
        store.drawn += compress(keys, picked.random)
        store.write(draft)
        Remembering(folder.path, memory).keep(picked.model, draft)
    result = Suggestion(
        sheet=str(folder.path / sheet),
        rows=len(rows),
        target=source.target,
        find=None if code is None else labels.classes[code],
        found=None if code is None else int(labels.counts[code]),
        left=left.estimate if left else None,
        left_interval=[left.low, left.high] if left else None,
        notes=notes + folder.notes,
    )
    return Handout(rows, result)

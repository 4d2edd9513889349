"""Turn an answered audit into a guarantee, and mark the rows that can be accepted."""

import numpy as np

from fewlabel.audit.procedure import Plan, certificate
from fewlabel.errors import InputError, counted
from fewlabel.run.answers.sheets import Answers, read_answers
from fewlabel.run.answers.tally import tally, unused_note
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import order_digest, read_predictions, rows_of
from fewlabel.run.folder.record import AuditRecord, Outcome, StoredMistake
from fewlabel.run.results import Guarantee
from fewlabel.run.steps.finishing import Finished
from fewlabel.run.telling.summing import guarantee_of
from fewlabel.run.workers import Map


def certify(folder: RunFolder, spread: Map, max_error: float | None) -> Guarantee:
    fit, audit = folder.fit, folder.record.audit
    if not audit:
        raise InputError("These predictions have no audit. Run fewlabel audit first.")
    predictions, answers, names = read_predictions(folder), read_answers(folder), fit.class_names
    _count_answers(folder, audit, answers)
    rows = dict(zip(audit.keys, rows_of(predictions, audit.keys), strict=True))
    codes, ranks = predictions["code"], predictions["rank"]
    mistakes = [
        StoredMistake(key, row, names[codes[row]], audit.answers.get(key))
        for key, row in sorted(rows.items(), key=lambda pair: pair[1])
        if audit.answers.get(key) != names[codes[row]]
    ]

    uniform = set(audit.uniform_keys)
    plan = Plan.of(fit.predicted, len(uniform), audit.max_error)
    tolerance = audit.max_error if max_error is None else max_error
    as_drawn = tolerance == audit.max_error and audit.order == order_digest(predictions)
    wrong = np.array([ranks[each.row] for each in mistakes if each.key in uniform])
    unanswered = len(rows) - len(audit.answers)
    # Each row goes by its rank, so the rows in order of confidence are 0, 1, 2 and so on.
    result = certificate(plan, np.arange(plan.population), wrong, unanswered, tolerance, as_drawn)
    audit.state = "certified"
    audit.outcome = Outcome(
        wrong=[each.key for each in mistakes],
        unanswered=unanswered,
        error_bound=float(result.error_bound),
        max_error=float(tolerance),
        covered_rows=result.accepted_rows,
        accepted_rows=result.accepted_rows,
        mistakes=mistakes,
    )
    finished = Finished.of(folder, predictions, answers)
    with folder.changing() as draft:
        finished.write(folder, draft, spread)
    guarantee = guarantee_of(folder)
    assert guarantee
    return guarantee


def _count_answers(folder: RunFolder, audit: AuditRecord, answers: Answers) -> None:
    """Each answer counts as it stood when it was first seen."""
    standing = answers.store.standing()
    given = {key: standing[key] for key in audit.keys if key in standing}
    if not given and not audit.answers:
        how = f"Fill in the column {folder.record.target!r} of {folder.path / (audit.sheet or '')}"
        raise InputError(
            f"The audit has no answers yet. {how if audit.sheet else 'Answer its rows'} first."
        )
    # A class that only answers have named keeps the spelling under which it was first counted.
    known = list(dict.fromkeys([*folder.fit.class_names, *audit.answers.values()]))
    labels = tally(given, known, folder.fitted_source).labels
    strays = [a for a in answers.lines if a.text and a.key not in answers.store.rows.traces]
    folder.notes += [*answers.notes, *unused_note(strays)]
    if changed := sum(labels.get(key) != first for key, first in audit.answers.items()):
        folder.notes.append(
            f"{counted(changed, 'answer')} changed after being counted. The rows get the new "
            "answers, but the guarantee rests on the first ones."
        )
    audit.answers = labels | audit.answers

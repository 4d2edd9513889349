"""Turn an answered audit into a guarantee, and mark the rows that can be accepted."""

import numpy as np
import polars as pl

from fewlabel.audit.procedure import Plan, certificate
from fewlabel.errors import InputError, counted
from fewlabel.run.answers.sheets import Answers, read_answers
from fewlabel.run.answers.tally import tally, unused_note
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import FrozenPiece, frozen_pieces
from fewlabel.run.folder.predictions import Naming, order_digest, read_predictions, rows_of
from fewlabel.run.folder.record import AuditRecord, Outcome, StoredClass
from fewlabel.run.reporting import guarantee_of, write_report
from fewlabel.run.results import Guarantee
from fewlabel.run.workers import Map


def certify(folder: RunFolder, spread: Map, max_error: float | None) -> Guarantee:
    fit, audit = folder.fit, folder.record.audit
    if not audit:
        raise InputError("These predictions have no audit. Run fewlabel audit first.")
    predictions, answers, names = read_predictions(folder), read_answers(folder), fit.class_names
    labels = _count_answers(folder, audit, answers)
    rows = dict(zip(audit.keys, rows_of(predictions, audit.keys), strict=True))
    codes, ranks = predictions["code"], predictions["rank"]
    wrong = [key for key, row in rows.items() if audit.answers.get(key) != names[codes[row]]]

    plan = Plan.of(fit.predicted, len(rows), audit.max_error)
    tolerance = audit.max_error if max_error is None else max_error
    as_drawn = tolerance == audit.max_error and audit.order == order_digest(predictions)
    mistakes = np.array([ranks[rows[key]] for key in wrong])
    unanswered = len(rows) - len(audit.answers)
    # Each row goes by its rank, so the rows in order of confidence are 0, 1, 2 and so on.
    result = certificate(
        plan, np.arange(plan.population), mistakes, unanswered, tolerance, as_drawn
    )

    new = sorted(set(labels.values()) - set(names))
    naming = Naming(folder.record.target, fit.classes + [StoredClass(n, 0, 0, False) for n in new])
    answered = [rows[key] for key in labels]
    final = predictions.select(
        codes.clone().scatter(answered, list(map((names + new).index, labels.values()))),
        predictions["confidence"].clone().scatter(answered, 1.0),
        predictions["given"].clone().scatter(answered, True),
    ).with_columns(accepted=pl.col("given") | (ranks < result.accepted_rows))
    accepted = int((final["accepted"] & ~final["given"]).sum())
    audit.state = "certified"
    audit.outcome = Outcome(
        wrong,
        unanswered,
        float(result.error_bound),
        float(tolerance),
        result.accepted_rows,
        accepted,
    )
    with folder.changing() as draft:
        pieces = frozen_pieces(folder, predictions)
        spread(FrozenPiece.write, [(p, naming, final[p.rows], draft.resolve()) for p in pieces])
        answers.store.write(draft)
        write_report(folder, draft, predictions)
    guarantee = guarantee_of(folder)
    assert guarantee
    return guarantee


def _count_answers(folder: RunFolder, audit: AuditRecord, answers: Answers) -> dict[str, str]:
    """The audit's labels as they stand now. Each counts as it stood when it was first seen."""
    standing = answers.store.standing()
    given = {key: standing[key] for key in audit.keys if key in standing}
    if not given and not audit.answers:
        how = f"Fill in the column {folder.record.target!r} of {folder.path / (audit.sheet or '')}"
        raise InputError(
            f"The audit has no answers yet. {how if audit.sheet else 'Answer its rows'} first."
        )
    tallied = tally(given, folder.fit.class_names, folder.fitted_source)
    strays = [a for a in answers.lines if a.text and a.key not in answers.store.rows.traces]
    folder.notes += [*answers.notes, *tallied.notes, *unused_note(strays)]
    if changed := sum(tallied.labels.get(key) != first for key, first in audit.answers.items()):
        folder.notes.append(
            f"{counted(changed, 'answer')} changed after being counted. The rows get the new "
            "answers, but the guarantee rests on the first ones."
        )
    audit.answers = tallied.labels | audit.answers
    return tallied.labels

"""Turn a filled audit into a guarantee, and mark the rows that can be accepted."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.audit.procedure import Plan, certificate
from fewlabel.errors import InputError, counted
from fewlabel.report.data import Guarantee
from fewlabel.run.answers import tidy_answers, unmatched_note
from fewlabel.run.folder import REPORT, RunFolder, labeled_run
from fewlabel.run.keys import find
from fewlabel.run.predictions import (
    each_piece,
    open_frozen,
    order_digest,
    read_predictions,
    write_labeled,
)
from fewlabel.run.record import AuditRecord
from fewlabel.run.report import audit_history, write_report
from fewlabel.run.sheets import read_answers
from fewlabel.run.workers import workers


@dataclass
class Certified(Guarantee):
    output: str
    report: str
    earlier_audits: list[str]
    notes: list[str]


def certify(
    path: Path, *, max_error: float | None = None, scheduler: str | None = None
) -> Certified:
    with labeled_run(path) as folder, workers(scheduler) as run:
        audit, summary = folder.record.audit, folder.summary
        if not audit:
            raise InputError(f"These predictions have no audit. Run: fewlabel audit {path}")
        predictions, classes = read_predictions(folder), [count.name for count in summary.classes]
        answers, notes = _count_answers(folder, audit, classes)
        found = find(predictions["key"].to_numpy(), audit.keys)
        drawn = predictions[[found[key] for key in audit.keys]]
        wrong = [
            audit.answers.get(key) != classes[c]
            for key, c in zip(audit.keys, drawn["code"], strict=True)
        ]

        # Ranks stand for rows here, so the order is that of their own numbers.
        plan = Plan.of(summary.predicted, len(audit.keys), audit.max_error)
        tolerance = audit.max_error if max_error is None else max_error
        as_drawn = tolerance == audit.max_error and audit.order == order_digest(predictions)
        unanswered = len(audit.keys) - len(audit.answers)
        mistakes = drawn["rank"].to_numpy()[wrong]
        result = certificate(
            plan, np.arange(plan.population), mistakes, unanswered, tolerance, as_drawn
        )
        audit.state, audit.wrong = (
            "certified",
            [k for k, w in zip(audit.keys, wrong, strict=True) if w],
        )
        audit.guarantee = Guarantee(
            result.error_bound, result.accepted_rows, plan.population, tolerance, plan.confidence,
            plan.rows, result.errors, unanswered,
        )  # fmt: skip

        classes += sorted(set(answers.values()) - set(classes))
        rows, codes = [found[key] for key in answers], [classes.index(a) for a in answers.values()]
        final = predictions.with_columns(
            predictions["code"].clone().scatter(rows, codes),
            predictions["confidence"].clone().scatter(rows, 1.0),
            predictions["given"].clone().scatter(rows, True),
        ).with_columns(accepted=pl.col("given") | (pl.col("rank") < result.accepted_rows))
        with folder.changing() as draft:
            pieces = each_piece(folder, predictions)
            run(_mark, [(frozen, final[part], classes, draft.resolve()) for part, frozen in pieces])
            write_report(folder, draft, predictions)
    return Certified(
        **asdict(audit.guarantee),
        output=str(path / Path(summary.output).name),
        report=str(path / REPORT),
        earlier_audits=audit_history(folder.record),
        notes=notes + folder.notes,
    )


def _count_answers(
    folder: RunFolder, audit: AuditRecord, classes: list[str]
) -> tuple[dict[str, str], list[str]]:
    """The audit's answers as they stand now. Each counts as it stood when it was first seen."""
    drawn, name, lines = set(audit.keys), Path(audit.sheet).name, read_answers(folder)
    own = [line for line in lines if line.key in drawn or line.sheet == name]
    tidied, notes = tidy_answers(own, classes, folder.source)
    notes += unmatched_note([answer for key, answer in tidied.items() if key not in drawn])
    answers = audit.answers | {key: answer.text for key, answer in tidied.items() if key in drawn}
    if not answers:
        raise InputError(
            f"{folder.path / audit.sheet} has no answers yet. Fill in its column "
            f"{folder.record.target!r}, and save it."
        )
    if changed := sum(answers[key] != first for key, first in audit.answers.items()):
        notes.append(
            f"{counted(changed, 'answer')} changed after being counted. The rows get the new "
            "answers, but the guarantee rests on the first ones."
        )
    audit.answers = answers | audit.answers
    return answers, notes


def _mark(frozen: tuple, predictions: pl.DataFrame, classes: list[str], draft: Path) -> None:
    (table, positions), (source, piece) = open_frozen(*frozen), frozen[1:3]
    rows = predictions.select(pl.all().gather(positions))
    write_labeled(table, draft / piece.output, rows, classes, source.target)

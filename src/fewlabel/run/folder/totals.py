"""What an audit says of each class, as the run stores it."""

import numpy as np
import polars as pl

from fewlabel.audit.counting import Figures, count_classes
from fewlabel.audit.procedure import CONFIDENCE
from fewlabel.run.folder.predictions import chances_of, checks_of
from fewlabel.run.folder.record import AuditRecord, Fit, StoredFinding


def class_findings(
    fit: Fit, audit: AuditRecord, predictions: pl.DataFrame, results: pl.DataFrame, named: list[str]
) -> list[StoredFinding]:
    """`results` are the predictions with people's later answers, whose codes stand for `named`.

    Those answers correct the given labels, and rule out totals that they contradict.
    """
    names = list(dict.fromkeys([*named, *sorted(audit.answers.values())]))
    code_of = {name: code for code, name in enumerate(names)}
    answers = np.array([code_of.get(audit.answers.get(key, ""), -1) for key in audit.keys])
    chances, checks = chances_of(predictions, len(names)), checks_of(audit, fit, predictions)
    given, known = (
        np.bincount(results["code"].filter(each["given"]), minlength=len(names))
        for each in (predictions, results)
    )
    figures = count_classes(chances, checks, answers, given, CONFIDENCE)
    right, total = chances.predicted[checks.rows] == answers, figures.total
    totals = np.clip(
        [total.value, total.low, total.high], known, known + len(results) - known.sum()
    )
    return [
        StoredFinding(
            name,
            checked=int(np.sum(answers == code)),
            hits=int(np.sum(right[answers == code])),
            total=(round(totals[0, code]), int(totals[1, code]), int(totals[2, code])),
            precision=_share(figures.precision, code),
            recall=_share(figures.recall, code),
            found=float(figures.found[code]),
        )
        for code, name in enumerate(names)
    ]


def _share(figures: Figures, code: int) -> tuple[float | None, float, float]:
    value, low, high = (
        abs(float(each[code])) for each in (figures.value, figures.low, figures.high)
    )
    return None if np.isnan(value) else value, low, high

"""A run's stored record, as the results of its steps."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from pathlib import Path

from msgspec.structs import astuple

from fewlabel.audit.procedure import CONFIDENCE
from fewlabel.run.folder.commit import REPORT
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.record import StoredClass, StoredFinding, StoredMistake
from fewlabel.run.results import (
    ClassCount,
    ClassFinding,
    Confusion,
    Guarantee,
    LabelSummary,
    Prediction,
    Suspect,
    WrongRow,
)
from fewlabel.run.telling import wording

_MISSED_RECALL, _GOOD_RECALL = 0.5, 0.8


def summary_of(folder: RunFolder) -> LabelSummary:
    fit, source = folder.fit, folder.fitted_source
    summary = LabelSummary(
        output=str(folder.output),
        report=str(folder.path / REPORT),
        method=source.method,
        seed=source.seed,
        rows=fit.given + fit.predicted,
        given=fit.given,
        predicted=fit.predicted,
        estimated_error=fit.estimate[0] if fit.estimate else None,
        estimated_error_interval=fit.estimate and fit.estimate[1:],
        labels_only_error=fit.labels_only_error,
        unlabeled_helped=fit.unlabeled_helped,
        unfamiliar_rows=fit.unfamiliar_rows,
        class_shares=dict(zip(fit.class_names, fit.shares, strict=False)),
        shares_in_doubt=fit.shares_in_doubt,
        one_sided=fit.one_sided,
        unseen_share=fit.unseen_share,
        suspect_labels=[Suspect(*astuple(each)) for each in fit.suspects],
        weights=fit.weights,
        classes=list(map(_count, fit.classes)),
        columns=fit.columns,
        used_links=source.edges is not None,
        missed_classes=fit.never_predicted,
        verdict="",
        notes=fit.notes + folder.notes,
    )
    return replace(summary, verdict=wording.estimate(summary).headline)


def guarantee_of(folder: RunFolder) -> Guarantee | None:
    fit, audit = folder.fit, folder.record.audit
    if not (audit and (outcome := folder.record.guarantee)):
        return None
    counts = {each.name: each for each in fit.classes}
    classes = [_finding(c, counts.get(c.name, StoredClass(c.name, 0, 0))) for c in outcome.classes]
    missed = list(filter(_is_missed, classes))
    pairs = Counter[tuple[str, str | None]]({(c.name, c.name): c.hits for c in outcome.classes})
    pairs.update((each.predicted, each.answer) for each in outcome.mistakes)
    unaccepted = fit.predicted - outcome.covered_rows
    result = Guarantee(
        error_bound=outcome.error_bound,
        accepted_rows=outcome.accepted_rows,
        covered_rows=outcome.covered_rows,
        predicted_rows=fit.predicted,
        max_error=outcome.max_error,
        confidence=CONFIDENCE,
        checked=len(audit.keys),
        errors=len(outcome.wrong),
        unanswered=outcome.unanswered,
        output=str(folder.output),
        report=str(folder.path / REPORT),
        earlier_audits=earlier_audits(folder),
        uniform_rows=len(audit.uniform_keys),
        aimed_at=audit.aim,
        open_rows=unaccepted if outcome.open_rows is None else outcome.open_rows,
        classes=classes,
        missed_classes=[c.name for c in sorted(missed, key=lambda c: c.checked_right - c.checked)],
        confusion=[Confusion(*pair, rows) for pair, rows in pairs.most_common() if rows],
        wrong_rows=[_wrong_row(folder, each) for each in outcome.mistakes],
        verdict="",
        notes=folder.notes,
    )
    return replace(result, verdict=wording.guarantee(result).headline)


def prediction_of(folder: RunFolder) -> Prediction:
    """Of a run that `predict` made."""
    fit, watched = folder.fit, folder.fit.watched
    assert watched
    result = Prediction(
        output=str(folder.output),
        given=fit.given,
        predicted=fit.predicted,
        folder=str(folder.path),
        report=str(folder.path / REPORT),
        classes=list(map(_count, fit.classes)),
        fitted=watched.fitted,
        drifted=watched.drifted,
        drifted_columns=watched.columns,
        unfamiliar_rows=fit.unfamiliar_rows,
        missed_classes=fit.never_predicted,
        verdict="",
        notes=fit.notes + folder.notes,
    )
    return replace(result, verdict=wording.watched(result).headline)


def earlier_audits(folder: RunFolder) -> list[str]:
    """The folder's audits of other predictions, a line each."""
    return [
        f"{audit.drawn}: {len(audit.keys):,} rows, "
        + (f"{len(audit.outcome.wrong):,} wrong" if audit.outcome else "abandoned")
        for audit in folder.record.audits
        if audit is not folder.record.audit
    ]


def _count(stored: StoredClass) -> ClassCount:
    count, expected, hits = ClassCount(*astuple(stored)[:3]), stored.expected, stored.hits
    if expected is None or hits is None:
        return count
    return replace(
        count,
        estimated_total=stored.given + round(expected),
        estimated_precision=min(1, hits / stored.predicted) if stored.predicted else None,
        estimated_recall=min(1, hits / expected) if expected else None,
    )


def _is_missed(found: ClassFinding) -> bool:
    """One wrong row among many classes is no such sign, so a good recall must be ruled out."""
    is_low = found.recall is not None and found.recall < _MISSED_RECALL
    return not found.predicted or (is_low and found.recall_interval[1] < _GOOD_RECALL)


def _finding(stored: StoredFinding, count: StoredClass) -> ClassFinding:
    return ClassFinding(
        name=stored.name,
        given=count.given,
        predicted=count.predicted,
        checked=stored.checked,
        checked_right=stored.hits,
        total=stored.total[0],
        total_interval=list(stored.total[1:]),
        precision=stored.precision[0],
        precision_interval=list(stored.precision[1:]),
        recall=stored.recall[0],
        recall_interval=list(stored.recall[1:]),
        found_at_least=stored.found,
    )


def _wrong_row(folder: RunFolder, mistake: StoredMistake) -> WrongRow:
    starts = folder.fit.starts
    piece = bisect_right(starts, mistake.row) - 1
    file = folder.fit.pieces[piece].name or Path(folder.record.source).name
    row = mistake.row - starts[piece] + 1
    return WrongRow(file, row, mistake.key, mistake.predicted, mistake.answer)

"""A run's stored record, as its report."""

import shlex
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.report.data import Accepted, ClassLine, Dot, Doubt, Figure, Mistake, Pair, Report
from fewlabel.report.page import render
from fewlabel.run.folder.commit import MAP, REPORT
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import rows_of
from fewlabel.run.folder.record import AuditRecord
from fewlabel.run.options import as_flags, default_folder
from fewlabel.run.results import ClassCount, ClassFinding, Guarantee, LabelSummary
from fewlabel.run.telling import wording
from fewlabel.run.telling.summing import earlier_audits, guarantee_of, prediction_of, summary_of

_STEPS = 100
_LEAST_CHECKED = 20


def write_report(folder: RunFolder, draft: Path, predictions: pl.DataFrame) -> None:
    summary, guarantee, name = summary_of(folder), guarantee_of(folder), folder.source.path.name
    watched = wording.watched(prediction_of(folder)) if folder.fit.watched else None
    verdict = wording.guarantee(guarantee) if guarantee else watched or wording.estimate(summary)
    details = verdict.details
    if watched and guarantee:
        details.append(watched.headline)
    if summary.predicted and not guarantee:
        details.append("Only an audit, in which a person checks random rows, gives a guarantee.")
    if not watched and (unfamiliar := wording.unfamiliar(summary)):
        details.append(unfamiliar)

    def place(file: str, row: int) -> str:
        return f"{row:,}" + f" of {file}" * (file != name)

    missed = (guarantee or summary).missed_classes
    pairs, wrong = (guarantee.confusion, guarantee.wrong_rows) if guarantee else ([], [])
    # An audit that an earlier release certified has no figures for the classes.
    classes = [_found(each, missed) for each in guarantee.classes] if guarantee else []
    report = Report(
        source=name,
        target=folder.record.target,
        method=summary.method,
        seed=summary.seed,
        kind="Guarantee" if guarantee else "New file" if watched else "Estimate",
        headline=verdict.headline,
        warnings=verdict.warnings,
        details=details,
        accepted=_accepted(guarantee, summary) if guarantee else None,
        audits=earlier_audits(folder),
        helped=wording.helped(summary),
        weights=summary.weights,
        classes=classes or [_estimated(each, missed) for each in summary.classes],
        confusion=[Pair(each.predicted, each.answer, each.rows) for each in pairs],
        mistakes=[Mistake(place(w.file, w.row), w.predicted, w.answer) for w in wrong],
        estimated_curve=_estimated_curve(predictions, summary.estimated_error),
        audited_curve=_audited_curve(predictions, folder.record.audit if guarantee else None),
        dots=_dots(draft / MAP if (draft / MAP).exists() else folder.path / MAP),
        suspects=[Doubt(place(s.file, s.row), s.given, s.likelier) for s in summary.suspect_labels],
        columns=wording.columns_by_use(summary),
        notes=["The links between the rows were used."] * summary.used_links + folder.fit.notes,
        next_steps=_next_steps(folder, guarantee, missed),
    )
    (draft / REPORT).write_text(render(report), "utf-8")


def _accepted(guarantee: Guarantee, summary: LabelSummary) -> Accepted:
    return Accepted(
        share=guarantee.covered_rows / summary.predicted,
        max_error=guarantee.max_error,
        rows=guarantee.accepted_rows,
        open_rows=guarantee.open_rows,
    )


def _estimated(count: ClassCount, missed: list[str]) -> ClassLine:
    return ClassLine(
        count.name,
        count.given,
        count.predicted,
        count.name in missed,
        total=count.estimated_total,
        total_range=None,
        precision=Figure(wording.or_dash(count.estimated_precision)),
        recall=Figure(wording.or_dash(count.estimated_recall)),
    )


def _found(found: ClassFinding, missed: list[str]) -> ClassLine:
    precision = wording.share_range(found.precision_interval) if found.predicted else ""
    return ClassLine(
        found.name,
        found.given,
        found.predicted,
        found.name in missed,
        total=found.total,
        total_range=found.total_interval,
        precision=Figure(wording.or_dash(found.precision), precision),
        recall=Figure(wording.or_dash(found.recall), wording.share_range(found.recall_interval)),
    )


def _dots(file: Path) -> list[Dot]:
    try:
        return [Dot(*row) for row in pl.read_parquet(file.read_bytes()).rows()]
    except FileNotFoundError:
        return []
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError) as error:
        raise InputError(
            f"{file} is damaged. It only holds the report's map, so restore it or delete it."
        ) from error


def _estimated_curve(predictions: pl.DataFrame, error: float | None) -> list[tuple[float, float]]:
    """The error among the most confident rows, if each is as often wrong as it is in doubt."""
    confidences = predictions["confidence"].filter(~predictions["given"])
    doubts = np.sort(1 - confidences.to_numpy().astype(float))
    if error is None or not doubts.sum():
        return []
    ends = np.unique(np.ceil(np.linspace(0, len(doubts), _STEPS + 1)[1:]).astype(int))
    errors = np.cumsum(doubts)[ends - 1] / ends * error / doubts.mean()
    return list(zip((ends / len(doubts)).tolist(), errors.tolist(), strict=True))


def _audited_curve(
    predictions: pl.DataFrame, audit: AuditRecord | None
) -> list[tuple[float, float]]:
    if not (audit and audit.outcome):
        return []
    ranks = predictions["rank"].to_numpy()
    drawn = ranks[rows_of(predictions, keys := audit.uniform_keys)]
    wrong = np.isin(keys, audit.outcome.wrong)[np.argsort(drawn)]
    errors = np.cumsum(wrong) / np.arange(1, len(wrong) + 1)
    shares = (np.sort(drawn) + 1) / (ranks.max() + 1)
    return list(zip(shares.tolist(), errors.tolist(), strict=True))[_LEAST_CHECKED:]


def _next_steps(
    folder: RunFolder, guarantee: Guarantee | None, missed: list[str]
) -> dict[str, str]:
    run, source, steps = shlex.quote(str(folder.path)), folder.source, {}
    if audit := folder.record.open_audit:
        task = f"Fill in {audit.sheet}" if audit.sheet else "Answer the audit's rows"
        return {f"{task}, and then get the guarantee": f"fewlabel certify {run}"}
    if folder.fit.predicted and not guarantee:
        steps["Check random rows, to get a guarantee"] = f"fewlabel audit {run}"
    if (guarantee and guarantee.open_rows) or folder.fit.suspects:
        steps["Have a person look at the rows that are in doubt"] = f"fewlabel review {run}"
    if folder.fit.watched:
        return steps
    path = folder.path.parent / source.path.name
    path = path if path.resolve() == source.path else source.path
    elsewhere = {"out": folder.path} if default_folder(path) != folder.path else {}
    flags = as_flags({"target": source.target, **elsewhere})
    more = f"fewlabel suggest {shlex.quote(str(path))} {flags}"
    if missed and (not guarantee or guarantee.accepted_rows + guarantee.open_rows):
        hunt = f"{more} {as_flags({'find': missed[0]})}"
        steps = {f"Look for rows of {missed[0]!r}": hunt} | steps
    if guarantee or not folder.fit.predicted:
        new = f"new{path.suffix}" if path.is_file() else "new"
        steps["Label a new file with this model"] = f"fewlabel predict {run} {new}"
    return steps | {"Label the rows that help most, to lower the error": more}

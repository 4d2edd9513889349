"""A run's stored record, as the results of its steps and as its report."""

import shlex
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import astuple

from fewlabel.audit.procedure import CONFIDENCE
from fewlabel.errors import InputError
from fewlabel.report.data import Accepted, Bar, Dot, Doubt, Report
from fewlabel.report.page import render
from fewlabel.run import wording
from fewlabel.run.folder.commit import MAP, REPORT
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import rows_of
from fewlabel.run.folder.record import AuditRecord
from fewlabel.run.options import as_flags, default_folder
from fewlabel.run.results import ClassCount, Guarantee, LabelSummary, Suspect

_STEPS = 100
_LEAST_CHECKED = 20


def summary_of(folder: RunFolder) -> LabelSummary:
    fit, source = folder.fit, folder.fitted_source
    given = sum(each.given for each in fit.classes)
    return LabelSummary(
        output=str(folder.path / Path(fit.pieces[0].output).parts[0]),
        report=str(folder.path / REPORT),
        method=source.method,
        seed=source.seed,
        rows=given + fit.predicted,
        given=given,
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
        classes=[ClassCount(each.name, each.given, each.predicted) for each in fit.classes],
        columns=fit.columns,
        used_links=source.edges is not None,
        notes=fit.notes + folder.notes,
    )


def guarantee_of(folder: RunFolder) -> Guarantee | None:
    audit, summary = folder.record.audit, summary_of(folder)
    if not (audit and audit.state == "certified" and (outcome := audit.outcome)):
        return None
    return Guarantee(
        error_bound=outcome.error_bound,
        accepted_rows=outcome.accepted_rows,
        covered_rows=outcome.covered_rows,
        predicted_rows=summary.predicted,
        max_error=outcome.max_error,
        confidence=CONFIDENCE,
        checked=len(audit.keys),
        errors=len(outcome.wrong),
        unanswered=outcome.unanswered,
        output=summary.output,
        report=summary.report,
        earlier_audits=_earlier_audits(folder),
        notes=folder.notes,
    )


def write_report(folder: RunFolder, draft: Path, predictions: pl.DataFrame) -> None:
    summary, guarantee, name = summary_of(folder), guarantee_of(folder), folder.source.path.name
    verdict = wording.guarantee(guarantee) if guarantee else wording.estimate(summary)
    if summary.predicted and not guarantee:
        verdict.append("Only an audit, in which a person checks random rows, gives a guarantee.")
    report = Report(
        source=name,
        target=folder.record.target,
        method=summary.method,
        seed=summary.seed,
        verdict=[*verdict, *filter(None, [wording.unfamiliar(summary)])],
        accepted=Accepted(guarantee.covered_rows / summary.predicted, guarantee.max_error)
        if guarantee
        else None,
        audits=_earlier_audits(folder),
        helped=wording.helped(summary),
        weights=summary.weights,
        classes=[Bar(each.name, each.given, each.predicted) for each in summary.classes],
        estimated_curve=_estimated_curve(predictions, summary.estimated_error),
        audited_curve=_audited_curve(predictions, folder.record.audit if guarantee else None),
        dots=_dots(draft / MAP if (draft / MAP).exists() else folder.path / MAP),
        suspects=[
            Doubt(
                f"{each.row:,}" + f" of {each.file}" * (each.file != name),
                each.given,
                each.likelier,
            )
            for each in summary.suspect_labels
        ],
        columns=wording.columns_by_use(summary),
        notes=["The links between the rows were used."] * summary.used_links + folder.fit.notes,
        next_steps=_next_steps(folder, bool(guarantee)),
    )
    (draft / REPORT).write_text(render(report), "utf-8")


def _earlier_audits(folder: RunFolder) -> list[str]:
    """The folder's audits of other predictions, a line each."""
    return [
        f"{audit.drawn}: {len(audit.keys):,} rows, "
        + (f"{len(audit.outcome.wrong):,} wrong" if audit.outcome else "abandoned")
        for audit in folder.record.audits
        if audit is not folder.record.audit
    ]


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
    drawn = ranks[rows_of(predictions, audit.keys)]
    wrong = np.isin(audit.keys, audit.outcome.wrong)[np.argsort(drawn)]
    errors = np.cumsum(wrong) / np.arange(1, len(wrong) + 1)
    shares = (np.sort(drawn) + 1) / (ranks.max() + 1)
    return list(zip(shares.tolist(), errors.tolist(), strict=True))[_LEAST_CHECKED:]


def _next_steps(folder: RunFolder, certified: bool) -> dict[str, str]:
    run, source = shlex.quote(str(folder.path)), folder.source
    if audit := folder.record.open_audit:
        task = f"Fill in {audit.sheet}" if audit.sheet else "Answer the audit's rows"
        return {f"{task}, and then get the guarantee": f"fewlabel certify {run}"}
    path = folder.path.parent / source.path.name
    path = path if path.resolve() == source.path else source.path
    elsewhere = {"out": folder.path} if default_folder(path) != folder.path else {}
    flags = as_flags({"target": source.target, **elsewhere})
    more = f"fewlabel suggest {shlex.quote(str(path))} {flags}"
    first = {"Check random rows, to turn the estimate into a guarantee": f"fewlabel audit {run}"}
    if certified or not folder.fit.predicted:
        first = {"Label a new file with this model": f"fewlabel predict {run} new{path.suffix}"}
    return first | {"Label the rows that help most, to lower the error": more}

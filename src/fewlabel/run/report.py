"""A run's record and predictions, as the plain data of its report."""

import shlex
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.report.data import Report
from fewlabel.report.page import render
from fewlabel.run.folder import MAP, REPORT, RunFolder
from fewlabel.run.keys import find
from fewlabel.run.record import Record

_STEPS = 100
_LEAST_CHECKED = 20


def write_report(folder: RunFolder, draft: Path, predictions: pl.DataFrame) -> None:
    record, summary = folder.record, folder.summary
    audit = record.audit if record.audit and record.audit.state == "certified" else None
    guarantee = audit.guarantee if audit else None
    points = next((place / MAP for place in (draft, folder.path) if (place / MAP).exists()), None)
    report = Report(
        source=folder.source.path.name,
        target=record.target,
        summary=summary,
        guarantee=guarantee,
        estimated_curve=_estimated_curve(predictions, summary.estimated_error),
        audited_curve=_audited_curve(predictions, audit.keys, audit.wrong)
        if audit and guarantee
        else [],
        points=pl.read_parquet(points.read_bytes()).rows() if points else [],
        audits=audit_history(record),
        next_steps=_next_steps(folder, bool(guarantee)),
    )
    (draft / REPORT).write_text(render(report), "utf-8")


def audit_history(record: Record) -> list[str]:
    """The folder's audits of other predictions, a line each."""
    return [
        f"{audit.drawn}: {len(audit.keys):,} rows, "
        + (f"{audit.guarantee.errors:,} wrong" if audit.guarantee else "abandoned")
        for audit in record.audits
        if audit is not record.audit
    ]


def _estimated_curve(predictions: pl.DataFrame, error: float | None) -> list[tuple[float, float]]:
    """The error among the most confident rows, if each is as often wrong as it is in doubt."""
    doubts = np.sort(
        1 - predictions.filter(~pl.col("given"))["confidence"].to_numpy().astype(float)
    )
    if error is None or not doubts.sum():
        return []
    ends = np.unique(np.ceil(np.linspace(0, len(doubts), _STEPS + 1)[1:]).astype(int))
    errors = np.cumsum(doubts)[ends - 1] / ends * error / doubts.mean()
    return list(zip((ends / len(doubts)).tolist(), errors.tolist(), strict=True))


def _audited_curve(
    predictions: pl.DataFrame, keys: list[str], wrong: list[str]
) -> list[tuple[float, float]]:
    found, ranks = find(predictions["key"].to_numpy(), keys), predictions["rank"].to_numpy()
    order, wrong_keys = sorted(keys, key=lambda key: ranks[found[key]]), set(wrong)
    errors = np.cumsum([key in wrong_keys for key in order]) / np.arange(1, len(order) + 1)
    shares = ((ranks[[found[key] for key in order]] + 1) / (ranks.max() + 1)).tolist()
    return list(zip(shares, errors.tolist(), strict=True))[_LEAST_CHECKED:]


def _next_steps(folder: RunFolder, certified: bool) -> list[tuple[str, str]]:
    run, record = shlex.quote(str(folder.path)), folder.record
    if audit := record.open_audit:
        return [(f"Fill in {audit.sheet}, and then get the guarantee", f"fewlabel certify {run}")]
    more = (
        "Label the rows that help most, to lower the error",
        f"fewlabel suggest {record.arguments}",
    )
    if certified or not folder.summary.predicted:
        new = f"new{folder.source.path.suffix}"
        return [("Label a new file with this model", f"fewlabel predict {run} {new}"), more]
    return [
        ("Check random rows, to turn the estimate into a guarantee", f"fewlabel audit {run}"),
        more,
    ]

"""The keys of format version 1, in sheets, audits and predictions, tied to the present ones.

Sheets are never changed, so each old key becomes an alias in the answer store. It finds its row by
the cells beside it on its sheet, by its place in the frozen predictions, or by the old arithmetic.
"""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.run.answers.store import AnswerStore
from fewlabel.run.answers.tally import is_unsure
from fewlabel.run.folder.commit import PREDICTIONS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import frozen_pieces
from fewlabel.run.folder.predictions import (
    Naming,
    fingerprint,
    order_digest,
    read_predictions,
    rows_of,
    write_frame,
)
from fewlabel.run.folder.record import AuditRecord
from fewlabel.run.migration.scan_1 import Scan, Scanner, Sheets
from fewlabel.run.source.keys import parse, spell
from fewlabel.run.source.target import class_key
from fewlabel.run.telling.reporting import write_report

logger = logging.getLogger(__name__)


def migrate(folder: RunFolder, old: dict[str, Any]) -> None:
    """`folder` has the upgraded record, and `old` is the content of its run.json."""
    sheets, predictions, scan = Sheets.of(folder), None, None
    store = AnswerStore(earlier_keys=old["keys"])
    wanted = {*sheets.answers, *(key for audit in folder.record.audits for key in audit.keys)}
    with suppress(InputError):  # Without its predictions, a run can still be labeled again.
        predictions = read_predictions(folder)
    if predictions is not None:
        scan = Scanner(folder, sheets, wanted, predictions["key"]).scan(old["keyed_by"])
    if wanted and not scan and not folder.source.path.exists():
        raise InputError(
            f"{folder.source.path} is gone. {folder.path} is from an earlier release, and needs "
            "it once more to tie the answers to their rows. Put it back."
        )
    _tie(scan, wanted, sheets, store)
    _tie_to_source(folder, wanted, sheets, store)
    with folder.changing() as draft:
        store.write(draft)
        if predictions is not None:
            _write_predictions(folder, draft, predictions, scan, sheets)


def tie_late_sheets(folder: RunFolder, store: AnswerStore) -> None:
    """A sheet may have been away during the migration, or its rows may have been."""
    with suppress(InputError):  # The step that follows reports what it cannot read.
        sheets, known = Sheets.of(folder), len(store.aliases)
        _tie_to_source(folder, set(sheets.answers) - set(store.rows.traces), sheets, store)
        if len(store.aliases) > known:
            for answer in store.answers:
                answer.key = store.aliases.get(answer.key, answer.key)
            with folder.changing() as draft:
                store.write(draft)


def _tie_to_source(folder: RunFolder, wanted: set[str], sheets: Sheets, store: AnswerStore) -> None:
    for way in store.earlier_keys:
        if left := wanted - set(store.aliases) - {""}:
            _tie(Scanner(folder, sheets, left).scan(way), left, sheets, store)


def _write_predictions(
    folder: RunFolder, draft: Path, old: pl.DataFrame, scan: Scan | None, sheets: Sheets
) -> None:
    """A guarantee that turns out to be void leaves the report and the labeled files as well."""
    audit, naming = folder.record.audit, Naming(folder.record.target, folder.fit.classes)
    was_certified = audit and audit.outcome
    write_frame(predictions := _rekey(folder, old, scan, sheets), draft / PREDICTIONS)
    if audit and was_certified and not audit.outcome:
        write_report(folder, draft, predictions)
        for piece in frozen_pieces(folder, predictions):
            with suppress(InputError):  # Both of its files have changed, so it is the user's own.
                piece.write(naming, predictions[piece.rows], draft)


def _warn(folder: RunFolder, note: str) -> None:
    """The step that follows the migration may fail, so the note cannot wait for its result."""
    logger.warning(note)
    folder.fit.notes.append(note)


def _tie(scan: Scan | None, wanted: set[str], sheets: Sheets, store: AnswerStore) -> None:
    if not scan:
        return
    exact, shown, rows = scan.keys["exact"], sheets.shown(scan.identity), dict[str, int]()
    asked = exact.is_in(pl.Series(list(scan.cells), dtype=pl.UInt64).implode())
    keys = scan.keys.with_row_index().filter(asked)
    by_old = dict(keys.filter(pl.col("old").is_unique()).select("old", "index").rows())
    by_cells = dict(keys.sort("copy").group_by("exact").agg("index").rows())
    # A key that is a row's present digest comes from another run, and needs no alias.
    old = parse(sorted(wanted)).filter(~pl.col("exact").is_in(exact.implode()))
    for key, number in old.select("key", "exact").rows():
        row = by_old.get(number)
        if shown.get(key) in by_cells and (row is None or exact[row] != shown[key]):
            copies = by_cells[shown[key]]  # Identical rows take an answer each.
            taken = {*store.aliases.values(), *spell(scan.keys[list(rows.values())])}
            free = (each for each in copies if spell(scan.keys[[each]])[0] not in taken)
            row = next(free, copies[0])
        if row is not None:
            rows[key] = row
    if rows:
        cells = pl.concat([scan.cells[exact[r]] for r in rows.values()], how="diagonal_relaxed")
        new = store.rows.add(scan.identity, scan.keys, list(rows.values()), cells)
        store.aliases |= zip(rows, new, strict=True)


def _rekey(folder: RunFolder, old: pl.DataFrame, scan: Scan | None, sheets: Sheets) -> pl.DataFrame:
    """The predictions with their present keys. The record follows them."""
    fit, audit = folder.fit, folder.record.audit
    new = _with_present_keys(folder, old, scan)
    fit.predictions = fingerprint(new, fit.class_names)
    if audit and old["key"].is_duplicated().any():
        audit.state, audit.outcome = "abandoned", None
        _warn(
            folder,
            "The identifiers repeat between the partitions, so the audit was not drawn from all "
            "of them, and is void. Its answers still count as labels.",
        )
    elif audit:
        ranked = old.filter(~pl.col("given")).sort("rank")["key"].to_numpy()
        as_drawn = audit.order == hashlib.sha256(ranked.tobytes()).hexdigest()
        audit.predictions, audit.order = fit.predictions, order_digest(new) if as_drawn else ""
        _count_as_typed(folder, audit, sheets)
        drawn = parse(audit.keys).select(spelled="key", key="exact")
        drawn = drawn.join(new, "key", maintain_order="left")
        now = dict(zip(drawn["spelled"], spell(drawn), strict=True))
        audit.keys = list(now.values())
        audit.answers = {now[key]: text for key, text in audit.answers.items() if key in now}
        if outcome := audit.outcome:
            outcome.wrong = [now[key] for key in outcome.wrong if key in now]
            # Version 1 counted the rows that the audit had answered among the accepted ones.
            outcome.covered_rows = min(outcome.covered_rows, fit.predicted)
            ranks = new["rank"].gather(rows_of(new, list(audit.answers)))
            outcome.accepted_rows = outcome.covered_rows - int((ranks < outcome.covered_rows).sum())
    return new.drop("key")


def _with_present_keys(folder: RunFolder, old: pl.DataFrame, scan: Scan | None) -> pl.DataFrame:
    """A row that cannot be found keeps its old key, which matches nothing."""
    fit, own = folder.fit, old.columns
    pieces = np.repeat([piece.name for piece in fit.pieces], [piece.rows for piece in fit.pieces])
    if not scan:
        return old.with_columns(exact="key", loose="key", copy=pl.lit(0, pl.UInt32))
    fit.identity = scan.identity
    found = scan.keys.rename({"old": "key"}).unique(["piece", "key"])
    new = old.with_columns(piece=pieces).join(
        found, ["piece", "key"], "left", maintain_order="left"
    )
    # A row of an unchanged file that is not found is a row of units or totals, and no record. The
    # audit stays a uniform sample of the other rows.
    new = new.filter(pl.col("exact").is_not_null() | ~pl.col("unchanged").any().over("piece"))
    for piece in fit.pieces:
        piece.rows = int((new["piece"] == piece.name).sum())
    for code, each in enumerate(fit.classes):
        each.predicted = len(new.filter(code=code, given=False))
    rank = pl.when(~pl.col("given")).then("rank").rank("ordinal").cast(pl.Int64) - 1
    return new.with_columns(rank=rank.fill_null(-1)).select(
        *own, pl.col("exact", "loose").fill_null(pl.col("key")), pl.col("copy").fill_null(0)
    )


def _count_as_typed(folder: RunFolder, audit: AuditRecord, sheets: Sheets) -> None:
    """Version 1 took some answers for typos of a class, and so counted wrong rows as right."""
    keep_case, counted = folder.source.keep_case, dict(audit.answers)
    classes = {class_key(name, keep_case) for name in folder.fit.class_names}
    for key, text in counted.items():
        typed = sheets.answers.get(key) or text
        if class_key(text, keep_case) in classes and class_key(typed, keep_case) not in classes:
            audit.answers[key] = typed
    if audit.answers != counted and audit.state == "certified":
        audit.state, audit.outcome = "open", None
        _warn(
            folder,
            "An earlier release misread some of the audit's answers, so its guarantee is void. "
            "Certify again to count them as they were given.",
        )
    audit.answers = {
        key: text
        for key, text in audit.answers.items()
        if class_key(text, keep_case) in classes or not is_unsure(text)
    }

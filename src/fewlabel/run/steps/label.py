"""The main job: a data set with a few labels goes in, and every row comes out labeled."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.audit.procedure import by_confidence
from fewlabel.errors import InputError, check_choice, unknown_column
from fewlabel.report.data import LabelSummary
from fewlabel.run.findings import draw_map, summarize
from fewlabel.run.folder import MAP, MODEL, PREDICTIONS, RunFolder, digest, in_folder
from fewlabel.run.keys import row_keys
from fewlabel.run.methods import DEFAULT_METHOD, METHODS, make_estimator, takes_links
from fewlabel.run.options import Source
from fewlabel.run.pieces import Columns, open_piece
from fewlabel.run.predictions import as_predictions, fingerprint, open_model, write_labeled
from fewlabel.run.problem import Problem, read_problem
from fewlabel.run.record import Piece
from fewlabel.run.report import write_report
from fewlabel.run.sheets import read_answers
from fewlabel.run.target import check_classes
from fewlabel.run.workers import Map, workers
from fewlabel.storage import save

logger = logging.getLogger(__name__)


def label(
    source: Source,
    *,
    method: str = DEFAULT_METHOD,
    out: Path | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    abandon_audit: bool = False,
) -> LabelSummary:
    """Label every row, and write the run folder. On an error, nothing is written."""
    if source.edges and not takes_links(make_estimator(method, seed)):
        raise InputError(f"--method {method} cannot use --edges. Use auto, or a graph method.")
    check_choice("--method", method, METHODS)
    with workers(scheduler) as run:
        return in_folder(source, out, partial(_label, source, method, seed, abandon_audit, run))


def _label(
    source: Source, method: str, seed: int, abandon_audit: bool, run: Map, folder: RunFolder
) -> LabelSummary:
    record = folder.record
    if audit := record.open_audit:
        if not abandon_audit:
            raise InputError(
                f"An audit is open ({folder.path / audit.sheet}), and new predictions would void "
                "it. Fill it in and run fewlabel certify, or pass --abandon-audit."
            )
        audit.state = "abandoned"
    problem = read_problem(source, folder, read_answers(folder), seed, run)
    if not problem.columns.target and not len(problem.labels.labeled):
        raise unknown_column(source.target, problem.columns.all)
    check_classes(problem.labels, source)
    new_model = partial(make_estimator, method, seed, source.text_model, problem.forced_features)
    logger.info("Learning from %s labels", f"{len(problem.labels.labeled):,}")
    extras = {} if problem.links is None else {"graph": problem.links}
    model = new_model().fit(problem.features, problem.y, **extras)

    with folder.changing() as draft:
        output = "labeled" if problem.table is None else f"labeled{source.path.suffix}"
        record.pieces = [
            Piece(rows.name, rows.sha256, Path(output, rows.name).as_posix(), rows.count)
            for rows in problem.pieces
        ]
        logger.info("Writing %s", folder.path / output)
        save(_for_new_rows(model), draft / MODEL)
        predictions = _ranked(_label_pieces(problem, model, record.pieces, draft, run), seed)
        with (draft / PREDICTIONS).open("wb") as file:
            predictions.write_parquet(file, compression="lz4")
        with (draft / MAP).open("wb") as file:
            draw_map(problem, model).write_parquet(file)

        record.remember(source, problem.columns.keys)
        record.arguments = source.arguments(folder.path)
        record.keyed_by = problem.columns.keys
        was_certified = record.audit and record.audit.guarantee
        record.predictions = fingerprint(predictions, problem.labels.classes.tolist())
        summary = summarize(
            problem, model, new_model, predictions, folder.path / output, method, seed
        )
        if was_certified:
            summary.notes.append("The earlier guarantee was for the earlier predictions only.")
        if record.audit:  # The same predictions again. Their draw stands, but nothing is marked.
            record.audit.state = "abandoned"
        record.summary = summary
        write_report(folder, draft, predictions)
    return replace(summary, notes=summary.notes + folder.notes)


def _for_new_rows(model: Any) -> Any:
    """A run keeps its rows' results in files of their own, and not in the model as well."""
    slim = object.__new__(type(model))
    per_row = ("transduction_", "label_distributions_", "rounds_", "labeled_round_")
    vars(slim).update({name: v for name, v in vars(model).items() if name not in per_row})
    return slim


def _label_pieces(
    problem: Problem, model: Any, pieces: list[Piece], draft: Path, run: Map
) -> pl.DataFrame:
    classes, codes, source = problem.labels.classes.tolist(), problem.labels.codes, problem.source
    if problem.table:
        predictions = as_predictions(problem.keys, model.label_distributions_, codes)
        write_labeled(problem.table, draft / pieces[0].output, predictions, classes, source.target)
        return predictions
    shared = replace(source, path=source.path.resolve()), problem.columns, classes, draft.resolve()
    each = np.split(codes, np.cumsum([len(rows.positions) for rows in problem.pieces])[:-1])
    given = [
        (r.positions[own >= 0], own[own >= 0]) for r, own in zip(problem.pieces, each, strict=True)
    ]
    version = digest(draft / MODEL)
    calls = [(*shared, version, piece, *own) for piece, own in zip(pieces, given, strict=True)]
    return pl.concat(run(_label_partition, calls))


def _label_partition(
    source: Source,
    columns: Columns,
    classes: list[str],
    draft: Path,
    version: str,
    piece: Piece,
    labeled: np.ndarray,
    codes: np.ndarray,
) -> pl.DataFrame:
    file = source.path / piece.name
    if digest(file) != piece.sha256:
        raise InputError(f"{file} changed during the run. Run again once it is written.")
    table, given = open_piece(file, source), np.full(piece.rows, -1)
    given[labeled] = codes
    keys = row_keys(table.records, columns.keys, piece.name)
    assert keys is not None
    predictions = as_predictions(
        keys, open_model(draft / MODEL, version).predict_proba(table.records), given
    )
    write_labeled(table, draft / piece.output, predictions, classes, source.target)
    return predictions


def _ranked(predictions: pl.DataFrame, seed: int) -> pl.DataFrame:
    predicted = np.flatnonzero(~predictions["given"].to_numpy())
    order = by_confidence(
        predictions["confidence"].to_numpy()[predicted], np.random.default_rng(seed)
    )
    ranks = np.full(len(predictions), -1)
    ranks[predicted[order]] = np.arange(len(order))
    return predictions.with_columns(rank=ranks)

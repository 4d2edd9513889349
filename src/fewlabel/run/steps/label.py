"""The main job: a data set with a few labels goes in, and every row comes out labeled."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError, counted, unknown_column
from fewlabel.features.strictness import lenient
from fewlabel.files import digest
from fewlabel.run.answers.sheets import read_answers
from fewlabel.run.folder.commit import MAP, MODEL, PREDICTIONS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import Naming, as_predictions, open_model, ranked, write_frame
from fewlabel.run.folder.record import Piece
from fewlabel.run.methods import make_estimator, takes_links
from fewlabel.run.options import Source
from fewlabel.run.problem import Problem, read_problem
from fewlabel.run.remembering import Remembering
from fewlabel.run.results import LabelSummary
from fewlabel.run.source.pieces import open_piece, output_suffix
from fewlabel.run.source.target import check_classes
from fewlabel.run.steps.findings import count_classes, describe_fit, draw_map, keep_reference
from fewlabel.run.telling.reporting import write_report
from fewlabel.run.telling.summing import summary_of
from fewlabel.run.workers import Map
from fewlabel.storage import save

logger = logging.getLogger(__name__)


def label(
    folder: RunFolder, spread: Map, memory: dict, abandon_audit: bool, probabilities: bool
) -> LabelSummary:
    """Label every row, and write the run folder. On an error, nothing is written."""
    record, source = folder.record, folder.source
    model = make_estimator(source.method, source.seed)
    if source.edges and not takes_links(model):
        raise InputError(
            f"--method {source.method} cannot use --edges. Use auto, or a graph method."
        )
    if source.classes and source.method != "auto":
        raise InputError(f"--method {source.method} cannot use --classes. Pass --forget classes.")
    if audit := record.open_audit:
        if not abandon_audit:
            sheet = f" ({folder.path / audit.sheet})" if audit.sheet else ""
            raise InputError(
                f"An audit is open{sheet}, and new predictions would void it. Answer its rows and "
                "run fewlabel certify, or pass --abandon-audit."
            )
        audit.state = "abandoned"
    answers = read_answers(folder)
    problem = read_problem(folder, answers, spread)
    data, labels = problem.data, problem.labels
    if not (data.columns.target or answers.asked or problem.listed):
        raise unknown_column(source.target, data.columns.all)
    try:
        check_classes(labels, source)
    except InputError as error:  # The notes tell where answers went.
        raise InputError(" ".join([str(error), *problem.notes])) from None
    count = len(labels.labeled)
    logger.info("Learning from %s", counted(count, "label") if count else "the classes' names")
    model = problem.estimator(source.method, source.seed)
    extras = {} if problem.links is None else {"graph": problem.links}
    if source.share:
        if "class_shares" not in model.get_params():
            raise InputError(f"--method {source.method} takes no shares. Pass --forget share.")
        model.set_params(class_shares=problem.class_shares)
    if source.method == "auto":
        extras["sampled"] = list(problem.sampled)
    remembering = Remembering(folder.path, memory)
    remembering.warm(model)
    model.fit(problem.features, problem.y, **extras)

    with folder.changing() as draft:
        output = f"labeled{output_suffix(source.path)}"
        pieces = [
            Piece(rows.name, rows.sha256, Path(output, rows.name).as_posix(), len(rows.labeled))
            for rows in data.pieces
        ]
        logger.info("Writing %s", folder.path / output)
        remembering.keep(model, draft)
        save(_for_new_rows(model), draft / MODEL)
        keep_reference(model, problem, draft)
        predictions = _label_pieces(problem, model, pieces, draft, spread, probabilities)
        predictions = ranked(predictions, source.seed).hstack(
            data.keys.select("exact", "loose", "copy")
        )
        write_frame(predictions, draft / PREDICTIONS)
        core = remembering.core(model) if getattr(model, "labeler_", None) else None
        write_frame(draw_map(problem, model, core), draft / MAP)
        answers.store.write(draft)

        was_certified = record.guarantee
        record.fit = describe_fit(problem, model, predictions, pieces, record.options)
        record.fit.answers = len(answers.store.answers)
        if was_certified:
            record.fit.notes.append("The earlier guarantee was for the earlier predictions only.")
        if record.audit:  # The same predictions again. Their draw stands, but nothing is marked.
            record.audit.state = "abandoned"
        write_report(folder, draft, predictions)
    return summary_of(folder)


def _for_new_rows(model: Any) -> Any:
    """A run keeps its rows' results in files of their own, and not in the model as well."""
    slim = object.__new__(type(model))
    per_row = ("transduction_", "label_distributions_", "rounds_", "labeled_round_")
    vars(slim).update({name: v for name, v in vars(model).items() if name not in per_row})
    return slim


def _label_pieces(
    problem: Problem, model: Any, pieces: list[Piece], draft: Path, spread: Map, in_full: bool
) -> pl.DataFrame:
    data, naming = problem.data, Naming(problem.data.source.target, count_classes(problem))
    if data.table:
        predictions = as_predictions(model.label_distributions_, problem.labels.codes, in_full)
        naming.write(data.table, draft / pieces[0].output, predictions)
        return predictions
    given = np.full(len(data.keys), -1, np.int16)
    given[data.positions] = problem.labels.codes
    source = replace(data.source, path=data.source.path.resolve())
    shared = source, naming, draft.resolve(), digest(draft / MODEL), in_full
    calls = zip(pieces, np.split(given, data.starts[1:-1]), strict=True)
    return pl.concat(spread(_label_partition, [(*shared, *call) for call in calls]))


def _label_partition(
    source: Source,
    naming: Naming,
    draft: Path,
    version: str,
    in_full: bool,
    piece: Piece,
    given: np.ndarray,
) -> pl.DataFrame:
    file = source.path / piece.name
    if digest(file) != piece.sha256:
        raise InputError(f"{file} changed during the run. Run again once it is written.")
    table, model = open_piece(file, source), open_model(draft / MODEL, version)
    with lenient():  # The fit saw only a sample of this table's cells.
        predictions = as_predictions(model.predict_proba(table.records), given, in_full)
    naming.write(table, draft / piece.output, predictions)
    return predictions

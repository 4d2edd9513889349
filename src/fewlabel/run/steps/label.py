"""The main job: a data set with a few labels goes in, and every row comes out labeled."""

import logging
from typing import Any

from fewlabel.errors import InputError, counted, unknown_column
from fewlabel.run.answers.sheets import read_answers
from fewlabel.run.folder.commit import MAP, MODEL, PREDICTIONS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import new_piece
from fewlabel.run.folder.predictions import ranked, write_frame
from fewlabel.run.learning.findings import describe_fit
from fewlabel.run.learning.labeling import label_pieces
from fewlabel.run.learning.problem import Problem, read_problem
from fewlabel.run.learning.remembering import Remembering
from fewlabel.run.learning.samples import draw_map, keep_reference
from fewlabel.run.methods import make_estimator, takes_links
from fewlabel.run.options import Source
from fewlabel.run.phrasing import for_shell
from fewlabel.run.results import LabelSummary
from fewlabel.run.source.target import check_classes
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
    _check_method(source)
    _end_audit(folder, abandon_audit)
    answers = read_answers(folder)
    problem = read_problem(folder, answers, spread)
    data, remembering = problem.data, Remembering(folder.path, memory)
    if not (data.columns.target or answers.asked or problem.listed):
        raise unknown_column(source.target, data.columns.all)
    model = _fit(problem, remembering)

    with folder.changing() as draft:
        pieces = [new_piece(source.path, p.name, p.sha256, len(p.labeled)) for p in data.pieces]
        logger.info("Writing %s", folder.path / pieces[0].top)
        remembering.keep(model, draft)
        save(_for_new_rows(model), draft / MODEL)
        keep_reference(model, problem, draft)
        predictions, digests = label_pieces(problem, model, pieces, draft, spread, probabilities)
        folder.wrote(pieces, digests)
        keys = data.keys.select("exact", "loose", "copy")
        predictions = ranked(predictions, source.seed).hstack(keys)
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


def _check_method(source: Source) -> None:
    """Refuse options that the method cannot use, before the table is read."""
    model = make_estimator(source.method, source.seed)
    method = f"--method {for_shell(source.method)}"
    if source.edges and not takes_links(model):
        raise InputError(f"{method} cannot use --edges. Use auto, or a graph method.")
    if source.classes and source.method != "auto":
        raise InputError(f"{method} cannot use --classes. Pass --forget classes.")
    if source.share and "class_shares" not in model.get_params():
        raise InputError(f"{method} takes no shares. Pass --forget share.")


def _end_audit(folder: RunFolder, may_abandon: bool) -> None:
    if not (audit := folder.record.open_audit):
        return
    if not may_abandon:
        sheet = f" ({folder.path / audit.sheet})" if audit.sheet else ""
        raise InputError(
            f"An audit is open{sheet}, and new predictions would void it. Answer its rows and "
            "run fewlabel certify, or pass --abandon-audit."
        )
    audit.state = "abandoned"


def _fit(problem: Problem, remembering: Remembering) -> Any:
    source, count = problem.data.source, len(problem.labels.labeled)
    try:
        check_classes(problem.labels, source)
    except InputError as error:  # The notes tell where answers went.
        raise InputError(" ".join([str(error), *problem.notes])) from None
    logger.info("Learning from %s", counted(count, "label") if count else "the classes' names")
    model = problem.estimator(source.method, source.seed)
    extras = {} if problem.links is None else {"graph": problem.links}
    if source.share:
        model.set_params(class_shares=problem.class_shares)
    if source.method == "auto":
        extras["sampled"] = list(problem.sampled)
    remembering.warm(model)
    return model.fit(problem.features, problem.y, **extras)


def _for_new_rows(model: Any) -> Any:
    """A run keeps its rows' results in files of their own, and not in the model as well."""
    slim = object.__new__(type(model))
    per_row = ("transduction_", "label_distributions_", "rounds_", "labeled_round_")
    vars(slim).update({name: v for name, v in vars(model).items() if name not in per_row})
    return slim

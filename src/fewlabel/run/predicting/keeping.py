"""A predicted file's own run folder, in which it is audited, certified and reviewed."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.files import digest, set_aside
from fewlabel.run.folder.commit import ANSWERS, MODEL, PREDICTIONS, REFERENCE
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.frozen import new_piece
from fewlabel.run.folder.predictions import fingerprint, order_digest, ranked, write_frame
from fewlabel.run.folder.record import Fit, StoredClass, Watched
from fewlabel.run.opening import Claim, in_folder, read_record
from fewlabel.run.options import MODELS
from fewlabel.run.predicting.pieces import Job, Predicted, add_classes
from fewlabel.run.results import Prediction
from fewlabel.run.source.keys import Identity, with_copies
from fewlabel.run.source.target import class_key
from fewlabel.run.steps.finishing import finish
from fewlabel.run.telling.reporting import write_report
from fewlabel.run.telling.summing import prediction_of
from fewlabel.run.workers import Map

_INHERITED = "method", "seed", "unlabeled", "keep_case", "numeric_classes", *MODELS


@dataclass(frozen=True)
class Origin:
    """Where the predictions came from. Nothing may be more readable than the file `model`."""

    job: Job
    watched: Watched
    model: Path


def keep_as_run(
    path: Path, new: Path, pieces: list[Predicted], origin: Origin, notes: list[str], spread: Map
) -> Prediction:
    job = origin.job
    fit, predictions = _as_fit(new, pieces, origin, notes)
    claim = Claim(new, job.source.target, {})
    moved = _make_room(path, claim, predictions, fit)

    def keep(folder: RunFolder) -> Prediction:
        folder.record.fit, folder.notes = fit, [*moved]
        folder.secrets.append(origin.model)
        with folder.changing() as draft:
            copy = shutil.copytree if job.draft.is_dir() else shutil.copyfile
            copy(job.draft, draft / fit.pieces[0].top)
            folder.wrote(fit.pieces, (piece.written for piece in pieces))
            for name in [MODEL] + [REFERENCE] * (job.place / REFERENCE).exists():
                shutil.copyfile(job.place / name, draft / name)
            write_frame(predictions, draft / PREDICTIONS)
            write_report(folder, draft, predictions)
        if (path / ANSWERS).exists():
            finish(folder, spread)
        return prediction_of(folder)

    return in_folder(path, claim, keep)


def _make_room(path: Path, claim: Claim, predictions: pl.DataFrame, fit: Fit) -> list[str]:
    """Move away a folder that is another file's, or that holds people's work on other labels."""
    if not path.exists():
        return []
    with suppress(InputError, KeyError, TypeError):
        if content := read_record(path):
            claim.check_owner(path, content, digest(claim.source))
            orders = {each["order"] for each in content["audits"]} - {order_digest(predictions)}
            is_same = content["fit"]["predictions"] == fit.predictions and not orders
            if is_same or not (path / ANSWERS).exists():
                return []
    return [f"The earlier {path.name} is kept as {set_aside(path, 'earlier').name}."]


def _as_fit(
    new: Path, pieces: list[Predicted], origin: Origin, notes: list[str]
) -> tuple[Fit, pl.DataFrame]:
    source, model_fit = origin.job.source, origin.job.fit
    known = {class_key(each.name, source.keep_case): each for each in model_fit.classes}
    frames = []
    for piece in pieces:
        codes = pl.Series("code", add_classes(known, piece.classes, source), pl.Int16)
        frames.append(piece.predictions.with_columns(codes.gather(piece.predictions["code"])))
    predictions = with_copies(pl.concat(frames).with_columns(labeled="given")).drop("labeled")
    predictions = ranked(predictions, source.seed)
    given, predicted = (
        np.bincount(predictions["code"].filter(predictions["given"] == each), minlength=len(known))
        for each in (True, False)
    )
    classes = [
        StoredClass(each.name, int(given[code]), int(predicted[code]), each.in_source)
        for code, each in enumerate(known.values())
    ]
    shared = set.intersection(*(set(piece.columns) for piece in pieces))
    options = {name: value for name, value in model_fit.options.items() if name in _INHERITED}
    fit = Fit(
        options=options | {"encoding": source.encoding, "sheet": source.sheet},
        identity=Identity(tuple(sorted(shared)), is_id=False),
        pieces=[new_piece(new, p.name, p.sha256, len(p.predictions)) for p in pieces],
        predictions=fingerprint(predictions, [each.name for each in classes]),
        classes=classes,
        estimate=None,
        labels_only_error=None,
        unlabeled_helped=None,
        unfamiliar_rows=int(predictions["unfamiliar"].sum()),
        suspects=[],
        weights=model_fit.weights,
        columns=model_fit.columns,
        notes=notes,
        lists_as_text=model_fit.lists_as_text,
        watched=origin.watched,
        label_type=model_fit.label_type,
    )
    return fit, predictions

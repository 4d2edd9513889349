"""Label a new file, or a folder of partitions, with a run's model."""

import logging
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fewlabel.errors import InputError
from fewlabel.run.folder import MODEL, digest, labeled_run, set_aside
from fewlabel.run.options import Source
from fewlabel.run.pieces import open_piece, piece_names
from fewlabel.run.predictions import as_predictions, open_model, write_labeled
from fewlabel.run.target import class_key, read_target
from fewlabel.run.workers import workers
from fewlabel.tables import NoRows

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prediction:
    output: str
    given: int
    predicted: int
    notes: list[str]


def predict(
    path: Path,
    new: Path,
    *,
    out: Path | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    scheduler: str | None = None,
) -> Prediction:
    """Labels that the new rows already have are kept."""
    suffix = "" if new.is_dir() else new.suffix
    out = out or new.with_name(f"{new.name.removesuffix(suffix)}.labeled{suffix}")
    _check_output(out, new, path, suffix)
    names, notes = piece_names(new), []
    with TemporaryDirectory(prefix=".", suffix=".draft", dir=out.resolve().parent) as place:
        model, draft = Path(place, "model"), Path(place, f"result{suffix}")
        with labeled_run(path) as folder:  # With a copy of the model, no other command has to wait.
            shutil.copyfile(path / MODEL, model)
            if digest(model) != folder.record.files.get(MODEL):
                raise InputError(f"{path / MODEL} is damaged. Restore it, or run label again.")
        source = replace(folder.source, path=new.resolve(), encoding=encoding, sheet=sheet)
        summary, stored = folder.summary, (model, folder.record.files[MODEL])
        classes = [count.name for count in summary.classes]
        logger.info("Labeling %s", new.name)
        with workers(scheduler) as run:
            counts = run(_predict, [(source, name, stored, classes, draft) for name in names])
        if not draft.exists():
            raise NoRows(f"{new} has no rows. Export it again.")
        if out.exists() and (out.is_dir() or digest(out) != digest(draft)):
            notes.append(f"The earlier {out.name} is kept as {set_aside(out, 'earlier').name}.")
        draft.replace(out)
    if summary.used_links:
        notes.append("New rows have no links, so they were labeled by their columns alone.")
    given, predicted = np.sum(counts, axis=0).tolist()
    return Prediction(str(out), given, predicted, notes)


def _check_output(out: Path, new: Path, folder: Path, suffix: str) -> None:
    if not new.exists():
        raise InputError(f"{new} does not exist. Check the path.")
    if out.suffix.lower() != suffix.lower() and not new.is_dir():
        raise InputError(f"The result has the format of {new.name}. End --out with {suffix!r}.")
    if not out.resolve().parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Make it, or change --out.")
    for taken in (new.resolve(), folder.resolve()):
        if taken.is_relative_to(out.resolve()) or out.resolve().is_relative_to(taken):
            raise InputError(f"The result would replace or change {taken.name}. Change --out.")


def _predict(
    source: Source, name: str, stored: tuple[Path, str], classes: list[str], draft: Path
) -> tuple[int, int]:
    """How many rows were given, and how many predicted."""
    model = open_model(*stored)
    encoder = getattr(model, "encoder_", None)
    try:
        table = open_piece(
            source.path / name, source, encoder and next(iter(encoder.used_columns()))
        )
    except NoRows:
        return 0, 0
    given, names = (
        np.full(len(table.rows), -1),
        {class_key(c, source.keep_case): c for c in classes},
    )
    if table.has(source.target):
        labels = read_target(table.records[table.find(source.target)], source)[0]
        own = [names.setdefault(class_key(c, source.keep_case), c) for c in labels.classes]
        given = np.array([*map(list(names.values()).index, own), -1])[labels.codes]
    predictions = as_predictions(given, model.predict_proba(table.records), given)
    write_labeled(table, draft / name, predictions, list(names.values()), source.target)
    return int(np.sum(given >= 0)), int(np.sum(given < 0))

"""Label a new file, or a folder of partitions, with a run's model."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fewlabel.errors import InputError, listing
from fewlabel.files import digest, restrict, set_aside
from fewlabel.run.folder.commit import MODEL
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import Naming, as_predictions, open_model
from fewlabel.run.folder.record import Fit, StoredClass
from fewlabel.run.options import Source
from fewlabel.run.results import Prediction
from fewlabel.run.source.pieces import open_piece, piece_names
from fewlabel.run.source.target import class_key, label_texts, read_target
from fewlabel.run.workers import Map
from fewlabel.tables import NoRows

if TYPE_CHECKING:
    from fewlabel.features.encoder import TableEncoder

logger = logging.getLogger(__name__)


def predict(
    folder: RunFolder,
    spread: Map,
    new: Path,
    out: Path | None,
    encoding: str | None,
    sheet: str | None,
) -> Prediction:
    """Labels that the new rows already have are kept."""
    fit, suffix = folder.fit, "" if new.is_dir() else new.suffix
    out = out or new.with_name(f"{new.name.removesuffix(suffix)}.labeled{suffix}")
    _check_output(out, new, folder.path, suffix)
    source = replace(folder.fitted_source, path=new.resolve(), encoding=encoding, sheet=sheet)
    with TemporaryDirectory(prefix=".", suffix=".draft", dir=out.resolve().parent) as place:
        model, draft = Path(place, "model"), Path(place, f"result{suffix}")
        shutil.copyfile(folder.path / MODEL, model)
        folder.held.close()  # With a copy of the model, no other step has to wait.
        if (version := digest(model)) != folder.record.files.get(MODEL):
            raise InputError(
                f"{folder.path / MODEL} is damaged. Restore it, or run fewlabel label again."
            )
        logger.info("Labeling %s", new.name)
        shared = source, model, version, fit, draft
        parts = spread(_predict, [(name, *shared) for name in piece_names(new)])
        if not draft.exists():
            raise NoRows(f"{new} has no rows. Export it again.")
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        if out.exists() and (out.is_dir() or digest(out) != digest(draft)):
            notes.append(f"The earlier {out.name} is kept as {set_aside(out, 'earlier').name}.")
        restrict([draft, *draft.rglob("*")], [new, folder.path / MODEL])
        draft.replace(out)
    if source.edges:
        notes.append("New rows have no links, so they were labeled by their columns alone.")
    given, predicted = sum(part.given for part in parts), sum(part.predicted for part in parts)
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
    name: str, source: Source, file: Path, version: str, fit: Fit, draft: Path
) -> Prediction:
    model = open_model(file, version)
    encoder = getattr(model, "encoder_", None)
    try:
        table = open_piece(
            source.path / name, source, encoder and next(iter(encoder.used_columns()))
        )
    except NoRows:
        return Prediction(name, 0, 0, [])
    given, notes = np.full(len(table.rows), -1), table.notes
    known = {class_key(each.name, source.keep_case): each for each in fit.classes}
    if table.has(source.target):
        labels = read_target(label_texts(table.records[table.find(source.target)]), source)[0]
        own = [class_key(each, source.keep_case) for each in labels.classes]
        for key, spelled in zip(own, labels.classes, strict=True):
            known.setdefault(key, StoredClass(spelled, 0, 0))
        given = np.array([*map(list(known).index, own), -1])[labels.codes]
    records = table.plain_records if fit.lists_as_text else table.records
    predictions = as_predictions(model.predict_proba(records), given)
    notes = [*notes, *(_new_values(encoder, records) if encoder else [])]
    Naming(source.target, list(known.values())).write(table, draft / name, predictions)
    return Prediction(name, int(np.sum(given >= 0)), int(np.sum(given < 0)), notes)


def _new_values(encoder: "TableEncoder", records: pl.DataFrame) -> Iterator[str]:
    """A category that was renamed since the fit looks like a new one."""
    for name, values in encoder.new_values(records).items():
        yield (
            f"Column {name!r} has values that the fit never saw, and that tell the model nothing: "
            f"{listing(values, 3)}. If they are new names for fitted ones, write them as before."
        )

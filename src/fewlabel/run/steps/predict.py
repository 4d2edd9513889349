"""Label a new file, or a folder of partitions, with a run's model, and watch it for drift."""

import logging
import shutil
from contextlib import suppress
from dataclasses import replace
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from fewlabel.drift.comparison import compare
from fewlabel.drift.space import reference_rows, spans_of
from fewlabel.errors import NEEDS_LINKS, InputError
from fewlabel.files import digest, restrict, set_aside
from fewlabel.run.folder.commit import MODEL, REFERENCE
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import open_model
from fewlabel.run.folder.record import Watched
from fewlabel.run.predicting import earlier
from fewlabel.run.predicting.keeping import Origin, keep_as_run
from fewlabel.run.predicting.pieces import Job, Predicted, predict_piece
from fewlabel.run.results import Prediction
from fewlabel.run.source.pictures import pictures_of
from fewlabel.run.source.pieces import is_partitioned, output_suffix, piece_names
from fewlabel.run.workers import Map
from fewlabel.storage import load, store
from fewlabel.tables import NoRows

logger = logging.getLogger(__name__)


def predict(
    folder: RunFolder,
    spread: Map,
    new: Path,
    out: Path | None,
    encoding: str | None,
    sheet: str | None,
    probabilities: bool,
) -> Prediction:
    """Labels that the new rows already have are kept."""
    fit, suffix = folder.fit, output_suffix(new)
    fit.label_type = fit.label_type or earlier.label_type(folder)
    new = new if new.name not in ("", "..") else new.resolve()
    out = out or new.with_name(f"{new.name.removesuffix(suffix)}.labeled{suffix}")
    stem = out.name.removesuffix(out.suffix if suffix else "").removesuffix(".labeled")
    own_folder = out.with_name(f"{stem}.predicted.fewlabel")
    _check_output(out, own_folder, new, folder, suffix)
    source = replace(folder.fitted_source, path=new.resolve(), encoding=encoding, sheet=sheet)
    with TemporaryDirectory(prefix=".", suffix=".draft", dir=out.resolve().parent) as name:
        place, draft = Path(name).resolve(), Path(name, f"result{suffix}").resolve()
        version = _copy_model(folder, place)
        folder.held.close()  # With a copy of the model, no other step has to wait.
        logger.info("Labeling %s", new.name)
        job = Job(source, fit, place, version, draft, probabilities)
        sizes = {name: 1 + (new / name).stat().st_size for name in piece_names(new)}
        # Each piece brings twice its share of the rows to compare, since sizes only hint at that.
        rate = 2 * reference_rows(job.model.encoder_) / sum(sizes.values())
        calls = [(name, ceil(rate * size), job) for name, size in sizes.items()]
        with pictures_of(new, spread) as spread_there:
            pieces = list(filter(None, spread_there(predict_piece, calls)))
        if not pieces:
            raise NoRows(f"{new} has no rows. Export it again.")
        notes = list(dict.fromkeys(note for piece in pieces for note in piece.notes))
        if source.edges:
            notes.append("New rows have no links, so they were labeled by their columns alone.")
        fitted = fit.watched.fitted if fit.watched else folder.source.path.name
        origin = Origin(job, _watch(fitted, pieces, job), folder.path / MODEL)
        result = keep_as_run(own_folder, new, pieces, origin, notes, spread)
        if out.exists() and (out.is_dir() or digest(out) != digest(draft)):
            result.notes.append(
                f"The earlier {out.name} is kept as {set_aside(out, 'earlier').name}."
            )
        restrict([draft, *draft.rglob("*")], [new, folder.path / MODEL])
        draft.replace(out)
    return replace(result, output=str(out))


def _check_output(out: Path, own_folder: Path, new: Path, folder: RunFolder, suffix: str) -> None:
    if not new.exists():
        raise InputError(f"{new} does not exist. Check the path.")
    if out.suffix.lower() != suffix.lower() and not is_partitioned(new):
        raise InputError(f"The result has the format of {new.name}. End --out with {suffix!r}.")
    if not out.resolve().parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Make it, or change --out.")
    for taken in (new.resolve(), folder.path.resolve(), folder.source.path):
        for written in (out.resolve(), own_folder.resolve()):
            if taken.is_relative_to(written) or written.is_relative_to(taken):
                raise InputError(f"The result would replace or change {taken.name}. Change --out.")


def _copy_model(folder: RunFolder, place: Path) -> str:
    """Put the model and its reference rows in `place`, and give the model's digest."""
    shutil.copyfile(folder.path / MODEL, place / MODEL)
    if (version := digest(place / MODEL)) != folder.record.files.get(MODEL):
        raise InputError(
            f"{folder.path / MODEL} is damaged. Restore it, or run fewlabel label again."
        )
    if not (encoder := getattr(open_model(place / MODEL, version), "encoder_", None)):
        raise InputError(NEEDS_LINKS)
    if (folder.path / REFERENCE).exists():
        shutil.copyfile(folder.path / REFERENCE, place / REFERENCE)
    else:
        with suppress(InputError):
            store(earlier.reference(folder, encoder), place / REFERENCE)
    return version


def _watch(fitted: str, pieces: list[Predicted], job: Job) -> Watched:
    if not (job.place / REFERENCE).exists():
        return Watched(fitted, None, [])
    logger.info("Comparing it with the fitted rows")
    reference, rng = load(job.place / REFERENCE), np.random.default_rng(0)
    rate = reference.shape[0] / sum(len(piece.predictions) for piece in pieces)
    counts = [int(rate * len(piece.predictions) + rng.random()) for piece in pieces]
    samples = [sparse.csr_array(p.sample[:count]) for p, count in zip(pieces, counts, strict=True)]
    sample = sparse.vstack(samples, format="csr")
    sample = sample[rng.permutation(sample.shape[0])]
    drift = compare(reference, sample, spans_of(job.model.encoder_))
    return Watched(fitted, drift.drifted, drift.columns)

"""Label one piece of a new file. Workers run this too."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.drift.space import spans_of
from fewlabel.drift.strangers import Strangers
from fewlabel.errors import listing
from fewlabel.features.encoder import TableEncoder
from fewlabel.features.strictness import again
from fewlabel.files import digest
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches
from fewlabel.run.folder.commit import MODEL, REFERENCE
from fewlabel.run.folder.predictions import Naming, as_predictions, open_model
from fewlabel.run.folder.record import Fit, StoredClass
from fewlabel.run.options import Source
from fewlabel.run.predicting.encoding import encoding_once
from fewlabel.run.source.keys import Identity, digests
from fewlabel.run.source.pieces import open_piece
from fewlabel.run.source.target import class_key, label_texts, read_target
from fewlabel.storage import load
from fewlabel.tables import NoRows

_BATCH_CELLS = 10_000_000


@dataclass(frozen=True)
class Job:
    """The model of `fit` is in `place`, with the digest `version`. Results go to `draft`."""

    source: Source
    fit: Fit
    place: Path
    version: str
    draft: Path
    probabilities: bool

    @property
    def model(self) -> Any:
        return open_model(self.place / MODEL, self.version)


@dataclass(frozen=True)
class Predicted:
    """A piece's predictions with their digests under `columns`, and a sample of its encoded rows.

    The codes stand for `classes`: the model's, and then any others that the piece has as labels.
    The piece has the digest `sha256`, and its labeled file `written`.
    """

    name: str
    sha256: str
    written: str
    columns: list[str]
    classes: list[str]
    predictions: pl.DataFrame
    sample: Matrix
    notes: list[str]


def predict_piece(name: str, sampled: int, job: Job) -> Predicted | None:
    """None for a partition with no rows."""
    source, model = job.source, encoding_once(job.model)
    sha256, encoder = digest(source.path / name), model.encoder_
    try:
        table = open_piece(source.path / name, source, next(iter(encoder.used_columns())))
    except NoRows:
        return None
    given, target = np.full(len(table.rows), -1), None
    known = {class_key(each.name, source.keep_case): each for each in job.fit.classes}
    if table.has(source.target):
        target = table.find(source.target)
        labels = read_target(label_texts(table.records[target]), source)[0]
        given = np.array([*add_classes(known, labels.classes.tolist(), source), -1])[labels.codes]
    records = table.plain_records if job.fit.lists_as_text else table.records
    predictions = as_predictions(model.predict_proba(records), given, job.probabilities)

    with again():
        X, strangers = encoder.matrix(records), _strangers(job.place, job.version)
    sample = X[np.random.default_rng(zlib.crc32(name.encode())).permutation(len(records))[:sampled]]
    unfamiliar = [strangers(X[rows]) for rows in batches(len(records), _BATCH_CELLS // X.shape[1])]
    predictions = predictions.with_columns(unfamiliar=np.concatenate(unfamiliar))
    naming = Naming(source.target, list(known.values()), job.fit.label_type)
    written = naming.write(table, job.draft / name, predictions)

    columns = sorted(set(table.cells.columns) - {target})
    predictions = predictions.hstack(digests(table.records, Identity(tuple(columns), is_id=False)))
    classes, notes = (
        [each.name for each in known.values()],
        [*table.notes, *_new_values(encoder, records)],
    )
    return Predicted(name, sha256, written, columns, classes, predictions, sample, notes)


def add_classes(known: dict[str, StoredClass], names: list[str], source: Source) -> list[int]:
    """The code of each name among the `known` classes, to which the new ones are added."""
    keys = [class_key(name, source.keep_case) for name in names]
    for key, name in zip(keys, names, strict=True):
        known.setdefault(key, StoredClass(name, 0, 0))
    return list(map(list(known).index, keys))


@lru_cache(maxsize=1)
def _strangers(place: Path, version: str) -> Callable[[Matrix], np.ndarray]:
    """A worker makes this once for all its partitions."""
    if not (place / REFERENCE).exists():
        return lambda X: np.zeros(X.shape[0], bool)
    encoder = open_model(place / MODEL, version).encoder_
    return Strangers.of(load(place / REFERENCE), spans_of(encoder))


def _new_values(encoder: TableEncoder, records: pl.DataFrame) -> Iterator[str]:
    """A category that was renamed since the fit looks like a new one."""
    for name, values in encoder.new_values(records).items():
        yield (
            f"Column {name!r} has values that the fit never saw, and that tell the model nothing: "
            f"{listing(values, 3)}. If they are new names for fitted ones, write them as before."
        )

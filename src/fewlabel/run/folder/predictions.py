"""A run's frozen predictions, and the labeled files that show them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.audit.aiming import Checks
from fewlabel.audit.chances import KEPT, Chances
from fewlabel.audit.procedure import by_confidence
from fewlabel.errors import InputError
from fewlabel.files import digest, replacing
from fewlabel.run.folder.commit import PREDICTIONS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.record import AuditRecord, Fit, StoredClass
from fewlabel.run.source.keys import parse
from fewlabel.tables import RESULT_PREFIX, Table, spreadsheet_text

_PLACES = ["", *(f" {place}" for place in range(2, KEPT + 1))]


@dataclass(frozen=True)
class Naming:
    """The classes that codes stand for, in the column `target`."""

    target: str
    classes: Sequence[StoredClass]

    def write(self, table: Table, path: Path, predictions: pl.DataFrame) -> None:
        """Write the table with a row of results for each record."""
        # A class from the source is written as it is there. An answer must not become a formula.
        names = [
            spreadsheet_text(c.name) if table.runs_formulas and not c.in_source else c.name
            for c in self.classes
        ]
        columns = {
            "label": table.typed_like(self.target, names).gather(predictions["code"]),
            "confidence": predictions["confidence"].cast(pl.Float64).round(4),
            "source": pl.Series(["predicted", "given"]).gather(predictions["given"].cast(pl.UInt8)),
        }
        if "probabilities" in predictions:  # A class that only later answers named has none.
            values = predictions["probabilities"].to_numpy().astype(float).round(4)
            for each, column in zip(self.classes, values.T, strict=False):
                columns[f"p_{' '.join(each.name.split())}"] = pl.Series(column)
        columns |= {n: predictions[n] for n in ("unfamiliar", "accepted") if n in predictions}
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:  # A worker that dies midway leaves nothing under this name.
            table.write(draft, pl.DataFrame({RESULT_PREFIX + k: v for k, v in columns.items()}))


def as_predictions(probabilities: np.ndarray, given: np.ndarray, in_full: bool) -> pl.DataFrame:
    """A row for each record. `given` holds each one's class code, or −1.

    The next likeliest classes are in `code 2` and so on. `in_full` keeps every probability.
    """
    chances, columns = Chances.of(probabilities), {"given": np.zeros(len(given), bool)}
    for place, codes, values in zip(_PLACES, chances.codes.T, chances.values.T, strict=False):
        columns |= {f"code{place}": codes.astype(np.int16), f"confidence{place}": values}
    if in_full:
        columns["probabilities"] = probabilities.astype(np.float32)
    return with_given(pl.DataFrame(columns), np.flatnonzero(given >= 0), given[given >= 0])


def with_given(predictions: pl.DataFrame, rows: Any, codes: Any) -> pl.DataFrame:
    """With these rows labeled by a person."""
    rows, codes = np.asarray(rows, int), np.asarray(codes, np.int16)
    changes = {"code": codes, "confidence": 1.0, "given": True}
    columns = [predictions[name].clone().scatter(rows, value) for name, value in changes.items()]
    if "probabilities" in predictions:
        values = predictions["probabilities"].to_numpy().copy()
        values[rows] = codes[:, None] == np.arange(values.shape[1])
        columns.append(pl.Series("probabilities", values))
    return predictions.with_columns(columns)


def ranked(predictions: pl.DataFrame, seed: int) -> pl.DataFrame:
    """With each predicted row's `rank`, from 0 for the most confident. Unfamiliar ones are last."""
    predicted = np.flatnonzero(~predictions["given"].to_numpy())
    trust = predictions["confidence"].to_numpy()
    if "unfamiliar" in predictions:
        trust = trust - predictions["unfamiliar"].to_numpy()
    order = by_confidence(trust[predicted], np.random.default_rng(seed))
    ranks = np.full(len(predictions), -1)
    ranks[predicted[order]] = np.arange(len(order))
    return predictions.with_columns(rank=ranks)


def chances_of(predictions: pl.DataFrame, n_classes: int) -> Chances:
    """Those of the predicted rows, in their order."""
    places = [place for place in _PLACES if f"code{place}" in predictions]
    codes, values = (
        predictions.select(pl.col([name + place for place in places]).filter(~pl.col("given")))
        for name in ("code", "confidence")
    )
    return Chances(codes.to_numpy(), values.to_numpy(), n_classes)


def checks_of(audit: AuditRecord, fit: Fit, predictions: pl.DataFrame) -> Checks:
    """The audit's rows, by their positions among the predicted ones."""
    rows = (np.cumsum(~predictions["given"].to_numpy()) - 1)[rows_of(predictions, audit.keys)]
    if audit.aim is None:
        return Checks.even(rows, fit.predicted)
    uniform = ~np.isin(audit.keys, audit.added)
    return Checks(rows, np.array(audit.weights), uniform, fit.class_names.index(audit.aim))


def read_predictions(folder: RunFolder) -> pl.DataFrame:
    """With the rows' keys and ranks. If there is no fit, `folder.fit` says so first."""
    file = folder.path / PREDICTIONS
    if folder.fit and not (file.exists() and digest(file) == folder.record.files.get(PREDICTIONS)):
        raise InputError(f"{file} is damaged or gone. Restore it, or run fewlabel label again.")
    return pl.read_parquet(file.read_bytes())


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:  # polars would take a name with [ or * for a pattern.
        frame.write_parquet(file, compression="lz4")


def rows_of(predictions: pl.DataFrame, keys: Sequence[str]) -> list[int]:
    """The positions of the predictions with these keys, which they must have."""
    found = find_rows(predictions, keys)
    return [found[key] for key in keys]


def find_rows(predictions: pl.DataFrame, keys: Sequence[str]) -> dict[str, int]:
    wanted, known = parse(keys), predictions.select("exact", "copy").with_row_index()
    known = known.filter(pl.col("exact").is_in(wanted["exact"].implode()))
    return dict(wanted.join(known, ["exact", "copy"]).select("key", "index").iter_rows())


def fingerprint(predictions: pl.DataFrame, classes: Sequence[str]) -> str:
    """The same for the same labels on the same rows, in whatever order and at any confidence."""
    predicted = predictions.filter(~pl.col("given")).select("exact", "copy", "code")
    return _digest(predicted.sort("exact", "copy"), repr(list(classes)))


def order_digest(predictions: pl.DataFrame) -> str:
    return _digest(predictions.filter(~pl.col("given")).sort("rank").select("exact", "copy"), "")


def _digest(frame: pl.DataFrame, start: str) -> str:
    return hashlib.sha256(
        start.encode() + b"".join(c.to_numpy().tobytes() for c in frame)
    ).hexdigest()


@lru_cache(maxsize=1)
def open_model(path: Path, sha256: str) -> Any:
    """A worker opens a model once for all its partitions. The digest tells it from a later one."""
    from fewlabel.storage import load

    return load(path)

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
from fewlabel.errors import InputError
from fewlabel.files import digest, replacing
from fewlabel.run.folder.commit import PREDICTIONS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.record import AuditRecord, Fit, StoredClass
from fewlabel.run.source.keys import parse
from fewlabel.tables import RESULT_PREFIX, Table, spreadsheet_text
from fewlabel.tables.table import typed_as

_PLACES = ["", *(f" {place}" for place in range(2, KEPT + 1))]
_WHOLE = pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64
_TYPES: dict[str | None, pl.DataType] = {
    str(kind): kind() for kind in (*_WHOLE, pl.Float32, pl.Float64, pl.Boolean)
}


@dataclass(frozen=True)
class Naming:
    """The classes that codes stand for, in the column `target`. See `Fit` for `label_type`."""

    target: str
    classes: Sequence[StoredClass]
    label_type: str | None = None

    def write(self, table: Table, path: Path, predictions: pl.DataFrame) -> str:
        """Write the table with a row of results for each record, and give the file's digest."""
        columns = {
            "label": self._names_in(table).gather(predictions["code"]),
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
        return digest(path)

    def _names_in(self, table: Table) -> pl.Series:
        """The classes in the type of the table's own labels, or else of the fitted table's."""
        if table.runs_formulas:  # Such a file holds only text.
            # A class from the source is written as it is there. An answer must not be a formula.
            names = [c.name if c.in_source else spreadsheet_text(c.name) for c in self.classes]
            return pl.Series(names, dtype=pl.String)
        names = [each.name for each in self.classes]
        own = table.cells[table.find(self.target)] if table.has(self.target) else pl.Series()
        # A blank column is read as text where the file does not say what it would hold.
        if own.count() or own.dtype not in (pl.Null, pl.String):
            return table.typed_like(self.target, names)
        return typed_as(pl.Series(names, dtype=pl.String), _TYPES.get(self.label_type, pl.String()))


def type_name(kind: pl.DataType | None) -> str:
    """A type of labels as `Fit.label_type` has it."""
    return str(kind) if str(kind) in _TYPES else "String"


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
    shuffled = np.random.default_rng(seed).permutation(predicted)  # This breaks ties at random.
    rows = pl.DataFrame({"row": shuffled, "doubt": -trust[shuffled]})
    ranks = np.full(len(predictions), -1)
    ranks[rows.sort("doubt", maintain_order=True)["row"].to_numpy()] = np.arange(len(rows))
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
        frame.write_parquet(file, compression="lz4", statistics=False)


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
    predicted = predictions.select("exact", "copy", "code").filter(~predictions["given"])
    # One column sorts several times as fast as two.
    order = ["exact", "copy"] if predicted["copy"].max() else ["exact"]
    return _digest(predicted.sort(order), repr(list(classes)))


def order_digest(predictions: pl.DataFrame) -> str:
    predicted = predictions.select("exact", "copy", "rank").filter(~predictions["given"])
    return _digest(predicted.sort("rank").drop("rank"), "")


def _digest(frame: pl.DataFrame, start: str) -> str:
    found = hashlib.sha256(start.encode())
    for column in frame:
        found.update(column.to_numpy().data)
    return found.hexdigest()


@lru_cache(maxsize=1)
def open_model(path: Path, sha256: str) -> Any:
    """A worker opens a model once for all its partitions. The digest tells it from a later one."""
    from fewlabel.storage import load

    return load(path)

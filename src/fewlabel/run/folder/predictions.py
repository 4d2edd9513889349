"""A run's frozen predictions, and the labeled files that show them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.files import digest, replacing
from fewlabel.run.folder.commit import PREDICTIONS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.record import StoredClass
from fewlabel.run.source.keys import parse
from fewlabel.tables import RESULT_PREFIX, Table, spreadsheet_text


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
        if "accepted" in predictions:
            columns["accepted"] = predictions["accepted"]
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:  # A worker that dies midway leaves nothing under this name.
            table.write(draft, pl.DataFrame({RESULT_PREFIX + k: v for k, v in columns.items()}))


def as_predictions(probabilities: np.ndarray, given: np.ndarray) -> pl.DataFrame:
    """A row for each record. `given` holds each one's class code, or −1."""
    return pl.DataFrame(
        {
            "code": np.where(given < 0, probabilities.argmax(axis=1), given).astype(np.int16),
            "confidence": np.where(given < 0, probabilities.max(axis=1), 1).astype(np.float32),
            "given": given >= 0,
        }
    )


def read_predictions(folder: RunFolder) -> pl.DataFrame:
    """With the rows' keys, and each predicted row's `rank`, from 0 for the most confident."""
    file = folder.path / PREDICTIONS
    if not file.exists() or digest(file) != folder.record.files.get(PREDICTIONS):
        raise InputError(f"{file} is damaged or gone. Restore it, or run fewlabel label again.")
    return pl.read_parquet(file.read_bytes())


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:  # polars would take a name with [ or * for a pattern.
        frame.write_parquet(file, compression="lz4")


def rows_of(predictions: pl.DataFrame, keys: Sequence[str]) -> list[int]:
    """The positions of the predictions with these keys."""
    known = predictions.select("exact", "copy").with_row_index()
    found = parse(keys).join(known, ["exact", "copy"], "left", maintain_order="left")
    return found["index"].to_list()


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

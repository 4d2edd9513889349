"""A run's frozen predictions, and the labeled files that show them."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.run.folder import PREDICTIONS, RunFolder, digest
from fewlabel.run.keys import row_keys
from fewlabel.run.options import Source
from fewlabel.run.pieces import open_piece
from fewlabel.run.record import Keys, Piece
from fewlabel.tables import RESULT_PREFIX, Table


def as_predictions(keys: np.ndarray, probabilities: np.ndarray, given: np.ndarray) -> pl.DataFrame:
    """A row for each record. `given` holds each one's class code, or −1."""
    return pl.DataFrame(
        {
            "key": keys,
            "code": np.where(given < 0, probabilities.argmax(axis=1), given).astype(np.int16),
            "confidence": np.where(given < 0, probabilities.max(axis=1), 1).astype(np.float32),
            "given": given >= 0,
        }
    )


def fingerprint(predictions: pl.DataFrame, classes: Sequence[str]) -> str:
    """The same for the same labels on the same rows, in whatever order and at any confidence."""
    predicted = predictions.filter(~pl.col("given")).select("key", "code").sort("key")
    content = hashlib.sha256(repr(list(classes)).encode())
    for column in ("key", "code"):
        content.update(predicted[column].to_numpy().tobytes())
    return content.hexdigest()


def order_digest(predictions: pl.DataFrame) -> str:
    return hashlib.sha256(
        predictions.filter(~pl.col("given")).sort("rank")["key"].to_numpy().tobytes()
    ).hexdigest()


@lru_cache(maxsize=1)
def open_model(path: Path, sha256: str) -> Any:
    """A worker opens a model once for all its partitions. The digest tells it from a later one."""
    from fewlabel.storage import load

    return load(path)


def read_predictions(folder: RunFolder) -> pl.DataFrame:
    """With each predicted row's `rank`, from 0 for the most confident."""
    file = folder.path / PREDICTIONS
    if not file.exists() or digest(file) != folder.record.files.get(PREDICTIONS):
        raise InputError(f"{file} is damaged or gone. Restore it, or run fewlabel label again.")
    return pl.read_parquet(file.read_bytes())


def write_labeled(
    table: Table, path: Path, predictions: pl.DataFrame, classes: Sequence[str], target: str
) -> None:
    """The table with results."""
    columns = {
        "label": table.typed_like(target, classes).gather(predictions["code"]),
        "confidence": predictions["confidence"].cast(pl.Float64).round(4),
        "source": pl.Series(["predicted", "given"]).gather(predictions["given"].cast(pl.UInt8)),
    }
    if "accepted" in predictions:
        columns["accepted"] = predictions["accepted"]
    path.parent.mkdir(parents=True, exist_ok=True)
    # A worker that dies midway must leave nothing under the real name.
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        table.write(draft, pl.DataFrame({RESULT_PREFIX + k: v for k, v in columns.items()}))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def open_frozen(
    folder: Path, source: Source, piece: Piece, written: str | None, way: Keys, keys: np.ndarray
) -> tuple[Table, pl.Series]:
    """A piece's table, and each record's position among the piece's predictions, or null.

    The table is the labeled file or the source, whichever is unchanged; if neither is, the source.
    """
    copy, original = folder / piece.output, source.path / piece.name
    for file, expected in ((copy, written), (original, piece.sha256)):
        if file.is_file() and digest(file) == expected:
            return open_piece(file, source), pl.Series(np.arange(piece.rows))
    table = open_piece(original, source)
    now = row_keys(table.records, way, piece.name)
    if now is None:
        raise InputError(f"{original} has lost columns since it was labeled. Run label again.")
    return table, pl.Series(now).replace_strict(pl.Series(keys), np.arange(len(keys)), default=None)


def each_piece(folder: RunFolder, predictions: pl.DataFrame) -> list[tuple[slice, tuple]]:
    """For each piece, its part of the predictions, and the arguments of `open_frozen`."""
    record, calls, start = folder.record, [], 0
    for piece in record.pieces:
        keys, written = (
            predictions["key"].slice(start, piece.rows).to_numpy(),
            record.files.get(piece.output),
        )
        calls.append(
            (
                slice(start, start + piece.rows),
                (folder.path.resolve(), folder.source, piece, written, record.keyed_by, keys),
            )
        )
        start += piece.rows
    return calls

"""Vectors kept between runs. The cache holds digests and vectors, never a text or a picture."""

import hashlib
import logging
import os
import sqlite3
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from fewlabel.numerics.threads import batches

logger = logging.getLogger(__name__)

# Each part is stored as it is done, so a stopped run loses little.
_PARTS = {"text": 2000, "pictures": 100}


def cached_vectors(
    kind: str, model: str, contents: Sequence[str], encode: Callable[[list[int]], np.ndarray]
) -> np.ndarray:
    """A vector for each content. `encode` gets the positions of those that `model` has not seen.

    A vector of NaN stands for a failure, and is not kept.
    """
    keys = [hashlib.sha256(f"{model} {content}".encode()).digest() for content in contents]
    place, found = {key: row for row, key in enumerate(keys)}, dict[bytes, bytes]()
    with closing(_connect(kind)) as database:
        for key in place:
            found.update(database.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
        # Texts of a like length end up in one part, where they fill batches.
        new = sorted((k for k in place if k not in found), key=lambda k: len(contents[place[k]]))
        for part in batches(len(new), _PARTS[kind]):
            logger.info("Encoding %s: %s of %s done", kind, f"{part.start:,}", f"{len(new):,}")
            vectors = encode([place[key] for key in new[part]]).astype("<f4")
            rows = list(zip(new[part], map(np.ndarray.tobytes, vectors), strict=True))
            found.update(rows)
            kept = (rows[row] for row in np.flatnonzero(~np.isnan(vectors[:, 0])))
            try:
                with database:
                    database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", kept)
            except sqlite3.Error as error:
                _warn(error)
    return np.frombuffer(b"".join(found[key] for key in keys), "<f4").reshape(len(keys), -1)


def cache_folder() -> Path:
    """It is made if it does not exist, which can raise an OSError."""
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return _folder()


def _connect(kind: str) -> sqlite3.Connection:
    schema = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
    try:
        database = sqlite3.connect(cache_folder() / f"{kind}.sqlite", timeout=60)
        return database.execute(schema).connection
    except (OSError, sqlite3.Error) as error:
        _warn(error)
        return sqlite3.connect(":memory:").execute(schema).connection


def _folder() -> Path:
    return Path(os.environ.get("FEWLABEL_CACHE") or user_cache_path("fewlabel"))


def _warn(error: Exception) -> None:
    warnings.warn(
        f"Vectors cannot be cached in {_folder()} ({error}), so each run encodes them again. "
        "Delete that folder, or name another in FEWLABEL_CACHE.",
        stacklevel=2,
    )

"""Text vectors kept between runs. The cache holds digests and vectors, never the text."""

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
_PART = 5000


def cached_vectors(
    model: str, texts: Sequence[str], encode: Callable[[Sequence[str]], np.ndarray]
) -> np.ndarray:
    """A vector for each text. Only those that `model` has never seen go to `encode`."""
    keys = [hashlib.sha256(f"{model} {text}".encode()).digest() for text in texts]
    text_of, found = dict(zip(keys, texts, strict=True)), dict[bytes, bytes]()
    with closing(_connect()) as database:
        for key in text_of:
            found.update(database.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
        new = sorted((key for key in text_of if key not in found), key=lambda k: len(text_of[k]))
        for part in batches(len(new), _PART):
            logger.info("Encoding text: %s of %s done", f"{part.start:,}", f"{len(new):,}")
            vectors = encode([text_of[key] for key in new[part]]).astype("<f4")
            rows = list(zip(new[part], map(np.ndarray.tobytes, vectors), strict=True))
            found.update(rows)
            try:
                with database:
                    database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            except sqlite3.Error as error:
                _warn(error)
    return np.frombuffer(b"".join(found[key] for key in keys), "<f4").reshape(len(keys), -1)


def _connect() -> sqlite3.Connection:
    schema = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
    try:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        return sqlite3.connect(_folder() / "text.sqlite", timeout=60).execute(schema).connection
    except (OSError, sqlite3.Error) as error:
        _warn(error)
        return sqlite3.connect(":memory:").execute(schema).connection


def _folder() -> Path:
    return Path(os.environ.get("FEWLABEL_CACHE") or user_cache_path("fewlabel"))


def _warn(error: Exception) -> None:
    warnings.warn(
        f"Text vectors cannot be cached in {_folder()} ({error}), so each run encodes them again. "
        "Delete that folder, or name another in FEWLABEL_CACHE.",
        stacklevel=2,
    )

"""Cells that hold pictures, as paths or as bytes."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from fewlabel.errors import InputError

type Source = Path | bytes

SUFFIX = re.compile(r"(?i)\.(jpe?g|jfif|png|webp|gif|bmp|tiff?|avif|hei[cf]|p[bgp]m|jp2)$")
OPEN_PICTURES = "A column holds Pillow images. Pass their paths, or the bytes of their files."
_SAMPLE_ROWS = 100
_FOLDER = ContextVar("folder", default=Path())


@contextmanager
def pictures_in(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Take relative paths of pictures from this folder, and not from the working directory."""
    token = _FOLDER.set(Path(folder))
    try:
        yield
    finally:
        _FOLDER.reset(token)


class Pictures:
    """Any series or array as a source for each row. Bytes are copied only while they are read."""

    def __init__(self, column: Any) -> None:
        if isinstance(column, np.ndarray):
            column = pl.Series(column.tolist(), dtype=pl.Object)
        self.cells = nw.from_native(column, series_only=True)
        self.folder = _FOLDER.get()  # Threads do not inherit the setting.

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, row: int) -> Source | None:
        cell = self.cells.item(int(row))
        if is_open_picture(cell):
            raise InputError(OPEN_PICTURES)
        if isinstance(cell, dict):  # This is how Hugging Face's data sets keep a picture.
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, str | os.PathLike) and (path := str(cell).strip()):
            return self.folder / path.replace("\\", "/")  # The table may come from Windows.
        return cell if isinstance(cell, bytes) and cell else None

    def filled(self) -> np.ndarray:
        return np.array([self[row] is not None for row in range(len(self))])

    @cached_property
    def sample(self) -> dict[int, Source]:
        """Filled rows from all over the column, with their sources."""
        if self.cells.dtype.is_numeric() or self.cells.dtype.is_temporal():
            return {}
        rows = np.flatnonzero(~self.cells.is_null().to_numpy())
        some = rows[:: len(rows) // _SAMPLE_ROWS + 1].tolist()
        return {row: source for row in some if (source := self[row]) is not None}

    def are_bytes(self) -> bool:
        return any(isinstance(source, bytes) for source in self.sample.values())

    def named_like_pictures(self) -> bool:
        paths = self.sample.values()
        named = sum(isinstance(path, Path) and bool(SUFFIX.search(path.name)) for path in paths)
        return named > len(self.sample) / 2

    def are_pictures(self) -> bool:
        """Whether some open. Other text is not tried as a path, since it could name any file."""
        if not (self.are_bytes() or self.named_like_pictures()):
            return False
        from fewlabel.features.parsing.pixels import opens

        return any(map(opens, self.sample.values()))


def picture_columns(frame: Any) -> list[str]:
    """The columns of a pandas or polars frame that hold pictures. It loads no model."""
    columns = nw.from_native(frame, eager_only=True).iter_columns()
    return [column.name for column in columns if Pictures(column).are_pictures()]


def is_open_picture(cell: object) -> bool:
    """Whether this is one of Pillow's images, which it cannot be unless Pillow is loaded."""
    return isinstance(cell, getattr(sys.modules.get("PIL.Image"), "Image", ()))

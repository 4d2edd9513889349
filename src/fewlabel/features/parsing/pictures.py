"""Cells that hold pictures, as paths or as bytes, and their pixels."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from PIL import Image, ImageOps

from fewlabel.errors import InputError
from fewlabel.files import digest

type Source = Path | bytes

# Pillow knows more formats, but they are not pictures that people label, and EPS runs a program.
_FORMATS = "JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM", "JPEG2000"
SUFFIX = re.compile(r"(?i)\.(jpe?g|jfif|png|webp|gif|bmp|tiff?|avif|hei[cf]|p[bgp]m|jp2)$")
OPEN_PICTURES = "A column holds Pillow images. Pass their paths, or the bytes of their files."
_MOST_PIXELS = 80_000_000
_SAMPLE_ROWS = 100
_FOLDER = ContextVar("folder", default=Path())


class Unreadable(Exception):
    """Its text says what the picture is: missing, too large, or broken."""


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
        if isinstance(cell, Image.Image):
            raise InputError(OPEN_PICTURES)
        if isinstance(cell, dict):  # This is how Hugging Face's data sets keep a picture.
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, str | os.PathLike) and (path := str(cell).strip()):
            return self.folder / path.replace("\\", "/")  # The table may come from Windows.
        return cell if isinstance(cell, bytes) and cell else None

    def filled(self) -> np.ndarray:
        return np.array([self[row] is not None for row in range(len(self))])

    @cached_property
    def sample(self) -> list[int]:
        """Filled rows from all over the column."""
        if self.cells.dtype.is_numeric() or self.cells.dtype.is_temporal():
            return []
        rows = np.flatnonzero(~self.cells.is_null().to_numpy())
        return [int(r) for r in rows[:: len(rows) // _SAMPLE_ROWS + 1] if self[r] is not None]

    def are_bytes(self) -> bool:
        return any(isinstance(self[row], bytes) for row in self.sample)

    def named_like_pictures(self) -> bool:
        paths = (self[row] for row in self.sample)
        named = sum(isinstance(path, Path) and bool(SUFFIX.search(path.name)) for path in paths)
        return named > len(self.sample) / 2

    def are_pictures(self) -> bool:
        """Whether some open. Other text is not tried as a path, since it could name any file."""
        for row in self.sample if self.are_bytes() or self.named_like_pictures() else ():
            with suppress(Unreadable), _opened(self[row] or b"", 1):
                return True
        return False


def picture_columns(frame: Any) -> list[str]:
    """The columns of a pandas or polars frame that hold pictures. It loads no model."""
    columns = nw.from_native(frame, eager_only=True).iter_columns()
    return [column.name for column in columns if Pictures(column).are_pictures()]


def fingerprint(source: Source, side: int) -> str:
    """The digest of a picture's bytes. One that `read_picture` would refuse at once is not read."""
    with _opened(source, side):
        return digest(source) if isinstance(source, Path) else hashlib.sha256(source).hexdigest()


def read_picture(source: Source, side: int) -> Image.Image:
    """Upright, in RGB and on white. A large JPEG is shrunk, but to no less than `side` pixels."""
    with _opened(source, side) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith(("I", "F")):
            picture = _in_8_bits(picture)
        if picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA"))
        return picture.convert("RGB")


def thumbnail(source: Source | None, side: int) -> bytes | None:
    """A JPEG that fits a square, or None for a gap or a picture that cannot be read."""
    with suppress(Unreadable):
        picture = read_picture(source or b"", side)
        scale = min(1, side / max(picture.size))
        width, height = (max(1, round(scale * each)) for each in picture.size)
        picture = picture.resize((width, height), reducing_gap=2)
        picture.save(data := BytesIO(), "JPEG", quality=85, comment=b"")
        return data.getvalue()
    return None


@contextmanager
def _opened(source: Source, side: int) -> Iterator[Image.Image]:
    # Opening a pipe or a device could wait forever. Unlike Path's, this test raises no error.
    if isinstance(source, Path) and not os.path.isfile(source):  # noqa: PTH113
        raise Unreadable("missing")
    try:
        file = source if isinstance(source, Path) else BytesIO(source)
        with Image.open(file, formats=_FORMATS) as picture:
            picture.draft(None, (side, side))
            if picture.width * picture.height > _MOST_PIXELS:
                raise Image.DecompressionBombError
            yield picture
    except (Image.DecompressionBombError, Image.DecompressionBombWarning, MemoryError) as error:
        raise Unreadable("too large") from error
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise Unreadable("broken or unreadable") from error


def _in_8_bits(picture: Image.Image) -> Image.Image:
    """Pillow would clip the values at 255. Scanners often use 12 of a file's 16 bits."""
    values = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
    white = next(top for top in (1, 255, 4095, 65535, values.max()) if top >= values.max())
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))

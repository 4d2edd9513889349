"""Opening a picture, and its pixels."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fewlabel.files import digest

# Pillow knows more formats, but they are not pictures that people label, and EPS runs a program.
_FORMATS = "JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM", "JPEG2000"
_MOST_PIXELS = 80_000_000


class Unreadable(Exception):
    """Its text says what the picture is: missing, too large, or broken."""


def opens(source: Path | bytes) -> bool:
    with suppress(Unreadable), _opened(source, 1):
        return True
    return False


def fingerprint(source: Path | bytes, side: int) -> str:
    """The digest of a picture's bytes. One that `read_picture` would refuse at once is not read."""
    with _opened(source, side):
        return digest(source) if isinstance(source, Path) else hashlib.sha256(source).hexdigest()


def read_picture(source: Path | bytes, side: int) -> Image.Image:
    """Upright, in RGB and on white. A large JPEG is shrunk, but to no less than `side` pixels."""
    with _opened(source, side) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith(("I", "F")):
            picture = _in_8_bits(picture)
        if picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA"))
        return picture.convert("RGB")


def thumbnail(source: Path | bytes | None, side: int) -> bytes | None:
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
def _opened(source: Path | bytes, side: int) -> Iterator[Image.Image]:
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

"""A folder of pictures as a table of their paths. A subfolder's name is its pictures' label."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError, counted, listing
from fewlabel.features.parsing.pictures import SUFFIX
from fewlabel.files import digest
from fewlabel.tables.table import Table
from fewlabel.tables.values import spreadsheet_text

DIGEST = "picture_digest"
"""With this among a row's cells, an answer cannot pass to another picture of the same name."""
_HIDDEN = ".", "__MACOSX"
_NO_LABEL = "unlabeled", "unlabelled"


class PictureFolder(Table):
    """It is written as CSV."""

    runs_formulas = True

    def __init__(self, path: Path, target: str) -> None:
        files = sorted(_visible_files(path))
        pictures = [file for file in files if _is_picture(file)]
        others = [file.as_posix() for file in files if not _is_picture(file)]
        if not _are_mostly_pictures(files):
            raise InputError(
                f"{path} holds pictures, but at least as many other files: {listing(others, 3)}. "
                "Pass a folder with mostly pictures, or one with only Parquet or CSV files."
            )
        cells: dict[str, list] = {
            "picture": list(map(_as_cell, pictures)),
            "label": list(map(_label, pictures)),
        }
        cells["digest"] = [_content(path / file) for file in pictures]
        header = ["path" if target.strip().lower() == "picture" else "picture", target, DIGEST]
        super().__init__(header, pl.DataFrame(cells, dict.fromkeys(cells, pl.String)))
        if others:
            self.notes.append(
                f"{counted(len(others), 'file')} in {path.name} went unread, since only pictures "
                f"count there: {listing(others, 3)}."
            )

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        with path.open("wb") as file:
            self.cells.hstack(results).write_csv(file)


def holds_pictures(path: Path) -> bool:
    """Whether this is a folder of pictures and not of partitions. Its first picture tells."""
    files = []
    for file in _visible_files(path):
        # Among partitions, what has such a name is ignored, so there it takes a majority.
        if _is_picture(file) and not any(part.startswith("_") for part in file.parts):
            return True
        files.append(file)
    return _are_mostly_pictures(files)


def _visible_files(path: Path) -> Iterator[Path]:
    """Their paths within the folder. Anything but a folder has none."""
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(_HIDDEN)]
        within = Path(folder).relative_to(path)
        yield from (within / name for name in files if not name.startswith(_HIDDEN))


def _are_mostly_pictures(files: list[Path]) -> bool:
    return sum(map(_is_picture, files)) > len(files) / 2


def _is_picture(file: Path) -> bool:
    """A name that is no valid text could not stand in a table."""
    return bool(SUFFIX.search(file.name)) and not re.search("[\ud800-\udfff]", str(file))


def _as_cell(file: Path) -> str:
    """A path that a spreadsheet would run as a formula gets a harmless start."""
    text = file.as_posix()
    return text if spreadsheet_text(text) == text else f"./{text}"


def _content(file: Path) -> str | None:
    with suppress(OSError):  # The encoder names the pictures that cannot be read.
        return f"sha-{digest(file)[:12]}" if file.is_file() else None
    return None


def _label(file: Path) -> str | None:
    is_labeled = len(file.parts) > 1 and file.parts[0].lower() not in _NO_LABEL
    return spreadsheet_text(file.parts[0]) if is_labeled else None

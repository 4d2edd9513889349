"""A folder of pictures as a table of their paths. A subfolder's name is its pictures' label."""

import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from fewlabel.errors import counted, listing
from fewlabel.features.parsing.pictures import SUFFIX
from fewlabel.files import digest
from fewlabel.tables.table import Table
from fewlabel.tables.values import spreadsheet_text

DIGEST = "picture_digest"
"""With this among a row's cells, an answer cannot pass to another picture of the same name."""
_NO_LABEL = "unlabeled", "unlabelled"


class PictureFolder(Table):
    """It is written as CSV."""

    runs_formulas = True

    def __init__(self, path: Path, target: str) -> None:
        files = sorted(_visible_files(path))
        pictures = [file for file in files if _is_picture(file)]
        cells: dict[str, list] = {
            "picture": list(map(_as_cell, pictures)),
            "label": list(map(_label, pictures)),
        }
        cells["digest"] = [_content(path / file) for file in pictures]
        header = ["path" if target.strip().lower() == "picture" else "picture", target, DIGEST]
        super().__init__(header, pl.DataFrame(cells, dict.fromkeys(cells, pl.String)))
        if others := [file.as_posix() for file in files if not _is_picture(file)]:
            self.notes.append(
                f"{counted(len(others), 'file')} in {path.name} went unread, since only pictures "
                f"count there: {listing(others, 3)}."
            )

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        with path.open("wb") as file:
            self.cells.hstack(results).write_csv(file)


def holds_pictures(path: Path) -> bool:
    """Whether this is a folder in which most files are pictures."""
    files = _visible_files(path) if path.is_dir() else []
    return sum(map(_is_picture, files)) > len(files) / 2


def _visible_files(path: Path) -> list[Path]:
    files = (file.relative_to(path) for file in path.rglob("*") if not file.is_dir())
    return [f for f in files if not any(p.startswith((".", "__MACOSX")) for p in f.parts)]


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

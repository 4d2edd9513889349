"""The sheets that people fill in, and the answers that they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError
from fewlabel.run.folder import SHEETS, RunFolder
from fewlabel.run.keys import KEY
from fewlabel.tables import read_table
from fewlabel.tables.forms import write_form

_NOT_SHEETS = re.compile(r"^[.~]|^(thumbs\.db|desktop\.ini)$|\.tmp$", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """A line of a sheet. `text` is empty where nobody has answered."""

    key: str
    text: str
    sheet: str
    line: int

    @property
    def place(self) -> str:
        return f"row {self.line} of {self.sheet}"


def next_sheet(folder: RunFolder, kind: str, form: str) -> str:
    """A name that no sheet here has had, such as sheets/suggest-2.xlsx."""
    names = [file.name for file in _sheet_files(folder)]
    names += [Path(audit.sheet).name for audit in folder.record.audits]
    numbers = [int(found[1]) for name in names if (found := re.match(rf"{kind}-(\d+)", name))]
    return f"{SHEETS}/{kind}-{max(numbers, default=0) + 1}.{form}"


def write_sheet(
    path: Path, rows: pl.DataFrame, keys: Sequence[str], target: str, classes: Sequence[str]
) -> None:
    """`rows` are the source's own columns, without the target."""
    path.parent.mkdir(exist_ok=True)
    blank = pl.Series(target, [None] * len(rows), pl.String)
    write_form(path, pl.DataFrame([blank, *rows, pl.Series(KEY, keys, pl.String)]), classes)


def read_answers(folder: RunFolder, withheld: Sequence[str] = ()) -> list[Answer]:
    """Every line of every file among the sheets, also of copies under other names.

    The rows with `withheld` keys come without their answers, and from no sheet.
    """
    hidden, target = set(withheld), folder.record.target
    lines = (line for file in _sheet_files(folder) for line in _read(file, target))
    return [line for line in lines if line.key not in hidden] + [
        Answer(k, "", "", 0) for k in withheld
    ]


def _sheet_files(folder: RunFolder) -> list[Path]:
    files = sorted((folder.path / SHEETS).glob("*"))
    return [file for file in files if file.is_file() and not _NOT_SHEETS.search(file.name)]


def _read(file: Path, target: str) -> list[Answer]:
    try:
        table = read_table(file, KEY)
        if KEY not in table.results.columns:
            raise InputError(f"It has no column {KEY!r}.")
        texts = table.cells[table.find(target)].cast(pl.String)
    except InputError as error:
        raise InputError(
            f"The answers in {file} cannot be read. {error} Mend it, or move it out of the folder."
        ) from error
    lines = zip(table.results[KEY].cast(pl.String), texts, strict=True)
    return [
        Answer((key or "").strip().lower(), (text or "").strip(), file.name, line)
        for line, (key, text) in enumerate(lines, 2)
        if key or text
    ]

"""The classes that a user lists, in a file or in Python, with their descriptions."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from fewlabel.errors import InputError
from fewlabel.run.options import Source
from fewlabel.run.source.keys import as_text
from fewlabel.run.source.target import class_key
from fewlabel.tables import read_table
from fewlabel.tables.decoding import decode

_TABLES = ".xlsx", ".xlsm", ".parquet", ".pq", ".jsonl", ".ndjson", ".json"
_HEADERS = "class", "classes", "label", "labels", "category", "categories", "names"
_FORMS = "Write one name a line, or a table with the columns name and description."


def read_listed(source: Source) -> dict[str, str]:
    """Each name's description, in the user's order. Empty if the run has no list."""
    if source.classes is None:
        return {}
    if not isinstance(source.classes, Path):
        return _checked(source.classes.items(), source)
    try:
        return _checked(_read(source.classes, source.target), source)
    except InputError as error:
        raise InputError(
            f"{source.classes.name} gives no list of classes. {error} Or pass --forget classes."
        ) from error


def _read(file: Path, target: str) -> Iterable[tuple[str, str]]:
    if not file.is_file():
        raise InputError(f"{file} does not exist. Check the path.")
    if file.suffix.lower() not in _TABLES:
        lines = [line.strip() for line in decode(file, None).utf8.decode().splitlines()]
        lines = list(filter(None, lines))
        first = [cell.strip(' "').lower() for cell in re.split(r"[,;\t]", "".join(lines[:1]))]
        if "name" not in first:
            return _one_a_line(lines, file, target)
    table = read_table(file, "name")
    if not table.has("name"):
        raise InputError(f"It has no column 'name'. {_FORMS}")
    words = [
        as_text(table.records[table.find(n)]) for n in ("description", "keywords") if table.has(n)
    ]
    rows = zip(as_text(table.records[table.find("name")]), *words, strict=True)
    return [(name, ", ".join(filter(None, rest))) for name, *rest in rows]


def _one_a_line(lines: list[str], file: Path, target: str) -> list[tuple[str, str]]:
    """What may be a header or a second column is refused, since it would pass for a name."""
    rows = list(csv.reader(lines)) if file.suffix.lower() == ".csv" else [[line] for line in lines]
    rows = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    if rows and rows[0][0].lower() in (*_HEADERS, target.strip().lower()):
        raise InputError(f"Its first line, {lines[0]!r}, may be a header. {_FORMS}")
    is_table = bool(rows) and all(re.search(r"[,;:\t]", row[0]) for row in rows)
    if is_table or any(len(row) > 1 for row in rows):
        raise InputError(f"Its lines seem to hold more than a name. {_FORMS}")
    return [(row[0], "") for row in rows]


def _checked(pairs: Iterable[tuple[str, str]], source: Source) -> dict[str, str]:
    listed: dict[str, tuple[str, str]] = {}
    for name, description in pairs:
        if not name.strip():
            raise InputError("A class has no name. Name it, or remove it.")
        first = listed.setdefault(class_key(name, source.keep_case), (name.strip(), description))
        if first[1] != description:
            raise InputError(f"{name!r} is listed twice, with different descriptions. Keep one.")
    if len(listed) < 2:
        raise InputError("Fewer than two classes are listed. List every class.")
    return dict(listed.values())

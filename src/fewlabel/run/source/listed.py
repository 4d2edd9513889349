"""The classes that a user lists, in a file or in Python, with their descriptions."""

import csv
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from fewlabel.errors import InputError, listing
from fewlabel.run.options import Source
from fewlabel.run.source.keys import as_text
from fewlabel.run.source.target import class_key
from fewlabel.tables import read_table
from fewlabel.tables.reading import FORMATS
from fewlabel.tables.records import HEAD_ROWS, occurs
from fewlabel.tables.spreadsheet import Spreadsheet

_DESCRIBING = "description", "keywords"
_HEADING = "class|klasse|label|[ck]ategor(y|ie)|topic|name|type|kind|tag|intent|group|code|list"
_TABLE_SUFFIXES = ".csv", ".tsv"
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
    if file.suffix.lower() not in FORMATS and not _is_table(lines := _lines(file), file):
        return _one_a_line(lines, file, target)
    table = read_table(file, "name")
    if not (name := table.get("name")):
        raise InputError(f"It has no column 'name'. {_FORMS}")
    described = list(filter(None, map(table.get, _DESCRIBING)))
    others = [each.name for each in table.records if each.name != name and each.count()]
    if others and not described:
        raise InputError(
            f"It has no column 'description', but {listing(others)}. Rename the one that "
            "describes the classes, or remove them."
        )
    if isinstance(table, Spreadsheet) and not others:
        _warn_of_lone_header(table, name, file)
    cells = zip(*(as_text(table.records[each]) for each in (name, *described)), strict=True)
    return [(first, ", ".join(filter(None, rest))) for first, *rest in cells]


def _lines(file: Path) -> list[str]:
    from fewlabel.tables.text.decoding import decode

    return list(filter(None, map(str.strip, decode(file, None).utf8.decode().splitlines())))


def _is_table(lines: list[str], file: Path) -> bool:
    """Whether a line is a header with the column `name`. Alone, that word may be a class."""
    cells = ([cell.strip(' "').lower() for cell in re.split(r"[,;\t]", line)] for line in lines)
    rows = [list(filter(None, row)) for row in cells]
    if rows[:1] == [["name"]]:
        return file.suffix.lower() in _TABLE_SUFFIXES or ["name"] in rows[1:]
    return any("name" in row and len(row) > 1 for row in rows[:HEAD_ROWS])


def _warn_of_lone_header(table: Spreadsheet, name: str, file: Path) -> None:
    """A table of one column looks just like a list that has a class called name."""
    if table.cells.width == 1 and not occurs("name", table.records[name]):
        header = table.first_line - 1
        warnings.warn(
            f"Row {header} of {file.name}, {name!r}, was taken for a header"
            f"{', and the rows above it for titles' * (header > 1)}. If it is a class, put another "
            "'name' at the top. If not, add a column 'description', which may be blank.",
            stacklevel=2,
        )


def _may_be_heading(names: list[str], target: str) -> bool:
    """Whether the first name is a word for classes, or is written unlike the others."""
    first, *others = names
    word = rf"(?:{_HEADING}|{re.escape(target.strip())})"
    plural = rf"(?:{word}(?:e?s|n)|categories)"
    if re.search(rf"(?i)^(?:(?:{word}|{plural})[\s_:]*)+$|^(?:list|{plural}) of ", first):
        return True
    # "Business class" is a class if others end so too, and "Off topic" is one anyway.
    for ending in (rf"(?i)[\s_](?:{plural}|type|category|class|label|list)$", ":$"):
        if re.search(ending, first) and not any(re.search(ending, each) for each in others):
            return True
    stands_out = " " in first and not first.islower() and all(map(str.islower, others))
    return len(others) > 1 and (stands_out or bool(re.fullmatch(r"[-=_]{3,}", others[0])))


def _one_a_line(lines: list[str], file: Path, target: str) -> list[tuple[str, str]]:
    """What may be a header, a comment or a description is refused: it would pass for a name."""
    rows = csv.reader(lines, delimiter="," if file.suffix.lower() == ".csv" else "\t")
    filled = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    names = [row[0] for row in filled]
    if names and _may_be_heading(names, target):
        raise InputError(
            f"Its first line, {lines[0]!r}, may be a header. If so, delete it. If it is a "
            f"class, move it down. {_FORMS}"
        )
    marked = [name for name in names if re.search(r"^([-*•]|\d+[.)])\s|;|:\s| - ", name)]
    odd = [name for name in names if name.startswith("# ")] + marked * (
        2 * len(marked) >= len(names)
    )
    if odd := odd + [", ".join(row) for row in filled if len(row) > 1]:
        raise InputError(f"The line {odd[0]!r} seems to hold more than a name. {_FORMS}")
    return [(name, "") for name in names]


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

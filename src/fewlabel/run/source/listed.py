"""The classes that a user lists, in a file or in Python, with their descriptions."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from fewlabel.errors import InputError, listing
from fewlabel.run.options import Source
from fewlabel.run.source.keys import as_text
from fewlabel.run.source.target import class_key
from fewlabel.tables import read_table
from fewlabel.tables.reading import FORMATS
from fewlabel.tables.records import HEAD_ROWS

_DESCRIBING = "description", "keywords"
_HEADING = "class|klasse|label|[ck]ategor(y|ie)|topic|name"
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
    if file.suffix.lower() not in FORMATS:
        from fewlabel.tables.text.decoding import decode

        lines = [line.strip() for line in decode(file, None).utf8.decode().splitlines()]
        lines = list(filter(None, lines))
        rows = [[cell.strip(' "').lower() for cell in re.split(r"[,;\t]", each)] for each in lines]
        if not any("name" in row and (len(row) > 1 or row is rows[0]) for row in rows[:HEAD_ROWS]):
            return _one_a_line(lines, file, target)
    table = read_table(file, "name")
    if not table.has("name"):
        raise InputError(f"It has no column 'name'. {_FORMS}")
    name, described = table.find("name"), [table.find(n) for n in _DESCRIBING if table.has(n)]
    others = [each.name for each in table.records if each.name != name and each.count()]
    if others and not described:
        raise InputError(
            f"It has no column 'description', but {listing(others)}. Rename the one that "
            "describes the classes, or remove them."
        )
    cells = zip(*(as_text(table.records[each]) for each in (name, *described)), strict=True)
    return [(first, ", ".join(filter(None, rest))) for first, *rest in cells]


def _one_a_line(lines: list[str], file: Path, target: str) -> list[tuple[str, str]]:
    """What may be a header, a comment or a description is refused: it would pass for a name."""
    rows = csv.reader(lines, delimiter="," if file.suffix.lower() == ".csv" else "\t")
    filled = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    names, heading = [row[0] for row in filled], f"{_HEADING}|{re.escape(target.strip())}"
    if names and re.fullmatch(rf"(?i)(({heading})(e?s|n)?[\s_:]*)+", names[0]):
        raise InputError(f"Its first line, {lines[0]!r}, may be a header. {_FORMS}")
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

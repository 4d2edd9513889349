"""JSON Lines: an object on each line. Lines are written back as they were, with more keys."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from fewlabel.errors import InputError
from fewlabel.limits import check_columns
from fewlabel.tables.table import RESULT_PREFIX, Table
from fewlabel.tables.text.decoding import Decoded, decode
from fewlabel.tables.values import as_column, as_text

_MANY_KEYS = 1000


class JsonLinesTable(Table):
    def __init__(self, lines: list[str], objects: list[dict[str, Any]], text: Decoded) -> None:
        names = list(dict.fromkeys(name for each in objects for name in each))
        check_columns(len(names))
        if len(names) > max(
            _MANY_KEYS, 100 * sum(map(len, objects)) / max(sum(map(bool, objects)), 1)
        ):
            raise InputError(
                f"The lines have {len(names):,} different keys, such as {names[-1]!r}, and each "
                "has under 1% of them. A key is a column, so store what varies as a value."
            )
        cells = pl.DataFrame(
            [as_column(str(i), [o.get(name) for o in objects]) for i, name in enumerate(names)]
        )
        super().__init__(names, cells, first_line=1)
        self.lines, self.encoding = lines, text.encoding
        self.notes += text.notes

    @property
    def plain_records(self) -> pl.DataFrame:
        lists = (column for column in self.records if column.dtype == pl.List)
        return self.records.with_columns(
            pl.Series(each.name, list(map(as_text, each.to_list())), pl.String) for each in lists
        )

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        additions = results.write_ndjson().split("\n")
        lines = list(self.lines)
        for row in self.rows:
            body = lines[row].rstrip()
            ending = lines[row][len(body) :]
            if f'"{RESULT_PREFIX}' in body:
                own = {k: v for k, v in json.loads(body).items() if not k.startswith(RESULT_PREFIX)}
                body = json.dumps(own, ensure_ascii=body.isascii())
            addition = additions[row]
            if not addition.isascii() and not self.encoding.is_utf8:
                addition = json.dumps(json.loads(addition))
            lines[row] = f"{body[:-1]},{addition[1:]}{ending}"
        path.write_bytes(self.encoding.encode("\n".join(lines)))


def read_json_lines(path: Path, encoding: str | None) -> JsonLinesTable:
    text = decode(path, encoding)
    lines = text.utf8.decode().split("\n")
    objects = [dict(_flat(_parse(line, number))) for number, line in enumerate(lines, 1)]
    try:
        return JsonLinesTable(lines, objects, text)
    except UnicodeError as error:
        raise InputError(f"{path} holds half of a \\u escape pair. Export it again.") from error


def _parse(line: str, number: int) -> dict[str, Any]:
    try:
        value = json.loads(line) if line.strip() else {}
    except ValueError, RecursionError:
        value = None
    if not isinstance(value, dict):
        raise InputError(
            f"Line {number:,} is not a whole JSON object. JSON Lines has one {{...}} on each line; "
            "check that the file is in that form, and not cut off."
        )
    return value


def _flat(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The keys of nested objects become columns such as address.city."""
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _flat(inner, f"{prefix}{key}.")
        else:
            yield prefix + key, inner if inner == inner else None  # Python writes gaps as NaN.

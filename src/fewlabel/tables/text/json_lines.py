"""JSON Lines: an object on each line. Lines are written back as they were, with more keys."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from fewlabel.errors import InputError
from fewlabel.limits import check_columns
from fewlabel.tables.table import RESULT_PREFIX, Table
from fewlabel.tables.text.decoding import Decoded, decode
from fewlabel.tables.values import as_column, value_text

_MANY_KEYS = 1000
_TEXT_END = r'(?:[^"\\]|\\.)*"'
_RESULT = rf',\s*"{RESULT_PREFIX}{_TEXT_END}\s*:\s*(?:"{_TEXT_END}|[\w.+-]+)\s*'
_DECODER = msgspec.json.Decoder(dict)


class JsonLinesTable(Table):
    def __init__(self, lines: list[str], objects: list[dict[str, Any]], text: Decoded) -> None:
        names = list(dict.fromkeys(chain.from_iterable(objects)))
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
            pl.Series(each.name, list(map(value_text, each.to_list())), pl.String) for each in lists
        )

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        additions, lines = results.write_ndjson().split("\n"), list(self.lines)
        own = _without_results(lines) if self.results.width else lines
        for row in self.rows.tolist():
            body, addition = own[row].rstrip(), additions[row]
            if not self.encoding.is_utf8 and not addition.isascii():
                addition = json.dumps(json.loads(addition))
            lines[row] = f"{body[:-1]},{addition[1:]}{own[row][len(body) :]}"
        path.write_bytes(self.encoding.encode("\n".join(lines)))


def read_json_lines(path: Path, encoding: str | None) -> JsonLinesTable:
    text = decode(path, encoding)
    lines = text.utf8.decode().split("\n")
    objects = [_parse(line, number) for number, line in enumerate(lines, 1)]
    try:
        return JsonLinesTable(lines, objects, text)
    except UnicodeError as error:
        raise InputError(f"{path} holds half of a \\u escape pair. Export it again.") from error


def _parse(line: str, number: int) -> dict[str, Any]:
    # The fast decoder refuses some lines that Python writes, such as those with NaN.
    with suppress(msgspec.DecodeError, RecursionError):
        value = _DECODER.decode(line)
        return dict(_flat(value)) if dict in map(type, value.values()) else value
    with suppress(ValueError, RecursionError):
        if isinstance(other := json.loads(line) if line.strip() else {}, dict):
            return dict(_flat(other))
    raise InputError(
        f"Line {number:,} is not a whole JSON object. JSON Lines has one {{...}} on each line; "
        "check that the file is in that form, and not cut off."
    )


def _without_results(lines: list[str]) -> list[str]:
    """Results end a line unless another program has moved them. Only then is it written anew."""
    cut = pl.Series(lines).str.replace(rf"(?:{_RESULT})+(\}}\s*)$", "${1}")
    own = cut.to_list()
    for row in cut.str.contains(f'"{RESULT_PREFIX}', literal=True).arg_true():
        value = json.loads(body := own[row].rstrip())
        kept = {key: each for key, each in value.items() if not key.startswith(RESULT_PREFIX)}
        if len(kept) < len(value):
            own[row] = json.dumps(kept, ensure_ascii=body.isascii()) + own[row][len(body) :]
    return own


def _flat(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The keys of nested objects become columns such as address.city."""
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _flat(inner, f"{prefix}{key}.")
        else:
            yield prefix + key, inner if inner == inner else None  # Python writes gaps as NaN.

"""Cells that each have a type of their own, as in a workbook or JSON, gathered into a column."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import accumulate
from typing import Any

import polars as pl

from fewlabel.features.parsing.cells import EXACT

_MOMENT = "%Y-%m-%d %H:%M:%S%.f"
_FORMULA = re.compile(r"\s*(?:[=@]\s*\S|[+-](?![\d.,\s$€£¥]*([eE][-+]?\d+)?%?\Z))")


def as_column(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers, booleans, dates or lists if all values are; otherwise text, as in a CSV."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        with suppress(OverflowError, TypeError):
            numbers = pl.Series(name, values, pl.Float64)
            if (numbers.abs() < EXACT).all() and (numbers == numbers.round()).all():
                return numbers.cast(pl.Int64)
            if int not in kinds or (numbers.abs() < EXACT).all():
                return numbers
    if list in kinds and (lists := _as_lists(values)) is not None:
        return lists.alias(name)
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds and kinds <= {date, datetime}:
        return pl.Series(name, [value_text(value) for value in values]).str.to_datetime(_MOMENT)
    return pl.Series(name, values if kinds == {str} else list(map(value_text, values)), pl.String)


def _as_lists(values: Sequence[Any]) -> pl.Series | None:
    """Lists of scalars, among which a bare value is a list of one. None if they are deeper."""
    import pyarrow as pa

    lists = [v if isinstance(v, list) else [] if v in (None, "") else [v] for v in values]
    items = [item for each in lists for item in each]
    if {list, dict} & set(map(type, items)):
        return None
    offsets = [0, *accumulate(map(len, lists))]
    gaps = pa.array([value in (None, "") for value in values])
    return pl.Series(
        pa.LargeListArray.from_arrays(offsets, as_column("", items).to_arrow(), mask=gaps)
    )


def spreadsheet_text(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def value_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"{value} 00:00:00" if type(value) is date else str(value)

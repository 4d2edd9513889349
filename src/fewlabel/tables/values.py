"""Cells that each have a type of their own, as in a workbook or JSON, gathered into a column."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import polars as pl

_EXACT = 2**53


def as_column(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers, booleans or dates if all values are; otherwise text, as a CSV would have it."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        with suppress(OverflowError, TypeError):
            numbers = pl.Series(name, values, pl.Float64)
            if (numbers.abs() < _EXACT).all() and (numbers == numbers.round()).all():
                return numbers.cast(pl.Int64)
            if int not in kinds or (numbers.abs() < _EXACT).all():
                return numbers
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds and kinds <= {date, datetime}:
        return pl.Series(name, [as_text(value) for value in values]).str.to_datetime(_MOMENT)
    return pl.Series(name, values if kinds == {str} else list(map(as_text, values)), pl.String)


_MOMENT = "%Y-%m-%d %H:%M:%S%.f"


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"{value} 00:00:00" if type(value) is date else str(value)

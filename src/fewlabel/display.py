"""Results as readable tables in a notebook."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from html import escape
from math import ceil
from typing import Any

_MOST_ROWS = 15


class Displayed:
    """A dataclass that a notebook shows as a table of its fields."""

    def _repr_html_(self) -> str:
        named = _named(self).items()
        return _table([_cell(name, "th") + _cell(value) for name, value in named], most=None)


def rounded_up(share: float) -> float:
    """To a tenth of a percent. A bound that is rounded down no longer holds."""
    return ceil(round(1000 * share, 6)) / 1000


def _named(result: Any) -> dict[str, Any]:
    named = {each.name.replace("_", " "): getattr(result, each.name) for each in fields(result)}
    bounds = {k: rounded_up(v) for k, v in named.items() if k.endswith("bound")}
    ranges = {
        name: " to ".join(map(_shown, ends))
        for name, ends in named.items()
        if name.endswith("interval") and ends
    }
    return named | bounds | ranges


def _table(rows: list[str], most: int | None = _MOST_ROWS, header: str = "") -> str:
    shown = rows[:most]
    shown += [_cell(f"and {len(rows) - len(shown):,} more")] * (len(rows) > len(shown))
    lines = "".join(f"<tr>{row}</tr>" for row in [header, *shown] if row)
    return f'<table style="margin:0">{lines}</table>'


def _row(values: Iterable[Any], tag: str = "td") -> str:
    return "".join(_cell(value, tag) for value in values)


def _cell(value: Any, tag: str = "td") -> str:
    return f'<{tag} style="text-align:left;vertical-align:top">{_shown(value)}</{tag}>'


def _shown(value: Any) -> str:
    """Every fraction in a result is a share, so it shows as a percentage."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or value in ([], (), {}):
        return "none"
    if isinstance(value, dict):
        return _table(list(map(_row, value.items())))
    if not isinstance(value, list | tuple):
        forms = {float: "{:.1%}", int: "{:,}"}
        return escape(forms.get(type(value), "{}").format(value))
    if is_dataclass(value[0]):
        rows = [_row(_named(each).values()) for each in value]
        return _table(rows, header=_row(_named(value[0]), "th"))
    return _table(list(map(_cell, value)))

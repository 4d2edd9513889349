"""Results as readable tables in a notebook."""

from dataclasses import fields, is_dataclass
from html import escape
from typing import Any

_MOST_ROWS = 15


class Displayed:
    """A dataclass that a notebook shows as a table of its fields."""

    def _repr_html_(self) -> str:
        return _table([[name, value] for name, value in _named(self).items()], most=None)


def _named(result: Any) -> dict[str, Any]:
    return {each.name.replace("_", " "): getattr(result, each.name) for each in fields(result)}


def _table(rows: list[list[Any]], most: int | None = _MOST_ROWS) -> str:
    lines = [
        "".join(f'<td style="text-align:left">{_cell(v)}</td>' for v in r) for r in rows[:most]
    ]
    lines += [f"<td>and {len(rows) - len(lines):,} more</td>"] * (len(rows) > len(lines))
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _cell(value: Any) -> str:
    """Every fraction in a result is a share, so it shows as a percentage."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, dict):
        return _table(list(map(list, value.items())))
    if not isinstance(value, list | tuple):
        forms = {float: "{:.1%}", int: "{:,}"}
        return escape(forms.get(type(value), "{}").format(value))
    if is_dataclass(value[0]):
        return _table([list(_named(value[0])), *(list(_named(each).values()) for each in value)])
    if isinstance(value[0], float):
        return " to ".join(map(_cell, value))
    return _table([[each] for each in value])

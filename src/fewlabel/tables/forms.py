"""A small table for a person to fill in, as a workbook or CSV. Its first column is the answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from fewlabel.features.parsing.pictures import Pictures, picture_columns
from fewlabel.tables.values import spreadsheet_text, value_text

_LONGEST_CELL = 32_000


def write_form(path: Path, cells: pl.DataFrame, choices: Sequence[str]) -> None:
    rows = [cells.columns, *([shown(value) for value in row] for row in cells.rows())]
    if path.suffix == ".xlsx":
        from fewlabel.tables.excel.form import workbook_form

        pictures = [Pictures(cells[name]) for name in picture_columns(cells[:, 1:])]
        path.write_bytes(workbook_form(rows, choices, pictures))
    else:
        path.write_bytes(_csv(rows))


def shown(value: Any) -> str:
    if isinstance(value, list) and len(value) > 20 and isinstance(value[0], float):
        return f"({len(value)} numbers)"
    if isinstance(data := value.get("bytes") if isinstance(value, dict) else value, bytes):
        return f"({len(data):,} bytes)"
    text = str(value) if isinstance(value, dict | list) else value_text(value) or ""
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def _csv(rows: list[list[str]]) -> bytes:
    safe = [[spreadsheet_text(cell) or None for cell in row] for row in rows]
    safe[0][0] = rows[0][0]  # Answers are found under this name, which the user chose.
    frame = pl.DataFrame(
        safe, schema={str(i): pl.String for i in range(len(rows[0]))}, orient="row"
    )
    return frame.write_csv(include_header=False).encode("utf-8-sig")

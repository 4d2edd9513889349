"""A small table for a person to fill in, as a workbook or CSV. Its first column is the answer."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from fewlabel.errors import InputError
from fewlabel.tables.values import as_text, spreadsheet_text

_LONGEST_CELL = 32_000


def write_form(path: Path, cells: pl.DataFrame, choices: Sequence[str]) -> None:
    rows = [cells.columns, *([shown(value) for value in row] for row in cells.rows())]
    path.write_bytes(_workbook(rows, choices) if path.suffix == ".xlsx" else _csv(rows))


def shown(value: Any) -> str:
    if isinstance(value, list) and len(value) > 20 and isinstance(value[0], float):
        return f"({len(value)} numbers)"
    text = str(value) if isinstance(value, dict | list) else as_text(value) or ""
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def _csv(rows: list[list[str]]) -> bytes:
    safe = [[spreadsheet_text(cell) or None for cell in row] for row in rows]
    safe[0][0] = rows[0][0]  # Answers are found under this name, which the user chose.
    frame = pl.DataFrame(
        safe, schema={str(i): pl.String for i in range(len(rows[0]))}, orient="row"
    )
    return frame.write_csv(include_header=False).encode("utf-8-sig")


def _workbook(rows: list[list[str]], choices: Sequence[str]) -> bytes:
    from xlsxwriter import Workbook

    if len(rows[0]) > 16_384:
        raise InputError("A workbook cannot hold this many columns. Pass --format csv.")
    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Rows"), book.add_format({"bold": True, "bottom": 1})
        # The format "@" keeps what a person types, such as 007 or 1/2, as it was typed.
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        answer = book.add_format({"num_format": "@", "bg_color": "#FFF6CC", "border": 4})
        for column, cells in enumerate(zip(*rows, strict=True)):
            widest = max(map(len, cells if column else [*choices, cells[0], " " * 12]))
            sheet.set_column(column, column, min(widest + 2, 70))
            sheet.write_string(0, column, cells[0], bold)
            for row, cell in enumerate(cells[1:], 1):
                if cell:
                    sheet.write_string(row, column, cell, text)
                elif not column:
                    sheet.write_blank(row, column, None, answer)
        sheet.freeze_panes(1, 1)
        if choices:
            listed = book.add_worksheet("Classes")
            listed.hide()
            for row, choice in enumerate(choices):
                listed.write_string(row, 0, choice)
            # A class that is not in the list yet may still be typed.
            rule = {"source": f"=Classes!$A$1:$A${len(choices)}", "show_error": False}
            sheet.data_validation(1, 0, len(rows) - 1, 0, {"validate": "list", **rule})
    return data.getvalue()

"""A form as a workbook, with a drop-down of the choices and a thumbnail of each picture."""

import io
from collections.abc import Sequence
from typing import Any

from xlsxwriter import Workbook

from fewlabel.errors import InputError
from fewlabel.features.parsing.pictures import Pictures
from fewlabel.numerics.threads import in_threads
from fewlabel.tables.excel.package import SHEET_COLUMNS
from fewlabel.tables.table import RESULT_PREFIX

_THUMBNAIL = 160


def workbook_form(rows: list[list[str]], choices: Sequence[str], pictures: list[Pictures]) -> bytes:
    for each in rows:  # The thumbnails have columns of their own, beside the answer.
        each[1:1] = [f"{RESULT_PREFIX}picture" if each is rows[0] else ""] * len(pictures)
    if len(rows[0]) > SHEET_COLUMNS:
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
        for column, shown in enumerate(pictures, 1):
            _show(sheet, column, shown)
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


def _show(sheet: Any, column: int, pictures: Pictures) -> None:
    """Each picture lies within its cell, so that it moves with its row when that is sorted."""
    from fewlabel.features.parsing.pixels import thumbnail

    sheet.set_column_pixels(column, column, _THUMBNAIL + 12)
    small = in_threads(lambda row: thumbnail(pictures[row], _THUMBNAIL), range(len(pictures)))
    for row, data in enumerate(small, 1):
        if data is None:
            sheet.write_string(row, column, "(no picture)")
            continue
        sheet.set_row_pixels(row, _THUMBNAIL + 8)
        place = {"x_offset": 4, "y_offset": 4, "object_position": 1}
        sheet.insert_image(row, column, "picture.jpg", {"image_data": io.BytesIO(data), **place})

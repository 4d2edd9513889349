"""Excel workbooks: which sheet, and which of its rows is the header."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import polars as pl
from lxml.etree import XMLSyntaxError
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fewlabel.errors import InputError, listing
from fewlabel.tables.table import HEAD_ROWS, Table, find_header, same_name
from fewlabel.tables.values import as_column, as_text
from fewlabel.tables.xlsx import Package


class WorkbookTable(Table):
    def __init__(self, package: Package, sheet: str, rows: list[Any], target: str | None) -> None:
        top = find_header(rows[:HEAD_ROWS], target)
        header = [as_text(cell) for cell in rows[top]]
        columns = [as_column(str(i), c[1:]) for i, c in enumerate(zip(*rows[top:], strict=True))]
        super().__init__(header, pl.DataFrame(columns))
        self.package, self.sheet, self.top = package, sheet, top
        self.places = {name: i for i, name in enumerate(header) if name in self.results.columns}
        self.width = len(header)

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        """Results of an earlier run keep their columns, and are replaced or emptied."""
        new = [name for name in results.columns if name not in self.places]
        places = self.places | {name: self.width + i for i, name in enumerate(new)}
        blank = pl.Series([None] * len(results))
        columns = {
            place: [name, *results.get_column(name, default=blank)]
            for name, place in places.items()
        }
        self.package.write(path, self.sheet, self.top, columns)


def read_workbook(path: Path, target: str | None, sheet: str | None) -> WorkbookTable:
    try:
        package = Package(path)
        book = CalamineWorkbook.from_filelike(package.stream())

        def rows(name: str, most: int | None = None) -> list[Any]:
            package.check_extent(name)
            return book.get_sheet_by_name(name).to_python(False, most, empty_as_none=True)

        names = _candidates(book, sheet)
        if len(names) > 1:
            names = _with_target({name: rows(name, HEAD_ROWS) for name in names}, target)
        if len(names) > 1:
            raise InputError(f"The sheets {listing(names)} could each be meant. Pass --sheet NAME.")
        cells = rows(names[0]) if names else []
    except (BadZipFile, ZlibError, CalamineError, XMLSyntaxError, KeyError) as error:
        raise InputError(
            f"{path} is damaged, cut off or not an Excel workbook. Save it again as .xlsx."
        ) from error
    if not cells:
        raise InputError(
            f"The sheet is empty. Choose among {listing(book.sheet_names)} with --sheet."
        )
    return WorkbookTable(package, names[0], cells, target)


def _candidates(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if same_name(sheet.name, wanted)]:
        return named[:1]
    raise InputError(f"There is no sheet {wanted!r}. The sheets are {listing(book.sheet_names)}.")


def _with_target(heads: dict[str, list[Any]], target: str | None) -> list[str]:
    """The sheets that name the target or, if none does, all that are not empty."""
    named = [
        name
        for name, rows in heads.items()
        if target and any(same_name(cell, target) for row in rows for cell in row)
    ]
    return named or [name for name, rows in heads.items() if rows]

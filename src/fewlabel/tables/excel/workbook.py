"""Excel workbooks: which sheet, and what its cells hold."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from operator import call
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
import polars as pl
from lxml.etree import XMLSyntaxError
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_rowcol_to_cell

from fewlabel.errors import InputError, counted, listing
from fewlabel.numerics.threads import in_threads
from fewlabel.tables.excel.package import Package, Sheet
from fewlabel.tables.excel.placing import Placing
from fewlabel.tables.excel.writing import write_columns
from fewlabel.tables.headers import find_header
from fewlabel.tables.records import HEAD_ROWS, same_name
from fewlabel.tables.spreadsheet import Spreadsheet
from fewlabel.tables.table import KEY, RESULT_PREFIX, SeveralSheets
from fewlabel.tables.values import as_column, value_text

_NO_VALUE = "a formula with no stored value"
_SERIAL_DATES = 10_000, 80_000
"""The years 1927 to 2119, as a workbook counts days."""


class WorkbookTable(Spreadsheet):
    def __init__(self, sheet: Sheet, rows: list[Any], target: str | None) -> None:
        unread = _take_unread(rows, sheet.formulas_without_values())
        found, epoch = find_header(rows[:HEAD_ROWS], target), sheet.package.epoch()
        top = found.row
        header = [value_text(cell) for cell in rows[top]]
        columns = [
            as_column(str(place), _with_dates(cells[1:], epoch))
            for place, cells in enumerate(zip(*rows[top:], strict=True))
        ]
        totals = [row - top - 1 for row in sheet.total_rows(top)]
        super().__init__(header, pl.DataFrame(columns), top + 2)
        self.note_header(found, f"Row {top + 1}")
        filled = self.rows
        self._leave_out_layout(target, totals)
        layout = set((np.setdiff1d(filled, self.rows, True) + top + 1).tolist())
        for place, causes in sorted(unread.items()):
            causes = {row: why for row, why in causes.items() if row >= top and row not in layout}
            if causes and not (header[place] or "").startswith(RESULT_PREFIX):
                needed = target == KEY or same_name(header[place], target) or top in causes
                empty = columns[place].gather(self.rows).count() == 0
                self._report(place, causes, refuse=needed or empty)
        self.sheet, self.top = sheet, top
        self.places = {name: i for i, name in enumerate(header) if name in self.results.columns}
        self.headings = header
        self.placing = Placing.of(sheet, top, len(rows) - 1, len(header))
        if (area := self.placing.sortable) and not self.placing.can_grow:
            self.notes.append(
                "Merged cells or a second table keep the results out of the table or filter at "
                f"{xl_rowcol_to_cell(area.top, area.left)}. Sorting it would part the rows from "
                "their results, so move those to another sheet, and run this again."
            )

    def _report(self, place: int, causes: dict[int, str], *, refuse: bool) -> None:
        """Say that some cells of a column have no value. `causes` has the reason for each row."""
        row, cause = min(causes.items())
        others = f", as do {counted(len(causes) - 1, 'more cell')} below it" * (len(causes) > 1)
        problem = f"Cell {xl_rowcol_to_cell(row, place)} holds {cause}{others}."
        fix = (
            "Open the workbook in a spreadsheet program and save it, which computes its formulas."
            if cause == _NO_VALUE
            else 'Mend or clear such cells, or wrap their formula in IFERROR(..., "").'
        )
        if refuse:
            raise InputError(f"{problem} {fix}")
        self.notes.append(f"{problem} Such cells count as gaps. {fix}")

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        """Results of an earlier run keep their columns, and are replaced or emptied."""
        new = [name for name in results.columns if name not in self.places]
        places = self.places | {name: self.placing.start + i for i, name in enumerate(new)}
        results = results.with_columns(**dict.fromkeys(places.keys() - results.columns))
        columns = {place: results[name] for name, place in places.items()}
        write_columns(path, self.sheet, self.top, columns, self.placing, self.headings)


def read_workbook(path: Path, target: str | None, sheet: str | None) -> WorkbookTable:
    try:
        return _read(Package(path), target, sheet)
    except (BadZipFile, ZlibError, CalamineError, XMLSyntaxError, KeyError, UnicodeError) as error:
        raise InputError(
            f"{path} is damaged, cut off or not an Excel workbook. Save it again as .xlsx."
        ) from error


def _read(package: Package, target: str | None, wanted: str | None) -> WorkbookTable:
    book = CalamineWorkbook.from_filelike(package.stream())
    naming: dict[str, CalamineSheet] = {}

    def load(name: str) -> CalamineSheet:
        package.check_extent(name)
        return naming.get(name) or book.get_sheet_by_name(name, load_merged_cells=False)

    if len(names := _candidates(book, wanted)) > 1:
        filled = []
        for name in names:
            head = _rows(cells := load(name), HEAD_ROWS)
            filled += [name] * bool(head)
            if any(same_name(cell, target) for row in head for cell in row):
                naming[name] = cells
        names = list(naming) or filled
    if len(names) > 1:
        raise SeveralSheets(
            f"The sheets {listing(names)} could each be meant. Pass --sheet NAME.", names
        )
    for name in names:
        # Both unpack the sheet, and let other threads run meanwhile.
        jobs: list[Callable[[], Any]] = [partial(load, name), partial(Sheet, package, name)]
        cells, sheet = in_threads(call, jobs)
        if rows := _rows(cells):
            return WorkbookTable(sheet, rows, target)
    raise InputError(f"The sheet is empty. Choose among {listing(book.sheet_names)} with --sheet.")


def _rows(cells: CalamineSheet, most: int | None = None) -> list[Any]:
    return cells.to_python(False, most, preserve_errors=True, empty_as_none=True)


def _take_unread(rows: list[Any], formulas: list[tuple[int, int]]) -> dict[int, dict[int, str]]:
    """Blank the cells that have no value, and give the cause for each, by column and row."""
    unread: dict[int, dict[int, str]] = {}
    for number, row in enumerate(rows):
        if CellError in map(type, row):
            for place, cell in enumerate(row):
                if isinstance(cell, CellError):
                    row[place] = None
                    unread.setdefault(place, {})[number] = f"the error {cell.value}"
    # The reader stops at the last row and column that hold a value.
    width = max([len(rows[0]), *(place + 1 for _, place in formulas)])
    rows += [[] for _ in range(len(rows), formulas[-1][0] + 1 if formulas else 0)]
    for row in rows:
        row += [None] * (width - len(row))
    for number, place in formulas:
        rows[number][place] = None
        unread.setdefault(place, {})[number] = _NO_VALUE
    return unread


def _with_dates(cells: Sequence[Any], epoch: datetime) -> Sequence[Any]:
    """Among dates, a number is a date that has lost its format."""
    if not {date, datetime} & set(map(type, cells)):
        return cells
    first, last = _SERIAL_DATES
    return [
        epoch + timedelta(seconds=round(cell * 86_400))
        if type(cell) in (int, float) and first < cell < last
        else cell
        for cell in cells
    ]


def _candidates(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if same_name(sheet.name, wanted)]:
        return named[:1]
    raise InputError(f"There is no sheet {wanted!r}. The sheets are {listing(book.sheet_names)}.")

"""A workbook's zip archive, and what its XML says that a reader of cells leaves out."""

import io
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import polars as pl
from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol

from fewlabel import limits
from fewlabel.errors import InputError
from fewlabel.tables.excel.rows import SheetText, as_written, each_cell, rewritten

SHEET_COLUMNS = 16_384
_BOOK = "xl/workbook.xml"


@dataclass(frozen=True)
class Area:
    """A range of cells, with its last row and column."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, element: Any) -> Self:
        first, _, last = element.get("ref", "A1").partition(":")
        return cls(*xl_cell_to_rowcol(first), *xl_cell_to_rowcol(last or first))


class Package:
    """The archive is held in memory, so that the file may change during a run."""

    def __init__(self, path: Path) -> None:
        self.data = path.read_bytes()
        self.archive = ZipFile(self.stream())
        if (size := sum(part.file_size for part in self.archive.filelist)) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"{path} unpacks to {size / 1e9:.1f} GB, and the limit is "
                f"{limits.WORKBOOK_BYTES / 1e9:g} GB. Save the sheet as CSV."
            )

    def stream(self) -> io.BytesIO:
        return io.BytesIO(self.data)

    def check_extent(self, sheet: str) -> None:
        """Refuse a sheet whose far corner would take all memory to read up to."""
        _, first = next(self.parse(self.part(sheet), "{*}dimension", "{*}row"), (None, None))
        corner = "A1" if first is None else first.get("ref", "A1").split(":")[-1]
        row, column = xl_cell_to_rowcol(corner)
        if (row + 1) * (column + 1) > limits.WORKBOOK_CELLS:
            raise InputError(
                f"Sheet {sheet!r} reaches to cell {corner}, and the limit is "
                f"{limits.WORKBOOK_CELLS:,} cells. Delete the unused rows and columns."
            )

    def epoch(self) -> datetime:
        """The day from which the workbook counts its dates."""
        mac = self.is_set("workbookPr", "date1904")
        return datetime(1904, 1, 1) if mac else datetime(1899, 12, 30)

    def write(self, path: Path, parts: Mapping[str, Iterable[bytes]], added: int) -> None:
        """Save a copy in which these parts are replaced, and grow by at most `added` bytes."""
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for part in self.archive.namelist():
                is_large = self.archive.getinfo(part).file_size + added > ZIP64_LIMIT
                with copy.open(part, "w", force_zip64=is_large) as file:
                    file.writelines(parts.get(part) or [self.archive.read(part)])

    def is_set(self, tag: str, option: str) -> bool:
        elements = self.parse(_BOOK, f"{{*}}{tag}")
        return any(element.get(option) in ("1", "true") for _, element in elements)

    def part(self, sheet: str) -> str:
        """The name of a sheet's XML in the archive."""
        sheets = {s.get("name"): s for _, s in self.parse(_BOOK, "{*}sheet")}
        keys = {etree.QName(key).localname: value for key, value in sheets[sheet].items()}
        return self.links(_BOOK, "/worksheet")[keys["id"]]

    def links(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by their identifiers."""
        folder, file = posixpath.split(part)
        if (listing := f"{folder}/_rels/{file}.rels") not in self.archive.namelist():
            return {}
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
            for _, link in self.parse(listing, "{*}Relationship")
            if link.get("Type").endswith(kind)
        }

    def parse(self, part: str, *tags: str) -> Any:
        return etree.iterparse(self.archive.open(part), tag=tags, resolve_entities=False)


class Sheet:
    def __init__(self, package: Package, name: str) -> None:
        self.package, self.part = package, package.part(name)
        xml = package.archive.read(self.part)
        self._plain = as_written(xml)
        # A pattern that starts with a rare letter is found ten times as fast.
        self._has_formulas = bool(re.search(rb"f(?<=[<:]f)[\s/>]", xml))

    @cached_property
    def text(self) -> SheetText:
        return self._plain or rewritten(self.package.archive.open(self.part))

    def tables(self) -> dict[str, Any]:
        """The XML of the sheet's tables, by the names of their parts."""
        parts = self.package.links(self.part, "/table").values()
        return {p: table for p in parts for _, table in list(self.package.parse(p, "{*}table"))}

    def total_rows(self, top: int) -> list[int]:
        """The row of totals of a table whose header is in row `top`, if it has one."""
        tables = self.tables().values()
        areas = [Area.of(table) for table in tables if table.get("totalsRowCount", "0") != "0"]
        return [area.bottom for area in areas if area.top == top]

    def formulas_without_values(self) -> list[tuple[int, int]]:
        """The row and column of each formula that a program wrote, and none has computed."""
        if not self._has_formulas:
            return []
        xml = pl.col("xml")
        value = xml.str.extract(r"<v(?:\s[^>]*)?>([^<]*)").fill_null("")
        is_empty_text = xml.str.contains(r'(?s)^[^>]*\st="str".*<v[\s/>]')
        formulas = each_cell(self.text.rows).filter(xml.str.contains(r"<f[\s/>]"))
        blank, zero = formulas.select(blank=(value == "") & ~is_empty_text, zero=value == "0")
        # Some programs store 0 for every formula, and ask for all to be computed on opening.
        stand_ins = (blank | zero).all() and self.package.is_set("calcPr", "fullCalcOnLoad")
        unread = formulas if stand_ins else formulas.filter(blank)
        return sorted(xl_cell_to_rowcol(f"{a}{n}") for a, n in unread["letters", "number"].rows())

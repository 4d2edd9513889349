"""A workbook's XML: what a reader of cells leaves out, and adding cells to one sheet.

Libraries that load and save a whole workbook drop its charts and its formulas' values, so this
edits the sheet's XML (ECMA-376, part 1, section 18.3).
"""

import io
import posixpath
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from fewlabel import limits
from fewlabel.errors import InputError

_COLUMNS = 16_384
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


class Package:
    """A workbook's zip archive, held in memory so that the file may change during a run."""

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
        _, first = next(self._parse(self._part(sheet), "{*}dimension", "{*}row"), (None, None))
        corner = "A1" if first is None else first.get("ref", "A1").split(":")[-1]
        row, column = xl_cell_to_rowcol(corner)
        if (row + 1) * (column + 1) > limits.WORKBOOK_CELLS:
            raise InputError(
                f"Sheet {sheet!r} reaches to cell {corner}, and the limit is "
                f"{limits.WORKBOOK_CELLS:,} cells. Delete the unused rows and columns."
            )

    def epoch(self) -> datetime:
        """The day from which the workbook counts its dates."""
        mac = self._is_set("workbookPr", "date1904")
        return datetime(1904, 1, 1) if mac else datetime(1899, 12, 30)

    def total_rows(self, sheet: str, top: int) -> list[int]:
        """The row of totals of a table whose header is in row `top`, if it has one."""
        tables = self._tables(self._part(sheet)).values()
        spans = [t.get("ref").split(":") for t in tables if t.get("totalsRowCount", "0") != "0"]
        return [xl_cell_to_rowcol(b)[0] for a, b in spans if xl_cell_to_rowcol(a)[0] == top]

    def formulas_without_values(self, sheet: str) -> list[tuple[int, int]]:
        """The row and column of each formula that a program wrote, and none has computed."""
        if not re.search(rb"[<:]f[ />]", self.archive.read(self._part(sheet))):
            return []
        blank, zero, computed = [], [], False
        number = -1
        for _, row in self._parse(self._part(sheet), "{*}row"):
            number = int(row.get("r", number + 2)) - 1
            for cell in (formula.getparent() for formula in row.iterfind("{*}c/{*}f")):
                place = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else row.index(cell)
                value = cell.findtext("{*}v")
                if value == "0":
                    zero.append((number, place))
                elif value or (value == "" and cell.get("t") == "str"):
                    computed = True
                else:
                    blank.append((number, place))
            row.clear()
        # Some programs store 0 for every formula, and ask for all to be computed on opening.
        stand_ins = not computed and self._is_set("calcPr", "fullCalcOnLoad")
        return sorted(blank + zero) if stand_ins else blank

    def write(self, path: Path, sheet: str, top: int, columns: Mapping[int, Sequence[Any]]) -> None:
        """Save a copy in which these columns have these cells, from their header in row `top`."""
        name, last, height = self._part(sheet), max(columns), len(columns[max(columns)])
        if last >= _COLUMNS:
            raise InputError("The sheet has no room for more columns. Save it as CSV.")
        rows, number, parser = [], -1, self._parse(name, "{*}row")
        for _, row in parser:
            number = int(row.get("r", number + 2)) - 1
            if top <= number < top + height:
                _put(row, number, {place: cells[number - top] for place, cells in columns.items()})
            rows.append(etree.tostring(row, encoding="utf-8", with_tail=False))
            row.clear()
        root, marker = parser.root, uuid4().hex
        for extent in root.iterfind("{*}dimension"):
            bottom, edge = xl_cell_to_rowcol(extent.get("ref").split(":")[-1])
            extent.set("ref", f"A1:{xl_rowcol_to_cell(max(bottom, number), max(edge, last))}")
        root.find("{*}sheetData").clear()
        root.find("{*}sheetData").text = marker
        roots, headers = {name: root, **self._tables(name)}, {p: c[0] for p, c in columns.items()}
        for each in roots.values():
            _widen(each, top, headers)
        parts = {
            k: etree.tostring(v, encoding="utf-8", xml_declaration=True) for k, v in roots.items()
        }
        parts[name] = parts[name].replace(marker.encode(), b"".join(rows))
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for part in self.archive.namelist():
                copy.writestr(part, parts.get(part) or self.archive.read(part))

    def _is_set(self, tag: str, option: str) -> bool:
        elements = self._parse("xl/workbook.xml", f"{{*}}{tag}")
        return any(element.get(option) in ("1", "true") for _, element in elements)

    def _part(self, sheet: str) -> str:
        """The name of a sheet's XML in the archive."""
        sheets = {s.get("name"): s for _, s in self._parse("xl/workbook.xml", "{*}sheet")}
        keys = {etree.QName(key).localname: value for key, value in sheets[sheet].items()}
        return self._links("xl/workbook.xml", "/worksheet")[keys["id"]]

    def _tables(self, sheet_part: str) -> dict[str, Any]:
        parts = self._links(sheet_part, "/table").values()
        return {part: table for part in parts for _, table in list(self._parse(part, "{*}table"))}

    def _links(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by their identifiers."""
        folder, file = posixpath.split(part)
        if (listing := f"{folder}/_rels/{file}.rels") not in self.archive.namelist():
            return {}
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
            for _, link in self._parse(listing, "{*}Relationship")
            if link.get("Type").endswith(kind)
        }

    def _parse(self, part: str, *tags: str) -> Any:
        return etree.iterparse(self.archive.open(part), tag=tags, resolve_entities=False)


def _widen(root: Any, top: int, headers: Mapping[int, str]) -> None:
    """Take new columns into a table or filter. Else sorting it would part rows from results."""
    for element in root.iter("{*}table", "{*}autoFilter"):
        first, _, last = element.get("ref", "A1").partition(":")
        bottom, edge = xl_cell_to_rowcol(last or first)
        added = list(takewhile(headers.__contains__, count(edge + 1)))
        if added and xl_cell_to_rowcol(first)[0] == top:
            element.set("ref", f"{first}:{xl_rowcol_to_cell(bottom, added[-1])}")
            for listed in element.iterfind("{*}tableColumns"):
                for number, place in enumerate(added, max(int(c.get("id")) for c in listed) + 1):
                    etree.SubElement(listed, listed[0].tag, id=str(number), name=headers[place])
                listed.set("count", str(len(listed)))


def _put(row: Any, number: int, values: dict[int, Any]) -> None:
    """Replace some cells of a row. Cells must stay in the order of their columns."""
    row.attrib.pop("spans", None)
    namespace, cells = row.tag.removesuffix("row"), row.findall("{*}c")
    if cells and cells[-1].get("r") is None:  # An address is optional.
        column = -1
        for cell in cells:
            column = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else column + 1
            cell.set("r", xl_rowcol_to_cell(number, column))
    first, later = min(values), {}
    while cells and (column := xl_cell_to_rowcol(cells[-1].get("r"))[1]) >= first:
        row.remove(cell := cells.pop())
        if column not in values:
            later[column] = cell
    for column, value in values.items():
        if value is not None:
            later[column] = _cell(namespace, xl_rowcol_to_cell(number, column), value)
    row[len(cells) : len(cells)] = [later[column] for column in sorted(later)]


def _cell(namespace: str, address: str, value: Any) -> Any:
    cell = etree.Element(f"{namespace}c", r=address)
    if isinstance(value, bool | int | float):
        cell.set("t", "b" if isinstance(value, bool) else "n")
        etree.SubElement(cell, f"{namespace}v").text = repr(value + 0)
    else:  # An inline string is never taken for a formula.
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
        text.text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
    return cell

"""Add cells to one sheet of a workbook, and leave every other part of it as it is.

Libraries that load and save a whole workbook drop its charts and its formulas' values, so this
edits the sheet's XML (ECMA-376, part 1, section 18.3).
"""

import io
import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from fewlabel import limits
from fewlabel.errors import InputError

_LAST_COLUMN = 16_384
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

    def write(
        self,
        path: Path,
        sheet: str,
        block: Sequence[Sequence[Any]],
        corner: tuple[int, int],
        cleared: Collection[int],
    ) -> None:
        """Save a copy with `block` at `corner`, and the `cleared` columns emptied in its rows."""
        (top, left), name = corner, self._part(sheet)
        right = left + len(block[0])
        if right > _LAST_COLUMN:
            raise InputError("The sheet has no room for more columns. Save it as CSV.")
        rows, number, parser = [], -1, self._parse(name, "{*}row")
        for _, row in parser:
            number = int(row.get("r", number + 2)) - 1
            if top <= number < top + len(block):
                _put(row, number, dict(enumerate(block[number - top], left)), cleared)
            rows.append(etree.tostring(row, encoding="utf-8", with_tail=False))
            row.clear()
        root, marker = parser.root, uuid4().hex
        for extent in root.iterfind("{*}dimension"):
            bottom, edge = xl_cell_to_rowcol(extent.get("ref").split(":")[-1])
            extent.set("ref", f"A1:{xl_rowcol_to_cell(max(bottom, number), max(edge, right - 1))}")
        root.find("{*}sheetData").clear()
        root.find("{*}sheetData").text = marker
        frame = etree.tostring(root, encoding="utf-8", xml_declaration=True)
        with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for part in self.archive.namelist():
                if part == name:
                    copy.writestr(part, frame.replace(marker.encode(), b"".join(rows)))
                else:
                    copy.writestr(part, self.archive.read(part))

    def _part(self, sheet: str) -> str:
        """The name of a sheet's XML in the archive."""
        sheets = {s.get("name"): s for _, s in self._parse("xl/workbook.xml", "{*}sheet")}
        keys = {etree.QName(key).localname: value for key, value in sheets[sheet].items()}
        links = self._parse("xl/_rels/workbook.xml.rels", "{*}Relationship")
        targets = {link.get("Id"): link.get("Target") for _, link in links}
        return posixpath.normpath(posixpath.join("/xl", targets[keys["id"]]))[1:]

    def _parse(self, part: str, *tags: str) -> Any:
        return etree.iterparse(self.archive.open(part), tag=tags, resolve_entities=False)


def _put(row: Any, number: int, values: dict[int, Any], cleared: Collection[int]) -> None:
    """Replace some cells of a row. Cells must stay in the order of their columns."""
    row.attrib.pop("spans", None)
    namespace, cells = row.tag.removesuffix("row"), row.findall("{*}c")
    if cells and cells[-1].get("r") is None:  # An address is optional.
        column = -1
        for cell in cells:
            column = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else column + 1
            cell.set("r", xl_rowcol_to_cell(number, column))
    first, later = min([*values, *cleared]), {}
    while cells and (column := xl_cell_to_rowcol(cells[-1].get("r"))[1]) >= first:
        row.remove(cell := cells.pop())
        if column not in values and column not in cleared:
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

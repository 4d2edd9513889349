"""Where the results go on a sheet, and the table or filter that must grow to take them in.

If it did not, sorting it would part the rows from their results.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from lxml import etree
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from fewlabel.tables.excel.package import SHEET_COLUMNS, Area, Sheet


@dataclass(frozen=True)
class Placing:
    """New columns begin at `start`, and `sortable` is the rows' table or filter if they have one.

    It `can_grow` unless merged cells or another table lie between it and the results.
    """

    start: int
    sortable: Area | None
    can_grow: bool

    @classmethod
    def of(cls, sheet: Sheet, top: int, bottom: int, width: int) -> Self:
        """For a header in row `top`, and cells that reach to `bottom` and fill `width` columns."""
        tables = [Area.of(table) for table in sheet.tables().values()]
        filters = [Area.of(each) for each in sheet.text.outline.iterfind("{*}autoFilter")]
        merged = [Area.of(each) for each in sheet.text.outline.iter("{*}mergeCell")]
        taken = [area for area in tables + merged if area.bottom >= top and area.top <= bottom]
        # A band to the sheet's very edge leaves no room beyond it, and is a caption in any case.
        ends = (area.right + 1 for area in taken if area.right + 1 < SHEET_COLUMNS)
        own = min((a for a in tables + filters if a.top == top), key=lambda a: a.left, default=None)
        is_free = own is not None and all(area.right <= own.right for area in taken)
        return cls(max([width, *ends]), own, is_free)

    def joining(self, names: Mapping[int, str], last: int) -> dict[int, str]:
        """The columns that the table or filter gains, up to `last`. A blank one gets a name."""
        if not (self.sortable and self.can_grow):
            return {}
        places = range(self.sortable.right + 1, last + 1)
        return {place: names.get(place, f"Column {xl_col_to_name(place)}") for place in places}

    def grow(self, root: Any, names: Mapping[int, str]) -> None:
        """Widen the table or filter in this XML by the columns that `joining` gave."""
        if not (names and (area := self.sortable)):
            return
        for element in root.iter("{*}table", "{*}autoFilter"):
            own = Area.of(element)
            if (own.top, own.left) != (area.top, area.left):
                continue
            corners = (own.top, own.left), (own.bottom, max(names))
            element.set("ref", ":".join(xl_rowcol_to_cell(*each) for each in corners))
            for listed in element.iterfind("{*}tableColumns"):
                first = max(int(column.get("id")) for column in listed) + 1
                for number, place in enumerate(sorted(names), first):
                    etree.SubElement(listed, listed[0].tag, id=str(number), name=names[place])
                listed.set("count", str(len(listed)))


def unhide(outline: Any, place: int) -> None:
    """Show the column at this place. A sheet counts them from 1, and sets them in runs."""
    for run in outline.findall("{*}cols/{*}col"):
        low, high = int(run.get("min")), int(run.get("max"))
        if run.get("hidden") not in ("1", "true") or not low <= place + 1 <= high:
            continue
        for start, end in (low, place), (place + 2, high):
            if start <= end:
                run.addprevious(rest := deepcopy(run))
                rest.attrib.update({"min": str(start), "max": str(end)})
        run.getparent().remove(run)
    for runs in outline.findall("{*}cols"):
        if not len(runs):  # An empty list is not valid.
            outline.remove(runs)

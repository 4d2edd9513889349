"""A table that people lay out by hand, with titles, units and totals around its records."""

from collections.abc import Sequence

import numpy as np

from fewlabel.errors import listing
from fewlabel.tables.headers import Header, count_extra_headers
from fewlabel.tables.records import rows_like, same_name
from fewlabel.tables.table import KEY, Table
from fewlabel.tables.totals import count_closing_rows, subtotal_rows


class Spreadsheet(Table):
    """A CSV file or a worksheet. Unlike in other formats, its header is a row like any other."""

    def _leave_out_layout(self, target: str | None, totals: Sequence[int] = ()) -> None:
        """Leave out what people put around a spreadsheet's records. `totals` are marked as such."""
        if not target or KEY in self.results.columns:
            return
        label = next((name for name in self.cells.columns if same_name(name, target)), None)
        if self.cells.width > 1:
            self._leave_out(rows_like(self.cells, self.header), "the header again")
        count = count_extra_headers(self.records, label)
        self._leave_out(self.rows[:count], "units or a second header")
        closing = self.rows[len(self.rows) - count_closing_rows(self.records, label) :]
        self._leave_out(
            np.array([*totals, *closing]), "totals" + " or footnotes" * (len(closing) > 1)
        )
        self._leave_out(self.rows[subtotal_rows(self.records, label)], "subtotals")

    def note_header(self, header: Header, place: str) -> None:
        """Say which row was taken for the header, if it could be another. `place` names it."""
        taken = f"{place} was taken for the header: {listing(self.header, 3)}."
        if header.may_be_title:
            self.notes.append(f"{taken} If that is a title, delete it.")
        elif header.may_be_record:
            self.notes.append(
                f"{taken} If that is a record, give each column a name above it, and in CSV put "
                "quotes around the cells that hold a separator."
            )

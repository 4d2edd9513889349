"""What could be read when a column was fitted, and cannot be now, is an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import polars as pl

from fewlabel.errors import InputError
from fewlabel.features.parsing.cells import Cells, real_values

STRICT = ContextVar("strict", default=True)
_FEW_ROWS = 10
_BY_CHANCE = 1e-9


@contextmanager
def lenient() -> Iterator[None]:
    """Read rows as a fit would have: stray cells and blank columns are gaps.

    This is for the rest of a table of which a sample was fitted. A column that is written in
    another way, so that a third of its cells cannot be read, is still refused.
    """
    token = STRICT.set(False)
    try:
        yield
    finally:
        STRICT.reset(token)


@dataclass(frozen=True)
class Seen:
    """What the fit saw of a column.

    `share` of the rows held a value that was read. `notes` says that some held other text, and
    `strays` lists those with a digit, which could be values that are written in another way.
    Where they were not recorded it is None, and any are taken.
    """

    share: float = 0
    notes: bool = False
    strays: tuple[str, ...] | None = ()

    def check_cells(self, name: str, held: str, cells: Cells, values: Cells, strict: bool) -> None:
        """Refuse a cell that was not read, unless the fit saw its like."""
        check_finite(name, values)
        unread = _unread(cells, values)
        if self.notes or not strict:
            unread = unread.filter(unread.str.contains(r"\d") & ~unread.is_in(self.strays or ()))
        many = len(unread) >= max(_FEW_ROWS, cells.count() / 3)
        if many or (len(unread) and strict and self.strays is not None):
            raise InputError(
                f"Column {name!r} held {held} when the model was fitted, and {unread[0][:60]!r} "
                "cannot be read as those were. Write it as they were, or blank it."
            )

    def check_column(self, name: str, cells: Cells, values: Cells, takes_new: bool) -> None:
        """Refuse a column with no value to go by, where chance cannot explain that."""
        if len(cells) < _FEW_ROWS or (1 - self.share) ** len(cells) > _BY_CHANCE:
            return
        if (cells.is_not_null() & values.is_not_null()).any():
            return
        others = real_values(cells).unique(maintain_order=True)
        if takes_new and len(others) == 1:  # Such as the name of a new month or branch.
            return
        found = (
            f"holds only other values, such as {others[0][:60]!r}" if len(others) else "is blank"
        )
        raise InputError(
            f"Column {name!r} {found}, unlike when the model was fitted. "
            "Fill it as it was, or fit again without it."
        )


def learn_seen(cells: Cells, values: Cells, takes_new: bool = False) -> Seen:
    share = float((cells.is_not_null() & values.is_not_null()).sum()) / len(cells)
    if takes_new:
        return Seen(share)
    unread = _unread(cells, values).unique().sort()
    return Seen(share, len(unread) > 0, tuple(unread.filter(unread.str.contains(r"\d"))))


def check_finite(name: str, values: Cells) -> None:
    numbers = values.explode(empty_as_null=False) if values.dtype == pl.List else values
    if numbers.is_infinite().any():
        raise InputError(f"Column {name!r} holds infinity. Blank or correct those cells.")


def _unread(cells: Cells, values: Cells) -> Cells:
    return real_values(cells.filter(values.is_null()))

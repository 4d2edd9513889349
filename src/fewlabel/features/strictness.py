"""What could be read when a column was fitted, and cannot be now, is an error."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import polars as pl

from fewlabel.errors import InputError, listing
from fewlabel.features.parsing.cells import FORMULA_ERROR, Cells, real_values
from fewlabel.process import settings_kept

STRICT = ContextVar("strict", default=True)
FEW_ROWS = 10
_BY_CHANCE = 1e-9
_SELDOM = 0.05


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


@contextmanager
def again() -> Iterator[None]:
    """Read some rows of a table that was read before, and has had its checks and its warnings."""
    with settings_kept(), warnings.catch_warnings(action="ignore"), lenient():
        yield


@dataclass(frozen=True)
class Seen:
    """What the fit saw of a column.

    `share` of the rows held a value that was read. `notes` says that some held other text, and
    `strays` lists those with a digit, which could be values that are written in another way.
    Where they were not recorded it is None, and any are taken. `novel` is the chance that the
    next filled cell is like none of the fitted ones.
    """

    share: float = 0
    notes: bool = False
    strays: tuple[str, ...] | None = ()
    novel: float = 1

    def check_cells(self, name: str, held: str, cells: Cells, values: Cells, strict: bool) -> None:
        """Refuse a cell that was not read, unless the fit saw its like."""
        check_finite(name, values)
        unread = _unread(cells, values)
        if self.notes or not strict:
            unread = unread.filter(unread.str.contains(r"\d") & ~unread.is_in(self.strays or ()))
        many = len(unread) >= max(FEW_ROWS, cells.count() / 3)
        if many or (len(unread) and strict and self.strays is not None):
            raise InputError(
                f"Column {name!r} held {held} when the model was fitted, and {unread[0][:60]!r} "
                "cannot be read as those were. Write it as they were, or blank it."
            )

    def check_column(self, name: str, cells: Cells, values: Cells, known: tuple[str, ...]) -> None:
        """Refuse a column with little or nothing to go by, where chance cannot explain that.

        `known` are the values or parts of a kind that also takes new ones.
        """
        if len(cells) < FEW_ROWS or (1 - self.share) ** len(cells) > _BY_CHANCE:
            return
        read, new = _count_read(cells, values), _unread(cells, values)
        if read and (self.novel > _SELDOM or len(new) < max(FEW_ROWS, read + 1)):
            return
        found = f"holds nothing but {cells.drop_nulls()[0]!r}" if cells.count() else "is blank"
        if len(new):
            others, rows = new.value_counts().sort("count", new.name, descending=True).get_columns()
            if known and rows[0] >= 0.98 * len(new) and not others.str.contains(FORMULA_ERROR)[0]:
                return  # One new value, such as the name of a new month or branch.
            found = f"holds {'mostly' if read else 'only'} other values, such as {others[0][:60]!r}"
        had = f" on {listing([value for value in known if value], 3)}" if known else ""
        raise InputError(
            f"Column {name!r} {found}, unlike when the model was fitted{had}. "
            "Fill it as it was, or fit again without it."
        )

    def unexpected(self, cells: Cells, values: Cells) -> list[str]:
        """The values that were not read, the commonest first, if the fit seldom met a new one."""
        if self.novel > _SELDOM:
            return []
        counts = _unread(cells, values).alias("value").value_counts(name="rows")
        return counts.sort("rows", "value", descending=[True, False])["value"].to_list()


def learn_seen(cells: Cells, values: Cells, takes_new: bool = False) -> Seen:
    read, unread = _count_read(cells, values), _unread(cells, values)
    if takes_new:
        return Seen(read / len(cells), novel=(len(unread) + 1) / (cells.count() + 1))
    notes = unread.unique().sort()
    return Seen(read / len(cells), len(notes) > 0, tuple(notes.filter(notes.str.contains(r"\d"))))


def check_finite(name: str, values: Cells) -> None:
    numbers = values.explode(empty_as_null=False) if values.dtype == pl.List else values
    if numbers.is_infinite().any():
        raise InputError(f"Column {name!r} holds infinity. Blank or correct those cells.")


def _count_read(cells: Cells, values: Cells) -> int:
    return int((cells.is_not_null() & values.is_not_null()).sum())


def _unread(cells: Cells, values: Cells) -> Cells:
    return real_values(cells.filter(values.is_null()))

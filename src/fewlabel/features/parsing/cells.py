"""One column's cells, in the same few forms whichever library held them."""

from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from fewlabel.targets.labels import is_missing

type Cells = pl.Series
"""Floats, datetimes, times, durations, lists of floats or trimmed text, with null for a gap."""

# In a column of numbers or dates these mean "no value". In a category they are values.
_NO_VALUE = r"(?i)^(#?n/?a|<na>|na[nt]|null|none|missing|[?.]|\p{Pd}{1,2}|\\n|0000-00-00[ 0:]*)$"
FORMULA_ERROR = r"^#[\p{Lu}/0¡¿]+[!?]$"
"""What a spreadsheet shows for a broken formula, such as #REF!."""
EXACT = 2**53
"""Floats cannot tell whole numbers apart beyond this."""
_SAMPLE_ROWS = 2000


def as_cells(column: Any) -> Cells:
    """A narwhals or polars series or an array, in one of the forms of `Cells`."""
    if isinstance(column, pl.Series):
        cells = column
    elif isinstance(column, np.ndarray):
        cells = _from_array(column)
    elif isinstance(column.to_native(), pl.Series):
        cells = column.to_native()
    elif column.dtype == nw.Datetime:
        utc = column.dt.convert_time_zone("UTC") if column.dtype.time_zone else column
        cells = pl.Series(utc.dt.replace_time_zone(None).to_numpy().astype("datetime64[us]"))
    else:
        cells = _from_array(column.to_numpy())
    cells = cells.alias("cells")  # polars would take a name such as "*" for a choice of columns.
    if cells.dtype.is_temporal():
        return cells if cells.dtype in (pl.Time, pl.Duration) else cells.cast(pl.Datetime("us"))
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        numbers = cells.cast(pl.Float64).fill_nan(None)
        rounded = cells.dtype.is_integer() and (numbers.abs() >= EXACT).any()
        return cells.cast(pl.String) if rounded else numbers
    if isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric():
        return cells.cast(pl.List(pl.Float32))
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return as_cells(np.fromiter(cells.to_list(), object, len(cells)))
    text = cells.cast(pl.String).str.strip_chars()
    return only(text, text != "")


def _from_array(values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "biuf":
        return pl.Series(values.astype(float if values.dtype.kind == "f" else values.dtype.name))
    if values.dtype.kind == "m":
        return pl.Series(values.astype("timedelta64[us]"))
    items = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    gaps = is_missing(np.fromiter(items, object, len(items)))
    items = [None if gap else item for item, gap in zip(items, gaps, strict=True)]
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {Decimal}:
        return pl.Series(np.array(items, float))
    if kinds and all(issubclass(kind, timedelta) for kind in kinds):
        return pl.Series(items, dtype=pl.Duration("us"))
    if kinds == {list} and all(map(_is_vector, filter(None, items))):
        rows = [None if item is None else np.array(item, float).tolist() for item in items]
        return pl.Series(rows, dtype=pl.List(pl.Float32))
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


def _is_vector(items: list[Any]) -> bool:
    return all(issubclass(kind, Real | None) for kind in set(map(type, items)))


def as_text(cells: Cells) -> Cells:
    """Cells as a CSV would have them, so that 7, 7.0 and "7" are one value. A gap is ""."""
    if cells.dtype == pl.Float64:
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    elif cells.dtype in (pl.List, pl.Duration):
        cells = pl.Series([None if cell is None else str(cell) for cell in cells.to_list()])
    return cells.cast(pl.String).str.normalize("NFC").str.replace_all("\r\n", "\n").fill_null("")


def only(cells: Cells, kept: pl.Series) -> Cells:
    """The cells, with a gap wherever `kept` is not true."""
    if kept.all(ignore_nulls=False):
        return cells
    return pl.select(pl.when(kept).then(cells)).to_series()


def is_real(cells: Cells) -> pl.Series:
    """Whether each cell holds more than a gap, a word for one, or a broken formula's error."""
    return ~as_text(cells).str.contains(f"^$|{FORMULA_ERROR}|{_NO_VALUE}")


def real_values(cells: Cells) -> Cells:
    """The cells that hold a value, as text."""
    if not cells.count():  # Even with no cell, the pattern would be compiled.
        return pl.Series(cells.name, [], pl.String)
    text = as_text(cells.drop_nulls())
    return text.filter(~text.str.contains(_NO_VALUE))


def sample(cells: Cells) -> Cells:
    """Enough values, from all over a column, to tell what it holds."""
    filled = cells.drop_nulls()
    return real_values(filled.gather_every(len(filled) // _SAMPLE_ROWS + 1))


def share_read(values: Cells, read: pl.Series) -> float:
    """The share of the values that were read. A note such as TBD counts once, however often."""
    distinct = values.filter(read).n_unique() / max(1, values.n_unique())
    return max(float(read.sum()) / max(1, len(values)), distinct)

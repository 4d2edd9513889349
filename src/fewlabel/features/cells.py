"""One column's cells, and the numbers that people type into them."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.labels import is_missing

Cells: TypeAlias = pl.Series
"""Floats, datetimes, lists of floats or trimmed text, with null for a gap."""

# In a column of numbers or dates these mean "no value". In a category they are values.
_NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "none", "missing", "?", "-", "--", ".", r"\n"]
_DECORATION = r"[\p{Sc}%'’\s]|\b(USD|EUR|GBP|CHF)\b"
_GROUPED = {
    ".": r"^[+-]?([1-9]\d{0,2}(,\d{2})*(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$",
}
_SAMPLE_ROWS = 2000
_LIST = r"^[\[{(]\s*([-+]?(\d*\.?\d+\.?([eE][-+]?\d+)?|nan|NaN|null)[\s,;]+)+[^\s,;]+\s*[\]})]$"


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
    if cells.dtype == pl.Date or cells.dtype == pl.Datetime:
        return cells.cast(pl.Datetime("us"))
    if cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).fill_nan(None)
    if isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric():
        return cells.cast(pl.List(pl.Float32))
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        cells = _from_array(np.fromiter(cells.to_list(), object, len(cells)))
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def _from_array(values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "biuf":
        return pl.Series(values.astype(float))
    if values.dtype.kind == "m":
        return pl.Series(values.astype("timedelta64[us]"))
    lists = [value for value in values[:_SAMPLE_ROWS] if isinstance(value, list | np.ndarray)]
    if lists and all(np.asarray(each).dtype.kind in "iuf" and np.ndim(each) == 1 for each in lists):
        rows = [np.asarray(value, float).tolist() if np.ndim(value) else None for value in values]
        return pl.Series(rows, dtype=pl.List(pl.Float32))
    text = np.array([str(value) for value in values], dtype=object)
    scalar = np.fromiter(map(np.isscalar, values), bool, len(values))
    plain = np.where(scalar | np.array([not hasattr(v, "__len__") for v in values]), values, text)
    text[is_missing(plain)] = None
    return pl.Series(text.tolist(), dtype=pl.String)


def real_values(cells: Cells) -> Cells:
    """The text cells that hold a value."""
    filled = cells.drop_nulls()
    return filled.filter(~filled.str.to_lowercase().is_in(_NO_VALUE))


def sample(cells: Cells) -> Cells:
    """Enough values, from all over a text column, to tell what it holds."""
    filled = cells.drop_nulls()
    return real_values(filled.gather_every(len(filled) // _SAMPLE_ROWS + 1))


def parse_numbers(cells: Cells, mark: str = ".") -> Cells:
    """Cells as floats, with null for what is no number. `mark` is the decimal mark."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)
    if mark == ".":
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.null_count():
            return plain.fill_nan(None)
    bare = (
        cells.str.normalize("NFKC")
        .str.replace_all(_DECORATION, "")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")  # Accountants' negative numbers.
        .str.replace(r"(?i)^true$", "1")
        .str.replace(r"(?i)^false$", "0")
    )
    digits = bare.str.replace_all("," if mark == "." else ".", "", literal=True)
    numbers = digits.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~bare.str.contains(_GROUPED[mark]).fill_null(False), None)


def holds_vectors(cells: Cells) -> bool:
    """Whether the cells are lists of numbers, or such lists written out as text."""
    if cells.dtype != pl.String:
        return cells.dtype == pl.List
    return cells.drop_nulls()[:200].str.contains(_LIST).sum() > min(200, cells.count()) / 2


def parse_vectors(name: str, cells: Cells, width: int | None = None) -> tuple[np.ndarray, Any]:
    """The mask of the cells that hold a list, and those lists as the rows of a matrix."""
    if cells.dtype != pl.List:
        words = cells.cast(pl.String).str.extract_all(r"[^\s,;\[\]{}()]+")
        if words.list.contains("...").any():
            raise InputError(
                f"The lists in column {name!r} were shortened with '...' when they were saved. "
                "Save the table as Parquet."
            )
        cells = words.cast(pl.List(pl.Float32), strict=False)
        cells = pl.select(pl.when(cells.list.drop_nulls().list.len() > 0).then(cells)).to_series()
    lengths = cells.list.len().fill_null(0).to_numpy()
    found = np.unique(np.append(lengths[lengths > 0], width or lengths.max() or 1))
    if len(found) > 1:
        raise InputError(
            f"Column {name!r} has lists of {found[0]} and of {found[-1]} numbers. "
            "Give them all one length, or leave the column out."
        )
    vectors = cells.filter(lengths > 0).list.to_array(found[0]).to_numpy()
    if np.isinf(vectors).any():
        raise InputError(f"Column {name!r} holds infinity. Blank or correct those cells.")
    return lengths > 0, vectors.reshape(-1, found[0])


def number_shares(cells: Cells) -> dict[str, float]:
    """For each decimal mark, the share of a text column's values that it reads as numbers."""
    head = cells.drop_nulls().gather_every(cells.count() // _SAMPLE_ROWS + 1)
    # Most columns hold plain numbers, and are settled by this quick look.
    if len(head) and head.cast(pl.Float64, strict=False).is_finite().sum() == len(head):
        return {".": 1.0, ",": float(head.str.contains(_GROUPED[","]).sum()) / len(head)}
    values = sample(cells)
    return {mark: parse_numbers(values, mark).count() / max(1, len(values)) for mark in ".,"}


def decimal_mark(columns: Iterable[Cells]) -> str:
    """The mark that more columns need. It settles those, like 1,234, that could take either."""
    shares = [number_shares(cells) for cells in columns if cells.dtype == pl.String]
    lead = sum(np.sign(s[","] - s["."]) for s in shares if max(s.values()) > 0.5)
    return "," if lead > 0 else "."

"""The arithmetic of the keys of format version 1, with the readers of cells that it relied on.

People's sheets hold its results, so nothing here may change or follow the live readers.
"""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

_DIGITS = 6
_MIX = np.uint64(0x9E3779B97F4A7C15)
_NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "none", "missing", "?", "-", "--", ".", r"\n"]
_DECORATION = r"[\p{Sc}%'’\s]|\b(USD|EUR|GBP|CHF)\b"
_GROUPED = {
    ".": r"^[+-]?([1-9]\d{0,2}(,\d{2})*(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$",
}
_SAMPLE_ROWS = 2000
_DAYS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
]
_TIMES = [" %H:%M:%S%.f%#z", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""]


def old_keys(records: pl.DataFrame, way: dict[str, Any], piece: str) -> pl.DataFrame:
    """The column `old` has each row's key: its digest, `kin`, plus its number among its kin."""
    columns = [records[name] for name in way["columns"]]
    mark = _decimal_mark(_as_cells(c.gather_every(len(c) // 500 + 1)) for c in columns)
    digests = np.full(len(records), 0 if way["is_id"] else zlib.crc32(piece.encode()), np.uint64)
    totals = np.zeros(len(records))
    for words, values in (_values(column, mark) for column in columns):
        digests = (digests ^ words) * _MIX
        digests ^= digests >> np.uint64(29)
        totals += values
    frame = pl.DataFrame({"kin": digests, "total": totals})
    numbers = frame.select(pl.int_range(pl.len()).over("kin", order_by="total")).to_series()
    return pl.DataFrame({"old": digests + numbers.to_numpy().astype(np.uint64), "kin": digests})


def _values(column: pl.Series, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """64 bits for each cell's meaning, and its value where it is a number."""
    cells = _as_cells(column.cast(pl.String) if column.dtype.is_integer() else column)
    if cells.dtype == pl.List:
        cells = cells.list.first()
    numbers = _as_numbers(cells, mark)
    values = np.nan_to_num(numbers.fill_null(0).to_numpy(), posinf=0, neginf=0)
    rounded = numbers.fill_null(np.nan).to_numpy() + 0.0
    fractions = np.flatnonzero(values != np.rint(values))
    rounded[fractions] = _significant(values[fractions])
    words = np.where(np.isnan(rounded), np.uint64(1), rounded.view(np.uint64))
    if cells.dtype == pl.String:  # A float cannot tell long identifiers apart.
        is_text = (numbers.is_null() | (numbers.abs() >= 1e15)) & cells.is_not_null()
        texts = cells.filter(is_text).str.normalize("NFC").str.replace_all(r"\s+", " ")
        encoded = texts.cast(pl.Binary).to_list()
        sums = [(zlib.crc32(text) << 32) | zlib.adler32(text) for text in encoded]
        words[is_text.to_numpy()] = np.array(sums, np.uint64)
    return words, values


def _significant(values: np.ndarray) -> np.ndarray:
    """Rounded, but never by more than a hundredth."""
    powers = 10.0 ** np.arange(-300, 16)
    places = np.maximum(_DIGITS + 300 - np.searchsorted(powers, np.abs(values), "right"), 2)
    scales = np.array([float(f"1e{place}") for place in range(309)])[places]
    return np.rint(values * scales) / scales + 0.0


def _as_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """Numbers, or for dates whole minutes, since spreadsheets drop the seconds."""
    day = None
    if cells.dtype == pl.String:
        shares = _number_shares(cells)
        mark = max(shares, key=lambda each: (shares[each], each == mark))
        day = _date_format(cells) if shares[mark] < 0.5 else None
    if day or cells.dtype == pl.Datetime:
        return (_parse_dates(cells, day).dt.epoch("s") // 60).cast(pl.Float64)
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)
    # Only short cells with a digit, or true and false, can be numbers. Text is spared the search.
    plain = cells.cast(pl.Float64, strict=False)
    if mark == "." and plain.null_count() == cells.null_count():
        return plain.fill_nan(None)
    maybe = cells.str.contains(r"(?i)^([^\p{L}]|e|usd|eur|gbp|chf)+$|^(true|false)$").arg_true()
    numbers = pl.Series(np.full(len(cells), np.nan))
    return numbers.scatter(maybe, _parse_numbers(cells.gather(maybe), mark)).fill_nan(None)


def _as_cells(cells: pl.Series) -> pl.Series:
    cells = cells.alias("cells")
    if cells.dtype == pl.Date or cells.dtype == pl.Datetime:
        return cells.cast(pl.Datetime("us"))
    if cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).fill_nan(None)
    if isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric():
        return cells.cast(pl.List(pl.Float32))
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        cells = pl.Series([v if v is None else str(v) for v in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def _sample(cells: pl.Series) -> pl.Series:
    filled = cells.drop_nulls()
    filled = filled.gather_every(len(filled) // _SAMPLE_ROWS + 1)
    return filled.filter(~filled.str.to_lowercase().is_in(_NO_VALUE))


def _parse_numbers(cells: pl.Series, mark: str = ".") -> pl.Series:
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


def _number_shares(cells: pl.Series) -> dict[str, float]:
    """For each decimal mark, the share of a text column's values that it reads as numbers."""
    head = cells.drop_nulls().gather_every(cells.count() // _SAMPLE_ROWS + 1)
    # Most columns hold plain numbers, and are settled by this quick look.
    if len(head) and head.cast(pl.Float64, strict=False).is_finite().sum() == len(head):
        return {".": 1.0, ",": float(head.str.contains(_GROUPED[","]).sum()) / len(head)}
    values = _sample(cells)
    return {mark: _parse_numbers(values, mark).count() / max(1, len(values)) for mark in ".,"}


def _decimal_mark(columns: Iterable[pl.Series]) -> str:
    """The mark that more columns need. It settles those, like 1,234, that could take either."""
    shares = [_number_shares(cells) for cells in columns if cells.dtype == pl.String]
    lead = sum(np.sign(s[","] - s["."]) for s in shares if max(s.values()) > 0.5)
    return "," if lead > 0 else "."


def _parse_dates(cells: pl.Series, day: str | None) -> pl.Series:
    """Cells as UTC datetimes, with null for what is no date. `day` is the format of the day."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Datetime("us"))
    text = pl.lit(cells).str.replace(r"(\d)T(\d)", "${1} ${2}")
    readings = [
        text.str.to_datetime((day or _DAYS[0]) + time, strict=False).cast(pl.Datetime("us"))
        for time in _TIMES
    ]
    return pl.select(pl.coalesce(readings)).to_series()


def _date_format(cells: pl.Series) -> str | None:
    """The format of the day in a text column, or None if it does not hold dates."""
    values = _sample(cells)
    if not len(values) or not values.str.contains(r"\d+\D+\d+").all():
        return None
    days = _DAYS
    if not values.str.contains(r"\d{4}").any():
        days = [day.replace("%Y", "%y") for day in _DAYS if not day.startswith("%Y")]
    readings = {day: _parse_dates(values, day) for day in days}
    for day, dates in readings.items():  # %Y also takes a short number, as a year in antiquity.
        readings[day] = dates.set(dates.dt.year().fill_null(0) < 1000, None)
    best = max(readings, key=lambda day: readings[day].count())
    if readings[best].count() < 0.5 * len(values):
        return None
    for other in readings.values():
        differs = (other != readings[best]).fill_null(False)
        if other.count() == readings[best].count() and differs.any():
            return None
    return best

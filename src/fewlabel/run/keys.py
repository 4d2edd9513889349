"""Keys by which answers find their rows, however the sheet or the source was sorted or re-saved.

A key is a digest of the row's values, plus its number among the rows with that digest. Keys are
stored in people's sheets, so the arithmetic here can never change.
"""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import polars as pl

from fewlabel.compiled import in_threads
from fewlabel.errors import InputError
from fewlabel.features.parsing.cells import Cells, as_cells
from fewlabel.features.parsing.dates import date_format, parse_dates
from fewlabel.features.parsing.numbers import decimal_mark, number_shares, parse_numbers
from fewlabel.run.record import Keys

KEY = "fewlabel_key"
_DIGITS = 6
"""Spreadsheets round long fractions when they save, so only these count."""
_MIX = np.uint64(0x9E3779B97F4A7C15)


def row_keys(records: pl.DataFrame, keys: Keys, piece: str) -> np.ndarray | None:
    """None if a column is gone. `piece` tells equal rows of different partitions apart."""
    if not set(keys.columns) <= set(records.columns):
        return None
    columns = [records[name] for name in keys.columns]
    mark = decimal_mark(as_cells(column.gather_every(len(column) // 500 + 1)) for column in columns)
    digests = np.full(len(records), 0 if keys.is_id else zlib.crc32(piece.encode()), np.uint64)
    totals = np.zeros(len(records))
    for start in range(0, len(columns), 4):
        for words, values in in_threads(lambda c: _values(c, mark), columns[start : start + 4]):
            digests = (digests ^ words) * _MIX
            digests ^= digests >> np.uint64(29)
            totals += values
    frame = pl.DataFrame({"digest": digests, "total": totals})
    if frame["digest"].n_unique() == len(frame):
        return digests
    # Rows that differ only in the digits left out are numbered by those, and not by position.
    numbers = frame.select(pl.int_range(pl.len()).over("digest", order_by="total")).to_series()
    return digests + numbers.to_numpy().astype(np.uint64)


def spell(keys: np.ndarray) -> list[str]:
    """Keys as they stand in a sheet, where nothing takes them for numbers or dates."""
    return [f"row-{key:016x}" for key in keys.tolist()]


def find(keys: np.ndarray, wanted: Iterable[str]) -> dict[str, int]:
    """The position of each wanted key that is among `keys`."""
    numbers = [int(key[4:], 16) for key in wanted if re.fullmatch("row-[0-9a-f]{16}", key)]
    rows = (
        pl.Series(keys).is_in(pl.Series(numbers, dtype=pl.UInt64).implode()).arg_true().to_numpy()
    )
    return dict(zip(spell(keys[rows]), rows.tolist(), strict=True))


def _values(column: pl.Series, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """64 bits for each cell's meaning, and its value where it is a number."""
    cells = as_cells(column.cast(pl.String) if column.dtype.is_integer() else column)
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


def _as_numbers(cells: Cells, mark: str) -> Cells:
    """Numbers, or for dates whole minutes, since spreadsheets drop the seconds."""
    day = None
    if cells.dtype == pl.String:
        shares = number_shares(cells)
        mark = max(shares, key=lambda each: (shares[each], each == mark))
        with suppress(InputError):
            day = date_format("", cells, 0.5) if shares[mark] < 0.5 else None
    if day or cells.dtype == pl.Datetime:
        return (parse_dates(cells, day).dt.epoch("s") // 60).cast(pl.Float64)
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)
    # Only short cells with a digit, or true and false, can be numbers. Text is spared the search.
    plain = cells.cast(pl.Float64, strict=False)
    if mark == "." and plain.null_count() == cells.null_count():
        return plain.fill_nan(None)
    maybe = cells.str.contains(r"(?i)^([^\p{L}]|e|usd|eur|gbp|chf)+$|^(true|false)$").arg_true()
    numbers = pl.Series(np.full(len(cells), np.nan))
    return numbers.scatter(maybe, parse_numbers(cells.gather(maybe), mark)).fill_nan(None)

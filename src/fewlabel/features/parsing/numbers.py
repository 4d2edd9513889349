"""Numbers as people type them: with separators, a currency, a unit or a limit."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from fewlabel.features.parsing.cells import Cells, only, sample, share_read

DURATION = "duration"
"""The unit of typed durations, which are read as seconds."""
LIMIT = r"^[<>≤≥]=?\s*"
_CURRENCY = r"(?:\b[A-Z]{1,2})?\p{Sc}|\b(?:USD|EUR|GBP|CHF)\b"
_WORD = r"(\d)\s*([\p{L}°][\p{L}°/²³]*)$"
# These change a number's size, so a number without one is not in the same unit.
_FACTORS = {"%", "k", "K", "m", "M", "B", "bn"}
_GROUPED = {
    ".": r"^[+-]?([1-9]\d{0,2}(,\d{2})*(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$",
}


def parse_numbers(cells: Cells, mark: str = ".") -> Cells:
    """Cells as floats, with null for what is no number. `mark` is the decimal mark."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)
    if (plain := _plain(cells, mark)) is not None:
        return plain
    bare = (
        cells.str.normalize("NFKC")
        .str.replace_all(rf"{_CURRENCY}|[%'’\s]", "")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")  # Accountants' negative numbers.
        .str.replace(r"(?i)^true$", "1")
        .str.replace(r"(?i)^false$", "0")
    )
    digits = bare.str.replace_all("," if mark == "." else ".", "", literal=True)
    numbers = digits.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    return only(numbers, bare.str.contains(_GROUPED[mark]))


def parse_quantities(cells: Cells, mark: str, units: tuple[str, ...], thousands: bool) -> Cells:
    """The numbers that are in one of `units`, where "" stands for a bare number.

    Without `thousands`, a number such as 1,234 is not read, for it could be 1.234.
    """
    if cells.dtype == pl.Duration and DURATION in units:
        return cells.dt.total_microseconds() / 1e6
    if cells.dtype == pl.Float64 and "" in units:
        return cells
    if cells.dtype != pl.String:
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    if "" in units and (plain := _plain(cells, mark)) is not None:
        return plain
    text = cells.drop_nulls().unique()
    found = _units(text)
    known = found.is_in(units) | (found.str.contains(f"^({_CURRENCY})$") & (units == ("",)))
    if not thousands:
        known &= ~text.str.contains(rf"^[^.,]*\d[{'.,'.replace(mark, '')}]\d{{3}}[^.,]*$")
    numbers = only(parse_numbers(text.str.replace(_WORD, "${1}"), mark), known)
    return cells.replace_strict(text, numbers, default=None, return_dtype=pl.Float64)


def learn_units(cells: Cells) -> tuple[str, ...]:
    """The currencies and percent signs in a column, or else the one unit that most cells name."""
    if cells.dtype != pl.String:
        return (DURATION if cells.dtype == pl.Duration else "",)
    values = sample(cells)
    values = values.filter(values.str.contains(r"\d"))
    units, named = _units(values), values.str.contains(_WORD)
    named &= ~units.str.contains(f"^({_CURRENCY})$")
    if named.sum() > len(values) / 2:
        found = {units.filter(named).mode().sort()[0]}
    else:
        found = set(units.filter(~named))
    scaled = any(unit.lstrip("$€£") in _FACTORS for unit in found)
    return tuple(sorted(found if scaled else found | {""}))


def number_shares(cells: Cells) -> dict[str, float]:
    """For each decimal mark, the share of a text column's values that it reads as numbers."""
    values = sample(cells)
    # Most columns hold plain numbers, and are settled by this quick look.
    if len(values) and _plain(values, ".") is not None:
        return {".": 1.0, ",": float(values.str.contains(_GROUPED[","]).sum()) / len(values)}
    limits = values.str.contains(LIMIT + r"[\d.,]+[^\d<>]*$")
    if values.filter(limits).n_unique() < values.n_unique() / 2:  # Otherwise they name ranges.
        values = values.str.replace(LIMIT, "")
    units = learn_units(values)
    numbers = {mark: parse_quantities(values, mark, units, True) for mark in ".,"}
    return {mark: share_read(values, numbers[mark].is_not_null()) for mark in ".,"}


def decimal_mark(columns: Iterable[Cells]) -> str:
    """The mark that more columns need. It settles those, like 1,234, that could take either."""
    shares = [number_shares(cells) for cells in columns if cells.dtype == pl.String]
    lead = sum(np.sign(s[","] - s["."]) for s in shares if max(s.values()) > 0.5)
    return "," if lead > 0 else "."


def _plain(cells: Cells, mark: str) -> Cells | None:
    """The numbers, if every cell holds one with nothing but digits, a sign and the mark."""
    if mark == ",":
        if cells.str.contains(".", literal=True).any():
            return None
        cells = cells.str.replace(",", ".", literal=True)
    numbers = cells.cast(pl.Float64, strict=False)
    is_plain = numbers.null_count() == cells.null_count()
    return only(numbers, numbers.is_not_nan()) if is_plain else None


def _units(text: Cells) -> Cells:
    sign = text.str.extract(f"{_CURRENCY}|%", 0).fill_null("")
    word = text.str.replace(_CURRENCY, "").str.extract(_WORD, 2).fill_null("")
    return sign + word.str.replace(r"(\p{Ll}{3})s$", "${1}")  # 1 day, 2 days.

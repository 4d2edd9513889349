"""Numbers as people type them: with separators, a currency, a unit or a limit."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.features.parsing.cells import Cells, only, sample, share_read
from fewlabel.features.strictness import FEW_ROWS

DURATION = "duration"
"""The unit of typed durations, which are read as seconds."""
LIMIT = r"^[<>≤≥]=?\s*"
_CURRENCY = r"(?:\b[A-Z]{1,2})?\p{Sc}|\b(?:USD|EUR|GBP|CHF)\b"
_WORD = r"(\d)\s*([\p{L}°][\p{L}°/²³]*)$"
# These change a number's size, so a number without one is not in the same unit.
_FACTORS = {"%", "k", "K", "m", "M", "B", "bn"}
_SIZES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
_SIZE = rf"(\d)\s*((?i:k|m|bn?))(\s*(?:{_CURRENCY}))?$"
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


def parse_quantities(cells: Cells, mark: str, units: tuple[str, ...]) -> Cells:
    """The numbers that are in one of `units`, where "" stands for a bare number."""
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
    size = only(text, text.str.contains(_CURRENCY)).str.extract(_SIZE, 2).str.to_lowercase()
    numbers = parse_numbers(_without_size(text).str.replace(_WORD, "${1}"), mark)
    numbers = only(numbers * size.replace_strict(_SIZES, default=1.0), known)
    return cells.replace_strict(text, numbers, default=None, return_dtype=pl.Float64)


def either_way(text: Cells, mark: str) -> pl.Series:
    """Whether each cell is like 1,234, in which `mark` could part thousands or decimals."""
    return text.str.contains(rf"^[^\d.,]*[1-9]\d{{0,2}}[{mark}]\d{{3}}[^\d.,]*$")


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
    scaled = found & _FACTORS
    return tuple(sorted(found if scaled else found | {""}))


def number_mark(name: str, cells: Cells, usual: str, least_share: float) -> str | None:
    """The decimal mark of a text column, or None if it does not hold numbers."""
    values = sample(cells)
    read = _read_by(values)
    if share_read(values, read["."] | read[","]) < least_share:
        return None
    mark = max(".,", key=lambda each: (share_read(values, read[each]), each == usual))
    ends = {each: values.filter(values.str.contains(rf"\d[{each}]\d+\D*$")) for each in ".,"}
    if _parts_thousands(values, mark):
        mark = ".,".replace(mark, "")
    # 1.234 beside 1,234 can all be read with one mark, but only 1,234.5 would show that it is so.
    alike = all(either_way(text, each).sum() > len(text) / 2 for each, text in ends.items())
    unsettled = alike and not values.str.contains(r"[.,]\d+[.,]").any()
    if not unsettled and share_read(values, read[mark]) >= least_share:
        return mark
    if not all(map(len, ends.values())):
        return None
    raise InputError(
        f"Column {name!r} writes numbers in two ways, as in {ends['.'][0]!r} and {ends[','][0]!r}. "
        "Give them all one decimal mark, and no separator of thousands."
    )


def _parts_thousands(values: Cells, mark: str) -> bool:
    """As in 780 beside 6.131. Decimals come in all cells, or in varying number."""
    numbers = values.filter(values.str.contains("[1-9]")).unique()
    short, grouped = numbers.str.contains(r"^[^\d.,]*\d{1,3}[^\d.,]*$"), either_way(numbers, mark)
    hundreds = short & numbers.str.contains(r"\d{3}")
    return (short | grouped).all() and hundreds.sum() >= 3 and grouped.sum() >= FEW_ROWS


def decimal_mark(columns: Iterable[Cells]) -> str:
    """The mark that more columns need. It settles those, like 1,234, that could take either."""
    lead = 0
    for values in (sample(cells) for cells in columns if cells.dtype == pl.String):
        point, comma = (share_read(values, read) for read in _read_by(values).values())
        lead += np.sign(comma - point) if max(point, comma) > 0.5 else 0
    return "," if lead > 0 else "."


def _read_by(values: Cells) -> dict[str, pl.Series]:
    """For each decimal mark, whether it reads each value as a number."""
    # Most columns hold plain numbers, and are settled by this quick look.
    if _plain(values, ".") is not None:
        return {".": values.is_not_null(), ",": values.str.contains(_GROUPED[","])}
    limits = values.str.contains(LIMIT + r"[\d.,]+[^\d<>]*$")
    if values.filter(limits).n_unique() < values.n_unique() / 2:  # Otherwise they name ranges.
        values = values.str.replace(LIMIT, "")
    units = learn_units(values)
    return {mark: parse_quantities(values, mark, units).is_not_null() for mark in ".,"}


def _plain(cells: Cells, mark: str) -> Cells | None:
    """The numbers, if every cell holds one with nothing but digits, a sign and the mark."""
    if mark == ",":
        if cells.str.contains(".", literal=True).any():
            return None
        cells = cells.str.replace(",", ".", literal=True)
    numbers = cells.cast(pl.Float64, strict=False)
    is_plain = numbers.null_count() == cells.null_count()
    return only(numbers, numbers.is_not_nan()) if is_plain else None


def _without_size(text: Cells) -> Cells:
    """$950 for $950K. Without a currency, K and m could be kelvins and meters."""
    return text.str.replace(_SIZE, "${1}${3}").zip_with(text.str.contains(_CURRENCY), text)


def _units(text: Cells) -> Cells:
    sign = text.str.extract(f"{_CURRENCY}|%", 0).fill_null("")
    word = _without_size(text).str.replace(_CURRENCY, "").str.extract(_WORD, 2).fill_null("")
    return sign + word.str.replace(r"(\p{Ll}{3})s$", "${1}")  # 1 day, 2 days.

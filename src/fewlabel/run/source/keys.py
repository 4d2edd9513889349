"""The digests by which a row is known. Each depends on that row's own cells and on nothing else.

The `exact` digest is of the cells' text, and is the row's key. The `loose` digest stays the same
when a spreadsheet saves the row again and writes its numbers and dates in another way. Different
rows can share it, so `finding` uses it only where that is ruled out. Identical rows are told apart
by a `copy` number. Digests are stored in people's sheets, so their arithmetic can never change.
"""

import re
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import polars as pl
from msgspec import Struct

from fewlabel.numerics.threads import batches, in_threads

_BATCH_ROWS = 20_000
_MARKED_COLUMNS = 20
_DIGITS = 6
"""Spreadsheets keep at least this many digits of a long number."""
_LONGEST_WHOLE = 1e11
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_PART = rf"(\d{{1,4}}|{'|'.join(_MONTHS)})[a-z]*"
_MOMENT = (
    rf"^(?:{_PART}[-./ ]{_PART}[-./, ]+{_PART})?[ t]?"
    r"(?:(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)? ?([ap]m)?)?$"
)
_DECORATED = r"^[-+]?\p{Sc}? ?[\d '.,]*\d ?[%\p{Sc}]?$"
_WORDS = {"true": "1", "false": "0"} | dict.fromkeys(["na", "n/a", "nan", "null", "none"], "")


class Identity(Struct, frozen=True):
    """The columns that rows are known by: an identifier alone, or else all but the target."""

    columns: tuple[str, ...]
    is_id: bool


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as a CSV would have them, trimmed, with "" for a gap."""
    kind = cells.dtype
    if kind.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif isinstance(kind, pl.Datetime):  # A cast would write as many digits as the unit has.
        cells = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "%:z" * bool(kind.time_zone))
    elif kind == pl.Binary:
        cells = cells.bin.encode("hex")
    elif isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric():
        cells = cells.cast(pl.List(pl.String)).list.join(" ")
    elif kind.is_nested() or kind in (pl.Duration, pl.Object):
        cells = pl.Series([v if v is None else str(v) for v in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String).str.strip_chars().fill_null("").alias("text")


def digests(records: pl.DataFrame, identity: Identity) -> pl.DataFrame:
    """The columns `exact` and `loose`, with a row for each record."""

    def of_batch(rows: slice) -> pl.DataFrame:
        texts = [as_text(records[name][rows]) for name in identity.columns]
        return pl.DataFrame({"exact": _digest(texts), "loose": _loose(texts, identity.is_id)})

    return pl.concat(in_threads(of_batch, batches(len(records), _BATCH_ROWS) or [slice(0)]))


def shapes(records: pl.DataFrame, identity: Identity) -> list[int]:
    """A digest of how each record is written, whatever its digits are."""
    texts = [as_text(records[name]).str.replace_all(r"\d", "0") for name in identity.columns]
    return _digest(texts).tolist()


def marks(records: pl.DataFrame, identity: Identity) -> list[dict[str, int]]:
    """Short digests of some cells beside each identifier, by column. They show what changed."""
    others = set(records.columns) - set(identity.columns) if identity.is_id else set()
    names = sorted(others, key=lambda name: blake2b(name.encode()).digest())[:_MARKED_COLUMNS]
    found = {n: _loose([as_text(records[n]).str.to_lowercase()], False) % 65_521 for n in names}
    return [{name: int(found[name][row]) for name in names} for row in range(len(records))]


def with_copies(keys: pl.DataFrame) -> pl.DataFrame:
    """Number identical rows from 0. Those that are `labeled` in the source come last."""
    if keys["exact"].n_unique() == len(keys):
        return keys.with_columns(copy=pl.lit(0, pl.UInt32))
    order = ["labeled", pl.int_range(pl.len())]
    return keys.with_columns(
        copy=pl.int_range(pl.len(), dtype=pl.UInt32).over("exact", order_by=order)
    )


def spell(keys: pl.DataFrame) -> list[str]:
    """Keys as they stand in a sheet, where nothing takes them for numbers or dates."""
    return [
        f"row-{exact:016x}" + f"-{copy + 1}" * (copy > 0)
        for exact, copy in keys.select("exact", "copy").rows()
    ]


def without_copy(key: str) -> str:
    """What the keys of identical rows have in common."""
    return "-".join(key.split("-")[:2])


def parse(keys: Sequence[str]) -> pl.DataFrame:
    """The columns `key`, `exact` and `copy`, for the texts that `spell` could have given."""
    found = filter(None, (re.fullmatch(r"row-([0-9a-f]{16})(?:-([1-9]\d{0,8}))?", k) for k in keys))
    rows = [(each[0], int(each[1], 16), int(each[2] or 1) - 1) for each in found]
    return pl.DataFrame(
        rows, {"key": pl.String, "exact": pl.UInt64, "copy": pl.UInt32}, orient="row"
    )


def _digest(texts: Sequence[pl.Series]) -> np.ndarray:
    frame = pl.DataFrame({str(place): text for place, text in enumerate(texts)})
    lines = frame.select(pl.concat_str(pl.all(), separator="\x1f", ignore_nulls=True)).to_series()
    hashed = (blake2b(line, digest_size=8).digest() for line in lines.cast(pl.Binary).to_list())
    return np.frombuffer(b"".join(hashed), "<u8")


def _loose(texts: Sequence[pl.Series], is_id: bool) -> np.ndarray:
    """Numbers count by their rounded value, and other cells by their plain spelling."""
    digest, words = np.zeros(len(texts[0]), np.uint64), []
    for text in texts:
        numbers = _numbers(text)
        if numbers.has_nulls():
            text = text.str.replace(r"^(-?\d+),(\d+(?:[eE][-+]\d+)?)$", "${1}.${2}")
            others = text.filter(_numbers(text).is_null()).unique()
            text = text.replace(others, _plain(others)) if len(others) else text
            numbers = _numbers(text)
        words += [text.set(numbers.is_not_null(), None)] * numbers.has_nulls()
        if not is_id:
            whole = (numbers == numbers.floor()) & (numbers.abs() < _LONGEST_WHOLE)
            rounded = numbers.round_sig_figs(_DIGITS).cast(pl.Float32).cast(pl.Float64)
            numbers = numbers.zip_with(whole, rounded)
        bits = (numbers.fill_null(np.pi).to_numpy() + 0.0).view(np.uint64)
        digest = (digest ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    return digest ^ _digest(words or [pl.Series([""])])


def _numbers(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def _plain(text: pl.Series) -> pl.Series:
    """One spelling for a cell's forms. A date's parts are sorted, since their order is unknown."""
    cell = pl.col("text").str.normalize("NFC").str.replace_all(r"\s+", " ")
    lower = cell.str.to_lowercase()
    part = [pl.col("parts").struct[place] for place in range(6)]
    day = [
        each.replace(_MONTHS, range(1, 13)).cast(pl.Int32, strict=False) % 100 for each in part[:3]
    ]
    hour, minute = (each.cast(pl.Int32, strict=False).fill_null(0) for each in part[3:5])
    hour = pl.when(part[5].is_null()).then(hour).otherwise(hour % 12 + 12 * (part[5] == "pm"))
    moment = pl.concat_list(pl.concat_list(day).list.sort(), hour, minute)
    number = cell.str.replace(r"[.,](\d+\D*)$", "_${1}").str.replace_all(r"[^\d_-]", "")
    plain = (
        pl.when(part[0].is_not_null() | part[3].is_not_null())
        .then(moment.cast(pl.List(pl.String)).list.join(":"))
        .when(cell.str.contains(_DECORATED))
        .then(number.str.replace("_", "."))
        .otherwise(lower.replace_strict(_WORDS, default=cell))
    )
    frame = text.to_frame().with_columns(parts=lower.str.extract_groups(_MOMENT))
    return frame.select(plain).to_series()

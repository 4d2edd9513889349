"""Dates and times of day that were saved as text.

A cell is split into its day and its time. The time can be read in only one way. The day's format
is chosen once for the whole column, so that no cell has its day and month swapped to make it fit.
"""

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.features.parsing.cells import Cells, as_text, only, sample, share_read

_CLEAR = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d %B %Y", "%B %d %Y", "%Y %B %d"),
    *("%Y-%m", "%Y/%m", "%m/%Y", "%B %Y", "%Y %B"),
    *("%d %B %y", "%B %d %y"),  # These come last, or May 2024 would be the 20th of May, '24.
]
_UNCLEAR = ["%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"]
_MONTHS = [
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
]
_IN_ENGLISH = {" mrt ": " March ", " mrz ": " March "} | {
    f" {name[:length]} ": f" {english.title()} "
    for names in _MONTHS
    for name, english in zip(names.split(), _MONTHS[0].split(), strict=True)
    for length in (3, 4, None)
    if name[:length] != "jui"  # This could be juin or juillet.
}
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2}
_TIME = (
    r"(?:^|T|:|,? (?:at )?)(?<hour>\d{1,3}):(?<minute>[0-5]\d)(?::(?<second>[0-6]\d)(?:[.,:]\d+)?)?"
    r" ?(?:(?<half>[AaPp])\.?[Mm]\b\.?)? ?(?<zone>Z|UTC?|[A-Z]{2,3}T)?"
    r" ?(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?(?: [A-Z]{3,4})?)?"
)
# A weekday, the brackets of a server's log, and a zone's long name add nothing.
_EXTRAS = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |^\[| ?[(\[][a-z][^()]*[)\]]$|\]$"
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)(\d\d)(Z?))?$"
_MAY_BE_DATE = rf"\d[-/]\d|\d\D+\d+\D+\d|\pL{{3}}.*\d|\d.*\pL{{3}}|{_COMPACT}"
SERIAL = r"^[1-6]\d{4}(\.\d+)?$"
"""A spreadsheet's count of days, between the years 1927 and 2091."""
_SERIAL_OF_1970 = 25_569
_DAY = 86_400
AROUND = 2020
"""Years of two digits are usually taken to lie around this one."""


def parse_dates(
    cells: Cells, day: str | None, serials: bool = False, around: int = AROUND
) -> Cells:
    """Cells as UTC datetimes, with null for what is no date.

    `day` is the column's format. Formats that can be read in only one way are taken as well. A
    year of two digits is the one nearest to the year `around`.
    """
    if cells.dtype == pl.Datetime:
        return cells
    text = as_text(cells)
    parts = _split(text)
    seconds = _days(parts["day"], day, around) * _DAY + parts["seconds"]
    if serials:
        days = only(text, text.str.contains(SERIAL)).cast(pl.Float64, strict=False)
        seconds = seconds.fill_null(((days - _SERIAL_OF_1970) * _DAY).round().cast(pl.Int64))
    return (seconds * 1_000_000).cast(pl.Datetime("us"))


def parse_times(cells: Cells) -> Cells:
    """Times of day as seconds since midnight, with null for anything else."""
    if cells.dtype == pl.Time:
        return (cells.to_physical() // 10**9).cast(pl.Float64)
    text = as_text(cells)
    parts = _split(text)
    return only(parts["seconds"], (parts["day"] == "") & text.str.contains(":")).cast(pl.Float64)


def date_format(name: str, cells: Cells, least_share: float) -> str | None:
    """The format of the day in a column, or None if it does not hold dates."""
    values = sample(cells)
    if not values.str.contains(_MAY_BE_DATE).any():
        return None
    days, serial = _split(values)["day"], values.str.contains(SERIAL)
    read = {day: _days(days, day).is_not_null() for day in _formats(days)}
    any_read = pl.DataFrame(read).select(pl.any_horizontal(pl.all())).to_series()
    if not any_read.any() or share_read(values, any_read | serial) < least_share:
        return None
    if len(read) == 1:
        return next(iter(read))
    # One cell anywhere in the column can settle the order.
    text = as_text(cells).unique(maintain_order=True)
    days = _split(text)["day"]
    readings = {day: _days(days, day) for day in read}
    best = max(readings, key=lambda day: readings[day].count())
    mixed = share_read(values, read[best] | serial) < least_share
    for other in readings.values():
        differs = other.ne_missing(readings[best]) & other.is_not_null()
        if differs.any() and (mixed or other.count() == readings[best].count()):
            raise InputError(
                f"In column {name!r}, dates such as {text.filter(differs)[0]!r} could have the day "
                "or the month first. Write the dates as YYYY-MM-DD, or leave the column out."
            )
    return best


def middle_year(cells: Cells, day: str) -> int:
    """The year to read a column around, so that no span of its years is cut in two."""
    days = _split(sample(cells))["day"]
    usual, earlier = (_days(days, day, year).cast(pl.Date) for year in (AROUND, AROUND - 100))
    if len(full := usual.filter(usual == earlier)):
        return int(np.median(full.dt.year()))
    years = usual.drop_nulls().dt.year().unique().sort().to_numpy()
    last = np.diff(years, append=years[0] + 100).argmax()  # The widest gap follows the last year.
    return int(years[last] + np.append(years - 100, years[0])[last + 1]) // 2


def _formats(days: Cells) -> list[str]:
    """ISO, which stands for all the clear formats, and the others that have these separators."""
    marks = days.str.extract(r"^\d\d?([./-])\d\d?[./-]\d")
    return [_CLEAR[0], *(day for day in _UNCLEAR if day[2] in marks)]


def _split(text: Cells) -> pl.DataFrame:
    """Each cell's `day` as text, and the `seconds` from that day's start in UTC."""
    text = text.str.replace_all(r"\s\s+|[^\S ]", " ").str.replace_all(_EXTRAS, "")
    text = text.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}").str.strip_suffix(" ::")

    def number(field: str) -> pl.Expr:
        return pl.col(field).cast(pl.Int64, strict=False).fill_null(0)

    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = (number("hour") % 12 + 12 * afternoon).fill_null(number("hour"))
    offset = (number("hours") * 60 + number("minutes")) * (1 - 2 * (pl.col("sign") == "-"))
    offset = offset.fill_null(60 * pl.col("zone").replace_strict(_ZONES, default=0))
    seconds = (hour * 60 + number("minute") - offset) * 60 + number("second")
    day = text.str.replace(_TIME, " ").str.strip_chars()
    return text.str.extract_groups(_TIME).struct.unnest().select(day=day, seconds=seconds)


def _days(text: Cells, day: str | None, around: int = AROUND) -> Cells:
    """Days since 1970. Each distinct day is read once, by the first format that fits it."""
    distinct = text.unique()
    spaced = distinct.str.to_lowercase().str.replace(r"^(\d\d)(\pL+)(\d+)$", "$1 $2 $3")
    spaced = spaced.str.replace_all(r"(\d)(st|nd|rd|th|er)\b|\bde\b|\W", "${1} ")
    spaced = (" " + spaced + " ").str.replace_all(" +", " ").str.replace_many(_IN_ENGLISH)
    spaced = spaced.str.strip_chars()
    own = (day or "").replace("%y", "%Y")
    formats = [own, own.replace("%Y", "%y"), *_CLEAR] if own in _UNCLEAR else _CLEAR
    readings = []
    for each in formats:
        date = pl.lit(spaced if "%B" in each else distinct).str.to_date(each, strict=False)
        if "%y" in each:
            centuries = (date.dt.year() - around + 50) // 100
            date = date.dt.offset_by(pl.format("{}y", -100 * centuries))
        # %Y also takes a short number, as a year in antiquity.
        readings.append(pl.when(date.dt.year() >= 1000).then(date))
    days = pl.select(pl.coalesce(readings).cast(pl.Int64)).to_series()
    return text.replace_strict(distinct, days, return_dtype=pl.Int64)

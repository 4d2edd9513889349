"""Dates that were saved as text."""

import polars as pl

from fewlabel.errors import InputError
from fewlabel.features.cells import Cells, sample

_DAYS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
]
_TIMES = [" %H:%M:%S%.f%#z", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""]
_HAS_FOUR_DIGITS = r"\d{4}"


def parse_dates(cells: Cells, day: str | None) -> Cells:
    """Cells as UTC datetimes, with null for what is no date. `day` is the format of the day."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Datetime("us"))
    text = pl.lit(cells).str.replace(r"(\d)T(\d)", "${1} ${2}")
    readings = [
        text.str.to_datetime((day or _DAYS[0]) + time, strict=False).cast(pl.Datetime("us"))
        for time in _TIMES
    ]
    return pl.select(pl.coalesce(readings)).to_series()


def date_format(name: str, cells: Cells, least_share: float) -> str | None:
    """The format of the day in a text column, or None if it does not hold dates."""
    values = sample(cells)
    if not len(values) or not values.str.contains(r"\d+\D+\d+").all():
        return None
    days = _DAYS
    if not values.str.contains(_HAS_FOUR_DIGITS).any():
        days = [day.replace("%Y", "%y") for day in _DAYS if not day.startswith("%Y")]
    readings = {day: parse_dates(values, day) for day in days}
    for day, dates in readings.items():  # %Y also takes a short number, as a year in antiquity.
        readings[day] = dates.set(dates.dt.year().fill_null(0) < 1000, None)
    best = max(readings, key=lambda day: readings[day].count())
    if readings[best].count() < least_share * len(values):
        return None
    for other in readings.values():
        differs = (other != readings[best]).fill_null(False)
        if other.count() == readings[best].count() and differs.any():
            raise InputError(
                f"In column {name!r}, {values.filter(differs)[0]!r} could have the day or the "
                "month first. Write the dates as YYYY-MM-DD, or leave the column out."
            )
    return best

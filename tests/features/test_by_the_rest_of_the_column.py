"""Cells that could be read in two ways, and that the rest of their column settles."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from fewlabel import Run
from fewlabel.errors import InputError
from fewlabel.features import TableEncoder


def read(fitted, new):
    encoder = TableEncoder().fit(pl.DataFrame({"x": fitted}))
    return encoder.transform(pl.DataFrame({"x": new}))[:, 0]


@pytest.mark.parametrize("years", [range(1931, 2006), range(1995, 2030), range(1972, 1990)])
@pytest.mark.parametrize("form", ["%m/%d/%Y", "%m/%d/%y", "%d %b %y"])
def test_short_years_keep_their_century(years, form):
    days = [date(year, 1 + year % 12, 1 + year % 28) for year in years]
    found = read(
        [day.strftime(form) for day in days], [d.strftime(form.replace("Y", "y")) for d in days]
    )
    assert found.tolist() == [(day - date(1970, 1, 1)).days for day in days]


@pytest.mark.parametrize("form", ["{}", "{} €"])
@pytest.mark.parametrize("mark", ".,")
def test_whole_amounts_with_a_separator_of_thousands(form, mark):
    amounts = np.geomspace(100, 900_000, 60).astype(int).tolist()
    cells = [form.format(f"{amount:,}".replace(",", mark)) for amount in amounts]
    assert read(cells, cells).tolist() == amounts


@pytest.mark.parametrize("form", ["{:.3f}", "{:g}"])
def test_three_decimals_stay_decimals(form):
    values = [0, 1, 2, 3, *np.random.default_rng(0).uniform(1, 9, 60).round(3)]
    cells = [form.format(value) for value in values]
    assert read(cells, cells) == pytest.approx(values)


def test_percentages_and_fractions_are_not_taken_for_each_other():
    percentages = np.arange(1.0, 81)
    for fitted, new in [(percentages, percentages / 100), (percentages / 100, percentages)]:
        with pytest.raises(InputError, match="Check its unit"):
            read(fitted + 1e-3, new)


def test_a_renamed_category_is_named(tmp_path):
    regions = ["north", "south", "east"] * 20
    frame = pl.DataFrame({"region": regions, "y": [*"abc", *"abc", *[None] * 54]})
    (run := Run(frame, "y", out=tmp_path)).label()
    run.predict(frame)
    assert not run.notes
    run.predict(frame.with_columns(pl.col("region").replace("south", "Southern")))
    assert "'Southern'" in run.notes[-1]

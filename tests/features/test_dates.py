"""Dates, times and durations, checked against Python's own calendar."""

from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fewlabel.features import TableEncoder

START = datetime(2021, 1, 1, tzinfo=UTC)
MOMENTS = [START + timedelta(minutes=int(m)) for m in np.random.default_rng(0).choice(10**6, 80)]
MIDNIGHTS = [moment.replace(hour=0, minute=0) for moment in MOMENTS]


def encode(cells):
    return TableEncoder(text_model=None).fit_transform(pl.DataFrame({"a": cells}))


def days(moments):
    return [moment.timestamp() / 86_400 for moment in moments]


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        ("%Y-%m-%dT%H:%MZ", 0),
        ("%Y-%m-%d %H:%M:%S UTC", 0),
        ("%Y-%m-%d %H:%M:%S %z UTC", 0),
        ("%Y-%m-%d %H:%M:%S-03", -3),
        ("%Y-%m-%dT%H:%M:%S.000%z", 5.5),
        ("%Y-%m-%dT%H:%M:%S+01:00[Europe/Paris]", 1),
        ("%Y-%m-%d %H:%M:%S.%f0 -03:30", -3.5),
        ("%d/%b/%y %I:%M %p", 0),
        ("%a, %d %b %Y %H:%M:%S %z", -8),
        ("%a, %d %b %Y %H:%M:%S GMT", 0),
        ("%a, %d %b %Y %H:%M:%S EST", -5),
        ("[%d/%b/%Y:%H:%M:%S %z]", -7),
        ("%b %d %Y  %I:%M%p", 0),
        ("%b %d %Y %I:%M:%S:000%p", 0),
        ("%m/%d/%Y, %I:%M\u202f%p", 0),
        ("%a %b %d %Y %H:%M:%S GMT%z (Central European Time)", 1),
        ("%a %b %d %H:%M:%S UTC %Y", 0),
        ("%A, %B %d, %Y at %I:%M %p", 0),
        ("%d%b%Y:%H:%M:%S", 0),
        ("%Y%m%dT%H%M%SZ", 0),
        ("%Y%m%d%H%M%S", 0),
    ],
)
def test_exported_times(form, hours):
    zone = timezone(timedelta(hours=hours))
    typed = [moment.astimezone(zone).strftime(form) for moment in MOMENTS]
    assert_allclose(encode(typed)[:, 0], days(MOMENTS), rtol=0, atol=1e-6)


@pytest.mark.parametrize("form", ["%Y%m%d", "%B %dth, %Y", "%d. %b. %Y", "%d.%m.%y", "%Y.%m.%d"])
def test_exported_days(form):
    assert encode([day.strftime(form) for day in MIDNIGHTS])[:, 0].tolist() == days(MIDNIGHTS)


@pytest.mark.parametrize("form", ["%Y-%m", "%m/%Y", "%B %Y", "%b-%Y"])
def test_months(form):
    firsts = [day.replace(day=1) for day in MIDNIGHTS]
    assert encode([day.strftime(form) for day in firsts])[:, 0].tolist() == days(firsts)


def test_months_in_other_languages():
    typed = {
        "3. März 2024": (3, 3),
        "1er août 2024": (8, 1),
        "14 juil. 2024": (7, 14),
        "21 juin 2024": (6, 21),
        "6 de enero de 2024": (1, 6),
        "25-DIC-24": (12, 25),
        "2 giugno 2024": (6, 2),
        "5 de outubro de 2024": (10, 5),
        "9 mrt 2024": (3, 9),
        "Sept 4, 2024": (9, 4),
    }
    expected = days(datetime(2024, *day, tzinfo=UTC) for day in typed.values())
    assert encode(list(typed))[:, 0].tolist() == expected


def test_whole_numbers_that_spell_days():
    assert encode([int(f"{day:%Y%m%d}") for day in MIDNIGHTS])[:, 0].tolist() == days(MIDNIGHTS)


def test_serial_numbers_and_notes_among_dates():
    typed = [f"{day:%d/%m/%Y}" for day in MIDNIGHTS]
    found = encode(["45322", "45322.5", *["TBD"] * 20, *typed])[:, 0]
    assert found[:2].tolist() == [19753, 19753.5]
    assert found[22:].tolist() == days(MIDNIGHTS)


def test_one_cell_of_many_settles_the_order_but_both_orders_are_refused():
    typed = ["01/02/2024", "03/04/2024"] * 3000
    assert encode([typed[0], "12/31/2024", *typed])[0, 0] == 19724
    both = [day.strftime(form) for day in MIDNIGHTS for form in ("%d/%m/%Y", "%m/%d/%Y")]
    with pytest.raises(ValueError, match="day or the month first"):
        encode(both)


@pytest.mark.parametrize("typed", [["00:30", "13:15:00"], ["12:30 AM", "1:15 p.m."]])
def test_times_of_day(typed):
    assert encode(typed)[:, 0].tolist() == [0.5, 13.25]
    assert_array_equal(encode(typed), encode([time(0, 30), time(13, 15)]))


TYPES = [
    *(pa.duration(unit) for unit in ("s", "ms", "us", "ns")),
    *(pa.timestamp(unit, zone) for unit in ("ms", "ns") for zone in (None, "Asia/Kolkata")),
    *(pa.time32("s"), pa.time64("ns"), pa.date32(), pa.decimal128(12, 3), pa.bool_()),
    *(pa.int32(), pa.float32(), pa.string(), pa.dictionary(pa.int8(), pa.string())),
    pa.list_(pa.float64()),
]


def value(kind, number):
    for is_kind, made in [
        (pa.types.is_duration, timedelta(seconds=number)),
        (pa.types.is_timestamp, START + timedelta(hours=number)),
        (pa.types.is_time, time(number // 3600, number // 60 % 60, number % 60)),
        (pa.types.is_date, START.date() + timedelta(days=number)),
        (pa.types.is_decimal, Decimal(number) / 1000),
        (pa.types.is_boolean, number % 2 == 0),
        (pa.types.is_integer, number),
        (pa.types.is_floating, number / 7),
        (pa.types.is_list, [number / 7, 1.0]),
    ]:
        if is_kind(kind):
            return made
    return "abc"[number % 3]


@pytest.mark.parametrize("kind", TYPES, ids=str)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.integers(0, 86_399), max_size=8))
def test_every_library_and_dtype_gives_the_same_numbers(kind, numbers):
    values = [None if n is None else value(kind, n) for n in [1, 1, 62, 62, *numbers]]
    table = pa.table({"a": pa.array(values, kind)})
    frames = [pl.from_arrow(table), table.to_pandas(), table.to_pandas(types_mapper=pd.ArrowDtype)]
    frames += [frames[1].convert_dtypes(), frames[1].astype(object)]
    encoder = TableEncoder().fit(frames[0])
    expected = encoder.transform(frames[0])
    if pa.types.is_duration(kind):
        assert expected[:3, 0].tolist() == [1, 1, 62]
    for frame in frames[1:]:
        assert_allclose(encoder.transform(frame), expected, rtol=1e-12)
        assert_allclose(TableEncoder().fit_transform(frame), expected, rtol=1e-12)

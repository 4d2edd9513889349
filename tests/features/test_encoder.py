from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fewlabel.features import TableEncoder


def encode(**columns):
    return TableEncoder().fit_transform(pl.DataFrame(columns))


@pytest.mark.parametrize(
    "typed",
    [
        ["1234.5", "-2", " 0.25 "],
        ["$1,234.50", "($2.00)", "$0.25"],
        ["1.234,5 €", "−2 €", "0,25 €"],
        ["1\u00a0234,5", "2-", ",25"],
        ["1234.5%", "-2%", "2.5e-1%"],
    ],
)
def test_typed_numbers(typed):
    assert_array_equal(encode(a=typed)[:, 0], [1234.5, -2, 0.25])


def test_other_columns_settle_an_ambiguous_separator():
    assert encode(a=["1.200", "900"], b=["0,5", "1,5"])[:, 0].tolist() == [1200, 900]
    assert encode(a=["1,200", "900"], b=["0.5", "1.5"])[:, 0].tolist() == [1200, 900]


def test_gaps_get_the_median_but_na_is_a_category():
    assert encode(a=["1", "NA", None, "2", "9"])[:, 0].tolist() == [1, 2, 2, 2, 9]
    assert encode(a=["EU", "NA", "EU", "NA"]).tolist() == [[1, 0], [0, 1], [1, 0], [0, 1]]


@pytest.mark.parametrize(
    "typed",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024 00:00", "01.02.2024 00:00"],
        ["Jan 31, 2024", "Feb 1, 2024"],
        ["2024-01-31T02:00:00+02:00", "2024-02-01T00:00:00Z"],
        [date(2024, 1, 31), date(2024, 2, 1)],
    ],
)
def test_dates(typed):
    assert encode(a=typed)[:, 0].tolist() == [19753, 19754]


def test_typed_categories_are_one_value_but_letter_codes_are_not():
    typed = ["New York", "new  york ", "Oslo", "OSLO"]
    assert_array_equal(encode(a=typed * 5), encode(a=list("AAaa") * 5))


def test_dates_that_could_be_read_two_ways_are_refused():
    with pytest.raises(ValueError, match="day or the month first"):
        encode(a=["01/02/2024", "03/04/2024"])


def test_pandas_and_polars_agree():
    columns = {
        "number": [1.5, None, 3.0, 4.0],
        "flag": [True, False, None, True],
        "kind": ["a", None, "a", None],
        "time": [datetime(2024, 1, day, tzinfo=UTC) for day in (1, 2, 3)] + [None],
    }
    expected = encode(**columns)
    frame = pd.DataFrame(columns)
    for form in (frame, frame.convert_dtypes(), frame.astype({"kind": "category"})):
        assert_allclose(TableEncoder().fit_transform(form), expected)


def test_columns_that_cannot_help_are_left_out():
    rows = np.arange(60)
    frame = pl.DataFrame(
        {
            "x": rows % 7,
            "row": rows[::-1] + 100,
            "customer_id": rows**2,
            "code": [f"T{row}" for row in rows],
            "same": ["yes"] * 60,
            "note": ["checked"] * 5 + [None] * 55,
        }
    )
    encoder = TableEncoder().fit(frame, labeled=rows < 8)
    assert_array_equal(encoder.transform(frame), frame.select("x"))
    assert encoder.columns_["note"].use == "left out (filled only where the label is)"


def test_new_tables():
    encoder = TableEncoder().fit(pl.DataFrame({"a": [1, 2, 3, 4], "b": ["x", "y", "x", "y"]}))
    new = pd.DataFrame({"extra": [0, 0], "b": ["y", "new"], "a": ["7", None]})
    assert encoder.transform(new).tolist() == [[7, 0, 1], [2.5, 0, 0]]
    with pytest.raises(ValueError, match="lacks 'b'"):
        encoder.transform(new[["a"]])
    with pytest.raises(ValueError, match="held numbers"):
        encoder.transform(new.assign(a="many"))

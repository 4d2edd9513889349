"""New rows are read as the fitted ones were, or refused."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fewlabel import load, save
from fewlabel.features import TableEncoder
from fewlabel.features.strictness import lenient

NUMBERS = [str(row / 8) for row in range(60)]
DAYS = [date(2024, 1, 1) + timedelta(days=5 * row) for row in range(60)]
COLUMNS = {
    "numbers": NUMBERS,
    "commas": [cell.replace(".", ",") for cell in NUMBERS],
    "noted": ["ask Sales", "about 5", *NUMBERS],
    "masses": [f"{cell} kg" for cell in NUMBERS],
    "dollars": [f"${cell}" for cell in NUMBERS],
    "percents": [f"{cell}%" for cell in NUMBERS],
    "counts": [str(2000 + row**2) for row in range(60)],
    "grouped": [f"{2000 + row**2:,}" for row in range(60)],
    "iso": [str(day) for day in DAYS],
    "typed days": DAYS,
    "day first": [f"{day:%d/%m/%Y}" for day in DAYS],
    "times": [f"{row % 24}:{row:02}" for row in range(60)],
    "durations": [timedelta(hours=row) for row in range(60)],
    "vectors": [[row, 1.0, 2.0] for row in np.arange(60.0).tolist()],
    "answers": ["yes", "no"] * 30,
    "paths": [f"/{'ab'[row % 2]}/{row}" for row in range(60)],
    "prose": [f"the {chr(97 + row % 26)}x {chr(97 + row // 26)}y" for row in range(60)],
}


def reader(cells):
    encoder = TableEncoder(text_model=None).fit(pl.DataFrame({"a": cells}))
    return lambda new: encoder.transform(pl.DataFrame({"a": new}))


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("numbers", cell) for cell in ["3,9", "3,912", "3.9 kg", "39%", "<2", "TBD", DAYS[0]]),
        *(("commas", cell) for cell in ["3.9", "3.912"]),
        *(("masses", cell) for cell in ["3.9 lb", "3900 g", "$3.9"]),
        *(("iso", cell) for cell in ["01/02/2024", "45322", 45322, 1706659200, "2024-02-30"]),
        *(("vectors", cell) for cell in ["hello", "[1, two, 3]", [1.5, 2.5], 7]),
        ("noted", "3,9"),
        ("counts", "2.340"),
        ("grouped", "2.340"),
        ("dollars", "3.9 €"),
        ("percents", 0.39),
        ("typed days", "1/31/2024"),
        ("day first", "01/31/2024"),
        ("times", "2024-01-31 10:00"),
        ("durations", 3600),
    ],
)
def test_one_unreadable_cell_is_refused(column, cell):
    read = reader(COLUMNS[column])
    others = [str(each) for each in COLUMNS[column]] if isinstance(cell, str) else []
    with pytest.raises(ValueError, match=f"Column 'a'.*{re.escape(str(cell))}"):
        read([*others, cell])
    with lenient():
        assert_array_equal(read([cell]), read([None]))


@pytest.mark.parametrize(
    ("column", "cell", "same"),
    [
        ("numbers", "N/A", None),
        ("numbers", "$1,234.5", "1234.5"),
        ("noted", "about 5", None),
        ("counts", "2,340", "2340.000"),
        ("noted", "ask Finance", None),
        ("masses", 3.9, "3.9kg"),
        ("day first", "2024-02-01", "1/2/24"),
        ("iso", 20240131, "31 Jan 2024"),
        ("vectors", "[1 2 3]", [1.0, 2.0, 3.0]),
    ],
)
def test_what_has_one_meaning_is_read(column, cell, same):
    read = reader(COLUMNS[column])
    assert_array_equal(read([cell]), read([same]))


def test_text_among_the_lists_of_a_pandas_column():
    encoder = TableEncoder().fit(pd.DataFrame({"a": COLUMNS["vectors"]}))
    with pytest.raises(ValueError, match="'failed'"):
        encoder.transform(pd.DataFrame({"a": [np.ones(3), [1, 2, 3], "failed"]}))


@pytest.mark.parametrize("column", COLUMNS)
def test_a_blank_column_is_refused_but_a_few_blank_rows_are_not(column):
    read = reader(COLUMNS[column])
    with pytest.raises(ValueError, match="Column 'a' is blank"):
        read([None] * 30)
    few = read([None] * 3)
    with lenient():
        assert_array_equal(read([None] * 30)[:3], few)


def test_a_column_that_was_mostly_blank_may_be_blank():
    assert reader([1.5, 2.5] + [None] * 98)([None] * 30).tolist() == [[2, 1]] * 30


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("cell", ["#REF!", "n/a"])
def test_a_column_of_placeholders_is_refused_by_their_name(column, cell):
    with pytest.raises(ValueError, match=f"Column 'a'.*'{cell}'"):
        reader(COLUMNS[column])([cell] * 30)


def test_renamed_categories_are_refused_but_new_ones_are_taken():
    read = reader(COLUMNS["answers"])
    assert not read(["maybe"] * 30).any()
    assert read(["maybe"] * 60 + ["yes", "Maybe so"]).sum() == 1
    assert read(["yes", "no", "yes", "maybe", "later"] * 10).sum() == 30
    for new in (["Y", "N", "Y"], ["Y", "N", "Y", "no"]):
        with pytest.raises(ValueError, match=r"other values, such as 'Y'.*fitted on 'no', 'yes'"):
            read(new * 20)
    with pytest.raises(ValueError, match="holds mostly other values, such as '#NAME"):
        read(["#NAME?", "#NAME?", "no"] * 20)


def test_new_values_are_taken_where_they_are_normal():
    new = ["yes", "p", "q", "r"] * 20
    assert reader([*COLUMNS["answers"], *"abcdefgh"])(new).sum() == 20
    encoder = TableEncoder().fit(pl.DataFrame({"shop_id": COLUMNS["answers"]}))
    assert encoder.transform(pl.DataFrame({"shop_id": new})).sum() == 20


def test_codes_in_another_form_are_refused_but_those_of_a_new_year_are_not():
    with pytest.raises(ValueError, match="fitted on 'a', 'b'"):
        reader(COLUMNS["paths"])([f"/{'xy'[row % 2]}/{row}" for row in range(60)])
    read = reader([f"INV-{2023 + row % 2}-{row}" for row in range(60)])
    assert not read([f"INV-2025-{row}" for row in range(60)]).any()


@pytest.mark.parametrize("factor", [1e-3, 1e-2, 100, -1000])
def test_a_column_in_another_unit_is_refused_but_drift_and_far_rows_are_not(factor):
    prices = np.r_[0, np.random.default_rng(0).uniform(20, 50, 59), 20, 50]
    read = reader(prices)
    with pytest.raises(ValueError, match=f"'a' held numbers between 20 and 50.*'{30 * factor:g}'"):
        read(np.r_[0, 30, prices] * factor)
    far = prices * factor
    for new in (prices * 10, prices / 10, prices * 0, far[:9], np.r_[far[:20], prices]):
        assert_array_equal(read(new)[:, 0], new)


def test_a_saved_encoder_refuses_the_same(tmp_path):
    frame = pl.DataFrame({"a": NUMBERS, "zeros": [0, None] * 30})
    save(TableEncoder().fit(frame), tmp_path / "encoder")
    encoder = load(tmp_path / "encoder")
    assert encoder.transform(frame.with_columns(zeros=10**9))[0, 1] == 10**9
    with pytest.raises(ValueError, match="far from those"):
        encoder.transform(frame.with_columns(a=10**9))


def test_swapped_days_are_refused_where_none_is_above_12():
    read = reader(COLUMNS["day first"])
    march = [date(2025, 3, day) for day in range(1, 13)]
    assert_array_equal(read([f"{day:%d/%m/%Y}" for day in march]), read(march))
    with pytest.raises(ValueError, match="'03/01/2025' seem to have the day and the month swapped"):
        read([f"{day:%m/%d/%Y}" for day in march])
    firsts = [f"01/{month:02}/2025" for month in range(1, 13)]
    assert len(reader(["15/01/2024", *firsts])(firsts)) == 12


def test_a_partition_that_is_written_another_way_is_refused_even_leniently():
    with lenient(), pytest.raises(ValueError, match="'0,0'"):
        reader(NUMBERS)(COLUMNS["commas"])


ODD = ["TBD", "n/a", "3,9", "<1", ">ULOQ", "2 g", "45322", "31/01/2024", "9:30", "[1]", "-", None]


@pytest.mark.parametrize("column", [n for n, c in COLUMNS.items() if isinstance(c[0], str)])
@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(ODD) | st.text(max_size=6), min_size=1, max_size=5))
def test_a_fitted_table_transforms_and_each_row_does_so_alone(column, odd):
    cells = [*odd, *COLUMNS[column]]
    read = reader(cells)
    assert_array_equal(read(cells)[:7], np.vstack([read([cell]) for cell in cells[:7]]))

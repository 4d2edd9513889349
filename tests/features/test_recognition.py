"""Which columns are used, and as what."""

import base64
import uuid
from datetime import date, time

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fewlabel.features import TableEncoder
from fewlabel.features.columns import Category
from fewlabel.features.parsing.cells import as_cells

ROWS = np.arange(200)


def fit(cells):
    frame = pl.DataFrame({"a": cells, "b": np.arange(len(cells)) % 7})
    encoder = TableEncoder(text_model=None).fit(frame)
    return encoder.columns_["a"].use, encoder.transform(frame)[:, :-1]


def test_distinct_prices_are_numbers():
    prices = np.random.default_rng(0).choice(np.arange(10**5, 10**6), 200, replace=False)
    assert_array_equal(fit(prices)[1][:, 0], prices)


@pytest.mark.parametrize("form", ["{} kg", "{}°C", "{} mg/dL", "{} m²", "R$ {}", "{} days", "{}k"])
def test_numbers_with_a_unit(form):
    assert_array_equal(fit([form.format(row / 8) for row in ROWS])[1][:, 0], ROWS / 8)


def test_sums_of_money_with_a_size():
    cells = ["$950K", "$1.2M", "$80", "$2.5bn", "3k €", "USD 4 m"]
    assert fit(cells)[1][:, 0].tolist() == [950e3, 1.2e6, 80, 2.5e9, 3e3, 4e6]


@pytest.mark.parametrize("form", ["{:.3f}", "{:.2f} €", "{:g}", "{:.1f}"])
def test_two_decimal_marks_in_a_column_are_refused(form):
    cells = [form.format(value) for value in np.round(3 + ROWS / 7, 3)]
    with pytest.raises(ValueError, match=r"'a' writes numbers in two ways, as in '3\.\d"):
        fit(cells[:120] + [cell.replace(".", ",") for cell in cells[120:]])


@pytest.mark.parametrize("cells", [["12.99", "5.50", "1,200"], ["1.125", "1,200", "3,000.125"]])
def test_thousands_beside_decimals(cells):
    assert fit(cells)[1][:, 0].tolist() == [float(cell.replace(",", "")) for cell in cells]


@pytest.mark.parametrize("dtype", [pl.UInt64, pl.String])
def test_long_numbers_that_differ_are_not_constant(dtype):
    assert fit(pl.Series([2**63 + r for r in range(200)], dtype=pl.UInt64).cast(dtype))[0] == (
        "left out (identifier)"
    )
    two = pl.Series([2**63, 2**63 + 1] * 100, dtype=pl.UInt64).cast(dtype)
    assert_array_equal(fit(two)[1], np.c_[1 - ROWS % 2, ROWS % 2])
    assert TableEncoder().fit_transform(two.to_frame("a").to_pandas()).shape == (200, 2)


def test_a_model_of_format_1_still_knows_its_rounded_keys():
    column = Category(("7", str(pl.Series([float(2**62)]).cast(pl.String)[0])))
    assert column.read(as_cells(pl.Series([2**62 + 1, 7, 8]))).to_list() == [1, 0, None]


def test_times_that_differ_are_not_constant():
    close = [time(9, 30, 0, 1000 * row) for row in range(200)]
    assert fit(close)[0] == "left out (the same to the second)"
    assert fit(close[:1] * 200)[0] == "left out (constant)"
    for one in (time(9, 30), date(2024, 5, 6), "2024-05-06"):
        assert fit([one, None] * 100)[0] == "category"


def test_a_number_in_another_unit_is_not_taken_at_face_value():
    use, found = fit(["900 g", *(f"{row / 8} kg" for row in ROWS)])
    assert use == "number (other text counts as missing)"
    assert found[0, 0] == np.median(ROWS / 8)


def test_limits_among_numbers():
    use, found = fit(["<LOD", "< 0.5", ">40"] * 30 + [str(1 + row / 8) for row in ROWS])
    assert use == "number"
    assert found[[0, 1, 2, 91]].tolist() == [[1, -1], [0.5, -1], [40, 1], [1.125, 0]]
    assert fit(["<18", "<65", ">=65"] * 30)[0] == "category"


@pytest.mark.parametrize(
    "form",
    [
        "{kind}-{row:04}",
        "{kind}{row}",
        "https://example.org/{kind}/{hash}?page={row}",
        "user{row}@{kind}.example",
        "{row} {kind} Street",
        "/srv/{kind}/scan_{row}.png",
        "{kind} Z{row}",
    ],
)
def test_codes_give_their_parts(form):
    rng, kinds = np.random.default_rng(0), ["Oak", "Elm"]
    cells = [form.format(kind=kinds[r % 2], row=r, hash=rng.bytes(8).hex()) for r in ROWS]
    use, found = fit(cells)
    assert use == "code or name (its parts)"
    assert_array_equal(found, np.c_[ROWS % 2, 1 - ROWS % 2])


IDENTIFIERS = {
    "row": lambda row, noise: row + 1,
    "long": lambda row, noise: 10**14 + int.from_bytes(noise[:5]),
    "ticket": lambda row, noise: f"T{row:04}",
    "user": lambda row, noise: f"u{row}",
    "order": lambda row, noise: f"ORD-2024-{row:05}",
    "uuid": lambda row, noise: str(uuid.UUID(bytes=noise, version=4)),
    "hash": lambda row, noise: noise.hex(),
    "short hash": lambda row, noise: noise.hex()[:7],
    "counted hash": lambda row, noise: f"507f1f77bcf86cd799{row:06x}",
    "token": lambda row, noise: "cus_" + base64.urlsafe_b64encode(noise[:9]).decode(),
}


@pytest.mark.parametrize("rows", [40, 300, 20_000])
@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_identifiers_are_left_out(kind, rows):
    rng = np.random.default_rng(rows)
    cells = [IDENTIFIERS[kind](row, rng.bytes(16)) for row in range(rows)]
    assert fit(cells)[0] == "left out (identifier)"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_output_as_a_frame(library):
    frame = pl.DataFrame(
        {
            "row": ROWS,
            "size": [None if row % 4 else row % 7 for row in ROWS.tolist()],
            "city": ["Oslo", "Rome"] * 100,
            "day": ["2024-01-31", "2024-02-01"] * 100,
            "hour": ["9:30", "10:45"] * 100,
            "part": [f"{'AB'[row % 2]}-{row}" for row in ROWS],
            "vector": [[row, 1.0] for row in ROWS.astype(float).tolist()],
            "text": [f"to {chr(97 + row % 26)}x {chr(97 + row // 26)}y" for row in ROWS],
        }
    )
    encoder = TableEncoder(text_model=None).set_output(transform=library)
    found = encoder.fit_transform(frame)
    assert list(found.columns[:5]) == ["size", "size[gap]", "city=oslo", "city=rome", "day"]
    assert found["part[b]"].to_list() == (ROWS % 2).tolist()
    assert_array_equal(found.to_numpy(), encoder.matrix(frame))

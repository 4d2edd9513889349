import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabel import Run
from fewlabel.run.source.keys import Identity, digests

IDENTITY = Identity(("a", "b"), is_id=False)
cells = st.sampled_from(
    ["", "1", "1,5", "1.5", "01/02/2024", "25/06/2024", "2024-01-02 10:11:12", "NA", "x", "TRUE"]
) | st.text("0123456789.,-/: ea$%", max_size=12)


def of(*rows):
    return digests(pl.DataFrame(rows, {"a": pl.String, "b": pl.String}, orient="row"), IDENTITY)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6))
def test_a_rows_digests_depend_on_that_row_alone(rows):
    together = of(*rows)
    assert together.rows() == [of(row).row(0) for row in rows]
    assert together["exact"].n_unique() == len({(a.strip(), b.strip()) for a, b in rows})


def test_the_stored_arithmetic_never_changes():
    assert of(("0.1234567", "2 Jan 2024 1:05 pm"), ("é", "")).rows() == [
        (1668127995498228858, 7376586814662537682),
        (3312931835344800744, 4177165930619016112),
    ]


@pytest.mark.parametrize(
    "forms",
    [
        ["007", "7", "7.0", "7,00"],
        ["0.142857142857143", "0,142857143", "1.42857E-01"],
        ["$1,234.5", "1.234,50 €", "1234.5"],
        ["1234567890123456", "1.23457E+15", "1,23457E+15"],
        ["2024-01-31", "1/31/24", "31.01.2024 00:00", "31-Jan-24", "January 31, 2024"],
        ["2024-01-31T13:05:59.5", "1/31/2024 1:05 PM", "31/01/2024 13:05"],
        ["true", "TRUE", "1"],
        ["", "NA"],
        ["a\r\nb", "a\nb"],
    ],
)
def test_what_spreadsheets_make_of_a_cell_has_one_loose_digest(forms):
    found = of(*((form, "x") for form in forms), ("2024-01-30", "x"), (forms[0], "X"))["loose"]
    assert (found[:-2].n_unique(), found.n_unique()) == (1, 3)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_moments_digest_does_not_depend_on_its_unit(zone):
    moments = pl.Series("a", [0, 1000, 1500]).cast(pl.Datetime("ms", zone))
    frames = (moments.dt.cast_time_unit(unit).to_frame() for unit in ("ms", "us", "ns"))
    found = pl.concat(digests(frame, Identity(("a",), False))["exact"] for frame in frames)
    assert found.value_counts()["count"].to_list() == [3, 3, 3]


@pytest.fixture
def told(tmp_path):
    """Answers every row of a table with its own number, and gives the answers in a later table."""

    def play(before, after):
        anchors = [["2020-01-01 00:00:00", "1"], ["2021-01-01 00:00:00", "2"]]

        def write(rows):
            frame = pl.DataFrame([*rows, *anchors], ["when", "x"], orient="row")
            frame.with_columns(y=pl.Series([None] * len(rows) + ["u", "v"])).write_csv(path)

        path = tmp_path / "t.csv"
        write(before)
        run = Run(path, "y", method="gaussian-em", features="x")
        run.label()
        asked = run.audit(len(before), 0.9)
        run.answer({key: f"row {before.index([*cells])}" for *cells, key in asked.rows()})
        write(after)
        run.label(abandon_audit=True)
        rows = run.labeled()[:-2]["fewlabel_label", "fewlabel_source"].rows()
        return [name if source == "given" else None for name, source in rows]

    return play


EARLY, LATE = ["2024-03-04 10:11:12", "5"], ["2024-03-04 10:11:45", "5"]
OTHER, SHORT = ["2024-05-06 07:08:09", "6"], ["3/4/2024 10:11", "5"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([EARLY, LATE], [LATE, EARLY], ["row 1", "row 0"]),
        ([EARLY, OTHER], [OTHER, SHORT], ["row 1", "row 0"]),
        ([EARLY, OTHER], [OTHER, LATE], ["row 1", None]),
        ([EARLY, LATE, OTHER], [SHORT, OTHER], [None, "row 2"]),
        ([EARLY, EARLY, OTHER], [OTHER, EARLY], ["row 2", "row 0"]),
    ],
    ids=["twins", "saved again", "replaced by a twin", "twins saved alike", "a copy removed"],
)
def test_an_answer_finds_its_own_row_or_none(told, before, after, expected):
    assert told(before, after) == expected

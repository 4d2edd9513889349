import numpy as np
import polars as pl
import pytest

from fewlabel import Run
from fewlabel.errors import InputError


def answered(tmp_path, width):
    """Records with `width` columns of their own and one of common values, and 20 answers."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(200, width)).round(5)).with_row_index("id", 1)
    frame = frame.with_columns(plan=pl.Series(rng.choice(["a", "b"], 200)))
    run = Run(frame, "y", out=tmp_path, id="id")
    asked = run.suggest()
    run.answer({key: f"class {n % 2}" for key, n in asked.select("fewlabel_key", "id").rows()})
    return frame, sorted(asked["id"])


@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize("shifted", [1, 9])
def test_renumbering_of_some_rows_is_refused(tmp_path, width, shifted):
    frame, asked = answered(tmp_path, width)
    # A record is put in before the last few that were answered, so those move down.
    before = asked[-shifted] - 1
    frame = pl.concat([frame[:before], frame[:1].with_columns(column_0=9.0), frame[before:]])
    with pytest.raises(InputError, match=r"other records?"):
        Run(frame.drop("id").with_row_index("id", 1), "y", out=tmp_path).label()


def test_one_identifier_that_went_to_a_new_record_is_refused(tmp_path):
    frame, asked = answered(tmp_path, 4)
    replaced = pl.col("^column.*$") + (pl.col("id") == asked[3])
    with pytest.raises(InputError, match=f"'{asked[3]}' seems to name another record"):
        Run(frame.with_columns(replaced), "y", out=tmp_path).label()


@pytest.mark.parametrize("width", [1, 2, 5])
def test_corrections_keep_their_answers(tmp_path, width):
    frame, asked = answered(tmp_path, width)
    corrected = pl.col("^column_[01]$") + pl.col("id").is_in(asked[::3])
    assert Run(frame.with_columns(corrected), "y", out=tmp_path).label().given == 20


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_records_of_common_values_may_be_corrected_but_not_shifted(tmp_path, seed, in_order):
    rng = np.random.default_rng(seed)
    records = pl.DataFrame({name: rng.integers(5, size=300) for name in "abc"})
    frame = (records.sort("a", "b") if in_order else records).with_row_index("id", 1)
    run = Run(frame, "y", out=tmp_path, id="id")
    asked = run.suggest().sort("id")
    run.answer({key: f"class {n % 2}" for key, n in asked.select("fewlabel_key", "id").rows()})
    shifted = frame.filter(pl.col("id") != asked["id"][-5]).drop("id").with_row_index("id", 1)
    if not in_order:  # Otherwise a shift changes only the last column, as corrections would.
        with pytest.raises(InputError, match=r"other records?"):
            Run(shifted, "y", out=tmp_path).label()
    corrected = pl.col("c") + pl.col("id").is_in(asked["id"][::4].to_list())
    summary = Run(frame.with_columns(corrected), "y", out=tmp_path).label()
    assert summary.given == 20
    assert any("Cells have changed in 5 rows" in note for note in summary.notes)

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import ROOT

from fewlabel.features.columns import Category

PREDICT = "predict tickets.fewlabel new.csv"


@pytest.fixture
def new(run, tickets):
    run("label tickets.csv --target team")
    return tickets[0].drop("team", "id")


def labels(path="new.labeled.csv"):
    return pl.read_csv(path, infer_schema=False)["fewlabel_label"].to_list()


def test_new_categories_and_another_order_of_columns(run, tickets, new):
    new[:, ::-1].with_columns(city=pl.lit("Lima")).write_csv("new.csv")
    Path("tickets.csv").unlink()
    assert "Labeled 180 rows" in run(PREDICT).stdout
    assert labels() == tickets[1].tolist()


def test_labels_in_the_new_file_are_kept(run, new):
    new.head(3).with_columns(team=pl.Series(["BILLING", "legal", None])).write_csv("new.csv")
    assert "kept 2 given" in run(PREDICT).stdout
    assert labels()[:2] == ["billing", "legal"]


def test_no_file_is_lost(run, new):
    new.write_csv("new.csv")
    Path("new.labeled.csv").write_text("corrections")
    run(PREDICT)
    assert Path("new.labeled.earlier-1.csv").read_text() == "corrections"
    assert "would replace" in run(f"{PREDICT} --out new.csv").stderr


def test_a_missing_column_and_a_damaged_model_are_named(run, new):
    new.drop("c").write_csv("new.csv")
    assert "lacks 'c'" in run(PREDICT).stderr
    Path("tickets.fewlabel/model.zip").write_text("junk")
    assert "model.zip is damaged" in run(PREDICT).stderr
    assert sorted(path.name for path in Path().iterdir()) == [
        "new.csv",
        "tickets.csv",
        "tickets.fewlabel",
    ]


def test_a_run_stored_in_format_1_opens_whole(run):
    """The stored folder has a model, an answered suggestion sheet, and a filled, open audit."""
    shutil.copytree(ROOT / "tests/stored/format-1", ".", dirs_exist_ok=True)
    stored = pl.read_csv("plants.fewlabel/labeled.csv").filter(fewlabel_source="predicted")
    stored.write_csv("new.csv")
    run("predict plants.fewlabel new.csv")
    assert_frame_equal(
        pl.read_csv("new.labeled.csv").drop("fewlabel_unfamiliar"), stored, abs_tol=2e-4
    )
    assert "checked 40 random rows" in run("certify plants.fewlabel").stdout
    assert "from 59 labels" in run("label plants.csv --target species --text-model none").stdout


@pytest.mark.parametrize(
    ("fitted", "form", "kind"), [("parquet", "ndjson", pl.Int64), ("ndjson", "parquet", pl.Boolean)]
)
def test_a_file_with_no_labels_gets_them_in_the_fitted_type(run, tickets, fitted, form, kind):
    table = tickets[0].drop("id").with_columns((pl.col("team") == "NA").cast(kind))
    getattr(table, f"write_{fitted}")(f"t.{fitted}")
    run(f"label t.{fitted} --target team --method gaussian-em")
    for new in (table.with_columns(team=None), table.drop("team")):
        getattr(new, f"write_{form}")(f"new.{form}")
        run(f"predict t.fewlabel new.{form}")
        assert getattr(pl, f"read_{form}")(f"new.labeled.{form}")["fewlabel_label"].dtype == kind
    run("review new.predicted.fewlabel")  # This writes the run's own copy again.
    again = getattr(pl, f"read_{form}")(f"new.predicted.fewlabel/labeled.{form}")
    assert again["fewlabel_label"].dtype == kind


def test_each_new_row_is_encoded_once(run, new, monkeypatch):
    encoded, encode = [], Category.encode

    def counting(self, cells, values):
        encoded.append(len(cells))
        return encode(self, cells, values)

    monkeypatch.setattr(Category, "encode", counting)
    new.write_csv("new.csv")
    run(PREDICT)
    assert encoded == [180]

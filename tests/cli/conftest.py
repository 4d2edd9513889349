import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook
from support import blobs
from typer.testing import CliRunner

from fewlabel.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. Any traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.fixture
def tickets(tmp_path):
    """tickets.csv, with 18 labels; gives its cells and the true teams."""
    X, truth, y = blobs(labels=6)
    teams = np.array(["billing", "NA", "-1"])[truth]
    table = pl.DataFrame(X.round(2), schema=list("abcd")).cast(pl.String)
    table = table.with_columns(
        pl.col("d").replace(table["d"][3], None),
        id=pl.Series([f"{row:05}" for row in range(len(X))]),
        city=pl.Series(["Köln", "Oslo, N"] * 90),
        team=pl.Series(teams).scatter(np.flatnonzero(np.isnan(y)), None),
    )
    table.write_csv(tmp_path / "tickets.csv")
    return table, teams


@pytest.fixture
def answer(tickets):
    """Fill in a sheet as a person would, by each row's id. `change` may alter the answers."""
    truth = dict(zip(tickets[0]["id"], tickets[1].tolist(), strict=True))

    def fill(sheet, change=lambda answers: answers):
        if str(sheet).endswith(".csv"):
            rows = pl.read_csv(sheet, infer_schema=False)
            answers = change([truth[each] for each in rows["id"]])
            rows.with_columns(team=pl.Series(answers, dtype=pl.String)).reverse().write_csv(sheet)
            return rows["id"].to_list()
        book = load_workbook(sheet)
        header, *rows = book.active.iter_rows()
        ids = [row[[cell.value for cell in header].index("id")].value for row in rows]
        for row, text in zip(rows, change([truth[each] for each in ids]), strict=True):
            row[0].value = text
        book.save(sheet)
        return ids

    return fill

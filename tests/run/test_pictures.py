"""Pictures in a run, with a tiny encoder."""

import os
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from openpyxl import load_workbook
from PIL import Image
from support import TWINS, colored

from fewlabel import Run
from fewlabel.errors import InputError
from fewlabel.features import TableEncoder
from fewlabel.features.parsing.pixels import thumbnail
from fewlabel.tables.picture_folder import holds_pictures

MODEL = TWINS / "dinov2"
COLORS = ["red", "blue"] * 15


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, color, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(colored(color, seed))


def test_a_folder_is_a_source_and_its_subfolders_are_labels():
    for number, color in enumerate(COLORS):
        place = f"{color}/deep" if number < 6 else "unlabeled" if number < 20 else "."
        save(f"photos/{place}/={number}-{color}.png", color, number)
        save(f"later/{number}-{color}.png", color, 100 + number)
    Path("photos/.DS_Store").touch()
    Path("photos/about.txt").touch()
    summary = (run := Run("photos", "kind", image_model=MODEL)).label()
    assert (summary.given, summary.predicted, Path(summary.output).name) == (6, 24, "labeled.csv")
    assert "'about.txt'" in " ".join(summary.notes)
    rows = run.audit(24, 0.2)
    names = rows["picture"].str.extract("(red|blue)")
    run.answer(dict(zip(rows["fewlabel_key"], names, strict=True)))
    assert run.certify().errors == 0
    assert all(Path("photos", path).exists() for path in run.labeled()["picture"])
    assert not run.labeled()["picture"].str.starts_with("=").any()
    new = pl.read_csv((result := run.predict("later")).output)
    assert new["fewlabel_label"].equals(new["picture"].str.extract("(red|blue)"))
    assert (result.output, len(Run.open(result.folder).audit(20, 0.2))) == ("later.labeled.csv", 20)


@pytest.mark.parametrize("form", ["file", "partitions", "bytes", "frame"])
def test_paths_start_at_the_source_and_a_sheet_shows_each_row_its_own_picture(form):
    for number, color in enumerate(COLORS):
        save(f"data/pics/{number}.png", color, number)
    paths = [f"{'data/' * (form == 'frame')}pics/{number}.png" for number in range(30)]
    cells = [Path("data", path).read_bytes() for path in paths] if form == "bytes" else paths
    source = table = pl.DataFrame(
        {"photo": cells, "kind": COLORS[:6] + [None] * 24}
    ).with_row_index("n")
    if form == "partitions":
        (source := Path("data/parts")).mkdir()
        for number, part in enumerate(table.iter_slices(15)):
            part.write_parquet(source / f"{number}.parquet")
    elif form != "frame":
        table.write_parquet(source := "data/table.parquet")
    run = Run(source, "kind", image_model=MODEL, ignore="n", out="run")
    book = load_workbook(sheet := run.suggest_sheet(5).sheet)
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header[:3]] == ["kind", "fewlabel_picture", "n"]
    assert len(book.active._images) == 5
    for image in book.active._images:
        red, _, blue = np.mean(Image.open(BytesIO(image.ref.getvalue())), axis=(0, 1))
        rows[image.anchor._from.row - 1][0].value = "red" if red > blue else "blue"
    book.save(sheet)
    summary = run.label()
    assert (summary.given, summary.columns["photo"].split()[0]) == (11, "picture")
    assert run.labeled()["fewlabel_label"].to_list() == COLORS


def test_an_answer_does_not_pass_to_another_picture_of_the_same_name():
    for number, color in enumerate(COLORS):
        save(f"photos/{color if number < 4 else '.'}/{number}.png", color, number)
    run = Run("photos", "kind", image_model=MODEL)
    rows = run.suggest(2)
    run.answer(dict.fromkeys(rows["fewlabel_key"], "red"))
    save(f"photos/{rows['picture'][0]}", "blue", 99)
    assert run.label().given == 5
    assert "1 answer matched no row" in " ".join(run.notes)


def test_a_thin_picture_has_a_thumbnail_and_open_pictures_are_refused():
    (picture := Image.new("RGB", (4000, 2))).save("thin.png")
    assert Image.open(BytesIO(thumbnail(Path("thin.png"), 160))).size == (160, 1)
    frame = pd.DataFrame({"photo": pd.Series([picture] * 4, dtype=object)})
    for use in (lambda: Run(frame, "kind"), lambda: TableEncoder().fit(frame)):
        with pytest.raises(InputError, match="Pillow images"):
            use()


def test_the_first_picture_tells_a_folder_of_them_and_a_mixed_folder_is_refused(monkeypatch):
    for number in range(3):
        save(f"photos/{number}/{number}.png", "red", number)
        save(f"camera/_DSC{number}.png", "red", number)
    save("parts/_plots/a.png", "red", 0)
    Path("parts/0.csv").write_text("a,kind\n1,x\n2,y\n")
    assert (holds_pictures(Path("camera")), holds_pictures(Path("parts"))) == (True, False)
    Path("parts/_plots/a.png").rename("parts/a.png")
    with pytest.raises(InputError, match=r"at least as many other files: '0\.csv'"):
        Run("parts", "kind", image_model=MODEL).label()
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert holds_pictures(Path("photos"))
    assert len(listed) == 2

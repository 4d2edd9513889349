"""Columns of pictures. The encoder is a tiny random DINOv2, which tells colors apart."""

import json
import logging
import os
import shutil
from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import TWINS, error

import fewlabel
from fewlabel.errors import InputError
from fewlabel.features import TableEncoder
from fewlabel.features.encoders import images
from fewlabel.features.parsing.pictures import picture_columns, pictures_in
from fewlabel.features.parsing.pixels import read_picture
from fewlabel.model_selection import hide_labels

MODEL = str(TWINS / "dinov2")
TRUTH = np.arange(60) % 2


def as_bytes(picture, form="PNG", **options):
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(file := BytesIO(), form, **options)
    return file.getvalue()


def drawn(seed=0):
    """Noisy pictures, reddish or bluish by their class."""
    noise = np.random.default_rng(seed).integers(0, 100, (len(TRUTH), 24, 30, 3))
    tints = np.array([[150, 0, 0], [0, 0, 150]])[TRUTH, None, None]
    return [as_bytes(pixels) for pixels in (noise + tints).astype(np.uint8)]


def written(folder, pictures):
    (folder / "photos").mkdir(parents=True)
    names = [f"photos/{row}.png" for row in range(len(pictures))]
    for name, picture in zip(names, pictures, strict=True):
        (folder / name).write_bytes(picture)
    return names


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return written(tmp_path, drawn())


def encoded(frame, model=MODEL):
    return TableEncoder(image_model=model).fit_transform(frame)


@pytest.mark.parametrize("kind", ["dinov2", "vit"])
def test_each_architecture_matches_its_twin(kind):
    cases = json.loads((TWINS / "expected.json").read_text())["pictures"][kind]
    frame = pl.DataFrame({"a": [as_bytes(np.array(case["pixels"], np.uint8)) for case in cases]})
    assert_allclose(encoded(frame, TWINS / kind), [case["vector"] for case in cases], atol=1e-5)


def test_paths_and_bytes_are_read_alike_from_either_library(paths, tmp_path):
    expected = encoded(pl.DataFrame({"a": drawn()}))
    records = [{"bytes": picture, "path": "gone.png"} for picture in drawn()]
    windows = [path.replace("/", "\\") for path in paths]
    for cells in (paths, windows, drawn(), records):
        assert_array_equal(encoded(pl.DataFrame({"a": cells})), expected)
        assert_array_equal(encoded(pd.DataFrame({"a": cells})), expected)
    frame = pd.DataFrame({"a": [tmp_path / path for path in paths]})
    assert_array_equal(TableEncoder(image_model=MODEL).fit(frame).transform(frame.values), expected)


@pytest.mark.parametrize("make", [fewlabel.AutoClassifier, fewlabel.GraphClassifier])
def test_a_saved_model_reads_pictures_beside_a_number_in_another_folder(paths, tmp_path, make):
    frame = pl.DataFrame({"photo": paths, "size": np.random.default_rng(0).normal(size=60)})
    y = hide_labels(TRUTH, 10, random_state=0)
    model = make(image_model=MODEL).fit(frame, y)
    assert picture_columns(frame) == ["photo"]
    assert model.encoder_.columns_["photo"].use == f"picture (by {MODEL})"
    assert error(model, TRUTH, y) < 0.05
    fewlabel.save(model, "saved")
    written(tmp_path / "new", drawn(seed=1)[::-1])
    with pictures_in("new"):
        assert np.mean(fewlabel.load("saved").predict(frame) == TRUTH[::-1]) > 0.95


def test_vectors_are_cached_by_content(paths, monkeypatch, caplog):
    frame = pl.DataFrame({"a": paths})
    with caplog.at_level(logging.INFO, "fewlabel"):
        before = encoded(frame)
    assert "Encoding pictures: 0 of 60 done" in caplog.text
    monkeypatch.setattr(images, "_load", None)
    shutil.copy(paths[1], paths[0])
    assert_array_equal(encoded(frame), before[[1, *range(1, 60)]])


def test_a_warm_fit_sees_changed_files(paths, tmp_path):
    frame, y = pl.DataFrame({"a": paths}), hide_labels(TRUTH, 10, random_state=0)
    model = fewlabel.AutoClassifier(image_model=MODEL, warm_start=True).fit(frame, y)
    row = np.flatnonzero(np.isnan(y))[0]
    (tmp_path / paths[row]).write_bytes(drawn(seed=1)[row + 1])
    assert model.fit_predict(frame, y)[row] == 1 - TRUTH[row]


def test_every_kind_of_picture_is_seen_as_a_viewer_shows_it():
    gray = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)
    color = np.dstack([gray, gray[::-1], 255 - gray])
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was turned, and a viewer turns the picture clockwise.
    clear = np.dstack([color, np.where(gray < 100, 0, 255).astype(np.uint8)])
    cases = [
        (as_bytes(np.rot90(color), exif=exif), color),
        (as_bytes(gray), np.dstack([gray] * 3)),
        (as_bytes(gray.astype(np.uint16) * 257), np.dstack([gray] * 3)),
        (as_bytes(gray.astype(np.float32) / 255, "TIFF"), np.dstack([gray] * 3)),
        (as_bytes(Image.fromarray(color).convert("CMYK"), "TIFF"), color),
        (as_bytes(clear), np.where(gray[..., None] < 100, 255, color)),
        (as_bytes(color, "GIF"), color),
    ]
    for file, expected in cases:
        assert_array_equal(read_picture(file, 224), expected)


def test_pictures_that_cannot_be_read_are_reported_and_are_gaps(paths, tmp_path):
    expected = encoded(pl.DataFrame({"a": paths}))
    (tmp_path / "cut.png").write_bytes(drawn()[0][:500])
    (tmp_path / "text.png").write_text("Not found")
    Image.new("1", (9000, 9000)).save("huge.png")
    Image.new("1", (20_000, 20_000)).save("bomb.png")
    getattr(os, "mkfifo", os.mkdir)("pipe.png")
    bad = ["gone.png", "pipe.png", "a\0" * 900, "cut.png", "text.png", "huge.png", "bomb.png", None]
    with pytest.warns(UserWarning, match="counts as a gap") as caught:
        found = encoded(pl.DataFrame({"a": paths + bad}))
    missing, broken, large = (str(warning.message) for warning in caught)
    assert "3 pictures that are missing: 'gone.png', 'pipe.png'" in missing
    assert "2 pictures that are broken or unreadable: 'cut.png', 'text.png'" in broken
    assert "2 pictures that are too large: 'huge.png', 'bomb.png'" in large
    assert_array_equal(found[:60], expected)
    assert_allclose(found[60:], np.tile(expected.mean(axis=0), (len(bad), 1)), atol=1e-6)


@pytest.mark.filterwarnings("ignore:Column 'photo' has")
@pytest.mark.parametrize("make", [fewlabel.AutoClassifier, fewlabel.GraphClassifier])
def test_a_row_with_nothing_but_an_absent_picture_has_a_low_confidence(paths, tmp_path, make):
    (tmp_path / "cut.png").write_bytes(drawn()[0][:500])
    # With more of one class, the average picture looks like that class.
    photos = [*paths[::2], *paths[1:12:2], "gone.png", "cut.png", None]
    frame, y = pl.DataFrame({"photo": photos}), np.full(39, -1)
    y[:4], y[30:34] = 0, 1
    model = make(image_model=MODEL).fit(frame, y)
    for probabilities in (model.label_distributions_, model.predict_proba(frame)):
        assert probabilities[36:].max() < 0.56
        assert np.median(probabilities[:36].max(axis=1)) > 0.7


def test_a_row_is_blank_only_if_no_column_has_anything(paths):
    vectors = [None, None, None, *([row / 2, 1.0] for row in range(57))]
    sizes = [None, 1.5, None, *np.linspace(0, 1, 57)]
    frame = pl.DataFrame({"photo": [None, None, *paths[2:]], "vector": vectors, "size": sizes})
    for columns, blank in [(frame.columns, [0]), (["vector"], [0, 1, 2]), (["size"], [])]:
        encoder = TableEncoder(image_model=MODEL, features=columns).fit(frame)
        assert encoder.blank_rows(frame).tolist() == blank


def test_new_rows_with_no_picture_at_all_are_refused(paths, tmp_path):
    frame = pl.DataFrame({"a": paths})
    encoder = TableEncoder(image_model=MODEL).fit(frame)
    with pictures_in(tmp_path / "other"), pytest.raises(InputError, match=r"start at .*other"):
        encoder.transform(frame)


@pytest.mark.parametrize("start", ["https://shop.invalid/", "elsewhere/"])
def test_urls_and_absent_files_are_only_names(start):
    names = [f"{start}{'ab'[c]}/{row}.jpg" for row, c in enumerate(TRUTH)]
    with pytest.warns(UserWarning, match="seems to name pictures.*nothing is fetched"):
        encoder = TableEncoder(image_model=MODEL).fit(pl.DataFrame({"a": names}))
    assert encoder.columns_["a"].use == "code or name (its parts)"


def test_without_a_model_or_only_where_labeled_pictures_are_not_read(paths):
    frame = pl.DataFrame({"path": paths, "bytes": drawn(), "tag": [b"a", b"b"] * 30})
    uses = [column.use for column in TableEncoder(image_model=None).fit(frame).columns_.values()]
    assert uses == ["left out (identifier)", "left out (pictures)", "category"]
    labeled = np.arange(60) < 10
    frame = frame.select(pl.when(pl.Series(labeled)).then("path"), "tag")
    encoder = TableEncoder(image_model=MODEL).fit(frame, labeled=labeled)
    assert list(encoder.used_columns()) == ["tag"]


def test_another_kind_of_model_is_refused(paths):
    with pytest.raises(InputError, match=r"lacks preprocessor_config.json.*--image-model"):
        encoded(pl.DataFrame({"a": paths}), TWINS / "bert")

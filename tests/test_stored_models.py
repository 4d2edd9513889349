"""Models that earlier releases saved must open, and predict as they did when they were fitted."""

import json
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support import ROOT
from torch import nn

from fewlabel import load, save

FOLDER = ROOT / "tests/stored/format-1/models"
with np.load(FOLDER / "predictions.npz") as stored, np.load(FOLDER / "inputs.npz") as arrays:
    EXPECTED, INPUTS = dict(stored), dict(arrays)
INPUTS["words"] = sparse.csr_array(INPUTS["words"])
INPUTS["frame"] = pl.read_parquet(FOLDER / "frame.parquet")


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_of_format_1_predicts_as_it_did_even_if_saved_again(name, tmp_path):
    assert json.loads(ZipFile(FOLDER / f"{name}.zip").read("model.json"))["format_version"] == 1
    first = load(FOLDER / f"{name}.zip", module=nn.Linear(3, 3))
    save(first, tmp_path / "again")
    for model in (first, load(tmp_path / "again", module=nn.Linear(3, 3))):
        predict = getattr(model, "predict_proba", None) or model.transform
        assert_allclose(predict(INPUTS[name.partition("-")[0]]), EXPECTED[name], atol=1e-5)

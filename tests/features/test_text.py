"""Text and embeddings. The sentence encoder is a tiny model made here, so no test downloads one."""

import hashlib
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from support import error

import fewlabel
from fewlabel.features import TableEncoder
from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.files import files_in
from fewlabel.model_selection import hide_labels

WORDS = [
    "[UNK]",
    *(f"{topic}{a}{b}" for topic in ("cat", "tax") for a in "abcdefghij" for b in "klmnopqrst"),
]
VECTORS = np.random.default_rng(0).normal(size=(201, 8)).astype("f4")
VECTORS[:101, 0] += 4


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "cache"))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["rows", "length"])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["rows", "length", 8])],
        [numpy_helper.from_array(VECTORS, "table")],
    )
    versions = {"ir_version": 8, "opset_imports": [helper.make_opsetid("", 13)]}
    onnx.save(helper.make_model(graph, **versions), tmp_path / "model.onnx")
    vocabulary = {
        "type": "WordLevel",
        "unk_token": "[UNK]",
        "vocab": {w: i for i, w in enumerate(WORDS)},
    }
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer | {"model": vocabulary}))
    return str(tmp_path)


def sentences(truth):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(WORDS[1 + 100 * t :][:100], rng.integers(4, 9))) for t in truth]


def test_a_vector_is_the_unit_mean_of_its_tokens_and_is_encoded_once(model, monkeypatch):
    texts, encoder = [*sentences([0, 1] * 20), ""], SentenceEncoder.find(model)
    means = np.array(
        [VECTORS[[WORDS.index(w) for w in t.split()] or [0]].mean(axis=0) for t in texts]
    )
    assert_allclose(encoder(texts), means / np.linalg.norm(means, axis=1)[:, None], atol=1e-6)
    monkeypatch.setattr(SentenceEncoder, "_encode", None)
    assert_array_equal(encoder(texts[::-1]), encoder(texts)[::-1])


@pytest.mark.parametrize("telling", ["text", "number"])
def test_text_and_columns_work_together(model, tmp_path, telling):
    rng = np.random.default_rng(1)
    truth, other = rng.integers(0, 2, (2, 400))
    text, number = (truth, other) if telling == "text" else (other, truth)
    frame = pl.DataFrame({"text": sentences(text), "number": rng.normal(6 * number)})
    y = hide_labels(truth, 20, random_state=0)
    fitted = fewlabel.AutoClassifier(text_model=model, random_state=0).fit(frame, y)
    assert fitted.encoder_.columns_["text"].use == f"text (words, and meaning by {model})"
    assert error(fitted, truth, y) < 0.03
    fewlabel.save(fitted, tmp_path / "saved")
    assert_array_equal(
        fewlabel.load(tmp_path / "saved").predict_proba(frame), fitted.predict_proba(frame)
    )


@pytest.mark.parametrize(
    "make", [lambda: fewlabel.AutoClassifier(text_model=None), fewlabel.MultinomialEMClassifier]
)
def test_words_alone(make):
    truth = np.arange(600) % 2
    y = hide_labels(truth, 20, random_state=0)
    assert error(make().fit(pl.DataFrame({"text": sentences(truth)}), y), truth, y) < 0.05


def test_with_no_network_the_error_names_the_choices(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.model_info", offline)
    with pytest.raises(ValueError, match=r"--text-model.*another.*folder.*'none'"):
        TableEncoder(text_model="no/such").fit(pl.DataFrame({"text": sentences([0, 1] * 20)}))


def test_embeddings_as_lists_arrays_or_text():
    lists = VECTORS[:30].round(3).tolist()
    expected = TableEncoder().fit_transform(pl.DataFrame({"e": lists}))
    assert expected.shape == (30, 8)
    for cells in (
        lists,
        list(np.array(lists)),
        list(map(str, lists)),
        [str(np.array(e)) for e in lists],
    ):
        assert_allclose(
            TableEncoder().fit_transform(pd.DataFrame({"e": cells})), expected, atol=1e-5
        )
    with pytest.raises(ValueError, match="lists of 2 and of 8"):
        TableEncoder().fit(pl.DataFrame({"e": [*lists, [1.0, 2.0]]}))


def with_weight_file(model, folder, sign):
    """A copy of the model whose weights, times `sign`, stand in a file of their own."""
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(Path(model, "tokenizer.json"), folder)
    network = onnx.load(Path(model, "model.onnx"))
    network.graph.initializer[0].CopyFrom(numpy_helper.from_array(sign * VECTORS, "table"))
    onnx.save(network, folder / "onnx/model.onnx", save_as_external_data=True, location="w.bin")
    return str(folder)


def test_models_that_differ_only_in_a_weight_file_share_no_vectors(model, tmp_path):
    plus, minus = (with_weight_file(model, tmp_path / str(sign), sign) for sign in (1, -1))
    texts = sentences([0, 1])
    expected = SentenceEncoder.find(model)(texts)
    assert_allclose(SentenceEncoder.find(plus)(texts), expected)
    assert_allclose(SentenceEncoder.find(minus)(texts), -expected)
    # Release 0.1.0 stored one digest for both.
    files = (Path(plus, name).read_bytes() for name in ("tokenizer.json", "onnx/model.onnx"))
    old = hashlib.sha256(b"".join(files)).hexdigest()
    assert_allclose(SentenceEncoder(plus, old)(texts), expected)
    assert_allclose(SentenceEncoder(minus, old)(texts), -expected)


def test_a_changed_weight_file_is_noticed_and_other_files_do_not_matter(model, tmp_path):
    folder = Path(with_weight_file(model, tmp_path / "own", 1))
    encoder = SentenceEncoder.find(str(folder))
    (folder / "README.md").write_text("Notes")
    assert SentenceEncoder.find(str(folder)) == encoder
    (folder / "onnx/w.bin").write_bytes((2 * VECTORS).tobytes())
    with pytest.raises(ValueError, match="has changed"):
        encoder(["catak"])


def test_weight_files_are_downloaded(model, tmp_path, monkeypatch):
    remote, local = with_weight_file(model, tmp_path / "remote", 1), tmp_path / "commit"
    (local / "onnx").mkdir(parents=True)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download",
        lambda name, file, revision: shutil.copy(Path(remote, file), local / file),
    )
    listed = [SimpleNamespace(rfilename=file.as_posix()) for file in files_in(Path(remote))]
    info = SimpleNamespace(sha="commit", siblings=listed)
    monkeypatch.setattr("huggingface_hub.model_info", lambda name, timeout: info)
    assert_allclose(SentenceEncoder.find("a/b")(["catak"]), SentenceEncoder.find(model)(["catak"]))

"""Pretrained text models, beside the vectors that sentence-transformers gave for tiny ones."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file
from support import TWINS

from fewlabel.errors import InputError
from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.files import files_in
from fewlabel.storage import load, store

EXPECTED = json.loads((TWINS / "expected.json").read_text())
TEXTS = EXPECTED["texts"]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path / "cache"))


def first_window(name):
    return replace(SentenceEncoder.find(str(name)), windows=1)


def changed(kind, folder, files):
    """A copy of a tiny model, with some of its settings replaced."""
    shutil.copytree(TWINS / kind, folder)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("kind", EXPECTED["vectors"])
def test_each_architecture_pooling_length_and_prompt_matches_its_twin(kind, tmp_path):
    store(first_window(TWINS / kind), tmp_path / "saved")
    assert_allclose(load(tmp_path / "saved")(TEXTS), EXPECTED["vectors"][kind], atol=1e-5)


@pytest.mark.parametrize("kind", EXPECTED["vectors"])
def test_rounding_to_8_bits_changes_little(kind):
    rounded = replace(first_window(TWINS / kind), quantized=True)(TEXTS)
    assert 1e-5 < abs(rounded - EXPECTED["vectors"][kind]).max() < 0.03


def test_a_rounded_vector_does_not_depend_on_the_other_rows():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcdefg"), rng.integers(1, 60))) for _ in range(200)]
    encoder = replace(SentenceEncoder.find(str(TWINS / "xlm-roberta")), quantized=True)
    assert_array_equal(encoder._encode(texts), [encoder._encode([text])[0] for text in texts])


def test_a_long_text_is_the_mean_of_its_windows():
    encoder = SentenceEncoder.find(str(TWINS / "bert"))
    start, end = "abcdefghijk lmnopqrstuv", "the end"  # The first fills a window of 24 tokens.
    mean = np.array([24, 8]) @ encoder([start, end])
    assert_allclose(encoder([f"{start} {end}"])[0], mean / np.linalg.norm(mean), atol=1e-6)


def test_older_settings_and_the_prefix_of_e5(tmp_path):
    files = {
        "1_Pooling/config.json": {
            "pooling_mode_mean_tokens": True,
            "pooling_mode_cls_token": False,
        },
        "sentence_bert_config.json": {"max_seq_length": 24, "do_lower_case": True},
        "tokenizer_config.json": {"model_max_length": 1e30},
        "config_sentence_transformers.json": {},
    }
    plain, e5 = (changed("xlm-roberta", tmp_path / n, files) for n in ("own", "e5-small-v2"))
    expected = np.array(EXPECTED["vectors"]["xlm-roberta"])[2:]
    assert_allclose(first_window(plain)([f"ASK: {t}" for t in TEXTS[2:]]), expected, atol=1e-5)
    prefixed = first_window(plain)([f"query: {text}" for text in TEXTS])
    assert_allclose(first_window(e5)(TEXTS), prefixed, atol=1e-6)


def test_weights_in_half_precision_and_under_a_prefix(tmp_path):
    file = changed("bert", tmp_path / "own", {}) / "model.safetensors"
    weights = {f"bert.{k}": v.astype(ml_dtypes.bfloat16) for k, v in load_file(file).items()}
    save_file({key.replace("Norm.weight", "Norm.gamma"): v for key, v in weights.items()}, file)
    assert_allclose(first_window(file.parent)(TEXTS), EXPECTED["vectors"]["bert"], atol=0.02)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config.json": {"model_type": "t5"}}, "type 't5', and not one of bert"),
        ({"config.json": {"model_type": "bert", "hidden_act": "relu"}}, "hidden_act='relu'"),
        ({"modules.json": [{"type": "models.LSTM", "path": "1"}]}, "LSTM module"),
        ({"1_Pooling/config.json": {"pooling_mode": "median"}}, "Pooling module"),
        ({"model.safetensors": "no weights"}, "damaged"),
    ],
)
def test_a_model_that_cannot_be_run_is_refused_with_the_cause(files, cause, tmp_path):
    with pytest.raises(InputError, match=f"{cause}.*--text-model"):
        first_window(changed("bert", tmp_path / "own", files))(TEXTS)


@pytest.fixture
def hub(monkeypatch):
    """Hugging Face, with a tiny model under any name."""
    listed = [SimpleNamespace(rfilename=file.as_posix()) for file in files_in(TWINS / "bert")]
    info = SimpleNamespace(sha="commit", siblings=listed)
    monkeypatch.setattr(huggingface_hub, "model_info", lambda name, timeout: info)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda name, file, revision: Path(TWINS, "bert", file)
    )


def test_a_model_on_hugging_face_is_pinned_and_listed_once(hub, monkeypatch):
    encoder = first_window("some/model")
    assert encoder.revision == "commit"
    assert_allclose(encoder(TEXTS), EXPECTED["vectors"]["bert"], atol=1e-5)
    monkeypatch.setattr(huggingface_hub, "model_info", None)
    assert first_window("some/model") == encoder


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("hf_hub_download", GatedRepoError, "gated.*huggingface.co/some/model.*hf auth login"),
        ("model_info", RepositoryNotFoundError, "neither a folder nor public.*hf auth login"),
    ],
)
def test_a_closed_model_says_how_to_log_in(hub, monkeypatch, call, error, words):
    def refuse(*arguments, **options):
        raise error.__new__(error)

    monkeypatch.setattr(huggingface_hub, call, refuse)
    with pytest.raises(InputError, match=words):
        SentenceEncoder.find("some/model")

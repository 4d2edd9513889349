"""Sentences as vectors, by a pretrained encoder that runs on ONNX Runtime."""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fewlabel.errors import InputError
from fewlabel.features.encoders.cache import cached_vectors
from fewlabel.numerics.threads import batches, in_threads

logger = logging.getLogger(__name__)

_MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * _MOST_TOKENS
_CUT = {"direction": "Right", "max_length": _MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
_BATCH_TOKENS = 512
# How protobuf writes a tensor's entry "location", up to the length of the file's name.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_CHOICES = (
    "Pass --text-model (text_model= in Python) another Hugging Face model with ONNX weights, "
    "a local folder with tokenizer.json and model.onnx, or 'none' to use word counts alone."
)


@dataclass(frozen=True)
class _Files:
    vocabulary: Path
    network: Path
    revision: str


@dataclass(frozen=True)
class SentenceEncoder:
    """A model on Hugging Face with its commit, or a folder with the digest of its files."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str) -> "SentenceEncoder":
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name, _locate(name, None).revision)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's token vectors, at length 1."""
        revision = _whole_revision(self.name, self.revision)
        return cached_vectors(revision, [t[:_MOST_CHARACTERS] for t in texts], self._encode)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        tokenizer, session = _load(self.name, _whole_revision(self.name, self.revision))
        tokens = [each.ids for each in tokenizer.encode_batch(list(texts))]
        lengths = np.array([len(ids) for ids in tokens])
        # Texts of one length need no padding, which is wasted work.
        alike = [np.flatnonzero(lengths == length) for length in np.unique(lengths)[::-1]]
        parts = [
            rows[part]
            for rows in alike
            for part in batches(len(rows), _BATCH_TOKENS // max(1, lengths[rows[0]]))
        ]

        def encode(rows: np.ndarray) -> np.ndarray:
            ids = np.array([tokens[row] if len(tokens[row]) else [0] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
            output = session.run(None, {i.name: inputs[i.name] for i in session.get_inputs()})[0]
            return output.mean(axis=1) if output.ndim == 3 else output

        vectors = np.vstack(in_threads(encode, parts))[np.argsort(np.concatenate(parts))]
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    files = _locate(name, revision)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A batch for each thread is faster than a shared batch.
    try:
        settings = json.loads(files.vocabulary.read_bytes()) | {"padding": None, "truncation": _CUT}
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        session = onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a base class for its errors.
        raise InputError(f"The text model {name!r} is damaged ({error}). {_CHOICES}") from error
    # From 1.0 on, a tokenizer must be compiled. transformers still installs an earlier version.
    return getattr(tokenizer, "compile", lambda: tokenizer)(), session


def _locate(name: str, revision: str | None) -> _Files:
    if not Path(name).is_dir():
        vocabulary = _download(name, "tokenizer.json", revision)
        revision = vocabulary.parent.name
        network = _download(name, "onnx/model.onnx", revision)
        for file in _weight_files(network.read_bytes()):
            _download(name, f"onnx/{file}", revision)
        return _Files(vocabulary, network, revision)
    vocabulary = Path(name, "tokenizer.json")
    networks = [*Path(name).glob("model.onnx"), *Path(name).glob("onnx/model.onnx")]
    if not vocabulary.is_file() or not networks:
        raise InputError(f"{name} lacks tokenizer.json or model.onnx. {_CHOICES}")
    graph = networks[0].read_bytes()
    digest = hashlib.sha256(vocabulary.read_bytes() + graph)
    without_weight_files = digest.hexdigest()  # This is what release 0.1.0 stored.
    for file in _weight_files(graph):
        if not (path := networks[0].parent / file).is_file():
            raise InputError(f"{name} lacks {file}, which holds its weights. {_CHOICES}")
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    if revision not in (None, digest.hexdigest(), without_weight_files):
        raise InputError(f"The text model in {name} has changed. Put it back, or fit again.")
    return _Files(vocabulary, networks[0], digest.hexdigest())


@lru_cache(maxsize=8)
def _whole_revision(name: str, revision: str) -> str:
    return _locate(name, revision).revision if Path(name).is_dir() else revision


def _weight_files(graph: bytes) -> list[str]:
    """The files beside an ONNX graph in which it keeps weights, such as model.onnx_data."""
    found = (graph[m.end() : m.end() + m[1][0]] for m in _LOCATION.finditer(graph))
    return sorted({name.decode(errors="replace") for name in found})


def _download(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(path := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(path)
        logger.info("Downloading the text model %s (%s)", name, file)
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The client passes on its network library's errors.
        raise InputError(
            f"The text model {name!r} is not a folder, and its {file} could not be downloaded "
            f"({type(error).__name__}). Check the name and the network. {_CHOICES}"
        ) from error

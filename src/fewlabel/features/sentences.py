"""Sentences as vectors, by a pretrained encoder that runs on ONNX Runtime."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fewlabel.compiled import batches, in_threads
from fewlabel.errors import InputError
from fewlabel.features.cache import cached_vectors

logger = logging.getLogger(__name__)

_MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * _MOST_TOKENS
_CUT = {"direction": "Right", "max_length": _MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
_BATCH_TOKENS = 512
_CHOICES = (
    "Pass --text-model (text_model= in Python) another Hugging Face model with ONNX weights, "
    "a local folder with tokenizer.json and model.onnx, or 'none' to use word counts alone."
)


@dataclass(frozen=True)
class SentenceEncoder:
    """A model on Hugging Face with its commit, or a folder with the digest of its files."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str) -> "SentenceEncoder":
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name, _locate(name, None)[2])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's token vectors, at length 1."""
        return cached_vectors(self.revision, [t[:_MOST_CHARACTERS] for t in texts], self._encode)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        tokenizer, session = _load(self.name, self.revision)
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

    vocabulary, weights, found = _locate(name, revision)
    if found != revision:
        raise InputError(f"The text model in {name} has changed. Put it back, or fit again.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A batch for each thread is faster than a shared batch.
    try:
        settings = json.loads(vocabulary.read_bytes()) | {"padding": None, "truncation": _CUT}
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:  # Neither library has a base class for its errors.
        raise InputError(f"The text model {name!r} is damaged ({error}). {_CHOICES}") from error
    # From 1.0 on, a tokenizer must be compiled. transformers still installs an earlier version.
    return getattr(tokenizer, "compile", lambda: tokenizer)(), session


def _locate(name: str, revision: str | None) -> tuple[Path, Path, str]:
    """The tokenizer's file, the weights' file, and their revision."""
    if not Path(name).is_dir():
        vocabulary = _download(name, "tokenizer.json", revision)
        revision = vocabulary.parent.name
        return vocabulary, _download(name, "onnx/model.onnx", revision), revision
    vocabulary = Path(name, "tokenizer.json")
    weights = [*Path(name).glob("model.onnx"), *Path(name).glob("onnx/model.onnx")]
    if not vocabulary.is_file() or not weights:
        raise InputError(f"{name} lacks tokenizer.json or model.onnx. {_CHOICES}")
    digest = hashlib.sha256(vocabulary.read_bytes() + weights[0].read_bytes())
    return vocabulary, weights[0], digest.hexdigest()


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

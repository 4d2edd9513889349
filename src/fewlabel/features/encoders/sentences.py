"""Sentences as vectors, by a pretrained encoder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from fewlabel.defaults import MULTILINGUAL_MODEL
from fewlabel.features.encoders.cache import cached_vectors
from fewlabel.features.encoders.networks.architectures import (
    WEIGHTS,
    ExportedNetwork,
    TextNetwork,
    Weights,
)
from fewlabel.features.encoders.networks.hub import Repository
from fewlabel.features.encoders.networks.recipes import POOLINGS, TOKENIZER, Recipe, read_recipe
from fewlabel.numerics.matrix import unit_rows
from fewlabel.numerics.threads import batches, in_threads

_MOST_TOKENS = 1024
_TOKEN_CHARACTERS = 20
_BATCH_TOKENS = 512


@dataclass(frozen=True)
class SentenceEncoder:
    """A model on Hugging Face with its commit, or a folder with the digest of its files.

    A long text is read in up to so many `windows` of the model's length. Models know little
    text in capitals, so one that `folds_capitals` reads such a text in lower case.
    """

    name: str
    revision: str
    recipe: Recipe = field(default_factory=Recipe)
    windows: int = 1
    quantized: bool = False
    folds_capitals: bool = field(default=False, repr=False)

    @classmethod
    def find(cls, name: str) -> SentenceEncoder:
        model = Repository("text", name).listing()
        with model.reading():
            recipe = read_recipe(model)
        windows = max(1, _MOST_TOKENS // recipe.length)
        # Rounding is measured to suit this model. It harms those whose values have far outliers.
        quantized = name == MULTILINGUAL_MODEL
        return cls(model.name, model.version(recipe.files(model)), recipe, windows, quantized, True)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A vector of length 1 for each text."""
        texts = [text[: _TOKEN_CHARACTERS * self.recipe.length * self.windows] for text in texts]
        texts = [t.lower() if self.folds_capitals and t.isupper() else t for t in texts]
        key = repr(replace(self, name="", revision=_version(self)))
        return cached_vectors(
            "text", key, texts, lambda rows: self._encode([texts[r] for r in rows])
        )

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of the vectors of each text's windows, weighted by their lengths."""
        reader = _load(self)
        each = [reader.windows(text)[: self.windows] for text in texts]
        windows = [window for own in each for window in own]
        lengths = np.array([len(window) for window in windows])
        # Windows of one length need no padding, which is wasted work.
        alike = [np.flatnonzero(lengths == length) for length in np.unique(lengths)[::-1]]
        parts = [
            rows[part]
            for rows in alike
            for part in batches(len(rows), _BATCH_TOKENS // lengths[rows[0]])
        ]
        found = in_threads(
            lambda rows: reader(np.array([windows[r] for r in rows], np.int64)), parts
        )
        vectors = np.vstack(found)[np.argsort(np.concatenate(parts))] * lengths[:, None]
        return unit_rows(np.add.reduceat(vectors, np.cumsum([0, *map(len, each[:-1])])))


class _Reader:
    """A loaded model: from text to windows of token numbers, and from those to vectors."""

    def __init__(self, model: Repository, recipe: Recipe, quantized: bool) -> None:
        paths = {file: model.path(file) for file in recipe.files(model)}
        self.recipe, self.tokenizer = recipe, _tokenizer(paths[TOKENIZER].read_bytes())
        self.network: Callable[[np.ndarray], np.ndarray]
        if recipe.is_onnx:
            self.network = ExportedNetwork(list(paths.values())[1])
        else:
            config = json.loads(paths["config.json"].read_bytes())
            self.network = TextNetwork(config, Weights(paths[WEIGHTS]), quantized)
        files = (step.weights for step in recipe.steps if step.weights)
        self.linears = {file: Weights(paths[file]).affine("linear") for file in files}
        # Every window gets the marks that the tokenizer puts around a text, and the prompt.
        marked, bare = self.tokenizer.encode("a").ids, self._tokens("a")
        start = next(i for i in range(len(marked)) if marked[i : i + len(bare)] == bare)
        self.prompt = self._tokens(recipe.prompt.rstrip())
        self.head, self.tail = marked[:start] + self.prompt, marked[start + len(bare) :]

    def _tokens(self, text: str) -> list[int]:
        text = text.lower() if self.recipe.lowercase else text
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def windows(self, text: str) -> list[list[int]]:
        tokens = self._tokens(self.recipe.prompt + text)[len(self.prompt) :]
        parts = batches(len(tokens) or 1, self.recipe.length - len(self.head) - len(self.tail))
        return [self.head + tokens[part] + self.tail or [0] for part in parts]

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        output = self.network(ids)
        if output.ndim == 2:
            return output
        if self.prompt and not self.recipe.pools_prompt:
            output = output[:, min(len(self.head), ids.shape[1] - 1) :]
        vectors = np.hstack([POOLINGS[mode](output) for mode in self.recipe.pooling])
        for step in self.recipe.steps:
            if linear := self.linears.get(step.weights or ""):
                vectors = vectors @ linear.weight.T + linear.bias
                vectors = np.tanh(vectors) if step.tanh else vectors
            else:
                vectors = unit_rows(vectors)
        return vectors


def _tokenizer(settings: bytes) -> Any:
    from tokenizers import Tokenizer

    uncut = json.loads(settings) | {"padding": None, "truncation": None}
    tokenizer = Tokenizer.from_str(json.dumps(uncut))
    # From 1.0 on, a tokenizer must be compiled. transformers still installs an earlier version.
    return getattr(tokenizer, "compile", lambda: tokenizer)()


@lru_cache(maxsize=2)  # A table may have a column for each of the two default models.
def _load(encoder: SentenceEncoder) -> _Reader:
    model = Repository("text", encoder.name, encoder.revision)
    with model.reading():
        return _Reader(model, encoder.recipe, encoder.quantized)


@lru_cache(maxsize=8)
def _version(encoder: SentenceEncoder) -> str:
    model = Repository("text", encoder.name, encoder.revision)
    return model.checked_version(encoder.recipe.files)

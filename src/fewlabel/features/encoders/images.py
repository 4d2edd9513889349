"""Pictures as vectors, by a pretrained encoder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PIL import Image

from fewlabel.defaults import IMAGE_MODEL
from fewlabel.features.encoders.cache import cached_vectors
from fewlabel.features.encoders.networks.architectures import (
    IMAGE_TYPES,
    WEIGHTS,
    ImageNetwork,
    Weights,
    unsupported,
)
from fewlabel.features.encoders.networks.hub import Repository
from fewlabel.features.parsing.pictures import Pictures
from fewlabel.features.parsing.pixels import Unreadable, fingerprint, read_picture
from fewlabel.numerics.matrix import unit_rows
from fewlabel.numerics.threads import in_threads

_FILES = "config.json", "preprocessor_config.json", WEIGHTS
_SIDE = 224
_WIDEST = 4


@dataclass(frozen=True)
class Encoded:
    """A row with no picture has a vector of NaN. `problems` says why, unless its cell is empty."""

    vectors: np.ndarray
    problems: dict[int, str]

    @property
    def gaps(self) -> np.ndarray:
        return np.isnan(self.vectors[:, 0])


@dataclass(frozen=True)
class ImageEncoder:
    """A model on Hugging Face with its commit, or a folder with the digest of its files.

    A picture is resized to about `side` by `side` pixels, in squares of `patch` pixels. Its vector
    has `width` numbers.
    """

    name: str
    revision: str
    width: int
    side: int
    patch: int
    keeps_shape: bool
    quantized: bool

    @classmethod
    def find(cls, name: str) -> ImageEncoder:
        model = Repository("image", name).listing()
        with model.reading():
            config = model.settings("config.json")
            if absent := [file for file in _FILES if not model.has(file)]:
                raise model.refusal(f"lacks {absent[0]}")
            if obstacle := unsupported(config, IMAGE_TYPES):
                raise model.refusal(obstacle)
            flexible = config["model_type"] == "dinov2"  # It was trained on several sizes.
            return cls(
                model.name,
                model.version(_FILES),
                width=3 * config["hidden_size"],
                side=min(_SIDE, config["image_size"]) if flexible else config["image_size"],
                patch=config["patch_size"],
                keeps_shape=flexible,
                quantized=name == IMAGE_MODEL,
            )

    def __call__(self, pictures: Pictures, rows: Sequence[int]) -> Encoded:
        """A vector of length 1 for each of the rows."""
        digests: dict[int, str] = {}
        problems: dict[int, str] = {}
        for row in rows:
            try:
                if source := pictures[row]:
                    digests[row] = fingerprint(source, self.side)
            except Unreadable as problem:
                problems[row] = str(problem)
        opened, failures = list(digests), dict[str, str]()

        def encode(places: list[int]) -> np.ndarray:
            reader = _load(self)

            def vector(row: int) -> np.ndarray:
                try:
                    return reader(read_picture(pictures[row] or b"", self.side))
                except Unreadable as problem:
                    failures[digests[row]] = str(problem)
                    return np.full(self.width, np.nan)

            return np.array(in_threads(vector, [opened[place] for place in places]))

        vectors = np.full((len(rows), self.width), np.nan, np.float32)
        if opened:
            key = repr(replace(self, name="", revision=_version(self)))
            found = cached_vectors("pictures", key, list(digests.values()), encode)
            vectors[np.isin(rows, opened)] = found
        problems |= {row: failures[each] for row, each in digests.items() if each in failures}
        return Encoded(vectors, dict(sorted(problems.items())))

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        """The whole picture is kept, since what tells its class may lie at an edge."""
        shape = np.clip(width / height, 1 / _WIDEST, _WIDEST) if self.keeps_shape else 1
        across, down = (round(self.side / self.patch * shape**power) for power in (0.5, -0.5))
        return across * self.patch, down * self.patch


class _Reader:
    """A loaded model."""

    def __init__(self, model: Repository, encoder: ImageEncoder) -> None:
        config, self.settings = (json.loads(model.path(file).read_bytes()) for file in _FILES[:2])
        self.network = ImageNetwork(config, Weights(model.path(WEIGHTS)), encoder.quantized)
        self.size_for = encoder.size_for

    def __call__(self, picture: Image.Image) -> np.ndarray:
        """The class token, the mean of the patches, and their extremes, which keep small things."""
        resized = picture.resize(self.size_for(*picture.size), self.settings.get("resample", 2))
        pixels = np.asarray(resized, np.float32) / 255
        if self.settings.get("do_normalize", True):
            pixels -= self.settings.get("image_mean", 0.5)
            pixels /= self.settings.get("image_std", 0.5)
        tokens = self.network(pixels)
        patches = tokens[1:]
        parts = tokens[0], patches.mean(axis=0), patches.max(axis=0) + patches.min(axis=0)
        return unit_rows(np.array(parts)).ravel() / np.sqrt(len(parts))


@lru_cache(maxsize=1)
def _load(encoder: ImageEncoder) -> _Reader:
    model = Repository("image", encoder.name, encoder.revision)
    with model.reading():
        return _Reader(model, encoder)


@lru_cache(maxsize=8)
def _version(encoder: ImageEncoder) -> str:
    return Repository("image", encoder.name, encoder.revision).checked_version(lambda _: _FILES)

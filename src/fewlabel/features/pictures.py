"""A column of pictures: recognizing one, and what becomes of those that cannot be read."""

import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewlabel.errors import InputError, counted, listing
from fewlabel.features.columns import Blocks, Column, LeftOut
from fewlabel.features.parsing.pictures import Pictures
from fewlabel.features.strictness import FEW_ROWS

if TYPE_CHECKING:
    from fewlabel.features.encoders.images import ImageEncoder


@dataclass(frozen=True)
class Picture(Column):
    """A gap gets the `mean` vector of a sample."""

    model: ImageEncoder
    mean: np.ndarray

    @property
    def use(self) -> str:
        return f"picture (by {self.model.name})"

    def encode_pictures(self, name: str, pictures: Pictures, strict: bool) -> Blocks:
        encoded = self.model(pictures, range(len(pictures)))
        gaps = encoded.gaps
        if strict and gaps.all() and len(gaps) >= FEW_ROWS:
            raise InputError(
                f"Column {name!r} held pictures when the model was fitted, and now none can be "
                f"read. {_where(pictures)} Fill it as it was, or fit again without it."
            )
        for problem, count in Counter(encoded.problems.values()).items():
            rows = [row for row, its in encoded.problems.items() if its == problem]
            warnings.warn(
                f"Column {name!r} has {counted(count, 'picture')} that "
                f"{'is' if count == 1 else 'are'} {problem}: {_naming(pictures, rows)}. "
                "Such a cell counts as a gap.",
                stacklevel=2,
            )
        encoded.vectors[gaps] = self.mean
        return {"vectors": encoded.vectors}

    def suffixes(self) -> list[str]:
        return [f"[{place}]" for place in range(self.model.width)]


def learn_pictures(pictures: Pictures, model_name: str) -> Column:
    from fewlabel.features.encoders.images import ImageEncoder

    model = ImageEncoder.find(model_name)
    encoded = model(pictures, list(pictures.sample))
    vectors = encoded.vectors[~encoded.gaps]
    return Picture(model, vectors.mean(axis=0)) if len(vectors) else LeftOut("broken pictures")


def warn_unopened(name: str, pictures: Pictures) -> None:
    example = pictures.cells.item(next(iter(pictures.sample)))
    warnings.warn(
        f"Column {name!r} seems to name pictures, such as {str(example)[:80]!r}, but none that was "
        f"tried could be opened, so only the names are used. {_where(pictures)}",
        stacklevel=2,
    )


def _where(pictures: Pictures) -> str:
    return (
        f"Relative paths start at {pictures.folder.absolute()}, and nothing is fetched from a URL."
    )


def _naming(pictures: Pictures, rows: list[int]) -> str:
    if isinstance(pictures[rows[0]], Path):
        return listing([str(pictures.cells.item(row))[:200] for row in rows], 3)
    return f"row {listing([row + 1 for row in rows], 3)}"

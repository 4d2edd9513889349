"""Rows as points in one good view, for choosing among them and for drawing them."""

import numpy as np

from fewlabel.features.encoder import Parts
from fewlabel.representation.representation import Representation, Rows
from fewlabel.representation.views import RELATED


class Points:
    """Learned from a sample. The first coordinates vary the most."""

    def __init__(self, sample: Parts, may_be_words: bool) -> None:
        self.table = Representation(sample, may_be_words, seed=0)
        self.of_sample: np.ndarray = self.table[RELATED]

    def __call__(self, parts: Parts) -> np.ndarray:
        if not len(parts):
            return self.of_sample[:0]
        return Rows(self.table.preparation(parts), self.table.steps).named(self.table.name(RELATED))

"""Rows as points in one good view, for drawing them."""

import numpy as np

from fewlabel.features.encoder import Parts
from fewlabel.representation.representation import Representation
from fewlabel.representation.views import RELATED


class Points:
    """Learned from a sample. The first coordinates vary the most."""

    def __init__(self, sample: Parts, may_be_words: bool) -> None:
        self.of_sample: np.ndarray = Representation(sample, may_be_words, seed=0)[RELATED]

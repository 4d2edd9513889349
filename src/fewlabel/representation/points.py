"""Rows as points in one good view, for choosing among them and for drawing them."""

import numpy as np

from fewlabel.features.encoder import Parts
from fewlabel.representation.preparation import learn_preparation
from fewlabel.representation.views import LearningViews, Views

_VIEW = "scaled/related/axes"


class Points:
    """Learned from a sample. The first coordinates vary the most."""

    def __init__(self, sample: Parts, may_be_words: bool) -> None:
        self.preparation = learn_preparation(sample, may_be_words)
        self.views = LearningViews(self.preparation(sample), n_classes=2, seed=0)
        self.of_sample: np.ndarray = self.views[_VIEW]

    def __call__(self, parts: Parts) -> np.ndarray:
        if not len(parts):
            return self.of_sample[:0]
        return Views(self.preparation(parts), self.views.steps)[_VIEW]

"""The base of the methods that work on a matrix of numbers."""

from typing import Any

from sklearn.utils import Tags

from fewlabel.base import SemiSupervisedClassifier
from fewlabel.features.inputs import Matrix, read_matrix
from fewlabel.labels import Labels


class TabularClassifier(SemiSupervisedClassifier):
    """Takes arrays and sparse matrices as they are, and encodes data frames.

    Attributes
    ----------
    encoder_ : TableEncoder or None
        How the columns were read, if `fit` was given a frame.
    """

    def _read(self, X: Any, labels: Labels | None = None) -> Matrix:
        return read_matrix(self, X, labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

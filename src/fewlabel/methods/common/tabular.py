"""The bases of the methods that work on a matrix of numbers."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from fewlabel.base import SemiSupervisedClassifier
from fewlabel.errors import InputError
from fewlabel.features.inputs import read_matrix
from fewlabel.numerics.matrix import Matrix, dense
from fewlabel.numerics.projection import learn_projection
from fewlabel.representation.scaling import learn_limits, learn_scaling
from fewlabel.targets.labels import Labels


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


class ScaledInput:
    """Reads X with its columns on one scale, as the `scale` parameter says; see `learn_scaling`.

    Attributes
    ----------
    limits_ : array of shape (2, n_columns) or None
        The least and the greatest value of each column that are kept, if some lay far outside.
    scaling_ : Scaling
    projection_ : Projection or None
        The principal components, if the table was too wide for the method.
    """

    scale: bool | str
    encoder_: Any
    limits_: np.ndarray | None = None

    def _components(self, X: Matrix) -> int | None:
        """How many principal components to reduce the scaled table to, if it needs reducing."""
        return None

    def _read(self, X: Any, labels: Labels | None = None) -> Matrix:
        X = read_matrix(self, X, labels)
        if labels is not None:
            if not isinstance(self.scale, bool) and self.scale != "auto":
                raise InputError(f"scale is {self.scale!r}; choose 'auto', True or False.")
            self.limits_ = learn_limits(X) if self.scale == "auto" else None
        if self.limits_ is not None:
            X = dense(X).clip(*self.limits_)
        if labels is not None:
            self.scaling_ = learn_scaling(X, self.scale)
        X = self.scaling_(X)
        if labels is not None:
            count = self._components(X)
            self.projection_ = learn_projection(X, count) if count else None
        return self.projection_(X) if self.projection_ else X


class ScaledClassifier(ScaledInput, TabularClassifier):
    """A classifier that works on scaled columns."""

"""The default: a weighted vote of many methods, with nothing to tune."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_random_state

from fewlabel.auto.fitting import fit_labeler
from fewlabel.base import SemiSupervisedClassifier
from fewlabel.defaults import TEXT_MODEL
from fewlabel.errors import NEEDS_LINKS, InputError
from fewlabel.features.encoder import Parts
from fewlabel.features.inputs import read_parts
from fewlabel.graph.building import check_graph
from fewlabel.representation.preparation import may_be_words
from fewlabel.targets.labels import Labels


class AutoClassifier(SemiSupervisedClassifier):
    """Label a table with a vote of about thirty methods, weighted by the few labels there are.

    The members follow neighbor graphs, clusters and Gaussian classes, or use the labels alone. One
    whose assumption is false for the table predicts held-out labels badly, and loses its say.

    Parameters
    ----------
    text_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    summary_ : Summary
        The estimated error, the members' weights, and the rows that deserve a second look.
    encoder_ : TableEncoder or None
        How the columns were read, if `fit` was given a frame.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from fewlabel.model_selection import hide_labels
    >>> X, truth = load_digits(return_X_y=True)
    >>> model = AutoClassifier(random_state=0).fit(X, hide_labels(truth, 50, random_state=0))
    >>> bool(np.mean(model.transduction_ == truth) > 0.9)
    True
    """

    encoder_: Any

    def __init__(
        self,
        *,
        text_model: str | None = TEXT_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.text_model = text_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def fit(self, X: Any, y: Any, graph: Any = None) -> Self:
        """Learn from all rows of an array, a sparse matrix, or a pandas or polars frame.

        `graph` holds the weights of the user's own links between the rows. They help to label the
        fitted rows; new rows are predicted from their columns. With a graph, X may be None.
        """
        self.graph_only_ = X is None and graph is not None
        links = (
            None if graph is None else check_graph(graph, len(y) if X is None else np.shape(X)[0])
        )
        if links is not None and X is None:
            X = neighborhoods(links)
        return self._fit_and_label(X, y, links=links)

    def _read(self, X: Any, labels: Labels | None = None) -> Parts:
        if labels is None and self.graph_only_:
            raise InputError(NEEDS_LINKS)
        return read_parts(self, X, labels)

    def _fit(self, X: Parts, labels: Labels, links: Any = None) -> np.ndarray:
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.labeler_, probabilities, self.summary_ = fit_labeler(
            X, labels, links, may_be_words(self.encoder_), seed
        )
        return probabilities

    def _predict_proba(self, X: Parts) -> np.ndarray:
        return self.labeler_(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def neighborhoods(links: sparse.csr_array) -> sparse.csr_array:
    """Columns for rows that have none: rows then resemble each other if they share neighbors."""
    return sparse.csr_array(links + sparse.eye_array(links.shape[0]) > 0, dtype=float)

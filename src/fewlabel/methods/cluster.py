"""Cluster, then label: rows in one cluster tend to share a class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import pairwise_distances_argmin

from fewlabel.base import doubted
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError
from fewlabel.methods.common.learners import class_probabilities, seeded
from fewlabel.methods.common.plain import as_plain
from fewlabel.methods.common.tabular import ScaledClassifier
from fewlabel.methods.common.unreached import warn_unreached
from fewlabel.numerics.matrix import Matrix, distinct_rows, sample_rows, sum_by
from fewlabel.representation.scaling import is_wide_sparse
from fewlabel.targets.labels import Labels

_COMPONENTS = 50
_SAMPLE_ROWS = 10_000


class ClusterThenLabelClassifier(ScaledClassifier):
    """Cluster all rows, name each cluster after its labeled rows, then train a classifier.

    A cluster takes the most common class of its labeled rows. One with no labeled row, or with a
    tie, teaches the classifier nothing; nor do rows that the clusterer calls noise. Rows in a
    cluster with no label get the classifier's guess at a low confidence, and are flagged. So do
    new rows whose nearest cluster center is such a cluster's.

    Parameters
    ----------
    clusterer : object with `fit_predict`, or None
        None is k-means, with a cluster for every three labels and at least two for each class
        where there are that many labels.
    classifier : classifier or None
        None is extremely randomized trees. Either default learns from at most 10,000 of the
        unlabeled rows.
    scale : "auto" or bool
        As for `GraphClassifier`. Both models get the scaled columns, or 50 principal components
        of a wide sparse table.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    clusters_ : array of shape (n_rows,)
        Each row's cluster, or −1 for noise.
    classifier_ : classifier
    unreached_ : boolean array of shape (n_rows,)
        The rows in a cluster with no labeled row.
    """

    def __init__(
        self,
        clusterer: Any = None,
        classifier: Any = None,
        *,
        scale: bool | str = "auto",
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.clusterer = clusterer
        self.classifier = classifier
        self.scale = scale
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _components(self, X: Matrix) -> int | None:
        return _COMPONENTS if is_wide_sparse(X) else None

    def _fit(self, X: Matrix, labels: Labels) -> np.ndarray:
        if isinstance(self.classifier, FrozenEstimator):
            raise InputError("A frozen classifier cannot learn from clusters. Pass it unfrozen.")
        self.clusters_ = self._cluster(X, labels)
        names, clusters = np.unique(self.clusters_, return_inverse=True)
        votes = sum_by(clusters[labels.labeled], labels.one_hot, len(names))
        runner_up, winner = np.sort(votes)[:, -2:].T
        named = np.where((winner > runner_up) & (names >= 0), votes.argmax(axis=1), -1)
        codes = np.where(labels.codes >= 0, labels.codes, named[clusters])

        rows, classifier = np.arange(len(codes)), self.classifier
        if classifier is None:
            rows = labels.sample(_SAMPLE_ROWS, np.random.default_rng(self.random_state))
            classifier = ExtraTreesClassifier()
        rows = rows[codes[rows] >= 0]
        self.classifier_ = seeded(classifier, self.random_state)
        self.classifier_.fit(X[rows], labels.classes[codes[rows]])
        if self.classifier is None:
            self.classifier_ = as_plain(self.classifier_)

        centers = sum_by(clusters, X, len(names)) / np.bincount(clusters)[:, None]
        self.centers_, self.unnamed_ = centers[names >= 0], (winner == 0)[names >= 0]
        self.unreached_ = ((winner == 0) & (names >= 0))[clusters]
        warn_unreached(self.unreached_, "clusters")
        return self._probabilities(X, self.unreached_)

    def _cluster(self, X: np.ndarray, labels: Labels) -> np.ndarray:
        if self.clusterer is not None:
            if not hasattr(self.clusterer, "fit_predict"):
                raise InputError(f"{self.clusterer!r} has no fit_predict. Pass a clusterer.")
            return np.asarray(seeded(self.clusterer, self.random_state).fit_predict(X))
        sample, n_labels = sample_rows(X, _SAMPLE_ROWS), len(labels.labeled)
        wanted = max(2 * len(labels.classes), min(n_labels // 3, 300))
        count = min(wanted, n_labels, len(distinct_rows(sample)[0]))
        return KMeans(count, n_init=3, random_state=self.random_state).fit(sample).predict(X)

    def _probabilities(self, X: np.ndarray, unreached: np.ndarray) -> np.ndarray:
        probabilities = class_probabilities(self.classifier_, X, self.classes_)
        probabilities[unreached] = doubted(probabilities[unreached])
        return probabilities

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        unreached = np.zeros(len(X), bool)
        if self.unnamed_.any():
            unreached = self.unnamed_[pairwise_distances_argmin(X, self.centers_)]
        return self._probabilities(X, unreached)

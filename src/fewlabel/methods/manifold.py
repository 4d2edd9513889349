"""Manifold regularization: a kernel model that must vary slowly along the graph."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.special import softmax

from fewlabel.base import doubted
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_number
from fewlabel.graph import laplacian
from fewlabel.graph.propagation import reached
from fewlabel.graph.rows import row_graph
from fewlabel.methods.common.shares import class_shares
from fewlabel.methods.common.tabular import ScaledClassifier
from fewlabel.methods.common.unreached import warn_unreached
from fewlabel.numerics.linear import Linear
from fewlabel.numerics.matrix import Matrix
from fewlabel.numerics.threads import batches, in_threads
from fewlabel.representation.kernel import learn_kernel_features
from fewlabel.targets.labels import Labels

_SPREAD = 3.0


class ManifoldClassifier(ScaledClassifier):
    """Laplacian-regularized least squares (Belkin, Niyogi and Sindhwani 2006).

    Finds the RBF-kernel function f, with a free intercept, that minimizes

        Σ_labeled ‖one-hot label − f‖² + ridge · ‖f‖²_K + smoothing · (l/n) · fᵀLf

    for l labels and n nodes. The weights in L are scaled to a mean degree of 1. A new row needs
    no links, also after a fit on the user's graph.

    Parameters
    ----------
    smoothing : float
        The weight of the graph. 0 gives kernel ridge regression.
    ridge : float
    gamma : float or None
        The kernel is exp(−gamma · distance²). None takes a width from the data.
    n_neighbors : int
    n_landmarks : int
        f is built on at most this many random rows, which is exact for a table no larger.
    class_shares, scale
        As for `GraphClassifier`.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    unreached_ : boolean array of shape (n_rows,)
        The rows from which no path leads to a label. They get a low confidence, as do new rows
        among them.
    """

    def __init__(
        self,
        smoothing: float = 10.0,
        *,
        ridge: float = 0.01,
        gamma: float | None = None,
        n_neighbors: int = 10,
        n_landmarks: int = 1000,
        class_shares: Any = "auto",
        scale: bool | str = "auto",
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.smoothing = smoothing
        self.ridge = ridge
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.n_landmarks = n_landmarks
        self.class_shares = class_shares
        self.scale = scale
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def fit(self, X: Any, y: Any, graph: Any = None) -> Self:
        """Learn from all rows. `graph` holds the weights between them, if the user has any."""
        return self._fit_and_label(X, y, graph=graph)

    def _fit(self, X: Matrix, labels: Labels, graph: Any = None) -> np.ndarray:
        check_number("smoothing", self.smoothing)
        check_number("ridge", self.ridge, strict=True)
        shares = class_shares(X, labels, self.class_shares)
        rng = np.random.default_rng(self.random_state)
        # A function of this few landmarks gains nothing from a larger built graph.
        rows = labels.sample(20 * self.n_landmarks if graph is None else X.shape[0], rng)
        self.features_ = learn_kernel_features(X, self.gamma, self.n_landmarks, rng)
        known = labels.take(rows)
        links = row_graph(X[rows], len(rows), graph, self.n_neighbors, None)
        features = self.features_(X[rows[links.rows]])
        labeled_nodes = links.nodes[known.labeled]
        self.linear_ = self._solve(features, links.weights, labeled_nodes, known.one_hot)

        scores = self._scores(X)
        spread = scores.std(axis=0).mean()
        self.sharpness_ = _SPREAD / spread if spread > 1e-12 else 1.0
        self.lost_nodes_ = ~reached(links.weights, labeled_nodes)
        self.graph_ = links if self.lost_nodes_.any() else None
        sampled = len(rows) < X.shape[0]
        self.unreached_ = self._near_lost(X) if sampled else self.lost_nodes_[links.nodes]
        warn_unreached(self.unreached_, "parts of the graph")
        open_rows = labels.unlabeled[~self.unreached_[labels.unlabeled]]
        self.offsets_ = shares.offsets(self.sharpness_ * scores[open_rows])
        return self._probabilities(scores, self.unreached_)

    def _solve(self, features: np.ndarray, W: Any, labeled: np.ndarray, Y: np.ndarray) -> Linear:
        L = laplacian(W).astype(features.dtype)

        def roughness(rows: slice) -> np.ndarray:
            return features[rows].T.astype(float) @ (L[rows] @ features)

        weight = self.smoothing * len(labeled) / (W.sum() or 1)
        known = features[labeled].astype(float)
        mean = known.mean(axis=0)
        known -= mean
        system = known.T @ known + self.ridge * np.eye(len(mean))
        system += weight * sum(in_threads(roughness, batches(len(features), 5000)))
        coefficients = linalg.solve(system, known.T @ Y, assume_a="sym")
        return Linear(coefficients, Y.mean(axis=0) - mean @ coefficients)

    def _scores(self, X: Matrix) -> np.ndarray:
        return self.features_.scores(X, self.linear_.coefficients) + self.linear_.intercepts

    def _near_lost(self, X: Matrix) -> np.ndarray:
        if self.graph_ is None:
            return np.zeros(X.shape[0], bool)
        return self.graph_.links(X) @ self.lost_nodes_ > 0.5

    def _probabilities(self, scores: np.ndarray, unreached: np.ndarray) -> np.ndarray:
        probabilities = softmax(self.sharpness_ * scores + self.offsets_, axis=1)
        probabilities[unreached] = doubted(probabilities[unreached])
        return probabilities

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self._probabilities(self._scores(X), self._near_lost(X))

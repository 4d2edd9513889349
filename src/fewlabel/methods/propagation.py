"""Label propagation: linked rows tend to share a class."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from fewlabel.base import doubted
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import NEEDS_LINKS, InputError, check_choice, check_number
from fewlabel.graph.propagation import harmonic, poisson, reached, spreading
from fewlabel.graph.rows import row_graph
from fewlabel.graph.solver import Solver
from fewlabel.methods.common.shares import class_shares, node_positions
from fewlabel.methods.common.tabular import ScaledClassifier
from fewlabel.methods.common.unreached import warn_unreached
from fewlabel.numerics.linear import fit_logistic
from fewlabel.numerics.matrix import Matrix, sum_by
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares

# With few labels the scores differ very little between rows. They are stretched to this spread,
# or holding the class shares would put every row into the largest class.
_SPREAD = 3.0


class GraphClassifier(ScaledClassifier):
    """Carry the labels along a nearest-neighbor graph, or along the user's own.

    A new row gets the weighted mean of its nearest fitted rows. Rows in a part of the graph with
    no label get logistic regression's guess at a low confidence, and are flagged.

    Parameters
    ----------
    method : {"poisson", "harmonic", "spreading"}
        Poisson learning (Calder et al. 2020) stays informative with very few labels. The harmonic
        solution (Zhu et al. 2003) is best with many. Spreading (Zhou et al. 2004) lets the graph
        outvote a label.
    n_neighbors, gamma
        As in `fewlabel.graph.knn_graph`.
    alpha : float
        For spreading: how much of a node's score comes from its neighbors, from 0 to 1.
    class_shares : "auto", None, list or dict
        "auto" nudges the predictions toward estimated shares: the labels' own if they look like
        a sample of the table, and otherwise those found in the unlabeled rows. Given shares are
        held exactly, and a dict may leave classes out. None gives the textbook method.
    scale : "auto" or bool
        Whether to standardize the columns. "auto" does, unless many of them share one unit.
    tol, max_iter
        The solver stops at this relative residual, or warns after this many iterations.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.

    Attributes
    ----------
    graph_ : RowGraph
    n_iter_ : int
    unreached_ : boolean array of shape (n_rows,)
        The rows from which no path leads to a label.

    Examples
    --------
    >>> chain = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
    >>> GraphClassifier().fit(None, ["a", None, None, "b"], graph=chain).transduction_.tolist()
    ['a', 'a', 'b', 'b']
    """

    def __init__(
        self,
        method: str = "poisson",
        *,
        n_neighbors: int = 10,
        gamma: float | None = None,
        alpha: float = 0.95,
        class_shares: Any = "auto",
        scale: bool | str = "auto",
        tol: float = 1e-4,
        max_iter: int = 5000,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
    ) -> None:
        self.method = method
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.alpha = alpha
        self.class_shares = class_shares
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled

    def fit(self, X: Any, y: Any, graph: Any = None) -> Self:
        """Learn from all rows. `graph` holds the weights between them; X may then be None."""
        if X is None and graph is None:
            raise InputError("X is None and there is no graph. Pass at least one of them.")
        return self._fit_and_label(X, y, graph=graph)

    def _read(self, X: Any, labels: Labels | None = None) -> Matrix:
        if labels is None and self.graph_.index is None:
            raise InputError(NEEDS_LINKS)
        return None if X is None and labels is not None else super()._read(X, labels)

    def _fit(self, X: Matrix, labels: Labels, graph: Any = None) -> np.ndarray:
        check_choice("method", self.method, ("poisson", "harmonic", "spreading"))
        check_number("alpha", self.alpha, 0, 1, strict=True)
        check_number("tol", self.tol, 0, 1, strict=True)
        check_number("max_iter", self.max_iter, 1, whole=True)
        self.graph_ = row_graph(X, len(labels.codes), graph, self.n_neighbors, self.gamma)
        W, nodes = self.graph_.weights, self.graph_.nodes
        shares = class_shares(X if graph is None else node_positions(W), labels, self.class_shares)
        Y = sum_by(nodes[labels.labeled], labels.one_hot, W.shape[0])
        linked = reached(W, nodes[labels.labeled])

        scores = np.zeros(Y.shape)
        scores[linked] = self._propagate(W if linked.all() else W[linked][:, linked], Y[linked])
        open_nodes = nodes[labels.unlabeled]
        probabilities = self._probabilities(scores, open_nodes[linked[open_nodes]], shares)
        if not linked.all():
            probabilities[~linked] = doubted(
                shares.values[None]
                if X is None
                else softmax(fit_logistic(X, labels)(X[self.graph_.rows[~linked]]), axis=1)
            )
        self.node_distributions_, self.unreached_ = probabilities, ~linked[nodes]
        warn_unreached(self.unreached_, "parts of the graph")
        return probabilities[nodes]

    def _propagate(self, W: Any, Y: np.ndarray) -> np.ndarray:
        """Scores whose softmax is the method's answer."""
        solver = Solver(self.tol, self.max_iter)
        methods: dict[str, Any] = {
            "poisson": poisson,
            "harmonic": harmonic,
            "spreading": partial(spreading, alpha=self.alpha),
        }
        scores = methods[self.method](W, Y, solver)
        self.n_iter_ = max(1, solver.iterations)
        return scores if self.method == "poisson" else np.log(np.maximum(scores, 1e-100))

    def _probabilities(self, scores: np.ndarray, rows: np.ndarray, shares: Shares) -> np.ndarray:
        if len(rows) and (shares.firmness or self.method == "poisson"):
            open_scores = np.ma.masked_less(scores[rows[:: len(rows) // 20_000 + 1]], -200)
            spread = float((open_scores - open_scores.mean(axis=1)[:, None]).std(axis=0).mean())
            if spread > 1e-9:
                scores = scores * max(_SPREAD / spread, self.method != "poisson")
        return softmax(scores + shares.offsets(scores[rows]), axis=1)

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self.graph_.links(X) @ self.node_distributions_

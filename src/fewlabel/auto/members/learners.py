"""Members that are judged by cross-validation: each is fitted once for every fold."""

from functools import partial

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier

from fewlabel.auto.members.diffusion import graph_filter
from fewlabel.auto.members.ridge import fit_nearness
from fewlabel.auto.task import FOLDS, Opinion, Predictor, Scorer, Task
from fewlabel.numerics.em import run_em
from fewlabel.numerics.forest import Forest
from fewlabel.numerics.gaussians import GaussianFamily
from fewlabel.numerics.linear import Linear, Softmax, cross_entropy, fit_linear
from fewlabel.numerics.matrix import sample_rows, sum_by
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares

_TREES = 100
_SAMPLE_ROWS = 4000


def logistic(task: Task, view: str) -> Opinion:
    X = task.views[view]
    start = Linear.zeros(X.shape[1], len(task.shares))

    def fit(labels: Labels) -> Scorer:
        loss = partial(cross_entropy, one_hot=labels.one_hot * _balance(task, labels))
        # A view has a total variance of 1, so this is C = 1 on standardized columns.
        return Softmax(fit_linear(X[labels.labeled], loss, X.shape[1], start, 1e-3, 50))

    return task.opinion(view, fit)


def forest(task: Task, view: str) -> Opinion:
    """Extremely randomized trees. Those of all folds together are the final forest."""
    X, n_classes = task.views[view], len(task.shares)
    seeds = np.random.RandomState(task.views.rng(view).integers(2**32))
    columns = max(1, min(X.shape[1] // 2, 100))
    trees = []

    def fit(labels: Labels) -> Scorer:
        # scikit-learn warns of fewer than two rows a class, so some repeat with no weight.
        rows = np.resize(labels.labeled, max(len(labels.labeled), 2 * n_classes))
        values, codes = np.asfortranarray(X[rows], "f4"), labels.codes[rows]
        weights = _balance(task, labels)[codes]
        weights[len(labels.labeled) :] = 0
        with config_context(skip_parameter_validation=True, assume_finite=True):
            grown = [
                ExtraTreeClassifier(max_features=columns, random_state=seeds).fit(
                    values, codes, weights, check_input=False
                )
                for _ in range(_TREES // FOLDS)
            ]
        trees.extend(grown)
        return Forest.of(grown, n_classes)

    held_out = task.cross_fit(view, fit)
    for _ in range(FOLDS - len(task.folds)):
        fit(task.labels)
    return Opinion(Predictor({view: Forest.of(trees, n_classes)}), held_out)


def gaussian_em(task: Task, view: str, kind: str, shrinkage: float = 1) -> Opinion:
    X, width = task.views[view], task.views[view].shape[1]
    family = GaussianFamily(kind, shrinkage * width, 1 / width, width)
    shares = Shares(task.shares, 5.0)
    unlabeled = X[sample_rows(task.labels.unlabeled, _SAMPLE_ROWS)]

    def fit(labels: Labels) -> Scorer:
        rows, start = (X[labels.labeled], labels.one_hot, unlabeled), np.arange(len(labels.given))
        return run_em(family, *rows, weight=1, shares=shares, start=start, tol=1e-3, max_iter=10)

    return task.opinion(view, fit)


def telling_columns(task: Task, view: str) -> Opinion:
    """Nearness, with each column weighed by the share of its variance that the classes explain."""
    X = task.views[view]

    def fit(labels: Labels) -> Scorer:
        rows = X[labels.labeled] - X[labels.labeled].mean(axis=0)
        between = ((labels.one_hot.T @ rows) ** 2 / labels.counts[:, None]).sum(axis=0)
        explained = between / ((rows**2).sum(axis=0) + 1e-12)
        chance = (len(labels.classes) - 1) / len(rows)
        return fit_nearness(task, X, labels.codes, np.maximum(explained - chance, 0) + chance / 10)

    return task.opinion(view, fit)


def discriminant(task: Task, view: str, keep: float) -> Opinion:
    """Nearness along the directions that part a first guess at every row's class.

    The other directions keep `keep` of their weight.
    """
    X = task.views[view]

    def fit(labels: Labels) -> Scorer:
        key = "discriminant", view, labels.labeled.tobytes()
        ratios, axes = task.views.once(key, lambda: _discriminant_axes(task, view, labels))
        return fit_nearness(task, X, labels.codes, axes * np.sqrt(keep + ratios / (1 + ratios)))

    return task.opinion(view, fit)


def _discriminant_axes(task: Task, view: str, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Each axis's ratio of the variance between classes to that within them, and the axes."""
    X, neighbors = task.views[view], f"{view}/neighbors7"
    nodes, rows = task.views[neighbors].indices, labels.sample(2000, task.views.rng(view))
    sources = labels.one_hot - labels.one_hot.mean(axis=0)
    sources = sum_by(nodes[labels.labeled], sources, nodes.max() + 1)
    spread = graph_filter(task, neighbors)(lambda L: 1 / (L + 0.04), sources, 0.2)[nodes[rows]]
    near = fit_nearness(task, X, labels.codes, np.ones(X.shape[1]))(X[rows])
    scores = 3 * _standardized(_standardized(spread) + _standardized(near))
    guesses = softmax(scores + Shares(task.shares, 5.0).offsets(scores), axis=1)
    guesses[labels.codes[rows] >= 0] = labels.one_hot
    X = X[rows] - X[rows].mean(axis=0)
    sums = guesses.T @ X
    between = sums.T @ (sums / guesses.sum(axis=0)[:, None])
    within = X.T @ X - between
    within += (0.1 * np.trace(within) / len(within) + 1e-6 * len(X)) * np.eye(len(within))
    ratios, axes = linalg.eigh(between, within)
    return np.maximum(ratios, 0), axes


def _standardized(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean(axis=0)) / (np.sqrt(scores.var(axis=0).sum()) + 1e-12)


def _balance(task: Task, labels: Labels) -> np.ndarray:
    """Weights that give the classes their estimated shares, whichever rows a fold took."""
    return task.shares * len(labels.labeled) / labels.counts

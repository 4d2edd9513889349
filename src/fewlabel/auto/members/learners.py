"""Members that are judged by cross-validation: each is fitted once for every fold."""

from dataclasses import replace

import numpy as np

from fewlabel.auto.members.ridge import REFERENCE_ROWS, fit_nearness, nearness
from fewlabel.auto.task import FOLDS, MANY_LABELS, Ballot, Scorer, Task
from fewlabel.numerics.em import run_em
from fewlabel.numerics.gaussians import GaussianFamily
from fewlabel.numerics.matrix import sample_rows
from fewlabel.numerics.trees.growing import grow_forest
from fewlabel.numerics.trees.stump_vote import StumpVote, learn_cuts, weigh_stumps
from fewlabel.representation.views import View
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares

_TREES = 100
_LABELS_A_COLUMN = 20
_SAMPLE_ROWS = 1000


def forest(task: Task, view: View) -> Ballot:
    """Extremely randomized trees. Those of all folds together are the final forest."""
    X, labels, folds = task.table[view], task.labels, list(task.folds())
    each = [without for _, without in folds] + [labels] * (FOLDS - len(folds))
    weights = [_balance(task, f)[labels.given] * (f.codes[labels.labeled] >= 0) for f in each]
    tried, seed = max(1, min(X.shape[1] // 2, 100)), int(task.table.rng(view.name).integers(2**31))
    by_tree = np.repeat(weights, _TREES // FOLDS, axis=0)
    trees = grow_forest(X[labels.labeled], labels.given, by_tree, task.n_classes, tried, seed)
    held_out = np.zeros((len(task.anchors), task.n_classes))
    for (fold, _), roots in zip(folds, np.split(trees.roots, FOLDS), strict=False):
        held_out[fold] = replace(trees, roots=roots)(X[task.anchors[fold]])
    return Ballot({task.table.name(view): trees}, held_out)


def gaussian_em(
    task: Task, view: View, kind: str, shrinkage: float = 1, firmness: float = 5
) -> Ballot:
    """With no `firmness`, the classes' shares are free."""
    X, width = task.table[view], task.table[view].shape[1]
    family = GaussianFamily(kind, shrinkage * width, 1 / width, width)
    shares = Shares(task.shares, firmness)

    def fit(labels: Labels) -> Scorer:
        # The folds only judge the member, so they get half the rows and half the steps.
        effort = 2 if labels is task.labels else 1
        unlabeled = X[sample_rows(task.labels.unlabeled, effort * _SAMPLE_ROWS)]
        rows, start = (X[labels.labeled], labels.one_hot, unlabeled), np.arange(len(labels.given))
        return run_em(
            family, *rows, weight=1, shares=shares, start=start, tol=1e-3, max_iter=5 * effort
        )

    return task.cross_fit(view, fit)


def telling_columns(task: Task, view: View) -> Ballot:
    """Nearness, with each column weighed by the share of its variance that the classes explain."""
    X = task.table[view]
    variances = sample_rows(X, REFERENCE_ROWS).var(axis=0)

    def metric(labels: Labels) -> np.ndarray:
        rows = X[labels.labeled] - X[labels.labeled].mean(axis=0)
        between = ((labels.one_hot.T @ rows) ** 2 / labels.counts[:, None]).sum(axis=0)
        explained = between / ((rows**2).sum(axis=0) + 1e-12)
        chance = (len(labels.classes) - 1) / len(rows)
        factors = np.maximum(explained - chance, 0) + chance / 10
        return factors / max(np.sqrt(variances @ factors**2), 1e-9)

    # One label among so many hardly moves the metric, so the folds need not learn it again.
    if len(task.anchors) > max(MANY_LABELS, _LABELS_A_COLUMN * X.shape[1]):
        return nearness(task, view, metric=metric(task.labels))
    return task.cross_fit(view, lambda labels: fit_nearness(task, X, labels.codes, metric(labels)))


def stumps(task: Task, view: View) -> Ballot:
    """The self-learner's own vote over all stumps. Rounds of self-learning are too slow here."""
    X, name = task.table[view], task.table.name(view)
    cuts = task.table.kept.once(f"{name} cuts", lambda: learn_cuts(X, np.arange(len(X))))
    crossings = task.table.made.once(f"{name} crossings", cuts.crossings)

    def fit(labels: Labels) -> Scorer:
        bins, weights = cuts(X[labels.labeled]), np.ones(len(labels.labeled))
        return StumpVote(cuts, weigh_stumps(bins, crossings, labels.one_hot, weights))

    return task.cross_fit(view, fit)


def _balance(task: Task, labels: Labels) -> np.ndarray:
    """Weights that give the classes their estimated shares, whichever rows a fold took."""
    return task.shares * len(labels.labeled) / labels.counts

"""The quality protocol: the peers, and their errors on uniform labels."""

import warnings
from functools import partial

import graphlearning
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from benchmarks.common import error
from benchmarks.labeling import Table
from fewlabel.model_selection import hide_labels

SEEDS = range(5)

# On a graph in several parts, Poisson's equations have no solution, and the solver would spend
# 100,000 iterations on each fit.
graphlearning.utils.conjgrad = partial(graphlearning.utils.conjgrad, max_iter=3000)


def read_sample(path):
    table = Table.read(path)
    return table.frame, table.truth


def budgets(truth):
    return Table(None, truth).budgets


def peer_matrix(frame):
    return Table(frame, None).matrix()


def peers(X):
    """Each peer as a function from y, with NaN for no label, to a label for every row."""
    with warnings.catch_warnings(action="ignore"):
        links = graphlearning.weightmatrix.knn(X, 10)

    def supervised(model):
        return lambda y: model.fit(X[~np.isnan(y)], y[~np.isnan(y)]).predict(X)

    def marked(y):
        return np.nan_to_num(y, nan=-1).astype(int)

    def on_graph(method):
        return lambda y: method(links).fit_predict(np.flatnonzero(y >= 0), marked(y)[y >= 0])

    self_training = SelfTrainingClassifier(LogisticRegression())
    return {
        "Logistic regression": supervised(LogisticRegression()),
        "Random forest": supervised(RandomForestClassifier(random_state=0)),
        "Self-training": lambda y: self_training.fit(X, marked(y)).predict(X),
        "LabelSpreading": lambda y: (
            LabelSpreading("knn", n_neighbors=10).fit(X, marked(y)).transduction_
        ),
        "GraphLearning Laplace": on_graph(graphlearning.ssl.laplace),
        "GraphLearning Poisson": on_graph(graphlearning.ssl.poisson),
    }


def peer_errors(path, n_labels):
    """Each peer's mean error on a table."""
    frame, truth = read_sample(path)
    splits = [hide_labels(truth, n_labels, random_state=seed) for seed in SEEDS]
    with warnings.catch_warnings(action="ignore"):
        return {
            name: float(np.mean([error(fit(y), truth, y) for y in splits]))
            for name, fit in peers(peer_matrix(frame)).items()
        }

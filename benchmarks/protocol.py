"""The quality protocol: which rows, how many labels, and the peers."""

import warnings

import graphlearning
import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from benchmarks.common import error, read_table
from fewlabel.model_selection import hide_labels

ROWS = 2000
SEEDS = range(5)
KEPT_ASIDE = {
    "bank_marketing",
    "coil",
    "covertype",
    "optdigits",
    "phoneme",
    "segment",
    "splice",
    "wdbc",
}


def read_sample(path):
    """At most 2,000 rows of a table, without the classes that have fewer than 10 of them."""
    frame, truth = read_table(path)
    rows = np.arange(len(truth))
    if len(rows) > ROWS:
        rows = np.random.default_rng(0).choice(len(rows), ROWS, replace=False)
    rows = rows[np.bincount(truth[rows])[truth[rows]] >= 10]
    return frame[rows], np.unique(truth[rows], return_inverse=True)[1]


def budgets(truth):
    n_classes = truth.max() + 1
    wanted = {"few": max(20, 4 * n_classes), "more": max(100, 15 * n_classes)}
    return {name: int(min(count, len(truth) // 2)) for name, count in wanted.items()}


def peer_matrix(frame):
    """Standardized, median-filled, one-hot columns."""
    numbers = frame.to_dummies(pl.selectors.string()).cast(pl.Float64).to_numpy()
    return StandardScaler().fit_transform(SimpleImputer(strategy="median").fit_transform(numbers))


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

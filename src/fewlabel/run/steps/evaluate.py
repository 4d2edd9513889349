"""Hide most labels of a labeled file, and compare the methods on getting them back."""

import logging
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from fewlabel.errors import InputError, check_choice, unknown_column
from fewlabel.features.encoder import TableEncoder
from fewlabel.model_selection import hide_labels
from fewlabel.representation.scaling import learn_scaling
from fewlabel.run.learning.problem import Problem
from fewlabel.run.methods import METHODS, takes_links
from fewlabel.run.options import Source
from fewlabel.run.source.dataset import read_dataset
from fewlabel.run.source.target import check_classes

logger = logging.getLogger(__name__)

_LABELS_ONLY = {"logistic": LogisticRegression, "forest": RandomForestClassifier}
_USUAL = "auto", "self-learning", "gaussian-em", "tsvm", "harmonic", *_LABELS_ONLY


@dataclass(frozen=True)
class Score:
    """The mean and standard deviation of the error over the repeats."""

    method: str
    labels: int
    error: float
    deviation: float
    seconds: float


@dataclass(frozen=True)
class Evaluation:
    rows: int
    repeats: int
    scores: list[Score]
    notes: list[str]


def evaluate(
    source: Source,
    *,
    labels: Sequence[int] = (),
    methods: Sequence[str] = (),
    repeats: int = 3,
    rows: int = 5000,
) -> Evaluation:
    """Every method gets the same labels. Rows with no label stay unlabeled, and are not scored."""
    for method in methods:
        check_choice("--method", method, [*METHODS, *_LABELS_ONLY])
    problem, seed = Problem.of(read_dataset(source)), source.seed
    if not problem.data.columns.target:
        raise unknown_column(source.target, problem.data.columns.all)
    check_classes(problem.labels, source)
    rng, n_classes = np.random.default_rng(seed), len(problem.labels.classes)
    kept = np.arange(len(problem.data.cells))
    if problem.links is None:  # A sample would cut the links.
        kept = np.r_[
            problem.labels.sample_labeled(rows, rng), rng.permutation(problem.labels.unlabeled)
        ]
        kept = np.sort(kept[: max(rows, n_classes)])
    known = int(np.sum(problem.labels.codes[kept] >= 0))
    usual = {
        max(n_classes, min(count, known // 2))
        for count in (max(20, 4 * n_classes), max(100, 15 * n_classes))
    }
    counts, scores, notes = sorted(set(labels) or usual), [], list(problem.notes)
    if counts[0] < n_classes or counts[-1] >= known:
        raise InputError(
            f"--labels must be at least {n_classes}, one for each class, and less than the "
            f"{known:,} labeled rows, so that some are left to check against."
        )
    for method in dict.fromkeys(methods or _USUAL):
        try:
            for count in counts:
                logger.info("%s with %s labels", method, f"{count:,}")
                scores.append(_score(problem, kept, method, count, range(seed, seed + repeats)))
        except InputError as error:
            if not scores and (not methods or len(methods) == 1):
                raise
            notes.append(f"{method} cannot label this table. {error}")
    return Evaluation(len(kept), repeats, scores, notes)


def _score(problem: Problem, rows: np.ndarray, method: str, count: int, seeds: range) -> Score:
    truth, errors, start = problem.y[rows], [], time.perf_counter()
    features = None if problem.features is None else problem.features[rows]
    for seed in seeds:
        y = hide_labels(truth, count, random_state=seed)
        with warnings.catch_warnings(action="ignore"):
            predicted = _fit_predict(problem, features, y, method, seed)
        errors.append(np.mean((predicted != truth)[np.isnan(y) & (truth >= 0)]))
    seconds = (time.perf_counter() - start) / len(seeds)
    return Score(method, count, float(np.mean(errors)), float(np.std(errors)), seconds)


def _fit_predict(
    problem: Problem, features: Any, y: np.ndarray, method: str, seed: int
) -> np.ndarray:
    model = None if method in _LABELS_ONLY else problem.estimator(method, seed)
    if model and problem.links is not None and takes_links(model):
        return model.fit_predict(features, y, graph=problem.links)
    if features is None:
        raise InputError("There are links, but no columns.")
    if model:
        return model.fit_predict(features, y)
    X = TableEncoder(**problem.reading).fit(features, labeled=y >= 0).matrix(features)
    X = learn_scaling(X)(X)
    return _LABELS_ONLY[method](random_state=seed).fit(X[y >= 0], y[y >= 0]).predict(X)

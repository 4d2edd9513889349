"""The error of a method that has no estimate of its own."""

from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.base import clone

from fewlabel.errors import InputError
from fewlabel.features.strictness import again
from fewlabel.model_selection import LabeledKFold
from fewlabel.run.learning.problem import Problem

_ROWS = 3000


def cross_validate(problem: Problem, model: Any) -> list[float] | None:
    """The error over five folds, and the ends of Wilson's 90% interval."""
    labels, features, seed = problem.labels, problem.features, problem.data.source.seed
    rows, extras = np.arange(len(labels.codes)), {"graph": problem.links}
    if problem.links is None and features is not None:
        rng = np.random.default_rng(seed)
        rows = np.r_[
            labels.sample_labeled(_ROWS, rng),
            rng.permutation(labels.unlabeled)[:_ROWS],
        ]
        features, extras = features[rows], {}
    y, wrong = problem.y[rows], []
    folds = LabeledKFold(shuffle=True, random_state=seed, unlabeled=None)
    try:
        with again():
            for _, fold in folds.split(rows, y):
                hidden = y.copy()
                hidden[fold] = np.nan
                wrong += list(clone(model).fit_predict(features, hidden, **extras)[fold] != y[fold])
    except InputError:  # There are too few labels to hold any out.
        return None
    test = binomtest(int(sum(wrong)), len(wrong))
    return [float(each) for each in (test.statistic, *test.proportion_ci(0.9, "wilson"))]

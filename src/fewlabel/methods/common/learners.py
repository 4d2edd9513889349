"""One way to fit and ask any classifier that a method wraps."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter, validate_data

from fewlabel.errors import InputError, listing
from fewlabel.features.inputs import read_matrix
from fewlabel.methods.stumps import StumpBoostClassifier
from fewlabel.numerics.trees.binning import BinnedTable
from fewlabel.targets.labels import Labels


@dataclass(frozen=True)
class Fit:
    """A fitted classifier, and its class probabilities on every row of the table."""

    classifier: Any
    probabilities: np.ndarray


type Learner = Callable[[Labels, np.ndarray], Fit]
"""From each row's label and weight to a fit on the rows that have any weight."""


def read_for(wrapper: Any, estimator: Any, X: Any, labels: Labels | None) -> Any:
    """X as `estimator` should get it: untouched, unless it is ours and can share one encoding."""
    if type(estimator) is StumpBoostClassifier:
        return read_matrix(wrapper, X, labels, estimator)
    if sparse.issparse(X):
        X = X.tocsr()
    if labels is not None:
        validate_data(wrapper, X, skip_check_array=True)
    return X


def learner_for(
    estimator: Any, X: Any, given_weights: np.ndarray, random_state: int | None
) -> Learner:
    """A function that fits a copy of `estimator` to the rows of X that have any weight."""
    fit = _fitter(estimator, X, given_weights, random_state)

    def learn(labels: Labels, weights: np.ndarray) -> Fit:
        classifier = fit(labels, weights)
        return Fit(classifier, class_probabilities(classifier, X, labels.classes))

    return learn


def _fitter(
    estimator: Any, X: Any, given_weights: np.ndarray, random_state: int | None
) -> Callable[[Labels, np.ndarray], Any]:
    if type(estimator) is StumpBoostClassifier:
        table = BinnedTable(X, given_weights)
        return lambda labels, weights: clone(estimator).fit_binned(table, labels, weights)
    estimator = seeded(estimator, random_state)
    weight_parameter = _weight_parameter(estimator)
    if weight_parameter is None and np.ptp(given_weights):
        raise InputError(f"{estimator!r} takes no sample_weight. Leave it out, or change models.")

    def fit(labels: Labels, weights: np.ndarray) -> Any:
        rows = np.flatnonzero(weights)
        if weight_parameter is None and np.ptp(weights[rows]):
            warnings.warn(
                f"{estimator!r} takes no sample_weight, so all its rows weigh the same. "
                "Pass weighting='uniform' to say so.",
                stacklevel=7,
            )
        extras = {weight_parameter: weights[rows]} if weight_parameter else {}
        y = labels.classes[labels.codes[rows]]
        with config_context(enable_metadata_routing=False):
            return clone(estimator).fit(_safe_indexing(X, rows), y, **extras)

    return fit


def seeded(estimator: Any, random_state: int | None) -> Any:
    """A copy in which every part with no seed has this one."""
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    copy = clone(estimator)
    return copy.set_params(**dict.fromkeys(unseeded, random_state)) if unseeded else copy


def class_probabilities(estimator: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """A fitted classifier's probabilities, with a column for each of `classes`."""
    if hasattr(estimator, "predict_proba"):
        known = estimator.predict_proba(X)
    elif hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
        known = softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)
    else:
        known = estimator.predict(X)[:, None] == estimator.classes_
    if strangers := set(np.asarray(estimator.classes_).tolist()) - set(classes.tolist()):
        raise InputError(
            f"The frozen classifier predicts {listing(strangers)}, which y lacks. "
            "Label at least one row of each of its classes."
        )
    probabilities = np.zeros((len(known), len(classes)))
    probabilities[:, np.searchsorted(classes, estimator.classes_)] = known
    return probabilities


def _weight_parameter(estimator: Any) -> str | None:
    from sklearn.pipeline import Pipeline  # Slow to import, and the default does without it.

    if isinstance(estimator, FrozenEstimator):  # Its fit takes anything, and does nothing.
        return "sample_weight"
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    inner = _weight_parameter(last)
    return inner and f"{name}__{inner}"

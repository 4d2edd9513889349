"""A user's classifier, or one of fewlabel's own methods, as a member of the vote."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from fewlabel.auto.task import Ballot, Member, Role, Task
from fewlabel.base import SemiSupervisedClassifier
from fewlabel.errors import InputError
from fewlabel.methods.common.learners import class_probabilities, seeded
from fewlabel.numerics.matrix import Matrix
from fewlabel.representation.views import NUMBERS, View
from fewlabel.targets.labels import Labels


@dataclass(frozen=True)
class Probabilities:
    """A fitted classifier as a scorer."""

    classifier: Any
    n_classes: int

    def __call__(self, X: Matrix) -> np.ndarray:
        return class_probabilities(self.classifier, X, np.arange(self.n_classes))


def extra_members(given: Any, seed: int) -> list[Member]:
    """From a list of classifiers or of (name, classifier) pairs, or from a dict of them by name."""
    if not isinstance(given, list | tuple | Mapping):
        raise InputError("extra_members must be a list of classifiers, such as [SVC()].")
    members: dict[str, Member] = {}
    for each in given.items() if isinstance(given, Mapping) else given:
        name, model = each if isinstance(each, tuple) else (type(each).__name__, each)
        if isinstance(model, type) or not (
            hasattr(model, "get_params") and hasattr(model, "predict")
        ):
            raise InputError(f"extra_members holds {model!r}. Pass classifiers, such as SVC().")
        name = f"extra: {name}" + f" ({len(members) + 1})" * (f"extra: {name}" in members)
        role = Role.STRUCTURE if isinstance(model, SemiSupervisedClassifier) else Role.SUPERVISED
        members[name] = Member(name, role, NUMBERS, partial(_fit, seeded(model, seed)))
    return list(members.values())


def _fit(model: Any, task: Task, view: View) -> Ballot:
    X = task.table[view]

    def fit(labels: Labels) -> Probabilities:
        if isinstance(model, SemiSupervisedClassifier):
            shares = model.get_params().get("class_shares")
            copy = clone(model).set_params(unlabeled=-1)
            if isinstance(shares, Mapping):  # The member knows the classes by their codes.
                codes = {name: code for code, name in enumerate(labels.classes.tolist())}
                copy.set_params(class_shares={codes.get(k, k): v for k, v in shares.items()})
            return Probabilities(copy.fit(X, labels.codes), task.n_classes)
        return Probabilities(clone(model).fit(X[labels.labeled], labels.given), task.n_classes)

    try:
        return task.cross_fit(view, fit)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The extra member {model!r} cannot be fitted ({error}). It gets the table as a matrix "
            "of numbers, and the classes as the codes 0, 1 and so on."
        ) from error

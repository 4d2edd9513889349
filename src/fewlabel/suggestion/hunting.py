"""A hunt: all rows in the order of their chance to be of one class."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fewlabel.auto.classifier import AutoClassifier, Memory
from fewlabel.errors import InputError
from fewlabel.graph.building import check_graph
from fewlabel.suggestion.finding import JoinedWords, Likeness, likeness
from fewlabel.suggestion.remaining import Bands, Remaining, remaining
from fewlabel.targets.labels import Labels, plain_values
from fewlabel.targets.names import class_position


@dataclass(frozen=True)
class Ranking:
    """The `scores` of a table's rows, and a `ranker` that gives those of another frame.

    In `sought` the class is 1 and every other 0. It is None if only the class's name is known.
    """

    scores: np.ndarray
    ranker: Callable[[Any], np.ndarray]
    sought: Labels | None

    def among(self, scores: np.ndarray, positions: np.ndarray) -> Ranking:
        """For a larger table with these `scores`, which has the ranked rows at `positions`."""
        if self.sought is None:
            return Ranking(scores, self.ranker, None)
        codes = np.full(len(scores), -1)
        codes[positions] = self.sought.codes
        return Ranking(scores, self.ranker, Labels(self.sought.classes, codes))

    def left(self, sampled: Any) -> Remaining | None:
        """How many unlabeled rows are of the class. The `sampled` labels were drawn at random."""
        if self.sought is None:
            return None
        if not len(self.sought.unlabeled):
            return Remaining(0, 0, 0)
        return remaining(Bands.of(self.scores, self.sought, sampled))


def rank(
    model: AutoClassifier,
    X: Any,
    y: np.ndarray,
    labeled: np.ndarray,
    find: Any,
    graph: Any,
    sampled: Any,
    rng: np.random.Generator,
) -> Ranking:
    """By the labels of the class `find` or, if it is listed and has none, by its name."""
    if find in model._listed() and find not in y[labeled].tolist():
        model.fit(X, y, graph=graph, sampled=sampled)
        position = class_position(find, model.classes_.tolist())
        chances = model.label_distributions_[:, position]
        if not (chances.any() or labeled.all()):
            raise InputError("That class has no label, and no text matches its name. Label a row.")
        light = copy(model)
        light.remember(Memory())  # The ranker may be sent to workers, which need no fitted row.
        return Ranking(chances, partial(_chances, light, position), None)
    sought = _one_against_the_rest(y, labeled, find)
    if labeled.all():
        return Ranking(np.zeros(len(y)), lambda X: np.zeros(len(X)), sought)
    found = hunt(model, X, sought, graph, rng)
    return Ranking(found.scores, found.ranker, sought)


def best_rows(scores: np.ndarray, taken: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest scores among the rows that are not `taken`."""
    free = np.flatnonzero(~taken)
    return free[np.argsort(-scores[free], kind="stable")[:count]]


def _one_against_the_rest(y: np.ndarray, labeled: np.ndarray, name: Any) -> Labels:
    """Labels in which the class of this `name` is 1, and every other is 0."""
    classes, given = np.unique(plain_values(y[labeled]), return_inverse=True)
    codes = np.full(len(y), -1)
    codes[labeled] = given == class_position(name, classes.tolist())
    return Labels(np.arange(2), codes)


def hunt(
    model: AutoClassifier, X: Any, sought: Labels, graph: Any, rng: np.random.Generator
) -> Likeness:
    """The `likeness` of all rows of X to class 1, as a warm `model` reads them."""
    links = None if graph is None else check_graph(graph, len(sought.codes))
    # A hunt's labels lie all over the table. A core without them lasts from one step to the next.
    core = model.core_of(model._read(X, sought), sought.without(sought.labeled))
    key = "joined words", model._memory().digest
    joined = core.table.made.once(key, lambda: JoinedWords.of(X, model.encoder_))
    return likeness(core, model.encoder_, joined, links, sought, rng)


def _chances(model: AutoClassifier, position: int, X: Any) -> np.ndarray:
    return model.predict_proba(X)[:, position]

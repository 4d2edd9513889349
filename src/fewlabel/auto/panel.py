"""Fit every member, and gather what the vote is settled on."""

from dataclasses import dataclass

import numpy as np

from fewlabel.auto.members.roster import Member, members
from fewlabel.auto.task import Predictor, Task
from fewlabel.auto.vote import USUAL_TEMPERATURE, Evidence
from fewlabel.numerics.matrix import sample_rows
from fewlabel.numerics.threads import in_threads

_OPEN_ROWS = 2000
_LEAST_OPEN_ROWS = 30


@dataclass(frozen=True)
class Panel:
    """The fitted members, with their scores (members, rows, classes) on all rows of the task."""

    members: list[Member]
    predictors: list[Predictor]
    scores: np.ndarray
    held_out: np.ndarray

    def evidence(self, task: Task, familiar: np.ndarray) -> Evidence:
        """`familiar` masks the rows that may speak for the classes' shares."""
        labels, judged = task.labels, self.held_out[:, task.judges]
        rest = self.scores[:, sample_rows(labels.unlabeled[familiar[labels.unlabeled]], _OPEN_ROWS)]
        if rest.shape[1] < _LEAST_OPEN_ROWS:  # Held-out rows then stand for the rows to come.
            stand_ins = judged if task.judges.any() else self.scores[:, task.anchors]
            rest = np.concatenate([rest, stand_ins], axis=1)
        priors = np.array([member.prior for member in self.members], float)
        # A boundary that runs through empty space is seldom there by chance.
        priors += 4.5 * np.exp(-100 * _links_cut(task, self.scores, rest))
        return Evidence(
            priors, judged, labels.codes[task.anchors[task.judges]], rest, labels.counts
        )


def _links_cut(task: Task, scores: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """The weight of the links between each member's classes, over what chance would give."""
    graph = task.views.graph("scaled/related/axes/neighbors5")
    links, cuts = graph.weights.tocoo(), []
    for own, sample in zip(scores, rest, strict=True):
        spread = np.sqrt(sample.var(axis=0).sum()) + 1e-9
        standardized = (own[graph.rows] - sample.mean(axis=0)) / spread
        classes = np.argmax(USUAL_TEMPERATURE * standardized + np.log(task.shares), axis=1)
        cut = links.data @ (classes[links.row] != classes[links.col]) / (links.sum() or 1)
        chance = 1 - np.sum((np.bincount(classes) / len(classes)) ** 2)
        cuts.append((cut + 1e-5) / (chance + 1e-5))
    return np.array(cuts)


def fit_panel(task: Task) -> Panel:
    chosen, n_classes = members(task), len(task.shares)
    scores = np.empty((len(chosen), len(task.labels.codes), n_classes), "f4")
    held_out = np.empty((len(chosen), len(task.anchors), n_classes), "f4")

    def fit(index: int) -> Predictor:
        opinion = chosen[index].fit(task)
        scores[index], held_out[index] = opinion.predictor(task.views), opinion.held_out
        return opinion.predictor

    return Panel(chosen, in_threads(fit, range(len(chosen))), scores, held_out)

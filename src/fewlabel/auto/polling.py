"""Fit every member on the core of a table, and gather what they say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.auto.familiarity import Familiarity, learn_familiarity
from fewlabel.auto.judging.evidence import Evidence, gather
from fewlabel.auto.members.roster import members
from fewlabel.auto.task import Ballot, Links, Member, Task
from fewlabel.graph.filters import Filter
from fewlabel.graph.propagation import reached
from fewlabel.numerics.matrix import one_hot_rows
from fewlabel.numerics.threads import in_threads
from fewlabel.representation.core import Core
from fewlabel.representation.views import POSITIONS
from fewlabel.targets.labels import Labels


@dataclass(frozen=True)
class Poll:
    """`scores` are members by the core's rows by classes, and `familiar` masks those rows.

    `linked` masks the rows of the whole table that the user's graph ties to a label.
    """

    task: Task
    members: list[Member]
    ballots: list[Ballot]
    scores: np.ndarray
    familiarity: Familiarity
    familiar: np.ndarray
    linked: np.ndarray
    evidence: Evidence


def poll(
    core: Core, labels: Labels, graph: sparse.csr_array | None, extras: Sequence[Member] = ()
) -> Poll:
    table, links, linked = core.table, None, np.zeros(len(core.parts), bool)
    if graph is not None:
        links = Links(Filter(graph), one_hot_rows(core.rows, len(core.parts)), core.on_all_rows)
        linked = reached(graph, labels.labeled)
    task = Task(table, labels.take(core.rows), links)
    chosen = [*extras, *members(task)]
    scores = np.zeros((len(chosen), len(core.rows), task.n_classes), "f4")

    def fit(number: int) -> Ballot:
        ballot = chosen[number].fit(task, chosen[number].view)
        for name, score in ballot.scorers.items():
            is_linked = links and name == POSITIONS.name
            scores[number] += score(links.positions if links and is_linked else table.named(name))
        return ballot

    ballots, familiarity = in_threads(fit, range(len(chosen))), learn_familiarity(task)
    familiar = familiarity(table) | linked[core.rows]
    named = {member.name: ballot for member, ballot in zip(chosen, ballots, strict=True)}
    evidence = gather(task, named, scores, familiar)
    return Poll(task, chosen, ballots, scores, familiarity, familiar, linked, evidence)

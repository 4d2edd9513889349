"""The whole fit: members on a core of the rows, their votes, and then every row."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.auto import familiarity
from fewlabel.auto.estimate import Estimate, estimate_error
from fewlabel.auto.labeler import Committee, Labeler, batch_rows
from fewlabel.auto.panel import Panel, fit_panel
from fewlabel.auto.summary import Summary, did_help, find_suspects
from fewlabel.auto.task import ANCHORS, Links, Task
from fewlabel.auto.vote import Evidence, learn_vote
from fewlabel.features.encoder import Parts
from fewlabel.graph.propagation import reached
from fewlabel.numerics.matrix import Matrix, one_hot_rows
from fewlabel.numerics.threads import batches, in_threads
from fewlabel.representation.preparation import Preparation, learn_preparation, view_width
from fewlabel.representation.views import LearningViews, Views
from fewlabel.targets.labels import Labels

logger = logging.getLogger(__name__)

_LEAST_ROWS, _MOST_ROWS = 3000, 15_000
_CORE_CELLS = 5_000_000


@dataclass(frozen=True)
class _Settled:
    """A committee, the members in it, and its probabilities for the held-out labels."""

    committee: Committee
    members: np.ndarray
    estimate: Estimate
    held_out: np.ndarray


def fit_labeler(
    parts: Parts, labels: Labels, links: sparse.csr_array | None, may_be_words: bool, seed: int
) -> tuple[Labeler, np.ndarray, Summary]:
    """The labeler for new rows, the probabilities of the fitted rows, and the summary."""
    core = choose_core(parts, labels, np.random.default_rng(seed))
    preparation = learn_preparation(parts[core], may_be_words)
    positions = None if links is None else one_hot_rows(core, len(parts))
    views = LearningViews(preparation(parts[core]), len(labels.classes), seed, positions)
    on_all_rows = partial(_on_all_rows, views, preparation, parts)
    task = Task(views, labels.take(core), None if links is None else Links(links, on_all_rows))
    panel, known = fit_panel(task), familiarity.learn_familiarity(task)
    linked = np.zeros(len(parts), bool) if links is None else reached(links, labels.labeled)
    familiar = np.ones(len(parts), bool)
    familiar[core] = known(views) | linked[core]

    settle = partial(_settle, panel, panel.evidence(task, familiar[core]))
    full = settle([True for _ in panel.members])
    labels_only = settle([member.labels_only for member in panel.members])
    # New rows come without links, so they need a vote that does not use them.
    unlinked = full if links is None else settle([not member.linked for member in panel.members])

    def labeler_of(committee: Committee) -> Labeler:
        steps = views.steps_behind(
            {familiarity.VIEW, *committee.views, *labels_only.committee.views}
        )
        return Labeler(preparation, steps, committee, labels_only.committee, known)

    labeler = labeler_of(full.committee)
    probabilities = np.full((len(parts), len(labels.classes)), 1 / len(labels.classes))
    probabilities[core] = labeler.guess_unfamiliar(
        views, familiar[core], full.committee.probabilities(panel.scores[full.members])
    )
    summarize = partial(_summarize, task, core, full, labels_only, [m.name for m in panel.members])
    others = np.setdiff1d(labels.unlabeled, core, assume_unique=True)

    def label(part: slice) -> None:
        rows = others[part]
        nodes = None if links is None else one_hot_rows(rows, len(parts))
        probabilities[rows], familiar[rows] = labeler.label(parts[rows], nodes, linked[rows])

    if len(others):
        logger.info("Labeling the other %s rows", f"{len(others):,}")
        in_threads(label, batches(len(others), batch_rows(parts, len(labels.classes))))
    return labeler_of(unlinked.committee), probabilities, summarize(labels, familiar)


def choose_core(parts: Parts, labels: Labels, rng: np.random.Generator) -> np.ndarray:
    """The rows that the members learn from: fewer with more columns, classes or labels."""
    cost = max(view_width(parts), 4 * len(labels.classes), 1)
    most_labeled = int(np.clip(2 * _CORE_CELLS // cost, ANCHORS, 2 * _MOST_ROWS))
    most = int(np.clip(_CORE_CELLS // max(cost, len(labels.labeled)), _LEAST_ROWS, _MOST_ROWS))
    unlabeled = rng.permutation(labels.unlabeled)[:most]
    return np.union1d(labels.sample_labeled(most_labeled, rng), unlabeled)


def _on_all_rows(views: Views, preparation: Preparation, parts: Parts, name: str) -> Matrix:
    core_view = views[name]  # This learns the steps.
    if len(views.parts) == len(parts):
        return core_view
    each = (Views(preparation(parts[p]), views.steps)[name] for p in batches(len(parts), 5000))
    stack = partial(sparse.vstack, format="csr") if sparse.issparse(core_view) else np.vstack
    return views.once(("all rows", name), lambda: stack(list(each)))


def _settle(panel: Panel, evidence: Evidence, eligible: list[bool]) -> _Settled:
    candidates = np.flatnonzero(eligible)
    kept, vote = learn_vote(evidence.of(candidates))
    members = candidates[kept]
    judged, rest = vote.logits(evidence.judged[members]), vote.logits(evidence.open[members])
    estimate = estimate_error(judged, evidence.truth, rest, int(evidence.counts.sum()))
    predictors = tuple(panel.predictors[member] for member in members)
    committee = Committee(vote, predictors, estimate.temperature)
    return _Settled(committee, members, estimate, committee.probabilities(evidence.judged[members]))


def _summarize(
    task: Task,
    core: np.ndarray,
    full: _Settled,
    labels_only: _Settled,
    names: list[str],
    labels: Labels,
    familiar: np.ndarray,
) -> Summary:
    judges = core[task.anchors[task.judges]]
    truth, unfamiliar = labels.codes[judges], labels.unlabeled[~familiar[labels.unlabeled]]
    # An unfamiliar row counts as a blind guess. At worst, all are of a class with no label.
    share, guessing = len(unfamiliar) / max(1, len(labels.unlabeled)), 1 - 1 / len(labels.classes)
    weights = zip(full.committee.vote.weights.tolist(), full.members, strict=True)
    return Summary(
        estimated_error=(1 - share) * full.estimate.error + share * guessing,
        estimated_error_interval=(
            (1 - share) * full.estimate.low,
            (1 - share) * full.estimate.high + share,
        ),
        labels_only_error=(1 - share) * labels_only.estimate.error + share * guessing,
        unlabeled_helped=did_help(full.held_out, labels_only.held_out, truth),
        weights={names[member]: weight for weight, member in sorted(weights, reverse=True)},
        suspect_labels=find_suspects(full.held_out, truth, judges, labels.classes),
        unfamiliar_rows=unfamiliar,
    )

"""The whole fit: members on a core of the rows, their vote, and then every row."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewlabel.auto.constants import fitted
from fewlabel.auto.hints.joining import Joined, join
from fewlabel.auto.hints.matching import total
from fewlabel.auto.hints.trust import Hint
from fewlabel.auto.judging.alone import Alone
from fewlabel.auto.judging.estimate import Estimate, HeldOut, estimate_error, slip_signs
from fewlabel.auto.judging.evidence import Evidence
from fewlabel.auto.judging.known import Known
from fewlabel.auto.judging.weighing import LEAST_WEIGHT, LEAST_WEIGHT_IF_LARGE, Weighing, weigh
from fewlabel.auto.labeler import Labeler
from fewlabel.auto.lifting import learn_lifts
from fewlabel.auto.polling import Poll, poll
from fewlabel.auto.summary import Summary, SuspectLabel
from fewlabel.auto.task import Member, Role
from fewlabel.auto.vote import Vote
from fewlabel.features.encoder import Parts
from fewlabel.numerics.matrix import one_hot_rows
from fewlabel.numerics.threads import even_batches, in_threads
from fewlabel.representation.core import Core
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import with_stated

logger = logging.getLogger(__name__)

_SHARES_IN_DOUBT = 0.13
"""The summary warns where this much of the table may be counted under the wrong class."""


@dataclass(frozen=True)
class Fitted:
    """The labeler for new rows, the probabilities of the fitted rows, and the summary."""

    labeler: Labeler
    probabilities: np.ndarray
    summary: Summary


@dataclass(frozen=True)
class _Settled:
    """A vote among some of a poll's `members`, and how it came about."""

    vote: Vote
    members: np.ndarray
    evidence: Evidence
    weighing: Weighing
    held_out: HeldOut
    estimate: Estimate
    hints: Joined


@dataclass(frozen=True)
class _Jury:
    """All that has a say on the core's `parts`."""

    parts: Parts
    polled: Poll
    hints: Sequence[Hint]
    least_weight: float

    def judge(self, evidence: Evidence, known: Known) -> tuple[Joined, HeldOut, Estimate]:
        def assess(weighing: Weighing) -> tuple[HeldOut, Estimate]:
            held_out = HeldOut.of(weighing.judged, evidence.truth)
            return held_out, estimate_error(evidence, weighing, held_out, fitted())

        weighing = known.hold(weigh(evidence, fitted(), known.correct, self.least_weight))
        held_out, estimate = assess(weighing)
        if not self.hints:
            return Joined(weighing, (), {}), held_out, estimate
        task = self.polled.task
        judges, rest = self.parts[task.anchors[task.judges]], self.parts[evidence.open_rows]
        joined = join(self.hints, weighing, estimate.temperature, judges, evidence.truth, rest)
        shares = with_stated(joined.weighing.shares, known.stated)
        hinted = known.hold(replace(joined.weighing, shares=shares))
        held_out, after = assess(hinted)
        # A hint that repeats the vote makes it surer, but only changed predictions can be better.
        gain = after.cost(hinted, weighing.open.argmax(axis=1))
        least = estimate.error - gain
        if any(hint.is_guess for hint in self.hints):  # Its wrong guesses would pass for slips.
            wrong = np.sum(hinted.judged.argmax(axis=1) != evidence.truth) / (len(judges) + 1)
            least = max(least, float(wrong * (1 - hinted.reading.context["chosen"])))
        estimate = after.at_least(least, hinted)
        return replace(joined, weighing=hinted), held_out, estimate


def fit_vote(
    core: Core,
    labels: Labels,
    graph: sparse.csr_array | None,
    extras: Sequence[Member],
    known: Known,
    hints: Sequence[Hint] = (),
) -> Fitted:
    polled, parts = poll(core, labels, graph, extras), core.parts
    own = parts if len(core.rows) == len(parts) else parts[core.rows]
    jury = _Jury(own, polled, hints, LEAST_WEIGHT if own is parts else LEAST_WEIGHT_IF_LARGE)
    full = _settle(jury, set(Role), known)
    labeler = _labeler(polled, full, full)
    probabilities = np.full((len(parts), len(labels.classes)), 1 / len(labels.classes))
    hinted = total(labeler.hints, own)
    voted = full.vote.probabilities(polled.scores[full.members], hinted)
    probabilities[core.rows] = labeler.guess_unfamiliar(core.table, polled.familiar, voted, hinted)
    familiar = np.ones(len(parts), bool)
    familiar[core.rows] = polled.familiar
    others = np.setdiff1d(labels.unlabeled, core.rows, assume_unique=True)

    def label(part: slice) -> None:
        rows = others[part]
        nodes = None if graph is None else one_hot_rows(rows, len(parts))
        probabilities[rows], familiar[rows] = labeler.label(parts[rows], nodes, polled.linked[rows])

    if len(others):
        logger.info("Labeling the other %s rows", f"{len(others):,}")
        in_threads(label, even_batches(len(others), labeler.batch_rows(parts)))
    if graph is not None:  # New rows come without links, so they need a vote that uses none.
        labeler = _labeler(polled, full, _settle(jury, set(Role) - {Role.LINKS}, known))
    summary = _summarize(
        core, labels, jury, full, known, labels.unlabeled[~familiar[labels.unlabeled]]
    )
    return Fitted(labeler, probabilities, summary)


def _settle(jury: _Jury, roles: set[Role], known: Known) -> _Settled:
    polled = jury.polled
    candidates = np.flatnonzero([member.role in roles for member in polled.members])
    evidence = polled.evidence if len(roles) == len(Role) else polled.evidence.of(candidates)
    joined, held_out, estimate = jury.judge(evidence, known)
    weighing = joined.weighing
    logits = estimate.logits(weighing)
    lifts = learn_lifts(logits, weighing.shares)
    estimate = estimate.raised(estimate.cost(weighing, np.argmax(logits + lifts, axis=1)))
    kept = np.flatnonzero(weighing.weights)
    vote = _vote(polled, candidates[kept], weighing.weights[kept], weighing.gains[kept], weighing)
    vote = replace(vote, temperature=estimate.temperature, lifts=lifts)
    return _Settled(vote, candidates[kept], evidence, weighing, held_out, estimate, joined)


def _clash(jury: _Jury, full: _Settled, known: Known) -> float:
    """The errors that the stated shares add, in the eyes of a vote that was not told of them."""
    if np.isnan(known.stated).all():
        return 0.0
    free, _, estimate = jury.judge(full.evidence, replace(known, stated=known.stated * np.nan))
    return estimate.cost(free.weighing, full.weighing.open.argmax(axis=1))


def _vote(
    polled: Poll, members: np.ndarray, weights: np.ndarray, gains: np.ndarray, weighing: Weighing
) -> Vote:
    gains = gains.astype(float) / polled.evidence.spreads[members]
    return Vote(
        scorers=tuple(polled.ballots[member].scorers for member in members),
        gains=gains,
        biases=weighing.bias - gains[:, None] * polled.evidence.centers[members],
        weights=weights.astype(float) / weights.sum(dtype=float),
        sharpness=float(weighing.sharpness),
        offsets=weighing.offsets.astype(float),
        pooling=float(weighing.pooling),
        floor=float(weighing.floor),
    )


def _labeler(polled: Poll, full: _Settled, chosen: _Settled) -> Labeler:
    """Far from the labels, the unlabeled rows' shape says nothing, so supervised members guess."""
    table, own = polled.task.table, [m.role is Role.SUPERVISED for m in polled.members]
    members = np.flatnonzero(own)
    guess = _vote(
        polled, members, np.ones(len(members)), full.weighing.gains[members], full.weighing
    )
    steps = table.steps_behind({polled.familiarity.view, *chosen.vote.views, *guess.views})
    return Labeler(
        table.preparation, steps, chosen.vote, guess, polled.familiarity, chosen.hints.matches
    )


def _summarize(
    core: Core, labels: Labels, jury: _Jury, full: _Settled, known: Known, unfamiliar: np.ndarray
) -> Summary:
    polled = jury.polled
    task, estimate, names = polled.task, full.estimate, labels.classes.tolist()
    labeled, judges = task.labels.labeled, task.anchors[task.judges]
    alone = Alone.of(
        core.parts[core.rows[labeled]],
        task.labels.take(labeled),
        core.may_be_words,
        core.table.seed,
    )
    assert np.array_equal(labeled[alone.rows], judges)
    # An unfamiliar row counts as a blind guess. At worst, all are of a class with no label.
    share, guessing = len(unfamiliar) / max(1, len(labels.unlabeled)), 1 - 1 / len(names)
    own = (full.vote.weights * (1 - sum(full.hints.weights.values()))).tolist()
    weights = {polled.members[m].name: weight for m, weight in zip(full.members, own, strict=True)}
    weights |= full.hints.weights
    # Rows that are moved against the evidence are wrong, unless the user knows better.
    clash = _clash(jury, full, known)
    error, high = max(estimate.error, clash), min(1.0, estimate.high + clash)
    return Summary(
        estimated_error=(1 - share) * error + share * max(guessing, error),
        estimated_error_interval=((1 - share) * estimate.low, (1 - share) * high + share),
        labels_only_error=alone.error,
        unlabeled_helped=alone.is_beaten_by(full.held_out.probabilities),
        weights=dict(sorted(weights.items(), key=lambda each: -each[1])),
        suspect_labels=_suspects(full, core.rows[judges], names),
        unfamiliar_rows=unfamiliar,
        class_shares=dict(zip(names, full.weighing.shares.tolist(), strict=True)),
        shares_in_doubt=max(known.left_of(estimate.misplaced), clash) > _SHARES_IN_DOUBT,
        one_sided=bool(full.weighing.reading.context["side"] > 0.5),
        unseen_share=estimate.unseen,
    )


def _suspects(full: _Settled, rows: np.ndarray, names: list) -> list[SuspectLabel]:
    truth, chances = full.evidence.truth, full.held_out.probabilities
    odds = fitted()["slips"](slip_signs(full.evidence, full.weighing, full.held_out))["suspect"]
    best = chances.argmax(axis=1)
    return [
        SuspectLabel(int(rows[i]), names[truth[i]], names[best[i]], float(chances[i, best[i]]))
        for i in np.argsort(-odds, kind="stable")
        if odds[i] > 0 and best[i] != truth[i]
    ]

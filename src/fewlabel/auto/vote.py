"""The weighted vote: how far to trust each member, and how common each class is.

The constants were fitted on about sixty public tables; docs/auto.md says how.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewlabel.targets.shares import PRIOR_STRENGTHS, Shares, estimate_shares

_TEMPERATURES = np.array([0.5, 1, 1.7, 2.8, 4.5, 7, 11])
USUAL_TEMPERATURE = 3.5
_LEAST_WEIGHT = 0.01
# Tables tend to have either equal classes or very unequal ones.
_LEANING = 3.5 * (PRIOR_STRENGTHS == 0.5) + 0.6 * np.isin(PRIOR_STRENGTHS, [1, 2])


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over the last axis. A product sums a few classes far faster than a reduction does."""
    odds = np.exp(np.clip(scores, -80, 80))
    return odds / (odds @ np.ones(odds.shape[-1], odds.dtype))[..., None]


@dataclass(frozen=True)
class Evidence:
    """The members' scores (members, rows, classes) on the rows that settle the vote.

    `judged` are held-out scores of labeled rows, whose classes are `truth`. `open` are the scores
    of a uniform sample of the rows to be labeled.
    """

    priors: np.ndarray
    judged: np.ndarray
    truth: np.ndarray
    open: np.ndarray
    counts: np.ndarray

    def of(self, members: np.ndarray) -> "Evidence":
        chosen = {name: getattr(self, name)[members] for name in ("priors", "judged", "open")}
        return replace(self, **chosen)


@dataclass(frozen=True)
class Vote:
    """Member m gives softmax(gains[m] · scores + biases[m]), and has the weight weights[m].

    The logits of the vote are sharpness · log(the weighted mean of those) + offsets.
    """

    gains: np.ndarray
    biases: np.ndarray
    weights: np.ndarray
    sharpness: float
    offsets: np.ndarray

    def mean(self, scores: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        each = zip(self.weights, self.gains, scores, self.biases, strict=True)
        return sum((w * softmax(gain * own + bias) for w, gain, own, bias in each), np.zeros(1))

    def logits(self, scores: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return self.sharpness * np.log(self.mean(scores) + 1e-3 / len(self.offsets)) + self.offsets


def learn_vote(evidence: Evidence) -> tuple[np.ndarray, Vote]:
    """The members that get a say, and their vote."""
    shares, n_judges = estimate_shares(evidence.counts), len(evidence.truth)
    n_classes, size = len(shares), np.log(evidence.counts.sum() / 100)
    both = np.concatenate([evidence.judged, evidence.open], axis=1)
    centers = both.mean(axis=1, keepdims=True, dtype=float)
    spreads = np.sqrt(both.var(axis=1, dtype=float).sum(axis=1))[:, None, None]
    spreads[spreads < 1e-6] = np.inf
    judged, rest = ((each - centers) / spreads for each in (evidence.judged, evidence.open))

    temperatures = np.array([_temperature(own, evidence.truth, shares) for own in judged])
    held_out = softmax(temperatures[:, None, None] * judged + np.log(shares))
    one_hot = np.eye(n_classes)[evidence.truth]
    losses = ((held_out - one_hot) ** 2).sum(axis=(1, 2))
    # A member whose scores fall into clear groups has found structure, whatever the labels say.
    clarity = (softmax(USUAL_TEMPERATURE * rest + np.log(shares)) ** 2).sum(axis=2).mean(axis=1)
    priors = evidence.priors + 7.5 * clarity - 0.5 * np.log1p(losses)
    priors -= 1.9 * losses / np.sqrt(max(1, n_judges))
    weights = _weights(held_out, one_hot, priors, np.exp(-1.65 + 0.6 * size))

    kept = np.flatnonzero(weights >= min(_LEAST_WEIGHT, weights.max()))
    gains = (temperatures / spreads[:, 0, 0])[kept]
    biases = np.log(shares) - gains[:, None] * centers[kept, 0]
    vote = Vote(gains, biases, weights[kept] / weights[kept].sum(), 1.15, np.zeros(n_classes))
    return kept, _held_to_shares(vote, evidence.of(kept), size)


def _temperature(scores: np.ndarray, truth: np.ndarray, shares: np.ndarray) -> float:
    """The posterior mean, on a log scale. No one row counts for more than a wrong label might."""
    chances = softmax(_TEMPERATURES[:, None, None] * scores + np.log(shares))
    fit = np.log(np.maximum(chances[:, np.arange(len(truth)), truth], np.exp(-6))).sum(axis=1)
    fit -= np.log(_TEMPERATURES / USUAL_TEMPERATURE) ** 2 / (2 * 0.7**2)
    return float(np.exp(softmax(fit - fit.max()) @ np.log(_TEMPERATURES)))


def _weights(
    held_out: np.ndarray, one_hot: np.ndarray, priors: np.ndarray, trust: float
) -> np.ndarray:
    """Minimize trust · (the summed Brier score) + KL(weights ‖ prior), by mirror descent."""
    errors = (held_out - one_hot).reshape(len(priors), -1)
    errors_gram = 2 * trust * errors @ errors.T
    logs = priors - priors.max()
    centered = errors_gram - errors_gram.mean(axis=0) - errors_gram.mean(axis=1)[:, None]
    for _ in range(300):
        weights = softmax(logs)
        curvature = np.abs(weights @ (np.diag(centered) - centered @ weights))
        logs += (priors - errors_gram @ weights - logs) / (2 + curvature)
        logs -= logs.max()
    return softmax(logs)


def _held_to_shares(vote: Vote, evidence: Evidence, size: float) -> Vote:
    """The labels give shares, corrected by how the vote differs between labeled and open rows."""
    counts, n_judges = evidence.counts.astype(float), len(evidence.truth)
    rest = vote.mean(evidence.open).mean(axis=0)
    if n_judges:
        drift = rest - vote.mean(evidence.judged).mean(axis=0)
        judges = np.bincount(evidence.truth, minlength=len(counts))
        # A class with one label has no held-out score, so its count is all that is known.
        counts += 1.1 * n_judges * drift * (judges > 0)
    shares = estimate_shares(np.maximum(counts - 1, 0.2), _LEANING)
    firmness = np.exp(2.3 + 0.7 * size + 0.75 * np.log(len(counts) / 3))
    holder, logits, offsets = Shares(shares, firmness), vote.logits(evidence.open), vote.offsets
    for _ in range(5):
        offsets = holder.adjust(offsets, softmax(logits + offsets).sum(axis=0))
    return replace(vote, offsets=offsets)

"""How far to trust each member, and where the vote draws its lines between the classes.

A first, rough pool of the members gives the habit and the shares. Those settle the members'
weights, and the weighted vote then gives the habit and the shares again.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.auto.constants import Constants
from fewlabel.auto.judging.evidence import Evidence
from fewlabel.auto.judging.habits import Reading, Separation, centered_log, normalized, read_labels
from fewlabel.auto.vote import softmax

NEWCOMER = "any other"
"""The row of the constants for a member that they were not fitted with."""
LEAST_WEIGHT, LEAST_WEIGHT_IF_LARGE = 0.01, 0.025
"""A member with less weight is dropped. On a large table, each that stays costs much time."""
_SAMPLE_ROWS = 300
_WEIGHT_STEPS, _OFFSET_STEPS = 15, 5


@dataclass(frozen=True)
class Weighing:
    """The members' logits are `gains` times their standardized scores, plus `bias`.

    `judged` and `open` are the vote's logits. See `Vote` for the other fields.
    """

    gains: Any
    bias: Any
    weights: Any
    sharpness: Any
    pooling: Any
    floor: Any
    offsets: Any
    judged: Any
    open: Any
    first: Reading
    reading: Reading
    shares: Any
    disagreement: Any


def weigh(
    evidence: Evidence,
    constants: Constants,
    correct: Callable[[Reading], Any] = lambda reading: reading.shares,
    least_weight: float = LEAST_WEIGHT,
) -> Weighing:
    """`correct` gives the shares to go by, for a caller who knows more than the scores tell."""
    one_hot, n_classes = evidence.one_hot, len(evidence.counts)
    separation, root = Separation.of(evidence.judged, one_hot), math.sqrt(len(one_hot) + 1)
    correlations, gaps = separation.correlation(n_classes), np.exp(-100 * evidence.cuts)
    own = constants["members"].of(evidence.members, NEWCOMER)
    start = constants["first weights"]({"always": 1.0})
    merit = start["prior"] * own.values[:, 0] + start["correlation"] * root * correlations
    rough = softmax(_below_peak(merit + start["gaps"] * gaps))
    telling = rough * (evidence.shares.sum(1) > 0.5)
    members = np.clip((telling @ evidence.shares) / (telling.sum() + 1e-9), 0.1 / n_classes, 1)
    others = {"members": normalized(members)}
    judged, rest = (np.tensordot(rough, each, 1) for each in (evidence.judged, evidence.open))
    first = read_labels(evidence, judged, rest, others, constants, "first")

    shares, settings = correct(first), constants["weights"](first.context)
    gains = np.exp(
        settings["gain"]
        + settings["gain by correlation"] * (correlations - correlations.mean())
        + settings["gain by gap"] * np.clip(separation.gap, -1, 2)
        + constants["gains"].of(evidence.members, NEWCOMER).values[:, 0]
    )
    bias = settings["bias"] * centered_log(shares)
    judged, rest = (gains[:, None, None] * each + bias for each in (evidence.judged, evidence.open))
    # Under a quota, a labeled row is likelier to be of a rare class than another row is.
    tilt = centered_log(evidence.expected) - centered_log(shares)
    held_out, chances = softmax(judged + settings["tilt"] * tilt), softmax(rest)
    worth = np.exp(settings["balance"] * np.log(shares / normalized(evidence.counts)))[
        evidence.truth
    ]
    worth = worth * len(worth) / (worth.sum() + 1e-9)
    errors = ((held_out - one_hot) * np.sqrt(worth)[:, None]).reshape(len(gains), -1)
    products = errors @ errors.T
    losses, sample = np.diagonal(products), chances[:, :: chances.shape[1] // _SAMPLE_ROWS + 1]
    signs = {
        # Scores that fall into clear groups have found structure, whatever the labels say.
        "clarity": 5 * _clarity(evidence, shares),
        "gaps": 5 * gaps,
        "cuts": np.log(evidence.cuts + 0.02),
        "log loss": np.log1p(losses),
        "loss": losses / root,
        "correlation": root * correlations,
        "dissent": 5 * _dissent(sample, rough),
        "other shares": np.log1p(10 * ((chances.mean(1) - shares) ** 2 / shares).sum(1)),
    }
    priors = own.values @ own.inputs(first.context) + sum(settings[k] * v for k, v in signs.items())
    weights = _weights(2 * np.exp(settings["trust"]) * products, priors)
    weights = normalized(weights * (weights >= min(least_weight, float(weights.max()))))

    sharpness, floor = np.exp(settings["sharpness"]), np.exp(settings["floor"])

    def pool(probabilities: Any, logits: Any) -> Any:
        mean = np.log(np.tensordot(weights, probabilities, 1) + floor / n_classes)
        return sharpness * mean + settings["pooling"] * np.tensordot(weights, logits, 1)

    judged, rest = pool(softmax(judged), judged), pool(chances, rest)
    free, has_judges = softmax(rest).mean(0), one_hot.sum(0) > 0
    # The counts, corrected by how the vote differs between labeled and unlabeled rows.
    drift = (free * len(one_hot) - softmax(judged).sum(0)) * has_judges
    others |= {
        "first": shares,
        "free": normalized(free + 0.02 / n_classes),
        "corrected": normalized(np.clip(evidence.counts + drift - 0.7, 0.3, None)),
    }
    reading = read_labels(evidence, judged, rest, others, constants, "second")
    shares = correct(reading)
    offsets = _offsets(rest, shares, constants["offsets"](reading.context))
    tilt = reading.context["quota"] * (centered_log(evidence.expected) - centered_log(shares))
    return Weighing(
        gains=gains,
        bias=bias,
        weights=weights,
        sharpness=sharpness,
        pooling=settings["pooling"],
        floor=floor,
        offsets=offsets,
        judged=judged + offsets + tilt,
        open=rest + offsets,
        first=first,
        reading=reading,
        shares=shares,
        disagreement=weights @ _dissent(sample, weights),
    )


def _below_peak(values: Any) -> Any:
    return values - values.max()


def _clarity(evidence: Evidence, shares: Any) -> Any:
    sample = evidence.open[:, :: evidence.open.shape[1] // _SAMPLE_ROWS + 1]
    return (softmax(3.5 * sample + np.log(shares)) ** 2).sum(2).mean(1)


def _dissent(probabilities: Any, weights: Any) -> Any:
    """Each member's mean squared distance from the weighted mean of all."""
    return ((probabilities - np.tensordot(weights, probabilities, 1)) ** 2).sum(2).mean(1)


def _weights(products: Any, priors: Any) -> Any:
    """Minimize ½ wᵀ(products)w + KL(w ‖ softmax(priors)), by mirror descent.

    The first term is the vote's held-out Brier score, times the trust in it.
    """
    logs, centered = _below_peak(priors), products - products.mean(0) - products.mean(1)[:, None]
    for _ in range(_WEIGHT_STEPS):
        weights = softmax(logs)
        curvature = np.abs(weights @ (np.diagonal(centered) - centered @ weights))
        logs = _below_peak(logs + (priors - products @ weights - logs) / (1.5 + curvature))
    return softmax(logs)


def _offsets(logits: Any, shares: Any, settings: dict[str, Any]) -> Any:
    """Move the mean probabilities toward the shares, and then lean to large or to small classes."""
    offsets, give = 0 * shares, 1 + np.exp(-settings["firmness"])
    for _ in range(_OFFSET_STEPS):
        mass = softmax(logits + offsets).mean(0) + 1e-9
        offsets = (offsets + centered_log(shares) - centered_log(mass)) / give
    return offsets + settings["lean"] * centered_log(shares)

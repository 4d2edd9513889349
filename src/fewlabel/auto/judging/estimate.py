"""How many predictions are likely to be wrong, and which given labels are.

Cross-validation is noisy with few labels, far off where the labels are no sample, and blind to
classes that have no label. The estimate is instead a small fitted network on several signs: the
vote's doubt, the held-out labels, the members' disagreement, and how the labels were chosen.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fewlabel.auto.constants import Constants
from fewlabel.auto.judging.evidence import PLACEMENT, Evidence
from fewlabel.auto.judging.weighing import Weighing
from fewlabel.auto.vote import below_peak, softmax

_TEMPERATURES = np.exp(np.linspace(-1.6, 1.6, 11))
# The shares of labels that may be slips, and their chances before any is seen.
_SLIPS, _SLIP_PRIOR = np.array([0.002, 0.02, 0.05, 0.1, 0.2]), np.array([0.6, 0.15, 0.1, 0.1, 0.05])
_MANY_JUDGES = 150, 500
"""The network was fitted on up to 500 labels, mostly far fewer, and is too hopeful with more. Over
this range, the error that the held-out labels measure takes over as the least estimate."""


@dataclass(frozen=True)
class HeldOut:
    """Held-out probabilities at the temperature that their labels support, allowing for slips.

    `slips` is each label's chance of being one, and `slip_share` the share that are.
    """

    probabilities: np.ndarray
    temperature: float
    slips: np.ndarray
    slip_share: float

    @classmethod
    def of(cls, logits: np.ndarray, truth: np.ndarray) -> HeldOut:
        logits = below_peak(logits)
        own = softmax(_TEMPERATURES[:, None, None] * logits)[:, np.arange(len(truth)), truth]
        slipped = _SLIPS[:, None, None] * (1 - own) / (logits.shape[1] - 1)
        either = slipped + (1 - _SLIPS[:, None, None]) * own
        fit = (
            np.log(either).sum(axis=2)
            + np.log(_SLIP_PRIOR)[:, None]
            - np.log(_TEMPERATURES) ** 2 / 0.4
        )
        posterior = softmax((fit - fit.max()).ravel()).reshape(fit.shape)
        temperature = float(np.exp(posterior.sum(axis=0) @ np.log(_TEMPERATURES)))
        slips = np.tensordot(posterior, slipped / either, 2)
        return cls(
            softmax(temperature * logits), temperature, slips, float(posterior.sum(axis=1) @ _SLIPS)
        )

    def misses(self, truth: np.ndarray) -> np.ndarray:
        """For each label, the chance that it is right and the vote is wrong."""
        return (self.probabilities.argmax(axis=1) != truth) * (1 - self.slips)


@dataclass(frozen=True)
class Estimate:
    """Shares of the unlabeled rows. `temperature` makes the vote's mean doubt equal `error`.

    `unseen` of them belong to classes with no label, and the class shares are off by `misplaced`.
    """

    error: float
    low: float
    high: float
    unseen: float
    misplaced: float
    temperature: float

    def logits(self, weighing: Weighing) -> np.ndarray:
        """Those of the open rows, at this temperature."""
        return self.temperature * below_peak(weighing.open)

    def cost(self, weighing: Weighing, classes: np.ndarray) -> float:
        """How many more of the open rows are wrong with these classes than with the likeliest."""
        chances = softmax(self.logits(weighing))
        return float(np.mean(chances.max(axis=1) - chances[np.arange(len(classes)), classes]))

    def at_least(self, error: float, weighing: Weighing) -> Estimate:
        if error <= self.error:
            return self
        low, high = moved((self.low, self.high), self.error, error)
        temperature = _temperature_for(weighing.open, error)
        return replace(self, error=error, low=low, high=high, temperature=temperature)

    def raised(self, by: float) -> Estimate:
        error, low, high = (min(1.0, each + by) for each in (self.error, self.low, self.high))
        return replace(self, error=error, low=low * (self.low > 0), high=high)


def moved(interval: tuple[float, float], old: float, new: float) -> tuple[float, float]:
    """An interval around another share, with the same width in logits."""
    low, high = expit(logit(interval) + logit(new) - logit(old)).tolist()
    return low, high


def estimate_error(
    evidence: Evidence, weighing: Weighing, held_out: HeldOut, constants: Constants
) -> Estimate:
    found = network(error_signs(evidence, weighing, held_out), constants)
    error = float(expit(found["error"]))
    luck = sampling_reach(len(weighing.open), error)
    low, high = (
        float(expit(found["error"] + sign * np.hypot(np.exp(found[side]), luck)))
        for sign, side in ((-1, "below"), (1, "above"))
    )
    low *= low * len(weighing.open) >= 1  # Less than one wrong row is none.
    unseen, misplaced = (float(expit(found[name])) for name in ("unseen", "misplaced"))
    estimate = Estimate(error, low, high, unseen, misplaced, _temperature_for(weighing.open, error))
    say = float(np.interp(len(evidence.truth), _MANY_JUDGES, (0, 1)))
    if not say:
        return estimate
    measured = _measured_error(weighing, held_out, evidence.truth)
    return estimate.at_least((1 - say) * error + say * measured, weighing)


def _measured_error(weighing: Weighing, held_out: HeldOut, truth: np.ndarray) -> float:
    """The vote's doubt of the open rows, times the labels' errors for each unit of doubt.

    Unlike the plain held-out error, this still holds where the hard rows were picked for labeling.
    Labels that look like slips are added. They may as well show that the columns do not settle the
    class, and an audit would count them either way.
    """
    doubt = (1 - held_out.probabilities.max(axis=1)).sum()
    misses = held_out.misses(truth)
    errors_a_doubt = (misses.sum() + 1) / (doubt + 1)
    slips = np.mean(held_out.probabilities.argmax(axis=1) != truth) - misses.mean()
    doubted = errors_a_doubt * _doubt(below_peak(weighing.open), held_out.temperature)
    return min(float(doubted + slips), 1 - 1 / weighing.open.shape[1])


def sampling_reach(rows: Any, error: Any) -> Any:
    """How far, in logits, a few rows can be luckier or less so than the model is good."""
    return 1.645 / np.sqrt(rows * error * (1 - error) + 1)


def network(signs: dict[str, Any], constants: Constants) -> dict[str, Any]:
    hidden = {name: np.tanh(value) for name, value in constants["estimate units"](signs).items()}
    found = constants["estimate"](signs | hidden)
    # A row of a class with no label is wrong for sure, so its odds add to those of the others.
    seen, unseen = np.exp(found["error"]), np.exp(found["unseen"])
    return found | {"error": np.log(seen + unseen + seen * unseen)}


def error_signs(evidence: Evidence, weighing: Weighing, held_out: HeldOut) -> dict[str, Any]:
    rest, counts, truth = below_peak(weighing.open), evidence.counts, evidence.truth
    wrong = held_out.misses(truth)
    plain, fitted = (_doubt(rest, each) for each in (1, held_out.temperature))
    worth = (weighing.shares * counts.sum() / counts)[truth]
    doubt = (1 - held_out.probabilities.max(axis=1)).sum()
    fewness = math.sqrt(20 / (len(truth) + 20))
    shares = {
        "doubt": plain,
        "fitted doubt": fitted,
        "sharp doubt": _doubt(rest, 4),
        "held-out error": (worth @ wrong + 4 * plain) / (worth.sum() + 4),
        "held-out doubt": (doubt + 4 * plain) / (len(truth) + 4),
        "disagreement": min(float(weighing.disagreement), 1),
        "slips": held_out.slip_share,
        # Good and Turing's estimate of the share of the classes that no label has met.
        "lone labels": (counts == 1).sum() / (counts.sum() + 1),
        "paired labels": 2 * (counts == 2).sum() / (counts.sum() + 1),
        "shares in doubt": float(weighing.reading.doubt),
        "largest class": float(weighing.shares.max()),
    }
    signs = {name: (logit(0.99 * share + 0.004) + 2) / 2 for name, share in shares.items()}
    signs |= {"fewness": fewness, "few and doubtful": fewness * signs["doubt"]}
    return weighing.reading.context | dict(zip(PLACEMENT, evidence.placement, strict=True)) | signs


def slip_signs(evidence: Evidence, weighing: Weighing, held_out: HeldOut) -> dict[str, np.ndarray]:
    """For each held-out label, the terms of a regression that is positive for a suspect one."""
    own = held_out.probabilities[np.arange(len(evidence.truth)), evidence.truth]
    shared = {
        name: weighing.reading.context[name]
        for name in ("always", "labels", "ease", "classes", "quota", "chosen")
    }
    return {name: np.full(len(own), value) for name, value in shared.items()} | {
        "slip": logit(0.999 * held_out.slips + 5e-4),
        "slips": np.full(len(own), np.log(held_out.slip_share)),
        "given": np.log(own + 1e-4),
        "likeliest": logit(0.99 * held_out.probabilities.max(axis=1)),
    }


def _doubt(lowered: np.ndarray, temperature: float) -> float:
    return float(np.mean(1 - 1 / np.exp(temperature * lowered).sum(axis=1)))


def _temperature_for(logits: np.ndarray, error: float) -> float:
    """The doubt falls as the temperature rises, so a binary search finds it."""
    logits, tried = below_peak(logits), np.geomspace(0.02, 8, 2**16)
    place = bisect_left(tried, True, hi=len(tried) - 1, key=lambda t: _doubt(logits, t) <= error)
    return float(tried[place])

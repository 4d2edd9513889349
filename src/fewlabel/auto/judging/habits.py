"""How the labels were chosen, and how common each class is.

People label a few rows of each class, or the first screenful, so the labels' counts may say little
about the table. Signs from the counts, the scores and the labels' placement give a probability to
each habit. The shares are then a blend of several estimates, with the weights of those habits.

`benchmarks/calibrate.py` runs this file and `weighing.py` on torch's tensors to get gradients, so
they use only the functions that NumPy and torch share, and change no array in place.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.auto.constants import Constants
from fewlabel.auto.judging.evidence import PLACEMENT, Evidence
from fewlabel.auto.vote import softmax

HABITS = {
    "even": "The classes are about equally common.",
    "sample": "The labels are a random sample of unequal classes.",
    "quota": "There are a few labels for each of unequal classes.",
    "side": "The labels come from one part of the table.",
    "chosen": "The labeled rows were chosen for being typical or hard.",
}
_EM_STEPS = 8
_SKEWED = 0.2
"""Labels are skewed once a class has less than this share of the mean count."""


@dataclass(frozen=True)
class Separation:
    """How far held-out scores rise for the true class, and the variance that is left."""

    gap: Any
    noise: Any

    @classmethod
    def of(cls, judged: Any, one_hot: Any) -> Separation:
        """For one member's scores, or for each of several. A few made-up rows steady both."""
        count, spread = max(1, len(one_hot)), 1 - 1 / one_hot.shape[1]
        truth, scores = (
            one_hot - one_hot.sum(0) / count,
            judged - judged.sum(-2)[..., None, :] / count,
        )
        together, variance = (scores * truth).sum((-1, -2)), (truth**2).sum()
        gap = (together + spread) / (variance + spread)
        left = (scores**2).sum((-1, -2)) - 2 * gap * together + gap**2 * variance
        return cls(gap, (left + 0.8) / (count + 2))

    def correlation(self, n_classes: int) -> Any:
        signal = self.gap * math.sqrt(1 - 1 / n_classes)
        return signal / np.sqrt(signal**2 + self.noise)


@dataclass(frozen=True)
class Reading:
    """`context` holds the habits' probabilities, and the size and difficulty of the task."""

    habits: Any
    context: dict[str, Any]
    shares: Any
    doubt: Any
    """How far the estimates of the shares are from each other."""


def read_labels(
    evidence: Evidence,
    judged: Any,
    rest: Any,
    others: dict[str, Any],
    constants: Constants,
    stage: str,
) -> Reading:
    """From one set of held-out and open scores. `others` are more estimates of the shares."""
    counts, center = evidence.counts, rest.mean(0)
    spread = np.sqrt(((rest - center) ** 2).sum(1).mean() + 1e-9)
    judged, rest = (judged - center) / spread, (rest - center) / spread
    n_labels, n_classes = float(counts.sum()), len(counts)
    separation = Separation.of(judged, evidence.one_hot)
    estimates = others | _estimates(evidence, judged, rest, separation, constants[f"{stage} scale"])
    seen, even = counts / n_labels, 0 * counts + 1 / n_classes

    def surprise(shares: Any, expected: Any, rows: float = n_labels) -> Any:
        """About 1 if so many rows that are drawn at the expected shares would give these."""
        gain = (shares * (np.log(shares) - np.log(expected))).sum()
        return 2 * rows * np.clip(gain, 0, None) / (n_classes - 1)

    context = {
        "always": 1.0,
        "labels": math.log(n_labels / 60),
        "classes": math.log(n_classes / 3),
        "ease": 2 * separation.correlation(n_classes) ** 2 - 1,
    } | skew_signs(counts)
    signs = context | dict(zip(PLACEMENT, evidence.placement, strict=True))
    signs |= {
        "equal counts": np.exp(-4 * surprise(seen, even)),
        "unequal counts": np.log(surprise(seen, even) + 1),
        "counts against even": np.log(surprise(seen, even) + 0.1),
        "em against counts": np.log(surprise(estimates["em"], seen) + 0.1),
        "moments against counts": np.log(surprise(estimates["moments"], seen) + 0.1),
        "members against counts": np.log(surprise(estimates["members"], seen, 4 * n_labels) + 0.1),
        "em against even": np.log(surprise(estimates["em"], even) + 0.1),
        "split against even": np.log(surprise(estimates["split"], even, 50) + 0.1),
        "held-out size": np.log(((judged**2).sum() + 1) / (len(judged) + 1) + 0.05),
        "lone labels": (counts == 1).sum() / n_classes,
    }
    habits = softmax(np.stack(list(constants[f"{stage} habits"](signs).values())))
    context |= zip(HABITS, habits, strict=True)
    estimates |= {"counts": counts - 0.5, "expected": evidence.expected}
    logits: Any = sum(
        w * centered_log(estimates[k]) for k, w in constants[f"{stage} shares"](context).items()
    )
    shares = softmax(logits)
    doubt = sum(np.abs(estimates[name] - shares).sum() for name in ("em", "moments", "members")) / 6
    return Reading(habits, context, shares, doubt)


def skew_signs(counts: Any) -> dict[str, Any]:
    """These are 0 unless a class has far fewer labels than others, and so few to be judged by."""
    fewest = float(counts.min())
    skew = max(0.0, math.log(_SKEWED * float(counts.mean()) / fewest))
    return {"skew": skew, "thin skew": skew / fewest}


def centered_log(shares: Any) -> Any:
    logs = np.log(shares)
    return logs - logs.mean()


def normalized(values: Any) -> Any:
    return values / values.sum()


def _estimates(
    evidence: Evidence, judged: Any, rest: Any, separation: Separation, scale: Any
) -> dict[str, Any]:
    """Shares from the unlabeled rows, if a class's score is its base, plus a gap in that class."""
    n_classes, seen = len(evidence.counts), normalized(evidence.counts)
    gap, floor = _softplus(separation.gap, 1 / 8) + 0.02, 0.1 / n_classes
    base = (judged.sum(0) - gap * (evidence.one_hot.sum(0) + seen)) / (len(judged) + 1)
    noise = np.log(separation.noise / (n_classes - 1) + 0.01 / n_classes)
    signs = {"always": 1.0, "gap": np.log(gap), "noise": noise, "classes": math.log(n_classes)}
    sharpness = scale(signs)
    logits = np.exp(sharpness["evidence"]) * (rest - base)
    odds, steps = softmax(logits) + 1e-9, [seen]
    for _ in range(_EM_STEPS):  # EM for shifted priors (Saerens, Latinne and Decaestecker 2002).
        shares = steps[-1]
        steps.append(normalized(shares * ((1 / (odds @ shares)) @ odds) / len(odds) + floor / 4))
    return {
        "moments": normalized(_softplus(-base / gap, floor) + floor / 2),
        "one step": steps[1],
        "em": steps[-1],
        "nearest": normalized(softmax(3 * logits).mean(0) + floor / 2),
        "split": normalized(softmax(np.exp(sharpness["split"]) * rest).mean(0) + floor / 2),
    }


def _softplus(values: Any, width: float) -> Any:
    return np.clip(values, 0, None) + width * np.log1p(np.exp(-np.abs(values) / width))

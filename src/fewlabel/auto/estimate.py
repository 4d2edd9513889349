"""How many predictions are likely to be wrong.

Cross-validation is noisy with few labels, and far off when the labels were chosen for being hard.
The estimate starts instead from the vote's doubt on the unlabeled rows, at the temperature that
the held-out labels support. docs/auto.md says how the constants were fitted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from fewlabel.auto.vote import softmax

_TEMPERATURES = np.exp(np.linspace(-2, 1.5, 15))
_EFFECTS = np.array([0.29, 1.25, -0.33, -0.35, -0.04, 0.42, -0.34])
_SPREAD_EFFECTS = np.array([-1.44, -0.33, -0.18, 0.24])


@dataclass(frozen=True)
class Estimate:
    """`temperature` scales the vote's logits so that their mean doubt is `error`."""

    error: float
    low: float
    high: float
    temperature: float


def estimate_error(
    judged: np.ndarray, truth: np.ndarray, rest: np.ndarray, n_labels: int
) -> Estimate:
    """From the vote's logits on held-out rows with classes `truth`, and on unlabeled rows."""
    n_classes = rest.shape[1]
    # No vote is taken to be worse than guessing.
    error = min(expit(_EFFECTS @ signs(judged, truth, rest, n_labels)), 1 - 1 / n_classes)
    spread = np.exp(_SPREAD_EFFECTS @ spread_signs(error, n_labels, n_classes))
    # A few rows can be luckier, or less so, than the model is good.
    spread = np.hypot(spread, 1 / np.sqrt(len(rest) * error * (1 - error) + 1))
    low, high = expit(logit(error) + 1.645 * spread * np.array([-1, 1]))
    return Estimate(float(error), float(low), float(high), _temperature_for(rest, error))


def signs(judged: np.ndarray, truth: np.ndarray, rest: np.ndarray, n_labels: int) -> np.ndarray:
    """The terms of the regression for the logit of the error."""
    judged, rest = _below_peak(judged), _below_peak(rest)
    chances = softmax(_TEMPERATURES[:, None, None] * judged)[:, np.arange(len(truth)), truth]
    fit = np.log(chances + 1e-3).sum(axis=1) - np.log(_TEMPERATURES) ** 2 / (2 * 0.4**2)
    temperature = np.exp(softmax(fit - fit.max()) @ np.log(_TEMPERATURES))
    fitted, plain = (logit(_doubt(rest, each) * 0.99 + 0.002) for each in (temperature, 1))
    fewness, classes = np.sqrt(20 / (len(truth) + 20)), np.log(rest.shape[1] / 2)
    per_class = rest.shape[1] / n_labels
    return np.array([1, fitted, plain * fewness, fewness, classes, per_class, fitted * fewness])


def spread_signs(error: float, n_labels: int, n_classes: int) -> np.ndarray:
    """The terms of the regression for the logarithm of the logit's standard error."""
    return np.array([1, np.log(n_labels / 100), np.log(4 * error * (1 - error)), np.log(n_classes)])


def _below_peak(logits: np.ndarray) -> np.ndarray:
    return logits - logits.max(axis=1, keepdims=True)


def _doubt(below_peak: np.ndarray, temperature: float) -> float:
    return float(np.mean(1 - 1 / np.exp(temperature * below_peak).sum(axis=1)))


def _temperature_for(logits: np.ndarray, error: float) -> float:
    logits, (low, high) = _below_peak(logits), (0.02, 8.0)
    if not _doubt(logits, high) < error < _doubt(logits, low):
        return low if error >= _doubt(logits, low) else high
    return float(brentq(lambda each: _doubt(logits, each) - error, low, high, rtol=1e-6))

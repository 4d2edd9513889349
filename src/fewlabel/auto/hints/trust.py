"""How far the labels bear a hint out, by itself and beside the vote."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from fewlabel.auto.constants import Constants
from fewlabel.auto.hints.matching import Match, match_guesses, match_names
from fewlabel.features.encoder import Parts, TableEncoder
from fewlabel.numerics.matrix import sample_rows
from fewlabel.targets.labels import Labels
from fewlabel.targets.listed import Names
from fewlabel.targets.shares import estimate_shares

_NAMES = "names"
GUESSES = "guesses: "
"""A column of guesses goes by this and its own name among the weights."""
_JUDGES, _STEPS = 1000, 5
_STRENGTHS = np.geomspace(0.05, 4, 24)
_STRENGTH_PRIOR = log_softmax(2 * np.log(_STRENGTHS) - 2 * _STRENGTHS)
"""A hint's strength, over the expected one, has a gamma distribution with a mean of 1."""
_ODDS_IF_LISTED, _ODDS_IF_UNASKED = 4, 1 / 9
"""The odds, before any label, that a hint means something."""
_ODDS_OF_A_GUESS = 3
"""The odds, before any label, that a guess is right."""
_PARTS, _TEMPERATURES = np.linspace(0, 1.2, 13), np.exp(np.linspace(-1, 0.7, 7))


@dataclass(frozen=True)
class Hint:
    """`match` gives logits. A vote that does not resemble it is expected to gain the part `new`."""

    name: str
    match: Match
    new: float

    @property
    def is_guess(self) -> bool:
        return self.name != _NAMES

    def of(self, classes: np.ndarray) -> Hint:
        return replace(self, match=self.match.of(classes))


def learn_hints(
    encoder: TableEncoder | None,
    parts: Parts,
    labels: Labels,
    names: Names,
    constants: Constants,
) -> list[Hint]:
    """Those that the labels bear out. If fewer than two classes have labels, all that there are."""
    if encoder is None:
        return []
    settings, found = constants["hints"]({"always": 1.0}), []
    usual = np.log(_ODDS_OF_A_GUESS * (len(labels.classes) - 1))
    for name, guesses in match_guesses(encoder, names.spelled):
        found.append(Hint(GUESSES + name, guesses.times(usual), settings["new in guesses"]))
    # A vote on all classes finds the groups by itself, and gains most from the bare names.
    steps = 0 if labels.counts.all() else _STEPS
    if match := match_names(encoder, parts, names.in_words(), settings, steps):
        found.append(Hint(_NAMES, match.times(settings["strength"]), settings["new in names"]))
    rows, prior = sample_rows(labels.labeled, _JUDGES), np.log(estimate_shares(labels.counts))
    odds = _ODDS_IF_LISTED if names.are_listed else _ODDS_IF_UNASKED
    odds = odds if np.count_nonzero(labels.counts) > 1 else np.inf
    return [
        replace(hint, match=hint.match.times(factor))
        for hint in found
        if (factor := strength(hint.match(parts[rows]), labels.codes[rows], prior, odds))
    ]


def strength(scores: np.ndarray, truth: np.ndarray, prior: np.ndarray, odds: float) -> float:
    """The factor that turns the scores into logits, or 0 if they likelier mean nothing.

    A hint has seen no label, so all labels judge it, even one that is alone in its class.
    """
    fits = _STRENGTH_PRIOR + [_fit(prior + each * scores, truth) for each in _STRENGTHS]
    is_borne_out = logsumexp(fits) + np.log(odds) > _fit(prior + 0 * scores, truth)
    return float(softmax(fits) @ _STRENGTHS) * bool(is_borne_out)


def new_part(logits: np.ndarray, hinted: np.ndarray, truth: np.ndarray, expected: float) -> float:
    """How much of a hint to add to a vote's held-out `logits`, which know some of it already."""
    logits, hinted, truth = (sample_rows(each, _JUDGES) for each in (logits, hinted, truth))
    fits = [[_fit(t * (logits + part * hinted), truth) for part in _PARTS] for t in _TEMPERATURES]
    prior = -(np.log(_TEMPERATURES)[:, None] ** 2) / 0.5 - (_PARTS - expected) ** 2 / 0.2
    return float(softmax(fits + prior).sum(axis=0) @ _PARTS)


def _fit(logits: np.ndarray, truth: np.ndarray) -> float:
    return float(log_softmax(logits, axis=1)[np.arange(len(truth)), truth].sum())

"""The hints join a vote that is settled.

The members' probabilities are averaged, since they all learn from the same labels. A hint brings
other knowledge, so its logits are added.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewlabel.auto.hints.matching import Match
from fewlabel.auto.hints.trust import Hint, new_part
from fewlabel.auto.judging.weighing import LEAST_WEIGHT, Weighing
from fewlabel.auto.vote import below_peak, softmax
from fewlabel.features.encoder import Parts


@dataclass(frozen=True)
class Joined:
    """A weighing whose logits include those of `matches`, and each hint's share of their spread."""

    weighing: Weighing
    matches: tuple[Match, ...]
    weights: dict[str, float]


def join(
    hints: Sequence[Hint],
    weighing: Weighing,
    temperature: float,
    judges: Parts,
    truth: np.ndarray,
    open_rows: Parts,
) -> Joined:
    """`judges` and `open_rows` are the rows of the weighing's `judged` and `open` logits."""
    judged, rest, matches, spreads = weighing.judged, weighing.open, [], {}
    for hint in hints:
        own, known = _centered(hint.match(open_rows)), _centered(rest)
        repeated = np.mean(own * known) ** 2 / (own.var() * known.var() + 1e-12)
        expected = hint.new * (1 - repeated)
        factor = new_part(temperature * judged, hint.match(judges), truth, expected) / temperature
        if (spread := factor * float(own.std())) > LEAST_WEIGHT * known.std():
            match = hint.match.times(factor)
            judged, rest = judged + match(judges), rest + match(open_rows)
            matches.append(match)
            spreads[hint.name] = spread
    shares = softmax(temperature * below_peak(rest)).mean(axis=0) if matches else weighing.shares
    whole = float(_centered(weighing.open).std()) + sum(spreads.values())
    return Joined(
        replace(weighing, judged=judged, open=rest, shares=shares),
        tuple(matches),
        {name: spread / whole for name, spread in spreads.items()},
    )


def _centered(logits: np.ndarray) -> np.ndarray:
    logits = logits - logits.mean(axis=0)
    return logits - logits.mean(axis=1, keepdims=True)

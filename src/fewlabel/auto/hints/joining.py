"""The hints join a vote that is settled.

The members' probabilities are averaged, since they all learn from the same labels. A hint brings
other knowledge, so its logits are added.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewlabel.auto.habits import normalized
from fewlabel.auto.hints.matching import Match
from fewlabel.auto.hints.trust import Hint, new_part
from fewlabel.auto.vote import below_peak, softmax
from fewlabel.auto.weighing import LEAST_WEIGHT, Weighing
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
        part = new_part(temperature * judged, hint.match(judges), truth, hint.new)
        match = hint.match.times(part / temperature)
        if (spread := _spread(match(open_rows))) > LEAST_WEIGHT * _spread(weighing.open):
            judged, rest = judged + match(judges), rest + match(open_rows)
            matches.append(match)
            spreads[hint.name] = spread
    before, after = (softmax(temperature * below_peak(z)).mean(0) for z in (weighing.open, rest))
    shares = normalized(weighing.shares * after / before)
    whole = _spread(weighing.open) + sum(spreads.values())
    return Joined(
        replace(weighing, judged=judged, open=rest, shares=shares),
        tuple(matches),
        {name: spread / whole for name, spread in spreads.items()},
    )


def _spread(logits: np.ndarray) -> float:
    logits = logits - logits.mean(axis=0)
    return float((logits - logits.mean(axis=1, keepdims=True)).std())

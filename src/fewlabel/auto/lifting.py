"""Keep a small class from getting no prediction, though its rows are ranked well.

Where a class is rare and overlaps another, no row may be likelier to be of it than not. The fewest
errors then come from never predicting it, which is of no use to whoever looks for it.
"""

import numpy as np

_OF_CLASS, _OF_TABLE = 0.7, 0.015
"""A class gets at least the smaller of these shares. The second limits what that can cost."""
_LONGEST_ODDS = 20
_LEAD = 0.01


def learn_lifts(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What each class needs, on top of its logit, to win its least share of these rows."""
    behind = np.sort(logits.max(axis=1, keepdims=True) - logits, axis=0)
    counts = (len(logits) * np.minimum(_OF_CLASS * shares, _OF_TABLE)).astype(int)
    # Halfway to the next row, so that rounding cannot decide a row's class.
    classes = np.arange(len(shares))
    last, following = behind[np.maximum(counts - 1, 0), classes], behind[counts, classes]
    return np.minimum((last + following) / 2, np.log(_LONGEST_ODDS)) * (counts > 0) * (last > 0)


def lifted(logits: np.ndarray, lifts: np.ndarray | float) -> np.ndarray:
    """The class that wins with its lift gets a bare lead, and no other logit changes.

    Such rows keep their order and have a low confidence, and the sums of the probabilities stay
    near the classes' counts. `logits` must be below their peak.
    """
    rows, winners = np.arange(len(logits)), np.argmax(logits + lifts, axis=1)
    own, logits = logits[rows, winners], logits.copy()
    logits[rows, winners] = np.where(own < 0, _LEAD / (1 - own), own)
    return logits

"""Classes for rows at the least cost, with a fixed number of rows in each class."""

import numpy as np


def assign(costs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A first class for each row of `costs` (rows by classes), in the given shares."""
    counts = np.diff(np.rint(np.cumsum(shares) * len(costs)).astype(int), prepend=0)
    classes = costs.argmin(axis=1)
    while (excess := np.bincount(classes, minlength=len(counts)) - counts).any():
        source, target = excess.argmax(), excess.argmin()
        rows = np.flatnonzero(classes == source)
        cheapest = np.argsort(costs[rows, target] - costs[rows, source])
        classes[rows[cheapest[: min(excess[source], -excess[target])]]] = target
    while switch_pairs(costs, classes):
        pass
    return classes


def switch_pairs(costs: np.ndarray, classes: np.ndarray) -> int:
    """Swap, in place, the classes of every pair of rows that gains by it. Gives their number."""
    members = [np.flatnonzero(classes == code) for code in range(costs.shape[1])]
    extra = costs - costs[np.arange(len(costs)), classes, None]
    least = np.array([extra[rows].min(axis=0, initial=np.inf) for rows in members])
    switched = 0
    for a, b in np.argwhere(np.triu(least + least.T < 0)):
        leaving = []
        for source, target in ((a, b), (b, a)):
            rows = members[source][classes[members[source]] == source]
            rows = rows[extra[rows, target] < -least[target, source]]
            leaving.append(rows[np.argsort(extra[rows, target])])
        pairs = min(map(len, leaving))
        pairs = int(np.sum(extra[leaving[0][:pairs], b] + extra[leaving[1][:pairs], a] < -1e-9))
        classes[leaving[0][:pairs]], classes[leaving[1][:pairs]] = b, a
        switched += pairs
    return switched

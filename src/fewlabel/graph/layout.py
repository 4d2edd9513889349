"""Rows as points on a plane, on which neighbors stay together and groups stand apart."""

import numpy as np

from fewlabel.graph.neighbors import build_index
from fewlabel.numerics.projection import learn_projection

_NEIGHBORS, _STRANGERS = 10, 12
_STEPS = 150
_WIDTH = 10
_PUSH = 2.0


def lay_out(points: np.ndarray) -> np.ndarray:
    """Two coordinates for each of a few thousand rows.

    From the principal axes, each row is drawn to its neighbors and pushed from random rows, with
    the forces of LargeVis (Tang and others 2016). A place is a complex number here.
    """
    rng, count = np.random.default_rng(0), len(points)
    neighbors = build_index(points).search(points, _NEIGHBORS + 1)[0].T
    start = np.pad(learn_projection(points, 2)(points), [(0, 0), (0, 2)])[:, :2] @ [1, 1j]
    jitter = rng.normal(size=(count, 2)) @ [0.01, 0.01j]
    places = (_WIDTH * start / (np.abs(start).max() or 1) + jitter).astype(np.complex64)
    for rate in np.linspace(0.3, 0, _STEPS, endpoint=False).tolist():
        near = places[neighbors] - places
        far = places - places[rng.integers(count, size=(_STRANGERS, count))]
        distances = far.real**2 + far.imag**2
        pull = near * (1 / (1 + near.real**2 + near.imag**2))
        push = far * (_PUSH / ((0.1 + distances) * (1 + distances)))
        places += rate * (pull.sum(axis=0) + push.sum(axis=0))
    return np.column_stack([places.real, places.imag])

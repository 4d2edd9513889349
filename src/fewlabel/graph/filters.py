"""Functions of a graph's normalized Laplacian L, applied without ever forming their matrix.

A function is first turned into a Chebyshev series on [0, 2], where the spectrum of L lies. Each
term of the series then costs one pass over the links.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import sparse

from fewlabel.graph.solver import close_together
from fewlabel.graph.spectral import normalize
from fewlabel.numerics.threads import batches, kernel

type Spectral = Callable[[np.ndarray], np.ndarray]

LANES = 32
"""Columns go through the links in multiples of this many, so fewer cost the same."""
_LINE_BYTES = 64
_GROUP = 4
"""The compiled loop takes a node's links this many at a time."""


def series_of(f: Spectral, tol: float, relative: bool = False) -> np.ndarray:
    """A short series that is nowhere off by more than `tol`, or by that share of f if `relative`.

    Where f is steep, as a diffusion's kernel is, the relative kind needs far fewer terms.
    """
    for most in (32, 64, 128, 256, 512):
        points = np.cos(np.linspace(0, np.pi, 2 * most))
        values = f(1 - points)
        scale = values if relative else np.ones(len(points))
        basis, triangle = np.linalg.qr(chebvander(points, most - 1) / scale[:, None])
        parts = (values / scale) @ basis
        misses = np.abs(np.cumsum(basis * parts, axis=1) - (values / scale)[:, None]).max(axis=0)
        if misses[-1] <= tol:
            count = max(2, int(np.argmax(misses <= tol)) + 1)
            return np.linalg.solve(triangle[:count, :count], parts[:count]).astype("f4")
    raise ValueError("The function is too steep for a Chebyshev series.")


class Filter:
    """f(L) B, from the series of f. It is computed in single precision."""

    def __init__(self, W: sparse.csr_array) -> None:
        self.order, S = close_together(normalize(W))
        # Links of weight zero, from a node to itself, fill up each node's last group.
        counts = np.diff(S.indptr)
        padded = np.maximum(_GROUP, counts + -counts % _GROUP)
        starts = np.r_[0, np.cumsum(padded)]
        places = np.arange(S.nnz) + np.repeat(starts[:-1] - S.indptr[:-1], counts)
        columns = np.repeat(np.arange(len(counts), dtype="u4"), padded)
        weights = np.zeros(len(columns), "f4")
        columns[places], weights[places] = S.indices, S.data
        self.links = starts.astype("u8"), columns, weights

    def __call__(self, series: np.ndarray, B: np.ndarray) -> np.ndarray:
        result = np.empty(B.shape, np.result_type(B, series))
        for columns in batches(B.shape[1], 2 * LANES):
            width = columns.stop - columns.start
            block, *spare = _aligned_zeros(3, len(B), width + -width % LANES)
            block[:, :width] = B[self.order, columns]
            result[self.order, columns] = _clenshaw(*self.links, series, block, *spare)[:, :width]
        return result


def _aligned_zeros(*shape: int) -> np.ndarray:
    """Rows that start on a cache line are read a fifth faster."""
    size = math.prod(shape)
    memory = np.zeros(size + _LINE_BYTES, "f4")
    start = -memory.ctypes.data % _LINE_BYTES // memory.itemsize
    return memory[start : start + size].reshape(shape)


@kernel
def _clenshaw(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    series: np.ndarray,
    B: np.ndarray,
    newer: np.ndarray,
    older: np.ndarray,
) -> np.ndarray:
    lanes = B.shape[1]  # With a constant here, the compiler unrolls and does not vectorize.
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for k in range(len(series) - 1, -1, -1):
        term, factor = series[k], np.float32(2 if k else 1)
        for i in range(len(B)):
            for lane in range(lanes):  # The tiny term keeps far nodes from slow subnormal numbers.
                older[i, lane] = term * B[i, lane] - older[i, lane] + np.float32(1e-20)
            link = starts[i]
            while link < starts[i + 1]:
                a, wa = columns[link], factor * weights[link]
                b, wb = columns[link + one], factor * weights[link + one]
                c, wc = columns[link + two], factor * weights[link + two]
                d, wd = columns[link + three], factor * weights[link + three]
                for lane in range(lanes):
                    older[i, lane] += (
                        wa * newer[a, lane]
                        + wb * newer[b, lane]
                        + wc * newer[c, lane]
                        + wd * newer[d, lane]
                    )
                link += np.uint64(_GROUP)
        newer, older = older, newer
    return newer

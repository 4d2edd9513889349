"""Functions of a graph's normalized Laplacian, applied without ever forming their matrix."""

from collections.abc import Callable

import numpy as np
from scipy import fft, sparse

from fewlabel.graph.solver import close_together
from fewlabel.graph.spectral import normalize
from fewlabel.numerics.threads import batches, kernel

LANES = 32
"""Columns go through the links in multiples of this many, so fewer cost the same."""
_NODES = 1024


class Filter:
    """f(L) B, by the Chebyshev series of f on the spectrum of L, which lies in [0, 2]."""

    def __init__(self, W: sparse.csr_array) -> None:
        self.order, S = close_together(normalize(W))
        self.matrix = S.indptr.astype(np.uint64), S.indices.astype(np.uint32), S.data.astype("f4")

    def __call__(
        self, f: Callable[[np.ndarray], np.ndarray], B: np.ndarray, tol: float
    ) -> np.ndarray:
        """No eigenvalue of the result is off by more than `tol`."""
        points = np.cos(np.pi * (np.arange(_NODES) + 0.5) / _NODES)
        series = fft.dct(f(1 - points)) / _NODES
        series[0] /= 2
        tails = np.cumsum(np.abs(series[::-1]))[::-1]
        series = series[: max(2, np.sum(tails > tol))].astype("f4")
        result = np.empty(B.shape)
        for columns in batches(B.shape[1], 2 * LANES):
            width = columns.stop - columns.start
            block = np.zeros((len(B), width + -width % LANES), "f4")
            block[:, :width] = B[self.order, columns]
            spare = np.zeros_like(block), np.zeros_like(block)
            result[self.order, columns] = _clenshaw(*self.matrix, series, block, *spare)[:, :width]
        return result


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
    for k in range(len(series) - 1, -1, -1):
        term, factor = series[k], np.float32(2 if k else 1)
        for i in range(len(B)):
            for lane in range(lanes):  # The tiny term keeps far nodes from slow subnormal numbers.
                older[i, lane] = term * B[i, lane] - older[i, lane] + np.float32(1e-20)
            for link in range(starts[i], starts[i + 1]):
                j, weight = columns[link], factor * weights[link]
                for lane in range(lanes):
                    older[i, lane] += weight * newer[j, lane]
        newer, older = older, newer
    return newer

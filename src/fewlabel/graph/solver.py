"""The one sparse solver behind all label propagation: conjugate gradients."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from fewlabel.errors import warn_unconverged
from fewlabel.graph.spectral import inverse_roots, normalize
from fewlabel.numerics.threads import batches, in_threads, kernel

# Reading the matrix is the cost, so each pass over it serves this many columns.
_LANES = 5


@dataclass
class Solver:
    """Stops when each column's residual is `tol` of what it was, or warns after `max_iter`."""

    tol: float = 1e-4
    max_iter: int = 5000
    iterations: int = 0

    def __call__(self, diagonal: np.ndarray, W: sparse.csr_array, B: np.ndarray) -> np.ndarray:
        """Solve (diag(diagonal) − W) U = B, a positive semi-definite system with a solution."""
        if not len(B):
            return B
        order, S = close_together(normalize(W, diagonal))
        roots, B = inverse_roots(diagonal)[order, None], B[order]
        matrix = S.indptr.astype(np.uint64), S.indices.astype(np.uint32), S.data

        def solve(columns: slice) -> tuple[np.ndarray, int]:
            width = columns.stop - columns.start
            residuals = np.zeros((len(B), _LANES))
            residuals[:, :width] = B[:, columns] * roots
            solution, count = _conjugate_gradients(*matrix, residuals, self.tol, self.max_iter)
            return solution[:, :width] * roots, count

        solutions, counts = zip(*in_threads(solve, batches(B.shape[1], _LANES)), strict=True)
        if max(counts) > self.max_iter:
            warn_unconverged("Label propagation", self.max_iter)
        self.iterations = min(max(counts), self.max_iter)
        return np.hstack(solutions)[np.argsort(order)]


def close_together(W: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """An order that keeps linked nodes near each other in memory, and W in that order."""
    order = reverse_cuthill_mckee(W, symmetric_mode=True)
    W = W[order]
    return order, sparse.csr_array((W.data, np.argsort(order)[W.indices], W.indptr), W.shape)


@kernel
def _conjugate_gradients(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, int]:
    """Solve (I − S) x = residuals, for each lane by itself. Gives x and the iterations."""
    n_rows = len(residuals)
    x, p, q = np.zeros((n_rows, _LANES)), np.zeros((n_rows, _LANES)), np.zeros((n_rows, _LANES))
    norms, goals = np.zeros(_LANES), np.zeros(_LANES)
    steps, turns = np.zeros(_LANES), np.zeros(_LANES)
    for iteration in range(max_iter + 1):
        sums = np.zeros(_LANES)
        for i in range(n_rows):
            for lane in range(_LANES):
                x[i, lane] += steps[lane] * p[i, lane]
                residuals[i, lane] -= steps[lane] * q[i, lane]
                sums[lane] += residuals[i, lane] ** 2
        unfinished = 0
        for lane in range(_LANES):
            if iteration == 0:
                goals[lane] = tol**2 * sums[lane]
            turns[lane] = sums[lane] / norms[lane] if norms[lane] > 0 else 0
            norms[lane], sums[lane] = sums[lane], 0
            unfinished += norms[lane] > goals[lane]
        if not unfinished:
            return x, iteration
        for i in range(n_rows):
            for lane in range(_LANES):
                p[i, lane] = residuals[i, lane] + turns[lane] * p[i, lane]
        for i in range(n_rows):
            a, b, c, d, e = p[i, 0], p[i, 1], p[i, 2], p[i, 3], p[i, 4]
            for link in range(starts[i], starts[i + 1]):
                j, w = columns[link], weights[link]
                a, b, c = a - w * p[j, 0], b - w * p[j, 1], c - w * p[j, 2]
                d, e = d - w * p[j, 3], e - w * p[j, 4]
            q[i, 0], q[i, 1], q[i, 2], q[i, 3], q[i, 4] = a, b, c, d, e
            for lane in range(_LANES):
                sums[lane] += p[i, lane] * q[i, lane]
        for lane in range(_LANES):
            active = norms[lane] > goals[lane] and sums[lane] > 0
            steps[lane] = norms[lane] / sums[lane] if active else 0
    return x, max_iter + 1
